#include "lib/report/matrix_summary.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "lib/runner/events.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

/// The index of a row's value on each axis.
using Row = std::vector<std::uint32_t>;

/// A condition on rows: the set of allowed values for each axis. An empty list allows every value.
class Rule {
 public:
  Rule(const std::vector<Axis>& axes, const Row& initial_row) : axes_(axes) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      allowed_values_.emplace_back(axes[axis].labels.size());
      allowed_values_[axis][initial_row[axis]] = true;
    }
  }

  [[nodiscard]] bool matches(const Row& row, std::size_t ignored_axis = SIZE_MAX) const {
    for (std::size_t axis = 0; axis < row.size(); ++axis) {
      if (axis != ignored_axis && !allowed_values_[axis].empty() && !allowed_values_[axis][row[axis]])
        return false;
    }
    return true;
  }

  /// Generalizes the rule as far as possible without matching any of `counter_examples`: first by dropping
  /// whole axes, then by allowing the values of `examples`.
  void generalize(const std::vector<Row>& examples, const std::vector<Row>& counter_examples) {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const auto refutes = [&](const Row& row) { return matches(row, axis); };
      if (std::ranges::none_of(counter_examples, refutes)) allowed_values_[axis].clear();
    }
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (allowed_values_[axis].empty()) continue;
      for (const Row& row : examples) {
        if (matches(row, axis)) allowed_values_[axis][row[axis]] = true;
      }
      for (const Row& row : counter_examples) {
        if (matches(row, axis)) allowed_values_[axis][row[axis]] = false;
      }
    }
  }

  [[nodiscard]] std::string format_condition() const {
    constexpr std::size_t max_value_count = 8;
    std::vector<std::string> conditions;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      std::vector<std::string> values;
      for (std::size_t i = 0; i < allowed_values_[axis].size(); ++i) {
        if (allowed_values_[axis][i]) values.push_back(axes_[axis].labels[i]);
      }
      if (const std::size_t count = values.size(); count > max_value_count) {
        values.resize(max_value_count);
        values.back() = fmt::format("({} more)", count - max_value_count + 1);
      }
      if (!values.empty())
        conditions.push_back(fmt::format("{}={}", axes_[axis].id, absl::StrJoin(values, "|")));
    }
    return conditions.empty() ? "in every row that has a verdict"
                              : "whenever " + absl::StrJoin(conditions, " and ");
  }

 private:
  const std::vector<Axis>& axes_;
  std::vector<std::vector<bool>> allowed_values_;
};

/// Returns the fields of a table that can serve as further axes. A rule drops its axes in order, so the
/// fields with the most values among the `tests` with `verdict` come first.
std::vector<const RowField*> sort_row_fields(std::span<const TestInfo* const> tests,
                                             std::span<const Verdict> verdicts, Verdict verdict) {
  std::multimap<std::size_t, const RowField*, std::greater<>> fields;
  for (const RowField& field : tests.front()->metadata->row_fields) {
    std::set<std::uint32_t> values;
    for (std::size_t index = 0; index < tests.size(); ++index) {
      if (verdicts[index] == verdict) values.insert(field.label_indexes[tests[index]->row]);
    }
    const bool is_unique_to_each_row = field.labels.size() > field.label_indexes.size();
    if (!values.contains(0) && !is_unique_to_each_row) fields.emplace(values.size(), &field);
  }
  return {std::from_range, fields | std::views::values};
}

/// Appends to `sentences` the rules that describe which of `tests`, the rows of one matrix, have `verdict`.
void summarize_matrix(std::span<const TestInfo* const> tests, std::span<const Verdict> verdicts,
                      Verdict verdict, std::vector<std::string>& sentences) {
  constexpr std::size_t max_rule_count = 4;
  if (std::ranges::count(verdicts, verdict) < 2) return;
  const TestMetadata& metadata = *tests.front()->metadata;
  const std::vector<const RowField*> fields = sort_row_fields(tests, verdicts, verdict);
  std::vector<Axis> axes = metadata.axes;
  for (const RowField* const field : fields) axes.push_back({field->id, field->labels});
  std::vector<Row> examples;
  std::vector<Row> counter_examples;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    // An error is no evidence against a failure.
    if (verdicts[i] != verdict && verdicts[i] != Verdict::passed && verdicts[i] != Verdict::failed) continue;
    Row& row = (verdicts[i] == verdict ? examples : counter_examples).emplace_back();
    for (std::size_t axis = 0; axis < metadata.axes.size(); ++axis)
      row.push_back(static_cast<std::uint32_t>(metadata.get_value_index(tests[i]->row, axis)));
    for (const RowField* const field : fields) row.push_back(field->label_indexes[tests[i]->row]);
  }

  const std::string subject =
      fmt::format("{} {}", tests.front()->declaration->name, verdict == Verdict::failed ? "fails" : "errors");
  std::vector<Row> unexplained = examples;
  for (std::size_t rule_count = 0; rule_count < max_rule_count && !unexplained.empty(); ++rule_count) {
    Rule rule(axes, unexplained.front());
    rule.generalize(examples, counter_examples);
    const auto is_matched = [&](const Row& row) { return rule.matches(row); };
    sentences.push_back(fmt::format("{} {} ({})", subject, rule.format_condition(),
                                    format_count(std::ranges::count_if(examples, is_matched), "row")));
    std::erase_if(unexplained, is_matched);
  }
  if (!unexplained.empty())
    sentences.push_back(fmt::format("{} in {}", subject, format_count(unexplained.size(), "other row")));
}

}  // namespace

std::vector<std::string> summarize_matrices(const Selection& tests, std::span<const Verdict> verdicts) {
  std::vector<std::string> sentences;
  for (std::size_t begin = 0, end = 0; begin < tests.size(); begin = end) {
    while (end < tests.size() && tests[end]->declaration == tests[begin]->declaration) ++end;
    for (const Verdict verdict : {Verdict::failed, Verdict::error}) {
      summarize_matrix(std::span(tests).subspan(begin, end - begin), verdicts.subspan(begin, end - begin),
                       verdict, sentences);
    }
  }
  return sentences;
}

}  // namespace sooner
