#include "lib/sources/local/supervised_process.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

#include "lib/process/proc_files.hpp"
#include "lib/process/signals.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/worker/watchdog.hpp"
#include "lib/worker/worker_main.hpp"

namespace sooner {

using namespace std::chrono_literals;

SupervisedProcess::SupervisedProcess(const PoolContext& context, std::size_t index,
                                     std::string temp_directory)
    : context_(context),
      index_(index),
      temp_directory_(std::move(temp_directory)),
      tracer_(context.options.tracer),
      capture_(context.options.settings.has_live_output ? std::nullopt : std::make_optional<OutputCapture>()),
      client_(context.options, capture_ ? &*capture_ : nullptr, context.shared->do_workers_exec),
      shared_(client_.get_shared_state()) {
  shared_.tree_hash = context.tree_hash;
  start_fork_server();
}

void SupervisedProcess::start_fork_server() {
  const CaptureDrain output = capture_ ? capture_->get_drain() : CaptureDrain();
  // The fork server never returns from its constructor, so these variables stay valid in it and its workers.
  static auto& inherited_descriptors = *new std::vector<int>;
  int trace_descriptor = -1;
  ExecutionRecorder* const recorder = context_.options.recorder;
  Watchdog watchdog(context_.tree, context_.options.settings, shared_);

  const auto prepare = [&] {
    redirect_stdin_to_null();
    if (capture_) capture_->redirect_output();
    if (!temp_directory_.empty()) setenv("TEST_TMPDIR", temp_directory_.c_str(), 1);
    inherited_descriptors = list_descriptors();
    prepare_worker(shared_);
    if (tracer_ != nullptr) trace_descriptor = tracer_->prepare_fork_server(index_);
  };
  const auto become_worker = [&] {
    if (tracer_ != nullptr) tracer_->begin_process();
    if (context_.shared->do_workers_exec)
      exec_worker(shared_,
                  {client_.get_descriptor(), context_.shared.get_descriptor(), output, trace_descriptor});
    context_.inherited_files.reopen();
    if (recorder != nullptr) recorder->prepare_process();
    run_worker({context_.tree, shared_, *context_.shared, output, inherited_descriptors, recorder});
  };
  const auto report_exit = [this, recorder](ForkServer::WorkerExit worker_exit) {
    shared_.wait_status = worker_exit.wait_status;
    shared_.fork_error = worker_exit.fork_error;
    shared_.end_time = get_steady_time();
    shared_.has_ended = true;
    context_.shared->runner_wake_up.post();
    // The next workers inherit the result, which each would otherwise have to produce.
    if (recorder != nullptr && !context_.shared->is_run_over) recorder->prepare_process();
  };
  const auto supervise = [&](pid_t worker) {
    client_.trim_output();
    return watchdog.check(worker);
  };
  const auto should_keep_orphans = [&watchdog] { return watchdog.is_in_grace_period(); };
  fork_server_.emplace(
      ForkServer::Callbacks{prepare, become_worker, report_exit, supervise, should_keep_orphans, output});
}

void SupervisedProcess::start_process() {
  shared_.requests.reset();
  shared_.must_shut_down = false;
  shared_.has_started_a_test = false;
  shared_.is_shut_down = false;
  shared_.can_be_parked = false;
  shared_.exit_state = ExitState::not_exiting;
  shared_.timeout_stage = TimeoutStage::none;
  shared_.has_ended = false;
  shared_.progress.phase = Phase::between_tests;
  shared_.progress.failed_check_count = 0;
  termination_reason_ = TerminationReason::none;
  has_failed_outside_tests_ = false;
  if (!fork_server_) start_fork_server();
  fork_server_->start_worker();
  ++started_count;
  client_.set_process_number(started_count);
}

void SupervisedProcess::start(std::span<const TestInfo* const> batch, BatchOptions options) {
  client_.post_batch(batch, options);
  if (state_ == State::absent) start_process();
  state_ = State::busy;
  shared_.requests.post();
}

void SupervisedProcess::request_shutdown() {
  if (state_ != State::idle) return;
  shared_.must_shut_down = true;
  start({}, {});
}

void SupervisedProcess::release() {
  if (state_ != State::shut_down) return;
  client_.clear_batch();
  shared_.restart_step_timer();
  shared_.is_shut_down = false;
  shared_.is_idle = false;
  state_ = State::busy;
  shared_.requests.post();
}

void SupervisedProcess::park() {
  if (tracer_ != nullptr) tracer_->collect(index_, {}, temp_directory_);
  tracer_ = nullptr;
}

void SupervisedProcess::kill_process() {
  if (state_ == State::absent) return;
  client_.cancel_pending_tests();
  if (termination_reason_ == TerminationReason::none)
    termination_reason_ = TerminationReason::killed_by_runner;
  state_ = State::busy;
  fork_server_->signal_worker(SIGKILL);
}

void SupervisedProcess::collect(Duration now, WorkerResults& results) {
  if (state_ == State::absent) return;
  if (now - last_liveness_check_ > 5ms) {
    last_liveness_check_ = now;
    if (!fork_server_->is_alive()) {
      termination_reason_ = TerminationReason::fork_server_lost;
      context_.kill_orphans();
    }
  }
  // These flags are read first, so that every test that completed before they were set is collected.
  const bool is_lost = termination_reason_ == TerminationReason::fork_server_lost;
  const bool has_ended = shared_.has_ended || is_lost;
  const bool is_idle = shared_.is_idle;
  client_.collect_completed(results);
  if (has_ended) {
    collect_exit(is_lost ? now : shared_.end_time, results);
  } else if (is_idle && state_ == State::busy && termination_reason_ == TerminationReason::none &&
             shared_.timeout_stage == TimeoutStage::none) {
    client_.collect_rest(now, TestEnded::Cause::process_ended, {}, results);
    state_ = shared_.is_shut_down ? State::shut_down : State::idle;
  }
  has_failed_outside_tests_ |= !results.failures.empty();
}

std::string SupervisedProcess::explain_failed_start() const {
  std::string cause = fmt::format("it {}.", format_wait_status(shared_.wait_status));
  if (shared_.timeout_stage != TimeoutStage::none) cause = "it timed out.";
  if (shared_.fork_error != 0) cause = fmt::format("fork: {}.", std::strerror(shared_.fork_error));
  if (termination_reason_ == TerminationReason::fork_server_lost) cause = "its fork server was killed.";
  if (context_.shared->do_workers_exec && shared_.exit_state != ExitState::explained)
    cause += fmt::format(" {}", exec_explanation);
  return "No worker could be started: " + cause;
}

std::optional<SupervisedProcess::ExitProblem> SupervisedProcess::explain_exit() {
  const Phase phase = shared_.progress.phase;
  const ExitState exit_state = shared_.exit_state;
  if (termination_reason_ == TerminationReason::killed_by_runner) return std::nullopt;
  if (!shared_.has_started_a_test && client_.mark_first_test_started())
    return ExitProblem{Phase::worker_set_up, ProblemKind::error, explain_failed_start()};
  if (termination_reason_ == TerminationReason::fork_server_lost)
    return ExitProblem{phase, ProblemKind::error, "The worker was lost with its fork server."};
  if (exit_state == ExitState::explained) return std::nullopt;
  if (shared_.timeout_stage != TimeoutStage::none)
    return ExitProblem{phase, ProblemKind::error, "Its process was ended."};
  if (exit_state == ExitState::after_failures && WIFEXITED(shared_.wait_status)) return std::nullopt;
  if (exit_state == ExitState::clean && shared_.wait_status == 0) return std::nullopt;
  return ExitProblem{phase, ProblemKind::fault,
                     fmt::format("The process {}{}.", format_wait_status(shared_.wait_status),
                                 phase == Phase::body ? " in the test body" : "")};
}

void SupervisedProcess::collect_exit(Duration now, WorkerResults& results) {
  // Ctrl-C reaches the workers too, and is not their fault.
  if (InterruptGuard::get_received_signal() != 0 && termination_reason_ == TerminationReason::none &&
      shared_.timeout_stage == TimeoutStage::none)
    termination_reason_ = TerminationReason::killed_by_runner;

  const std::optional<ExitProblem> problem = explain_exit();
  std::vector<EventRecord> last_events;
  if (problem) last_events.push_back({problem->phase, ProblemFound{problem->kind, problem->message}});
  if (client_.get_running_test() != nullptr)
    last_events.push_back({Phase::body, RestartRequired{"its process ended"}});
  const bool is_killed = termination_reason_ == TerminationReason::killed_by_runner;
  client_.collect_rest(now, is_killed ? TestEnded::Cause::interrupted : TestEnded::Cause::process_ended,
                       last_events, results);

  if (tracer_ != nullptr) {
    const bool is_clean = !problem && termination_reason_ == TerminationReason::none &&
                          shared_.exit_state == ExitState::clean && results.failures.empty() &&
                          !has_failed_outside_tests_;
    const std::vector<const TestInfo*> traced = client_.take_traced_tests();
    tracer_->collect(index_, std::span(traced).first(is_clean ? traced.size() : 0), temp_directory_);
  }
  if (termination_reason_ == TerminationReason::fork_server_lost) {
    const EventRecord loss{
        Phase::between_tests,
        ProblemFound{ProblemKind::error, "A fork server, the process that starts workers, was killed."}};
    client_.collect_rest(now, TestEnded::Cause::process_ended, {&loss, 1}, results);
    fork_server_.reset();
  }
  if (fork_server_ && context_.shared->is_run_over) fork_server_->request_exit();
  state_ = State::absent;
}

std::optional<RunningTest> SupervisedProcess::get_running_test(Duration now) const {
  const TestInfo* const test = state_ == State::busy ? client_.get_running_test() : nullptr;
  if (test == nullptr) return std::nullopt;
  return RunningTest{test, std::max(Duration(), now - Duration(shared_.progress.step_start_time))};
}

}  // namespace sooner
