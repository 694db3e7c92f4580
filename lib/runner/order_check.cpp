#include "lib/runner/order_check.hpp"

#include <algorithm>
#include <ranges>

namespace sooner {
namespace {

void add_note(TestFinished& result, std::string_view note) {
  if (!result.note.empty()) result.note += '\n';
  result.note += note;
  result.is_note_urgent = true;
}

}  // namespace

OrderCheck::OrderCheck(const RunRules& rules, std::size_t worker_count) : rules_(rules.order) {
  for (const TestInfo* test : rules_.tests) {
    Program& program = programs_[test->get_program()];
    program.tests.push_back(test);
    program.has_finished.push_back(test->metadata->disabled || rules.known_problems.contains(test));
    program.is_in_declared_order = worker_count == 1 || program.tests.size() == 1;
  }
}

std::pair<OrderCheck::Program*, std::size_t> OrderCheck::find_program_and_index(const TestInfo& test) {
  const auto found = programs_.find(test.get_program());
  if (found == programs_.end()) return {};
  const std::optional<TestId> index = find_test_id(found->second.tests, test);
  if (!index) return {};
  return {&found->second, *index};
}

bool OrderCheck::hold_result(const TestFinished& result) {
  const auto [program, index] = find_program_and_index(*result.test);
  if (program == nullptr || program->has_finished[index]) return false;
  while (program->has_finished[program->first_unfinished_index]) ++program->first_unfinished_index;
  const bool has_run_early = program->first_unfinished_index < index;
  program->has_finished[index] = true;
  if (result.process != 0) {
    const bool has_new_process = program->process != 0 && program->process != result.process;
    program->process = result.process;
    if (has_run_early || has_new_process) program->is_in_declared_order = false;
  }
  // A test that both passes and fails when it is repeated is flaky, whatever the order.
  const bool has_only_failed =
      is_failure_or_error(result.verdict) && result.failed_attempt_count == result.attempt_count;
  const bool is_suspect_pass =
      result.verdict == Verdict::passed && find_test_id(rules_.suspect_tests, *result.test).has_value();
  if (!(has_only_failed || is_suspect_pass) || program->is_in_declared_order) return false;
  program->results.emplace(index, HeldResult{result, has_run_early ? OrderDependence::on_earlier_tests
                                                                   : OrderDependence::on_declared_order});
  return true;
}

bool OrderCheck::hold_failure(const RunFailed& failure, const TestInfo* last_test) {
  if (!failure.is_in_tear_down || last_test == nullptr) return false;
  Program* program = find_program_and_index(*last_test).first;
  if (program == nullptr) return false;
  // A teardown that runs because its worker is replaced runs after fewer tests than it would without sooner.
  const bool has_seen_all_tests = !std::ranges::contains(program->has_finished, false);
  if (program->is_in_declared_order && has_seen_all_tests) return false;
  program->failures.push_back(failure);
  return true;
}

bool OrderCheck::has_pending_failures() const {
  return std::ranges::any_of(programs_ | std::views::values, [](const Program& program) {
    return !program.results.empty() || !program.failures.empty();
  });
}

bool OrderCheck::has_all_tests(const Selection& tests) const {
  return programs_.at(tests.front()->get_program()).tests.size() == tests.size();
}

std::vector<Selection> OrderCheck::list_pinned_passes() {
  std::map<Program*, std::size_t> test_counts;
  for (const TestInfo* test : rules_.pinned_tests) {
    if (const auto [program, index] = find_program_and_index(*test); program != nullptr)
      test_counts[program] = std::max(test_counts[program], index + 1);
  }
  std::vector<Selection> passes;
  for (const auto& [program, count] : test_counts) {
    passes.emplace_back(std::from_range, program->tests | std::views::take(count));
    std::fill_n(program->has_finished.begin(), count, true);
    // The other tests get another process.
    program->is_in_declared_order = false;
  }
  return passes;
}

std::vector<Selection> OrderCheck::list_confirmation_passes(bool includes_all_tests) const {
  std::vector<Selection> passes;
  for (const Program& program : programs_ | std::views::values) {
    if (program.results.empty() && program.failures.empty()) continue;
    const bool needs_all_tests = includes_all_tests || !program.failures.empty();
    const std::size_t count = needs_all_tests ? program.tests.size() : program.results.rbegin()->first + 1;
    passes.emplace_back(std::from_range, program.tests | std::views::take(count));
  }
  return passes;
}

void OrderCheck::confirm_result(TestFinished& result) {
  const auto [program, index] = find_program_and_index(*result.test);
  auto held = program->results.extract(index);
  if (held.empty()) return;
  if (result.verdict == Verdict::not_run) {
    program->results.insert(std::move(held));
    return;
  }
  TestFinished& early_result = held.mapped().result;
  result.reason = early_result.reason;
  if (is_failure_or_error(result.verdict) == is_failure_or_error(early_result.verdict)) return;
  if (is_failure_or_error(result.verdict)) {
    add_note(result, "It passed out of declared order, but fails in it. --bisect finds the cause.");
    rules_.on_dependence(*result.test, OrderDependence::on_declared_order);
    return;
  }
  result.is_order_dependent = true;
  result.failed_attempts.insert(
      result.failed_attempts.begin(),
      {0, early_result.verdict, std::move(early_result.message), std::move(early_result.output)});
  add_note(
      result,
      "It is order-dependent: it failed out of declared order, but not in it. --bisect finds the cause.");
  rules_.on_dependence(*result.test, held.mapped().dependence);
}

std::vector<RunFailed> OrderCheck::end_pass(const Selection& tests, bool has_failed_outside_tests) {
  Program& program = *find_program_and_index(*tests.front()).first;
  std::vector<RunFailed> failures = std::exchange(program.failures, {});
  if (has_failed_outside_tests) return {};
  if (!failures.empty()) rules_.on_dependence(*program.tests.back(), OrderDependence::on_declared_order);
  return failures;
}

std::vector<TestFinished> OrderCheck::take_pending_results() {
  std::vector<TestFinished> results;
  for (Program& program : programs_ | std::views::values) {
    for (auto& [index, held] : std::exchange(program.results, {})) {
      held.result.verdict = Verdict::not_run;
      add_note(held.result, "The run ended before declared order could confirm its result.");
      results.push_back(std::move(held.result));
    }
  }
  return results;
}

std::vector<RunFailed> OrderCheck::take_pending_failures() {
  std::vector<RunFailed> failures;
  for (Program& program : programs_ | std::views::values)
    failures.append_range(std::exchange(program.failures, {}));
  return failures;
}

}  // namespace sooner
