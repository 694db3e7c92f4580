#pragma once

#include "lib/sources/server/served_program.hpp"

namespace sooner {

/// Runs each batch on a test server of the batch's program. It starts and stops servers as needed.
class RemoteWorker final : public Worker {
 public:
  /// `process_count` numbers the worker processes of all servers in the run.
  RemoteWorker(const WorkerSettings& settings, std::uint32_t& process_count,
               std::span<const Override> overrides = {})
      : settings_(settings), overrides_(overrides), process_count_(process_count) {}

  void start(std::span<const TestInfo* const> batch, BatchOptions options) override;
  std::size_t cancel_pending_tests() override;
  void collect(Duration now, WorkerResults& results) override;
  void request_shutdown() override;
  void kill_process() override;
  [[nodiscard]] bool is_busy() const override {
    return batch_state_ != BatchState::none || server_state_ == ServerState::stopping;
  }
  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration now) const override;

  /// Returns null if there is no server.
  [[nodiscard]] const ConnectedSubprocess* get_server() const { return server_ ? &*server_ : nullptr; }

 private:
  enum class ServerState {
    absent,
    /// It has not sent its Handshake yet.
    starting,
    ready,
    /// It has been asked to shut down or to kill its worker, and then exits.
    stopping,
  };
  enum class BatchState {
    none,
    /// It waits for the server of another program to exit.
    queued,
    sent,
    /// It has been sent, and so has a request to cancel the rest of it.
    cancelled,
  };

  [[nodiscard]] bool has_unfinished_test() const;
  void send_batch();
  void stop_server(ServerRequest::Kind request);
  void handle_handshake(const Handshake& handshake, Duration now);
  void handle_response(ServerResponse response, Duration now, WorkerResults& results);
  void add_event(WorkerEvent&& event, WorkerResults& results);
  void handle_server_exit(const std::optional<std::string>& error, WorkerResults& results);

  const WorkerSettings settings_;
  const std::span<const Override> overrides_;
  std::uint32_t& process_count_;
  bool is_killed_ = false;

  ServerState server_state_ = ServerState::absent;
  std::optional<ConnectedSubprocess> server_;
  const ServedProgram* program_ = nullptr;
  ResultBuilder builder_;
  /// The number of the server's worker process: as the server counts them, and as the run does.
  std::uint32_t server_process_number_ = 0;
  std::uint32_t process_number_ = 0;

  BatchState batch_state_ = BatchState::none;
  std::vector<const TestInfo*> batch_;
  BatchOptions batch_options_;
  /// When the server or the current test started.
  Duration start_time_{};
  /// The server's start-up time, until it is added to the set-up duration of its first test.
  Duration startup_duration_{};
};

}  // namespace sooner
