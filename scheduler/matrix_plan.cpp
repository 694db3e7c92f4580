#include "scheduler/matrix_plan.hpp"

#include <cmath>
#include <limits>

namespace sooner {
namespace {

/// The ratio between consecutive scores that must not tie. It exceeds the rounding error of a float.
constexpr double score_step = 1 - 1e-6;
constexpr double max_score = std::numeric_limits<double>::infinity();

/// The kinds of history whose rows are planned, in running order.
enum class HistoryKind : std::uint8_t {
  /// The row has the same failures as most rows of its matrix.
  common_failures,
  new_row,
  always_passed,
};

/// Rows with equal keys are interchangeable. Keys ascend in running order.
struct StratumKey {
  std::int64_t negated_priority;
  HistoryKind history_kind;
  /// The least recently run rows are first, so that successive partial runs select different rows.
  std::uint32_t last_run;
  /// The rounded base-4 logarithm of the row's cost over the median, so 0 is from half to twice the median.
  int cost_class;

  auto operator<=>(const StratumKey&) const = default;
};

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  [[nodiscard]] double get_value() const { return sum / count; }
};

struct Stratum {
  std::vector<RowIndex> rows;
  Mean cost;
};

struct Strata {
  std::map<StratumKey, Stratum> by_key;
  /// Indexed by HistoryKind.
  std::array<Mean, 3> probabilities;
};

auto get_failure_history(const Past& past) {
  return std::tuple(past.failures, past.flaky_runs, past.last_verdict == Verdict::error);
}

/// Returns a row's history whose failures more than half of the rows share, or null (Boyer-Moore vote).
const Past* find_majority_history(const Suite& suite, const Matrix& matrix) {
  const Past* leader = nullptr;
  std::size_t lead = 0;
  const auto matches_leader = [&](TestId test) {
    return get_failure_history(suite.tests[test].past) == get_failure_history(*leader);
  };
  for (const TestId test : matrix.tests) {
    if (lead == 0) leader = &suite.tests[test].past;
    lead = matches_leader(test) ? lead + 1 : lead - 1;
  }
  if (lead == matrix.tests.size()) return leader;
  return std::ranges::count_if(matrix.tests, matches_leader) * 2 > std::ssize(matrix.tests) ? leader
                                                                                            : nullptr;
}

std::optional<HistoryKind> classify_history(const Past& past, const Past* majority) {
  if (past.is_new()) return HistoryKind::new_row;
  if (get_failure_history(past) == get_failure_history({})) return HistoryKind::always_passed;
  if (majority != nullptr && get_failure_history(past) == get_failure_history(*majority))
    return HistoryKind::common_failures;
  return std::nullopt;
}

Strata build_strata(const Suite& suite, const Matrix& matrix, const FailureModel& failure_model,
                    const ReadyQueue& ready_queue) {
  std::vector<float> costs;
  costs.reserve(matrix.tests.size());
  for (const TestId test : matrix.tests) costs.push_back(static_cast<float>(ready_queue.get_cost(test)));
  const auto middle = costs.begin() + std::ssize(costs) / 2;
  std::nth_element(costs.begin(), middle, costs.end());
  const Past* majority = find_majority_history(suite, matrix);

  Strata strata;
  for (RowIndex row = 0; row < matrix.tests.size(); ++row) {
    const TestId test = matrix.tests[row];
    const Past& past = suite.tests[test].past;
    const std::optional<HistoryKind> kind = classify_history(past, majority);
    if (!kind) continue;
    const double cost = ready_queue.get_cost(test);
    const double ratio = cost / *middle;
    const int cost_class = ratio > 0.5 && ratio < 2 ? 0 : static_cast<int>(std::lround(std::log2(ratio) / 2));
    Stratum& stratum =
        strata.by_key[{-std::int64_t{ready_queue.get_priority(test)}, *kind, past.last_run, cost_class}];
    stratum.rows.push_back(row);
    stratum.cost.add(cost);
    strata.probabilities[static_cast<std::size_t>(*kind)].add(failure_model.get_failure_probability(test));
  }
  return strata;
}

/// Returns the factor by which `gain` scales the score of a row in a matrix of `width`. It interleaves
/// several matrices, and puts rows with a new value or pair ahead of comparable tests outside any matrix.
double compute_gain_factor(CoverageGain gain, std::size_t width) {
  // Without a recorded gain, a row of 2 or 3 values is still the only one with its pair or triple.
  if (gain.tuple_size == 0) return width == 2 ? 1 : width == 3 ? 0.25 : 0.125;
  constexpr std::array<double, 3> min_factors{2, 1, 0.25};
  return min_factors[gain.tuple_size - 1] * (1 + gain.tuple_count / (gain.tuple_count + 8.0));
}

void plan_matrix(const Suite& suite, const Matrix& matrix, CoveringOrder covering_order,
                 FailureModel& failure_model, ReadyQueue& ready_queue, std::vector<CoverageGain>& gains) {
  const Strata strata = build_strata(suite, matrix, failure_model, ready_queue);
  if (strata.by_key.empty()) return;
  const TestId representative = matrix.tests[strata.by_key.begin()->second.rows.front()];
  StratumKey previous_key = strata.by_key.begin()->first;
  // Strata that differ only in cost share a ceiling, so they interleave. Any other follows its predecessors.
  double ceiling = max_score;
  double lowest_score = max_score;
  for (const auto& [key, stratum] : strata.by_key) {
    if (key.negated_priority != previous_key.negated_priority) {
      lowest_score = max_score;
      ceiling = max_score;
    } else if (key.history_kind != previous_key.history_kind || key.last_run != previous_key.last_run) {
      ceiling = lowest_score;
    }
    previous_key = key;

    const double probability = strata.probabilities[static_cast<std::size_t>(key.history_kind)].get_value();
    double limit = ceiling * score_step;
    for (const auto& [row, gain] : covering_order.order_rows(stratum.rows)) {
      const double score =
          std::min(limit, probability * compute_gain_factor(gain, matrix.width) / stratum.cost.get_value());
      // The rows without a gain tie, which leaves them in declared order.
      if (gain.tuple_size != 0) limit = score * score_step;
      lowest_score = std::min(lowest_score, score);
      const TestId test = matrix.tests[row];
      failure_model.pool_row(test, probability, representative);
      if (score > 0) ready_queue.set_cost(test, probability / score);
      gains[test] = gain;
    }
  }
}

}  // namespace

std::vector<CoverageGain> plan_matrices(const Suite& suite, const MatrixSet& matrices,
                                        FailureModel& failure_model, ReadyQueue& ready_queue) {
  const std::size_t matrix_count = matrices.get_matrices().size();
  if (matrix_count == 0) return {};
  // A lookup takes a nanosecond or two.
  constexpr std::size_t lookups_per_suite = 6'000'000;
  constexpr std::size_t lookups_per_row = 100;
  std::vector<CoverageGain> gains(suite.tests.size());
  for (const Matrix& matrix : matrices.get_matrices()) {
    const std::size_t max_lookup_count =
        lookups_per_suite / matrix_count + lookups_per_row * matrix.tests.size();
    plan_matrix(suite, matrix, CoveringOrder(matrix, max_lookup_count), failure_model, ready_queue, gains);
  }
  ready_queue.rebuild_heaps();
  return gains;
}

}  // namespace sooner
