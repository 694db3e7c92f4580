#include "lib/runner/worker_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/common/codec.hpp"

namespace sooner {

void ResultBuilder::begin_batch(std::span<const TestInfo* const> batch) {
  batch_.assign_range(batch);
  ended_count_ = 0;
}

void ResultBuilder::add(WorkerEvent&& event, WorkerResults& results) {
  if (auto* const logged = std::get_if<EventLogged>(&event)) {
    pending_records_.push_back(std::move(logged->record));
    return;
  }
  if (auto* const ended = std::get_if<TestEnded>(&event)) {
    end_test(std::move(*ended), results);
  } else {
    std::vector<EventRecord> records = decode_pending_records();
    for (EventRecord& record : records) {
      if (belongs_to_test(record.phase)) record.phase = Phase::between_tests;
    }
    add_run_failure(records, std::move(std::get<WorkerStopped>(event).output), results);
  }
  pending_records_.clear();
}

std::vector<EventRecord> ResultBuilder::decode_pending_records() const {
  // A test can overwrite the memory that its events are in. That must not read as a pass.
  const EventRecord invalid{
      Phase::body, ProblemFound{ProblemKind::fault, "An event from the worker is truncated or invalid."}};
  std::vector<EventRecord> records;
  if (pending_records_.empty()) return records;
  for (const std::string& bytes : pending_records_)
    records.push_back(decode<EventRecord>(bytes).value_or(invalid));
  // A backtrace is logged before the process ends, but reads better after the event that says how it did.
  std::ranges::stable_partition(records, [](const EventRecord& record) {
    const auto* const backtrace = std::get_if<BacktraceSymbolized>(&record.event);
    return backtrace == nullptr || backtrace->follows_its_cause;
  });
  return records;
}

void ResultBuilder::end_test(TestEnded&& event, WorkerResults& results) {
  if (ended_count_ >= batch_.size()) throw std::runtime_error("reported on a test that it was not sent");
  const TestInfo& test = *batch_[ended_count_];
  ++ended_count_;

  std::vector<EventRecord> records = decode_pending_records();
  if (!records.empty()) {
    // If the process ended between two phases of the test, that is still the test's failure.
    for (EventRecord& record : records) {
      if (event.cause != TestEnded::Cause::returned && record.phase == Phase::between_tests)
        record.phase = Phase::body;
    }
    const auto outside = std::ranges::stable_partition(records, belongs_to_test, &EventRecord::phase);
    add_run_failure(outside, std::move(event.output_outside_test), results);
    records.erase(outside.begin(), outside.end());
  }
  last_test_ = &test;

  Attempt& attempt = results.attempts.emplace_back(
      compute_verdict(*test.metadata, records, event.failed_check_count, test.row));
  attempt.duration = event.duration;
  attempt.set_up_duration = event.set_up_duration;
  attempt.process = event.process;
  attempt.output = std::move(event.output);

  const bool has_failed =
      is_failure_or_error(attempt.verdict) && (!attempt.problems.empty() || event.failed_check_count > 0);
  if (event.cause == TestEnded::Cause::interrupted && !has_failed) {
    attempt.verdict = Verdict::not_run;
    attempt.message = "It was running when the run was interrupted.";
    attempt.is_interrupted = true;
  }
}

void ResultBuilder::add_run_failure(std::span<const EventRecord> records, std::string output,
                                    WorkerResults& results) const {
  RunFailed failure;
  for (const EventRecord& record : records) {
    if (const auto* const problem = std::get_if<ProblemFound>(&record.event)) {
      if (failure.problems.empty()) {
        failure.where = describe_phase(record.phase);
        failure.is_in_tear_down =
            record.phase == Phase::fixture_tear_down || record.phase == Phase::worker_tear_down;
      }
      failure.problems.push_back(copy_problem(*problem));
      append_line(failure.message, format_problem(*problem));
    } else if (const auto* const backtrace = std::get_if<BacktraceSymbolized>(&record.event)) {
      if (!backtrace->text.empty()) append_line(failure.message, backtrace->text);
    }
  }
  if (failure.problems.empty()) return;
  if (last_test_ != nullptr) failure.where += fmt::format(", after {}", last_test_->get_local_name());
  failure.output = std::move(output);
  results.failures.push_back(std::move(failure));
}

}  // namespace sooner
