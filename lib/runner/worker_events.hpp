// The stream from a worker to the runner, and the results that it yields. The stream is the same whether it
// arrives through shared memory or a socket.
#pragma once

#include "lib/runner/events.hpp"

namespace sooner {

/// One event of a test or a hook, passed on as soon as it is seen, so that it outlives its process.
struct EventLogged {
  /// An EventRecord, in the format of codec.hpp.
  std::string record;
  auto tie_fields() { return std::tie(record); }
};

/// The next test of the batch is over. The events since the previous one decide its verdict.
struct TestEnded {
  enum class Cause : std::uint8_t { returned, process_ended, interrupted };

  Cause cause = Cause::returned;
  Duration duration{};
  Duration set_up_duration{};
  std::uint32_t failed_check_count = 0;
  /// As Attempt::process.
  std::uint32_t process = 0;
  std::string output = {};
  /// The output of a one-time teardown among those events. It is read only if there are events.
  std::string output_outside_test = {};

  auto tie_fields() {
    return std::tie(cause, duration, set_up_duration, failed_check_count, process, output,
                    output_outside_test);
  }
};

/// The worker is idle or gone. The events since the last test belong to no test.
struct WorkerStopped {
  std::string output;
  auto tie_fields() { return std::tie(output); }
};

using WorkerEvent = std::variant<EventLogged, TestEnded, WorkerStopped>;

struct UnconfirmedFailure {
  const TestInfo* test;
  EarlyFailure event;
};

struct WorkerResults {
  /// For the next tests of the batch, in order.
  std::vector<Attempt> attempts;
  std::vector<RunFailed> failures;
  /// From an early run, or from an entry that is still running.
  std::vector<UnconfirmedFailure> early_failures;
};

/// Turns the events of one worker into attempts and failures.
class ResultBuilder {
 public:
  /// Sets the tests that the following TestEnded events are for.
  void begin_batch(std::span<const TestInfo* const> batch);
  /// Appends to `results` what `event` completes. Throws std::runtime_error for a TestEnded past the batch.
  void add(WorkerEvent&& event, WorkerResults& results);

  [[nodiscard]] const std::vector<const TestInfo*>& get_batch() const { return batch_; }
  [[nodiscard]] std::size_t get_ended_count() const { return ended_count_; }
  /// Whether events are waiting for a TestEnded or a WorkerStopped.
  [[nodiscard]] bool has_pending_events() const { return !pending_records_.empty(); }

 private:
  [[nodiscard]] std::vector<EventRecord> decode_pending_records() const;
  void end_test(TestEnded&& event, WorkerResults& results);
  void add_run_failure(std::span<const EventRecord> records, std::string output,
                       WorkerResults& results) const;

  std::vector<const TestInfo*> batch_;
  std::size_t ended_count_ = 0;
  const TestInfo* last_test_ = nullptr;
  std::vector<std::string> pending_records_;
};

}  // namespace sooner
