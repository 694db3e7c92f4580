#include "lib/sources/server/remote_worker.hpp"

#include <ranges>

#include "lib/process/signals.hpp"

namespace sooner {

using namespace std::chrono_literals;
using Kind = ServerRequest::Kind;

void RemoteWorker::start(std::span<const TestInfo* const> batch, BatchOptions options) {
  const ProgramInfo* const program = batch.front()->get_program();
  batch_.assign_range(batch | std::views::take_while([program](const TestInfo* test) {
                        return test->get_program() == program;
                      }));
  batch_options_ = options;
  batch_state_ = BatchState::queued;
  if (server_ && program != program_) {
    stop_server(Kind::request_shutdown);
  } else {
    send_batch();
  }
}

void RemoteWorker::send_batch() {
  start_time_ = get_steady_time();
  if (!server_) {
    program_ = static_cast<const ServedProgram*>(batch_.front()->get_program());
    server_.emplace(program_->run_server, !settings_.has_live_output);
    ServerConfig config{.impact_history = program_->impact_history,
                        .may_record = true,
                        .is_for_order_only = program_->is_for_order_only,
                        .settings = settings_,
                        .overrides = {std::from_range, overrides_},
                        .name_prefix = program_->name_prefix};
    config.settings.timeout = program_->timeout.value_or(settings_.timeout);
    server_->get_socket().send(encode(config));
    server_state_ = ServerState::starting;
    server_process_number_ = 0;
    builder_ = {};
  }
  ServerRequest request{.kind = Kind::start, .options = batch_options_};
  for (const TestInfo* const test : batch_) request.batch.push_back(test->index_in_program);
  server_->get_socket().send(encode(request));
  builder_.begin_batch(batch_);
  batch_state_ = BatchState::sent;
}

void RemoteWorker::stop_server(Kind request) {
  server_->get_socket().send(encode(ServerRequest{request}));
  server_state_ = ServerState::stopping;
}

std::size_t RemoteWorker::cancel_pending_tests() {
  if (batch_state_ == BatchState::queued) batch_state_ = BatchState::none;
  if (batch_state_ == BatchState::sent) {
    server_->get_socket().send(encode(ServerRequest{Kind::cancel_pending_tests}));
    batch_state_ = BatchState::cancelled;
  }
  // Only the server knows how many have started. The others are requeued when it reports that it is idle.
  return batch_state_ == BatchState::none ? 0 : batch_.size();
}

void RemoteWorker::request_shutdown() {
  if (server_) stop_server(Kind::request_shutdown);
}

void RemoteWorker::kill_process() {
  is_killed_ = true;
  if (batch_state_ == BatchState::queued) batch_state_ = BatchState::none;
  if (server_state_ == ServerState::starting) {
    server_->kill();
  } else if (server_) {
    stop_server(Kind::kill_process);
  }
}

bool RemoteWorker::has_unfinished_test() const {
  return batch_state_ >= BatchState::sent && builder_.get_ended_count() < batch_.size();
}

std::optional<RunningTest> RemoteWorker::get_running_test(Duration now) const {
  if (!has_unfinished_test()) return std::nullopt;
  return RunningTest{batch_[builder_.get_ended_count()], now - start_time_};
}

void RemoteWorker::collect(Duration now, WorkerResults& results) {
  if (!server_) return;
  // The status is read first, so that every message from before the exit is received.
  const std::optional<int> wait_status = server_->poll();
  try {
    while (const std::optional<std::string> message = server_->get_socket().receive()) {
      if (server_state_ == ServerState::starting) {
        handle_handshake(decode_message<Handshake>(*message), now);
      } else {
        handle_response(decode_message<ServerResponse>(*message), now, results);
      }
    }
  } catch (const std::runtime_error& error) {
    handle_server_exit(describe_server_failure(*server_, error.what()), results);
    return;
  }

  const Duration timeout = get_startup_timeout(settings_);
  if (wait_status) {
    const bool is_expected = is_killed_ || InterruptGuard::get_received_signal() != 0 ||
                             (server_state_ == ServerState::stopping && wait_status == 0);
    handle_server_exit(is_expected ? std::nullopt : std::optional(describe_server_failure(*server_, "")),
                       results);
  } else if (server_state_ == ServerState::starting && timeout > 0s && now - start_time_ > timeout) {
    handle_server_exit(describe_server_failure(*server_, "timed out after " + format_duration(timeout)),
                       results);
  }
}

void RemoteWorker::handle_handshake(const Handshake& handshake, Duration now) {
  if (handshake.tree_hash != program_->tree_hash)
    throw std::runtime_error("declared other tests than it had listed");
  server_state_ = ServerState::ready;
  startup_duration_ = now - start_time_;
  start_time_ = now;
}

void RemoteWorker::handle_response(ServerResponse response, Duration now, WorkerResults& results) {
  for (WorkerEvent& event : response.events) {
    if (auto* const ended = std::get_if<TestEnded>(&event)) {
      if (ended->process != server_process_number_) {
        server_process_number_ = ended->process;
        ++process_count_;
        process_number_ = process_count_;
      }
      ended->process = process_number_;
      ended->set_up_duration += std::exchange(startup_duration_, {});
      start_time_ = now;
    }
    add_event(std::move(event), results);
  }
  if (response.is_idle) batch_state_ = BatchState::none;
}

void RemoteWorker::add_event(WorkerEvent&& event, WorkerResults& results) {
  const std::size_t failure_count = results.failures.size();
  builder_.add(std::move(event), results);
  for (RunFailed& failure : std::span(results.failures).subspan(failure_count))
    failure.where += ", in " + program_->name;
}

/// `error` is empty if the exit was expected.
void RemoteWorker::handle_server_exit(const std::optional<std::string>& error, WorkerResults& results) {
  // The events that the running test has already sent still count toward its verdict.
  if (error && has_unfinished_test()) {
    add_event(EventLogged{encode(EventRecord{Phase::body, ProblemFound{ProblemKind::error, *error}})},
              results);
    add_event(TestEnded{TestEnded::Cause::process_ended}, results);
    if (server_state_ == ServerState::starting) results.attempts.back().failure_scope = FailureScope::program;
  } else if (has_unfinished_test() && builder_.has_pending_events()) {
    add_event(TestEnded{TestEnded::Cause::interrupted}, results);
  } else {
    add_event(WorkerStopped{}, results);
    if (error) results.failures.push_back({"in " + program_->name, *error});
  }
  server_.reset();
  server_state_ = ServerState::absent;
  if (batch_state_ == BatchState::queued) {
    send_batch();
  } else {
    batch_state_ = BatchState::none;
  }
}

}  // namespace sooner
