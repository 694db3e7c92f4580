// Plain data about a test, which the runtime and the runner share.
#pragma once

#include <optional>
#include <sooner/policy.hpp>

#include "lib/runtime/source_location.hpp"

namespace sooner {

constexpr std::size_t max_test_count = 10'000'000;

/// One TEST, or one matrix or table, before it is expanded to rows.
struct TestDeclaration {
  /// Usually "Suite.name". It must be NUL-terminated.
  std::string_view name;
  SourceLocation location = {};
  /// The offset of the separator after the suite's name, or npos if `name` has no suite.
  std::size_t suite_name_size = std::string_view::npos;

  /// Returns all of `name` if it has no suite.
  [[nodiscard]] std::string_view get_suite_name() const { return name.substr(0, suite_name_size); }
  [[nodiscard]] std::string_view get_name_in_suite() const { return name.substr(suite_name_size + 1); }
  auto tie_fields() { return std::tie(name, location, suite_name_size); }
};

struct Parameter {
  std::string id;
  std::string value;

  auto operator<=>(const Parameter&) const = default;
  auto tie_fields() { return std::tie(id, value); }
};

struct Axis {
  std::string_view id;
  /// One for each value. No two are equal.
  std::vector<std::string> labels = {};
  /// The text of each value that its label does not show. The others are empty, or missing at the end.
  std::vector<std::string> descriptions = {};

  auto tie_fields() { return std::tie(id, labels, descriptions); }
};

/// A field of the rows of a table.
struct RowField {
  std::string id;
  /// The distinct values. The first is empty, and stands for all that have no label.
  std::vector<std::string> labels = {""};
  /// For each row, an index into `labels`.
  std::vector<std::uint32_t> label_indexes = {};

  auto tie_fields() { return std::tie(id, labels, label_indexes); }
};

/// The names that the variants of one test share. They go into its signature.
struct TestFamily {
  std::string_view suite_name;
  std::string_view name;
  bool has_variants = false;

  auto tie_fields() { return std::tie(suite_name, name, has_variants); }
};

/// The evaluated annotations and axes of a declaration. All its rows share them.
struct TestMetadata {
  int priority = 0;
  std::vector<std::string_view> tags;
  std::vector<std::string_view> bugs;
  /// The arguments of `exclusive`.
  std::vector<std::string_view> resources;
  std::vector<std::string_view> inputs;
  std::vector<Parameter> parameters;
  /// Extra attributes of the test's element in a report.
  std::vector<Parameter> attributes;
  std::string_view summary;
  std::optional<Duration> timeout;
  /// If set, it replaces --retries.
  std::optional<std::uint32_t> retries;
  bool needs_fresh_process = false;
  bool always_runs = false;
  // Each of these two holds the reason that the annotation gives.
  std::optional<std::string_view> expected_failure;
  std::optional<std::string_view> disabled;
  /// Set if the family cannot be derived from the declaration's name.
  std::optional<TestFamily> family;
  std::vector<Axis> axes;
  std::vector<RowField> row_fields;

  /// If not empty, the test does not run, and its verdict is an error with this message.
  std::string error;
  SourceLocation error_location;
  /// Evaluation stopped early, so the test may have more tags and bugs than are listed.
  bool is_incomplete = false;
  /// A config file has changed it, so it differs from what the test's own process has evaluated.
  bool is_overridden = false;

  [[nodiscard]] bool has_rows() const { return !axes.empty() && error.empty(); }
  /// Returns the index in `axes[axis].labels` of the value that `row` has. The last axis varies fastest.
  [[nodiscard]] std::size_t get_value_index(std::uint32_t row, std::size_t axis) const;
  [[nodiscard]] const std::string& get_label(std::uint32_t row, std::size_t axis) const {
    return axes[axis].labels[get_value_index(row, axis)];
  }
  /// Returns the value of `row` on each axis, its fields, and then the `param` annotations.
  [[nodiscard]] std::vector<Parameter> list_parameters(std::uint32_t row) const;
  [[nodiscard]] bool has_several_parameters() const {
    return axes.size() + row_fields.size() + parameters.size() > 1;
  }

  auto tie_fields() {
    return std::tie(priority, tags, bugs, resources, inputs, parameters, attributes, summary, timeout,
                    retries, needs_fresh_process, always_runs, expected_failure, disabled, family, axes,
                    row_fields, error, error_location, is_incomplete, is_overridden);
  }
};

/// Returns the number of tests that `declaration` stands for. Throws UsageError if they and
/// `earlier_test_count` together exceed max_test_count.
std::uint32_t count_rows(const TestDeclaration& declaration, const TestMetadata& metadata,
                         std::size_t earlier_test_count);

/// Returns a name such as "Meter.reads/volts=12/mode=ac", or the declaration's name if it has no rows.
std::string format_row_name(const TestDeclaration& declaration, const TestMetadata& metadata,
                            std::uint32_t row);

/// Whether the test `name` belongs to the fixture, the matrix or the table `group`.
bool is_in_group(std::string_view name, std::string_view group);

}  // namespace sooner
