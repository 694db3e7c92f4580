#include "lib/sources/projects/test_tally.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sooner {
namespace {

constexpr std::size_t max_unlisted_failures_size = 16 << 10;

Attempt make_attempt(FrameworkEvent event) {
  Attempt attempt;
  attempt.verdict = event.verdict;
  for (const Problem& problem : event.problems)
    append_line(attempt.message, format_problem({problem.kind, problem.message, problem.get_location()}));
  if (is_failure_or_error(event.verdict)) {
    attempt.problems = std::move(event.problems);
    if (attempt.message.empty()) attempt.message = "Its framework reported a failure.";
  }
  attempt.output = std::move(event.output);
  return attempt;
}

/// The build system's verdict stands, as for a `main` that ignores the result of its tests.
void excuse_failure(Attempt& part, Verdict entry_verdict) {
  part.verdict = entry_verdict;
  part.note =
      "Its framework reported a failure, but its entry did not fail:\n" + std::exchange(part.message, {});
  part.is_note_urgent = true;
  part.problems.clear();
}

}  // namespace

TestTally::TestTally(std::span<const std::size_t> indexes) : indexes_(indexes), results_(indexes.size()) {}

std::optional<std::size_t> TestTally::find_position(const FrameworkEvent& event) const {
  const auto found = std::ranges::lower_bound(indexes_, event.test_index);
  if (found == indexes_.end() || *found != event.test_index) return std::nullopt;
  return found - indexes_.begin();
}

const Attempt* TestTally::find_result(std::size_t position) const {
  return results_[position] ? &*results_[position] : nullptr;
}

std::optional<std::size_t> TestTally::add_event(FrameworkEvent event, Duration now) {
  progress_ = event.kind == FrameworkEvent::Kind::run_ended ? Progress::ended : Progress::running;
  const std::optional<std::size_t> position = find_position(event);
  const std::optional<RunningTest> started = std::exchange(running_test_, std::nullopt);
  if (event.kind == FrameworkEvent::Kind::test_started && position) running_test_ = {*position, now};
  if (event.kind != FrameworkEvent::Kind::test_ended) return std::nullopt;

  const std::string name = std::move(event.name);
  const Duration duration = event.duration.value_or(started ? now - started->start_time : Duration());
  Attempt attempt = make_attempt(std::move(event));
  attempt.duration = duration;
  const bool has_failed = is_failure_or_error(attempt.verdict);
  if (!position) {
    if (has_failed && unlisted_failures_.size() < max_unlisted_failures_size)
      append_line(unlisted_failures_,
                  fmt::format("{}, which was not listed, failed:\n{}", name, attempt.message));
    return std::nullopt;
  }
  // A framework may repeat a test. Its first failure stands.
  std::optional<Attempt>& result = results_[*position];
  if (result && is_failure_or_error(result->verdict)) return std::nullopt;
  if (result) attempt.duration += result->duration;
  result = std::move(attempt);
  return has_failed ? position : std::nullopt;
}

void TestTally::set_completeness(bool is_complete) {
  if (!is_complete) progress_ = Progress::running;
  if (is_complete && progress_ == Progress::running) progress_ = Progress::unknown;
}

void TestTally::check_completeness(Attempt& entry, std::string_view termination,
                                   std::optional<FrameworkEvent> unfinished) {
  if (progress_ != Progress::running || entry.verdict == Verdict::skipped) return;
  if (entry.verdict == Verdict::passed) entry.verdict = Verdict::failed;
  const std::optional<std::size_t> position = unfinished ? find_position(*unfinished) : std::nullopt;
  if (!position) {
    entry.message =
        unfinished ? fmt::format("The entry's process {} in {}.", termination, unfinished->name)
                   : fmt::format("The entry's process {} before its framework had finished.", termination);
    return;
  }
  unfinished->verdict = entry.verdict;
  unfinished->problems.push_back(
      {entry.verdict == Verdict::error ? ProblemKind::error : ProblemKind::fault,
       fmt::format("The entry's process {} while this test was running.", termination)});
  Attempt& result = results_[*position].emplace(make_attempt(std::move(*unfinished)));
  if (running_test_) result.duration = entry.duration - running_test_->start_time;
  entry.message = result.message;
}

Attempt TestTally::make_missing_result(const Attempt& entry) const {
  Attempt part;
  if (is_failure_or_error(entry.verdict)) {
    part.verdict = Verdict::not_run;
  } else if (entry.verdict == Verdict::skipped) {
    part.verdict = Verdict::skipped;
    part.message = entry.message;
  } else if (progress_ == Progress::ended) {
    part.verdict = Verdict::skipped;
    part.message = "Its framework reported no result for it.";
  }
  return part;
}

void TestTally::finish(Attempt& entry, std::string_view termination,
                       std::optional<FrameworkEvent> unfinished_test) {
  if (is_failure_or_error(entry.verdict))
    entry.message = "Its entry failed outside the listed tests. " + entry.message;
  check_completeness(entry, termination, std::move(unfinished_test));
  if (!unlisted_failures_.empty()) append_line(entry.message, unlisted_failures_);

  Duration test_duration{};
  for (std::optional<Attempt>& result : results_) {
    Attempt& part = entry.parts.emplace_back(result ? std::move(*result) : make_missing_result(entry));
    if (is_failure_or_error(part.verdict) && !is_failure_or_error(entry.verdict))
      excuse_failure(part, entry.verdict);
    test_duration += part.duration;
  }
  Attempt& first = entry.parts.front();
  // The durations of the tests must add up to that of the entry, which decides when it starts next time.
  first.duration += std::max(entry.duration - test_duration, Duration());
  if (progress_ == Progress::unknown && entry.verdict == Verdict::passed) {
    first.note =
        "Its entry passed, but did not report the result of every test. Those without one count as passed.";
    first.is_note_urgent = true;
  }

  const auto first_failed = std::ranges::find_if(
      entry.parts, [](const Attempt& part) { return is_failure_or_error(part.verdict); });
  if (first_failed != entry.parts.end()) entry.message = first_failed->message;
}

void TestTally::finish_interrupted(Attempt& entry) {
  for (std::optional<Attempt>& result : results_) {
    if (!result || !is_failure_or_error(result->verdict)) result.emplace().verdict = Verdict::not_run;
    entry.parts.push_back(std::move(*result));
  }
  if (running_test_) entry.parts[running_test_->position].is_interrupted = true;
}

}  // namespace sooner
