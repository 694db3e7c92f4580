#include "lib/worker/retirement.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "lib/process/proc_files.hpp"
#include "lib/process/removal_filter.hpp"
#include "lib/process/threads.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

// A worker with a running thread is parked so that the thread's failed checks are reported, so its limit is
// higher.
constexpr std::uint32_t max_parked_count = 8;
constexpr std::uint32_t max_parked_count_with_threads = 64;
constexpr long max_parked_bytes = 256L << 20;

/// Whether the process has opened a socket or a device, or holds a lock, any of which the next test may need.
bool holds_exclusive_descriptor(const WorkerContext& context) {
  return std::ranges::any_of(list_descriptors(), [&](int descriptor) {
    struct stat file_status{};
    if (descriptor <= STDERR_FILENO ||
        std::ranges::binary_search(context.inherited_descriptors, descriptor) ||
        fstat(descriptor, &file_status) != 0)
      return false;
    // Major number 1 has /dev/null and /dev/urandom.
    const bool is_device =
        S_ISBLK(file_status.st_mode) || (S_ISCHR(file_status.st_mode) && major(file_status.st_rdev) != 1);
    return S_ISSOCK(file_status.st_mode) || is_device || holds_file_lock(descriptor);
  });
}

long get_resident_bytes() {
  const std::vector<int> page_counts = parse_numbers(read_proc_file("/proc/self/statm"));
  return page_counts.size() > 1 ? page_counts[1] * sysconf(_SC_PAGESIZE) : 0;
}

/// Returns whether the process may be parked, and if so increments PoolSharedState::parked_count.
bool try_to_park(const WorkerContext& context, const ProcessUsage& usage, bool has_running_threads) {
  // A re-executed program has created its own files, and one that gets a process for each test would gain
  // little.
  const bool is_useful =
      has_running_threads || !(context.pool.do_workers_exec || context.shared.settings.is_always_fresh ||
                               context.shared.must_shut_down);
  const std::uint32_t max_count = has_running_threads ? max_parked_count_with_threads : max_parked_count;
  if (!is_useful || usage.is_traced || context.pool.parked_count >= max_count) return false;
  if ((!has_running_threads && get_resident_bytes() > max_parked_bytes) ||
      holds_exclusive_descriptor(context))
    return false;
  ++context.pool.parked_count;
  return true;
}

/// Waits until `threads` are idle, for at most a grace period. Threads that wake periodically use all of it,
/// so it is shortened once worker replacement has cost the run 2 s.
void wait_for_threads(const WorkerContext& context, std::span<const pid_t> threads) {
  if (threads.empty()) return;
  const Duration start_time = get_steady_time();
  const bool exceeds_replacement_time =
      !context.pool.is_run_over && Duration(context.pool.replacement_time) > 2s;
  wait_until_idle(threads, exceeds_replacement_time ? 10ms : 200ms);
  if (!context.pool.is_run_over) context.pool.replacement_time += (get_steady_time() - start_time).count();
}

/// Acquires the pool's exit lock once the run is over, because two processes that remove one directory
/// concurrently make each other fail.
void wait_for_other_exits(const WorkerContext& context) {
  if (!context.pool.is_run_over || context.pool.do_workers_exec) return;
  // The time that another process takes to exit does not count against this one's timeout.
  while (!context.pool.exit_lock.acquire_within(100ms)) context.shared.restart_step_timer();
}

}  // namespace

std::vector<pid_t> ProcessUsage::list_test_threads() const {
  std::vector<pid_t> threads = last_item != nullptr ? list_other_threads() : std::vector<pid_t>();
  std::erase_if(threads, [this](pid_t thread) { return set_up_threads.contains(thread); });
  return threads;
}

void wait_for_release(const WorkerContext& context, const ProcessUsage& usage) {
  WorkerSharedState& shared = context.shared;
  const bool has_running_threads = !wait_until_idle(usage.list_test_threads(), 1ms);
  // The next test that names the resource may start as soon as this worker is idle.
  const bool holds_resource = usage.last_item != nullptr && !usage.last_item->metadata->resources.empty();
  shared.can_be_parked = !holds_resource && try_to_park(context, usage, has_running_threads);
  // Only workers run the rest of a host's `main`. This worker may be the last, which must run it with
  // removals allowed.
  const bool may_be_last = context.is_hosted && context.pool.parked_count == 0 && !holds_resource;
  if (shared.can_be_parked || shared.must_shut_down || may_be_last) {
    shared.is_shut_down = true;
    shared.is_idle = true;
    context.pool.runner_wake_up.post();
    shared.requests.wait();
  }
  wait_for_threads(context, usage.list_test_threads());
  wait_for_other_exits(context);
}

void protect_other_workers(const WorkerContext& context) {
  const bool owns_its_files = context.pool.do_workers_exec && context.pool.worker_count == 1;
  if (!context.pool.is_run_over && !owns_its_files) block_removals();
}

}  // namespace sooner
