// A run's use of impact analysis: --changed-first, --changed-only and --since.
#pragma once

#include <expected>

#include "lib/app/run_history.hpp"
#include "lib/impact/trace_collector.hpp"

namespace sooner {

enum class ImpactMode { none, changed_first, changed_only };

struct ImpactRequest {
  /// Null if the tests are in other programs, which then analyze their own changes.
  const TestTree* local_tree;
  const KnownProblems& known_problems;
  ImpactMode mode = ImpactMode::none;
  std::optional<std::string> since = {};
  /// False for a listing, which changes nothing.
  bool may_record = false;
  bool is_in_process = false;
  /// As in Plan.
  std::string program_arguments = {};
};

/// Returns why a change affects `test`, according to its own program, or an empty string if none does.
std::string_view get_reported_change(const TestInfo& test);

class ImpactSelection {
 public:
  /// Under changed_only, this removes from `tests` those that no change affects.
  ImpactSelection(ImpactRequest request, RunHistory& history, Selection& tests);

  /// Sets Candidate::change, which makes the policy move those tests forward.
  void mark_changed_tests(Suite& suite) const;
  /// For --explain: returns why `test` is selected, if the policy has not been told.
  [[nodiscard]] std::string_view get_unmarked_reason(TestId test) const {
    return marks_tests_ ? "" : std::string_view(reasons_[test]);
  }
  /// Returns for each test why it is affected, or an empty string. The list is empty without any analysis.
  [[nodiscard]] const std::vector<std::string>& get_reasons() const { return reasons_; }
  [[nodiscard]] const std::vector<std::string>& get_notes() const { return notes_; }
  /// Returns null if the run records no test.
  impact::TraceCollector* get_collector() { return collector_ ? &*collector_ : nullptr; }

 private:
  /// The error says why every test must run.
  using Analysis = std::expected<void, std::string>;

  Analysis analyze(RunHistory& history, const Selection& tests, const HistorySnapshot& snapshot);
  Analysis analyze_local_tree(KeyValueStore& store, const Selection& tests, const HistorySnapshot& snapshot);
  [[nodiscard]] bool is_skipped(const TestInfo& test) const;
  void remove_unaffected_tests(Selection& tests, const HistorySnapshot& snapshot);

  const ImpactRequest request_;
  impact::InputTracker input_tracker_;
  std::optional<impact::TraceCollector> collector_;
  std::vector<std::string> reasons_;
  std::vector<std::string> notes_;
  bool marks_tests_ = true;
};

}  // namespace sooner
