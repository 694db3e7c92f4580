#include "lib/app/impact_selection.hpp"

#include <fmt/format.h>

#include "lib/impact/bug_history.hpp"
#include "lib/impact/impact_analysis.hpp"
#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

// A process for each test gives the most precise records, and costs little up to either of these counts.
constexpr std::size_t small_program_test_count = 100;
constexpr std::size_t small_recording_test_count = 16;

/// Returns whether a test with this `past` gains from sharing a traced process, and is unlikely to fail in
/// it, which may leave all the tests of that process without a record.
bool is_short_and_passing(const Past& past) {
  constexpr float max_seconds = 0.01F;
  return past.seconds < max_seconds && !is_failure_or_error(past.last_verdict);
}

}  // namespace

std::string_view get_reported_change(const TestInfo& test) {
  const ProgramInfo& program = *test.get_program();
  if (!program.analyzes_changes) return "always runs: it is not a test of a sooner binary";
  return program.change_reasons.at(test.index_in_program);
}

ImpactSelection::ImpactSelection(ImpactRequest request, RunHistory& history, Selection& tests)
    : request_(std::move(request)), input_tracker_(request_.program_arguments) {
  if (request_.since) {
    reasons_ = impact::find_past_bugs(tests, *request_.since);
    const auto count = std::ranges::count_if(reasons_, std::not_fn(&std::string::empty));
    notes_.push_back(
        fmt::format("--since {} moves {} forward.", *request_.since, format_count(count, "test")));
  }
  if (request_.mode == ImpactMode::none || tests.empty()) return;

  reasons_.resize(tests.size());
  const HistorySnapshot snapshot = history.load_snapshot(tests);
  const Analysis analysis = analyze(history, tests, snapshot);
  if (!analysis) {
    collector_.reset();
    notes_.push_back(fmt::format("Every test runs, because {}.", analysis.error()));
    if (request_.since) return;
    reasons_.assign(tests.size(), "always runs: " + analysis.error());
  }
  // Moving all tests forward would only erase their priorities.
  marks_tests_ = std::ranges::any_of(reasons_, &std::string::empty);
  if (analysis && request_.mode == ImpactMode::changed_only) remove_unaffected_tests(tests, snapshot);
}

ImpactSelection::Analysis ImpactSelection::analyze(RunHistory& history, const Selection& tests,
                                                   const HistorySnapshot& snapshot) {
  if (!history.is_enabled()) return std::unexpected("there is no history to store records in");
  Analysis analysis;
  if (request_.local_tree == nullptr) {
    for (TestId id = 0; id < tests.size(); ++id) {
      const std::string_view reason = get_reported_change(*tests[id]);
      if (!reason.empty() && !is_skipped(*tests[id])) reasons_[id] = reason;
    }
    return analysis;
  }

  history.run_store_transaction(request_.may_record, [&](KeyValueStore& store) {
    try {
      analysis = analyze_local_tree(store, tests, snapshot);
    } catch (const HistoryError&) {
      throw;
    } catch (const std::runtime_error& error) {
      analysis = std::unexpected(error.what());
      throw NonFatalError(error.what());
    }
  });
  if (history.get_error()) return std::unexpected("the history cannot be used");
  return analysis;
}

ImpactSelection::Analysis ImpactSelection::analyze_local_tree(KeyValueStore& store, const Selection& tests,
                                                              const HistorySnapshot& snapshot) {
  const TestTree& tree = *request_.local_tree;
  impact::ImpactResult result =
      impact::analyze_impact(tree, tests, store, input_tracker_, request_.may_record);
  if (result.fallback_reason) return std::unexpected(*result.fallback_reason);

  Selection tests_to_record;
  Selection sharing_tests;
  for (TestId id = 0; id < tests.size(); ++id) {
    const auto& [reason, needs_record, needs_own_process] = result.tests[id];
    if (is_skipped(*tests[id])) continue;
    // A test that has failed without any change has taken a path that its record lacks.
    const bool has_failed = !snapshot.pasts.empty() && is_failure_or_error(snapshot.pasts[id].last_verdict);
    if (needs_record || (has_failed && reason.empty())) tests_to_record.push_back(tests[id]);
    if (needs_record && !needs_own_process &&
        (snapshot.pasts.empty() || is_short_and_passing(snapshot.pasts[id])))
      sharing_tests.push_back(tests[id]);
    if (!reason.empty()) reasons_[id] = escape_to_single_line(reason);
  }
  if (tests_to_record.empty() || !request_.may_record) return {};
  if (request_.is_in_process) {
    notes_.emplace_back("Nothing is recorded with --isolation none, so these tests will be selected again.");
  } else {
    collector_.emplace(tree, tests_to_record, std::move(result.state), store, input_tracker_);
    if (tree.work_items.size() > small_program_test_count &&
        sharing_tests.size() > small_recording_test_count) {
      for (const TestInfo* test : sharing_tests) collector_->allow_sharing(*test);
    }
  }
  return {};
}

bool ImpactSelection::is_skipped(const TestInfo& test) const {
  return test.metadata->disabled || request_.known_problems.contains(&test);
}

void ImpactSelection::remove_unaffected_tests(Selection& tests, const HistorySnapshot& snapshot) {
  std::size_t kept_count = 0;
  for (TestId id = 0; id < tests.size(); ++id) {
    if (reasons_[id].empty() && !snapshot.is_up_to_date.empty() && snapshot.is_up_to_date[id]) continue;
    tests[kept_count] = tests[id];
    reasons_[kept_count].swap(reasons_[id]);
    ++kept_count;
  }
  if (kept_count < tests.size()) {
    notes_.push_back(fmt::format("--changed-only left out {} of {}, which no change touches.",
                                 tests.size() - kept_count, format_count(tests.size(), "test")));
  }
  tests.resize(kept_count);
  reasons_.resize(kept_count);
}

void ImpactSelection::mark_changed_tests(Suite& suite) const {
  if (!marks_tests_) return;
  for (TestId id = 0; id < reasons_.size(); ++id) suite.tests[id].change = reasons_[id];
}

}  // namespace sooner
