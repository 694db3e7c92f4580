#include "lib/runner/entries/entry_results.hpp"

#include <algorithm>

namespace sooner {
namespace {

bool has_failed(const Attempt& attempt) { return is_failure_or_error(attempt.verdict); }

/// Returns the index of the last reported test that has run, or else of the first reported one, or else 0.
std::size_t choose_test_to_fail(std::span<const Attempt> parts, const Selection& tests,
                                const std::function<bool(const TestInfo&)>& is_reported) {
  std::optional<std::size_t> chosen;
  for (std::size_t index = 0; index < tests.size(); ++index) {
    if (is_reported(*tests[index]) && (!chosen || parts[index].verdict != Verdict::not_run)) chosen = index;
  }
  return chosen.value_or(0);
}

}  // namespace

std::vector<TestFinished> split_entry_result(TestFinished entry_result, const Selection& tests,
                                             const std::function<bool(const TestInfo&)>& is_reported) {
  std::vector<Attempt> parts = std::exchange(entry_result.parts, {});
  std::vector<TestFinished> results;
  if (parts.empty()) {
    for (const TestInfo* const test : tests) results.emplace_back(entry_result).test = test;
    return results;
  }

  // The parts and the message of a flaky result are those of the attempt that failed.
  if ((has_failed(entry_result) || entry_result.is_flaky) && std::ranges::none_of(parts, has_failed)) {
    Attempt& part = parts[choose_test_to_fail(parts, tests, is_reported)];
    part.verdict = entry_result.is_flaky ? Verdict::failed : entry_result.verdict;
    part.message = entry_result.message;
    part.problems = entry_result.problems;
    part.output = entry_result.output;
    part.note.clear();
  }

  Duration start_time = entry_result.start_time;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    TestFinished& result = results.emplace_back(std::move(parts[index]));
    result.test = tests[index];
    result.process = entry_result.process;
    result.worker = entry_result.worker;
    result.start_time = start_time;
    start_time += result.duration;
    result.attempt_count = 1;
    if (has_failed(result)) {
      result.attempt_count = entry_result.attempt_count;
      result.failed_attempt_count = entry_result.failed_attempt_count;
      result.is_flaky = entry_result.is_flaky;
      for (const FailedAttempt& attempt : entry_result.failed_attempts)
        result.failed_attempts.push_back({attempt.number, attempt.verdict, attempt.message});
    }
    if (entry_result.is_flaky && result.verdict != Verdict::skipped) {
      result.verdict = Verdict::passed;
      result.note.clear();
    }
  }
  return results;
}

}  // namespace sooner
