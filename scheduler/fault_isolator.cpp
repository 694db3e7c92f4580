#include "scheduler/fault_isolator.hpp"

#include "scheduler/policies.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

/// Returns the rows that passed in the last run of `failed_row`.
std::vector<RowIndex> list_previous_passes(const Suite& suite, const Matrix& matrix, RowIndex failed_row) {
  const std::uint32_t run = suite.tests[matrix.tests[failed_row]].past.last_run;
  std::vector<RowIndex> rows;
  for (RowIndex row = 0; row < matrix.tests.size(); ++row) {
    const Past& past = suite.tests[matrix.tests[row]].past;
    if (past.last_run == run && past.last_verdict == Verdict::passed) rows.push_back(row);
  }
  return rows;
}

}  // namespace

FaultIsolator::FaultIsolator(const Suite& suite, const MatrixSet& matrices, const FailureModel& failure_model)
    : suite_(suite),
      matrices_(matrices),
      failure_model_(failure_model),
      budget_(suite),
      states_(matrices.get_matrices().size()) {}

FaultIsolator::Outcome FaultIsolator::observe(TestId test, Verdict verdict, Duration duration) {
  const std::optional<RowLocation> location = matrices_.find_row(test);
  if (!location) return Outcome::ignored;
  budget_.add_test_time(duration);
  const auto [index, row] = *location;
  MatrixState& state = states_[index];
  if (verdict == Verdict::passed) state.passed_rows.push_back(row);
  const bool has_failed = verdict == Verdict::failed;
  if (state.search) {
    const bool was_waiting = state.search->has_running_probe();
    const bool is_known_fault = has_failed && state.search->can_explain_failure(row);
    // A failure with another cause says nothing about the hypotheses.
    state.search->observe(row, has_failed && !is_known_fault ? Verdict::skipped : verdict);
    if (was_waiting || is_known_fault || state.search->needs_ranking()) active_matrices_.insert(index);
    if (is_known_fault) return Outcome::known_fault;
  }
  if (!has_failed || !budget_.try_spend({}, SchedulingBudget::failure_overdraft)) return Outcome::ignored;
  state.unexplained_failures.push_back(row);
  if (!state.search) start_next_search(index);
  active_matrices_.insert(index);
  return Outcome::new_fault;
}

bool FaultIsolator::start_next_search(std::uint32_t index) {
  MatrixState& state = states_[index];
  std::deque<RowIndex>& failures = state.unexplained_failures;
  while (state.search && !failures.empty() && state.search->can_explain_failure(failures.front()))
    failures.pop_front();
  const Matrix& matrix = matrices_.get_matrices()[index];
  // The overdraft includes the cost, so that even the largest matrix gets one search.
  const Duration cost = 10us + 10ns * matrix.row_values.size();
  if (failures.empty() || !budget_.try_spend(cost, cost + SchedulingBudget::failure_overdraft)) return false;
  const RowIndex row = failures.front();
  failures.pop_front();
  std::vector<RowIndex> passed_rows;
  // A repeated failure probably has its previous cause, which the previous passes have narrowed down.
  if (suite_.tests[matrix.tests[row]].past.failed_last())
    passed_rows = list_previous_passes(suite_, matrix, row);
  passed_rows.insert(passed_rows.end(), state.passed_rows.begin(), state.passed_rows.end());
  state.search.emplace(matrix, failure_model_, row, passed_rows);
  return true;
}

std::optional<TestId> FaultIsolator::propose_test() {
  while (!active_matrices_.empty()) {
    const std::uint32_t index = *active_matrices_.begin();
    std::optional<FaultSearch>& search = states_[index].search;
    if (const auto proposal = search ? search->propose_row() : std::nullopt) {
      proposal_ = *proposal;
      return matrices_.get_matrices()[index].tests[proposal_.row];
    }
    const bool is_waiting = search && search->has_running_probe();
    if (is_waiting || !start_next_search(index)) active_matrices_.erase(index);
  }
  return std::nullopt;
}

void FaultIsolator::accept_proposal() {
  const std::uint32_t index = *active_matrices_.begin();
  const Matrix& matrix = matrices_.get_matrices()[index];
  FaultSearch& search = *states_[index].search;
  if (proposal_.is_probe) search.start_probe(proposal_.row);

  const std::vector<ItemId> items = search.list_suspects(proposal_.row, !proposal_.is_probe);
  const TestId failed_test = matrix.tests[search.get_failed_row()];
  if (std::tie(failed_test, proposal_.is_probe, items) != last_reason_key_) {
    last_reason_key_ = {failed_test, proposal_.is_probe, items};
    reasons_.push_back(format_reason(failed_test, proposal_.is_probe, items));
  }
  reason_indexes_.resize(suite_.tests.size());
  reason_indexes_[matrix.tests[proposal_.row]] = static_cast<std::uint32_t>(reasons_.size() - 1);
}

std::string FaultIsolator::format_reason(TestId failed_test, bool is_probe,
                                         std::span<const ItemId> items) const {
  if (items.empty()) return format_failure_reason(suite_.tests[failed_test].name);
  std::string values;
  for (const ItemId item : items) {
    if (!values.empty()) values += ", ";
    values += suite_.signatures().get_parameter_label(item);
  }
  const std::string name(suite_.tests[failed_test].name);
  if (is_probe) return "moved up: tests whether the failure of " + name + " needs " + values;
  return "moved up: shares " + values + " with " + name + ", which failed";
}

void FaultIsolator::requeue_test(TestId test) {
  const std::optional<RowLocation> location = matrices_.find_row(test);
  if (!location || !states_[location->matrix].search) return;
  states_[location->matrix].search->requeue_row(location->row);
  active_matrices_.insert(location->matrix);
  if (!reason_indexes_.empty()) reason_indexes_[test] = 0;
}

std::string_view FaultIsolator::get_reason(TestId test) const {
  return reasons_[reason_indexes_.empty() ? 0 : reason_indexes_[test]];
}

}  // namespace sooner
