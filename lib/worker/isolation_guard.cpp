#include "lib/worker/isolation_guard.hpp"

#include <absl/strings/str_join.h>
#include <stdio_ext.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "lib/process/proc_files.hpp"
#include "lib/process/threads.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr Duration slow_set_up_threshold = 50ms;
/// Set-ups that take less time are always repeated, to discard a leaked descriptor or an idle thread.
constexpr Duration min_adoption_cost = 2ms;
/// What a traced process costs besides its replacement: page faults in its tests, and saving its record.
constexpr Duration unmeasured_process_cost = 1ms;

bool is_unconnected_socket(int descriptor) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  return getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) != 0 && errno == ENOTCONN;
}

std::size_t count_unconnected_sockets() {
  return std::ranges::count_if(list_descriptors(), is_unconnected_socket);
}

}  // namespace

bool IsolationGuard::needs_fresh_process(const WorkItem& item) const {
  return shared_.settings.is_always_fresh || item.metadata->needs_fresh_process;
}

bool IsolationGuard::keeps_process(const WorkItem& item) const {
  // In a batch that keeps its process, only the tests of another framework have such a body.
  return shared_.keeps_process && std::holds_alternative<FunctionBody>(item.test_case->body) &&
         !needs_fresh_process(item);
}

Duration IsolationGuard::get_set_up_time(std::size_t baseline_count) const {
  Duration total{};
  for (const Baseline& baseline : std::span(baselines_).first(baseline_count))
    total += baseline.set_up_end_time - baseline.set_up_start_time;
  return total;
}

/// Returns whether the next test should share this process's trace, which overstates each test's
/// dependencies. That is the lower cost while the first `baseline_count` set-ups are slow compared with the
/// time since they ended.
bool IsolationGuard::is_set_up_unamortized(std::size_t baseline_count) const {
  const Duration set_up_time = get_set_up_time(baseline_count);
  return set_up_time >= slow_set_up_threshold &&
         get_steady_time() - baselines_[baseline_count - 1].set_up_end_time < 5 * set_up_time;
}

/// Returns whether `item` may join the tests that this process has run, when it or one of them is traced.
bool IsolationGuard::can_share_trace(const WorkItem& item, const BatchEntry& entry,
                                     const TestExecutor& executor) const {
  const bool is_same_fixture = item.get_shared_fixture() == executor.get_active_fixture();
  if (is_set_up_unamortized(is_same_fixture ? baselines_.size() : 1)) return true;
  if (!may_share_trace_ || !entry.may_share_trace) return false;
  const Baseline& worker = baselines_.front();
  const bool is_same_suite =
      item.test_case->get_suite_name() == usage_.last_item->test_case->get_suite_name();
  // There is no estimate in a worker's first process, which therefore runs one test.
  const Duration replacement_time = shared_.traced_process_cost.get_estimate();
  if (replacement_time == Duration()) return false;
  const Duration process_cost = replacement_time + get_set_up_time(1) + unmeasured_process_cost;
  return should_share_trace(get_steady_time() - worker.set_up_end_time, process_cost,
                            shared_.traced_process_cost.get_replacement_count(), is_same_suite);
}

bool IsolationGuard::can_run(const WorkItem& item, const BatchEntry& entry, const TestExecutor& executor) {
  const bool is_first_test = !shared_.has_started_a_test;
  const bool is_first_of_batch = shared_.cursor.load().started_count == 0;
  if (!is_first_test && shared_.needs_new_process && is_first_of_batch) return false;
  // The trace lacks the inputs that earlier tests may have cached.
  if (entry.is_traced && is_tracing_paused) return false;
  const bool is_traced = entry.is_traced || usage_.is_traced;
  if (is_first_test) {
    shared_.traced_process_cost.end_replacement(get_steady_time());
  } else if (!keeps_process(item)) {
    if (is_traced && !can_share_trace(item, entry, executor)) {
      shared_.traced_process_cost.begin_replacement(get_steady_time());
      return false;
    }
    if (needs_fresh_process(item) || executor.would_repeat_set_up(item.get_shared_fixture())) return false;
  }
  usage_.is_traced = is_traced;
  may_share_trace_ &= entry.may_share_trace;
  return true;
}

void IsolationGuard::before_step(const WorkItem& item, Phase phase, Duration now) {
  usage_.last_item = &item;
  if (phase != Phase::body) output_size_.reset();
  if (phase == Phase::fixture_set_up) set_up_start_time_ = now;
}

void IsolationGuard::after_set_up(const WorkItem& item) {
  Baseline& baseline =
      baselines_.emplace_back(Baseline{descendants_.list(), set_up_start_time_, get_steady_time()});
  for (const pid_t thread : list_other_threads()) {
    if (!std::ranges::contains(adopted_threads_, thread)) usage_.set_up_threads.insert(thread);
  }
  const bool is_traced_alone = usage_.is_traced && !may_share_trace_ && !keeps_process(item) &&
                               !is_set_up_unamortized(baselines_.size());
  if (needs_fresh_process(item) || is_traced_alone) return;
  if (!stats_) stats_.emplace();
  baseline.snapshot = std::make_unique<Snapshot>(*stats_);
  // Only adopt_leaked_resources needs this count.
  if (get_set_up_time(baselines_.size()) >= min_adoption_cost)
    baseline.snapshot->unconnected_socket_count = count_unconnected_sockets();
  if (baseline.descendants.empty()) baseline.syscalls.emplace();
  baseline.is_output_captured = context_.output.is_standard_output();
}

void IsolationGuard::before_test(const WorkItem& item) {
  leak_checker_ = LeakChecker();
  // A traced test joins an untraced process only if that must be kept, or has had slow set-ups.
  if (!usage_.is_traced && !shared_.keeps_process &&
      get_set_up_time(baselines_.size()) < slow_set_up_threshold)
    is_tracing_paused.store(true, std::memory_order_relaxed);
  if (baselines_.back().syscalls && !keeps_process(item)) baselines_.back().syscalls->start();
}

bool IsolationGuard::after_test(bool was_set_up) {
  if (!was_set_up) return false;
  const bool made_syscalls = SyscallDetector::stop();
  leak_checker_.check();
  const bool is_reusable = check_state_unchanged(made_syscalls);
  if (is_reusable && !made_syscalls && output_size_ && baselines_.back().is_output_captured)
    counted_output_size_ = *output_size_ + SyscallDetector::count_written_bytes();
  return is_reusable;
}

bool IsolationGuard::after_fixture() {
  baselines_.pop_back();
  return check_state_unchanged(true);
}

std::uint64_t IsolationGuard::measure_output() {
  if (__fpending(stdout) > 0) counted_output_size_.reset();
  if (counted_output_size_) {
    output_size_ = std::exchange(counted_output_size_, std::nullopt);
  } else {
    std::fflush(stdout);
    output_size_ = context_.output.drain();
  }
  return *output_size_;
}

bool IsolationGuard::check_state_unchanged(bool checks_kernel_state) {
  if (shared_.timeout_stage != TimeoutStage::none) return false;
  if (keeps_process(*usage_.last_item) && count_sanitizer_reports() == 0) return true;
  // The grace periods below do not count against the test's timeout.
  if (checks_kernel_state) shared_.restart_step_timer();
  const StateChange change = find_change(checks_kernel_state);
  const Snapshot* snapshot = baselines_.back().snapshot.get();
  if (snapshot == nullptr || !change) return snapshot != nullptr;

  record_event(RestartRequired{*change});
  context_.pool.replacement_time += get_set_up_time(baselines_.size()).count();
  snapshot->kernel.prepare_for_tear_down();
  return false;
}

StateChange IsolationGuard::find_change(bool checks_kernel_state) {
  const Baseline& baseline = baselines_.back();
  std::vector<std::string> names;
  if (checks_kernel_state) names = descendants_.kill_all_except(baseline.descendants);
  if (!names.empty()) {
    record_event(
        NoteAdded{"It left child processes running, which were killed: " + absl::StrJoin(names, ", "), true});
    return "it left a child process";
  }
  if (!baseline.snapshot) return std::nullopt;
  if (count_sanitizer_reports() > 0) return "a sanitizer reported a fault";
  if (const StateChange change = baseline.snapshot->library.find_change()) return change;
  if (!checks_kernel_state) return std::nullopt;
  if (baseline.snapshot->thread_count == 0) return "there is no /proc in which to check it";
  if (const StateChange change = baseline.snapshot->kernel.find_change()) return change;
  if (stats_->count_descriptors() < baseline.snapshot->descriptor_count)
    return "it closed a descriptor that was not its own";
  const StateChange leak = find_leaked_resources();
  return leak && adopt_leaked_resources() ? std::nullopt : leak;
}

StateChange IsolationGuard::find_leaked_resources() {
  const Snapshot& snapshot = *baselines_.back().snapshot;
  // The kernel still counts a thread for a moment after it has been joined.
  for (int poll_count = 0; stats_->count_threads() > snapshot.thread_count; ++poll_count) {
    if (poll_count == 10) return "it left a thread running";
    std::this_thread::sleep_for(20us);
  }
  return stats_->count_descriptors() > snapshot.descriptor_count ? StateChange("it left a descriptor open")
                                                                 : std::nullopt;
}

/// Adds the leaked threads and descriptors to every baseline and returns true, if replacing the worker is
/// slow. Otherwise a lazily initialized thread pool or log file would cost a new worker and its set-ups for
/// every test.
bool IsolationGuard::adopt_leaked_resources() {
  constexpr std::size_t max_adopted_count = 256;
  constexpr Duration max_replacement_time = 250ms;
  const Duration set_up_time = get_set_up_time(baselines_.size());
  const bool exceeds_replacement_time = Duration(context_.pool.replacement_time) >= max_replacement_time;
  if (!usage_.last_item->metadata->resources.empty() ||
      (set_up_time < slow_set_up_threshold && !exceeds_replacement_time))
    return false;

  const Snapshot& snapshot = *baselines_.back().snapshot;
  const std::vector<pid_t> threads = usage_.list_test_threads();
  const std::size_t thread_count = stats_->count_threads();
  const std::size_t new_thread_count = thread_count - std::min(thread_count, snapshot.thread_count);
  const std::size_t new_descriptor_count = stats_->count_descriptors() - snapshot.descriptor_count;
  adopted_count_ += new_thread_count + new_descriptor_count;
  if (adopted_count_ > max_adopted_count) return false;
  // A running thread may still fail a check, which only a parked worker attributes to the right test. But a
  // thread that wakes periodically would delay every worker.
  const bool are_idle = wait_until_idle(threads, std::min(set_up_time / 4, slow_set_up_threshold));
  if (are_idle ? set_up_time < min_adoption_cost : !exceeds_replacement_time) return false;
  // An unconnected socket that no thread serves has been leaked, and the next test may need its port.
  if (threads.empty() && count_unconnected_sockets() > snapshot.unconnected_socket_count) return false;

  adopted_threads_ = threads;
  for (Baseline& baseline : baselines_) {
    if (!baseline.snapshot) continue;
    baseline.snapshot->thread_count += new_thread_count;
    baseline.snapshot->descriptor_count += new_descriptor_count;
    // Another thread could make an undetected system call.
    if (new_thread_count > 0) baseline.syscalls.reset();
  }
  return true;
}

}  // namespace sooner
