#include "lib/worker/worker_main.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <cstring>
#include <iostream>

#include "lib/process/current_process.hpp"
#include "lib/process/signals.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/worker/crash_report.hpp"
#include "lib/worker/isolation_guard.hpp"
#include "lib/worker/test_process.hpp"

namespace sooner {
namespace {

// Signal and exit handlers take no argument, so what they need is global. None of it is ever destroyed.
void (*worker_entry_point)(const WorkerContext&) = nullptr;
WorkerSharedState* own_state = nullptr;
RecordLogSink* own_sink = nullptr;
const WorkerContext* own_context = nullptr;
std::terminate_handler previous_terminate_handler = nullptr;

ProcessUsage& get_usage() {
  static auto& usage = *new ProcessUsage;
  return usage;
}

void attach_log() {
  attach_test_process(*own_sink, own_state->progress, make_context_settings(own_state->settings, true));
}

[[noreturn]] void handle_terminate() {
  if (!is_aborting_test()) previous_terminate_handler();
  if (!platform::is_forked_by_test()) own_state->exit_state = ExitState::explained;
  _exit(1);
}

void handle_crash(int /*signal*/) {
  if (is_child_of_test_process()) return;
  start_handler_timeout();
  record_backtrace();
}

void handle_backtrace_request() {
  if (is_child_of_test_process()) return;
  record_backtrace();
  ++own_state->backtrace_count;
  // Returning would interrupt a sleep, and let the test continue before SIGTERM has arrived.
  while (own_state->timeout_stage == TimeoutStage::collecting_backtraces)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

[[noreturn]] void fail_start_up(WorkerSharedState& shared, const std::string& message) {
  shared.progress.phase = Phase::worker_set_up;
  shared.log.append({Phase::worker_set_up, ProblemFound{ProblemKind::error, message}});
  shared.exit_state = ExitState::explained;
  _exit(1);
}

}  // namespace

void prepare_worker(WorkerSharedState& shared) {
  own_state = &shared;
  is_tracing_paused = false;
  own_sink = new RecordLogSink(shared.log);
  attach_log();
  // The runner reports the failures from before the fork.
  take_failures_outside_tests();
  install_crash_handlers(handle_crash);
  install_backtrace_handler(handle_backtrace_request);
  previous_terminate_handler = std::set_terminate(handle_terminate);

  // A crash must not lose what was printed before it.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::cout.setf(std::ios::unitbuf);
  // The runner's console has made the stream byte-oriented, which would make wide output fail.
  stdout->_mode = std::max(stdout->_mode, 0);
  // Each worker would otherwise pay for binding these symbols: its exit flushes the streams.
  std::cout.flush();
  std::wcout.flush();
  get_steady_time();
}

void set_worker_entry_point(void (*entry_point)(const WorkerContext&)) { worker_entry_point = entry_point; }

void run_worker(const WorkerContext& context) {
  attach_log();
  if (worker_entry_point != nullptr) worker_entry_point(context);
  // Exit handlers run in reverse order, so those that are added from now on can still remove their files.
  own_context = &context;
  std::atexit([] {
    if (!is_child_of_test_process()) protect_other_workers(*own_context);
  });
  serve_batches(context);
  finish_worker(context, false);
  // Only `exit` runs the handlers that write coverage data and search for leaks.
  std::exit(0);
}

void serve_batches(const WorkerContext& context) {
  WorkerSharedState& shared = context.shared;
  shared.progress.failed_check_count = 0;
  IsolationGuard guard(context);
  BatchExecutor executor(context.tree, shared, guard, context.recorder);
  shared.requests.wait();
  while (!shared.must_shut_down && executor.run_batch()) {
    shared.is_idle = true;
    context.pool.runner_wake_up.post();
    shared.requests.wait();
  }
  executor.tear_down();
  get_usage() = guard.get_usage();
  shared.restart_step_timer();
  shared.progress.phase = Phase::worker_tear_down;
}

void finish_worker(const WorkerContext& context, bool has_known_failures) {
  WorkerSharedState& shared = context.shared;
  if (shared.timeout_stage != TimeoutStage::none) {
    shared.exit_state = ExitState::explained;
    _exit(1);
  }
  shared.restart_step_timer();
  shared.progress.phase = Phase::between_tests;
  wait_for_release(context, get_usage());
  shared.restart_step_timer();
  shared.progress.phase = Phase::exit;
  if (count_sanitizer_reports() > 0) {
    shared.exit_state = ExitState::explained;
  } else {
    shared.exit_state = has_known_failures ? ExitState::after_failures : ExitState::clean;
  }
}

void exec_worker(WorkerSharedState& shared, const WorkerDescriptors& descriptors) {
  export_child_request(
      {ChildMode::worker,
       {descriptors.shared_state, descriptors.pool_state, descriptors.output.pipe, descriptors.output.file},
       descriptors.trace});
  reexecute_program({});
  fail_start_up(shared,
                fmt::format("The program could not be started again as a worker: {}.", std::strerror(errno)));
}

void resume_worker(const TestTree& tree, const ChildRequest& request) {
  const auto [shared_state, pool_state, output_pipe, output_file] = request.descriptors;
  static const auto& shared_memory = *new SharedMemory<WorkerSharedState>(UniqueFd(shared_state));
  static const auto& pool_memory = *new SharedMemory<PoolSharedState>(UniqueFd(pool_state));
  WorkerSharedState& shared = *shared_memory;
  if (shared.tree_hash != hash_test_names(tree)) {
    fail_start_up(shared, fmt::format("{} It then declared other tests. Declare the same tests every time.",
                                      exec_explanation));
  }
  if (const std::vector<std::string> failures = take_failures_outside_tests(); !failures.empty())
    fail_start_up(shared,
                  fmt::format("{} This failed there:\n{}", exec_explanation, absl::StrJoin(failures, "\n")));
  if (has_sanitizer_reported_early())
    fail_start_up(shared, fmt::format("{} A sanitizer reported a fault there.", exec_explanation));
  prepare_worker(shared);
  run_worker({tree, shared, *pool_memory, {output_pipe, output_file}});
}

std::uint64_t hash_test_names(const TestTree& tree) {
  std::uint64_t hash = 0;
  const auto add = [&hash](std::string_view text) {
    hash = XXH3_64bits_withSeed(text.data(), text.size(), hash);
  };
  for (const WorkItem& item : tree.work_items) {
    add(item.test_case->name);
    if (item.row > 0) continue;
    for (const Axis& axis : item.metadata->axes) {
      add(axis.id);
      std::ranges::for_each(axis.labels, add);
    }
  }
  return hash;
}

}  // namespace sooner
