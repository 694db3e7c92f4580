// Finds the matrices of a suite in its signatures.
#pragma once

#include <sooner/policy.hpp>

#include <optional>

namespace sooner {

/// An index into Matrix::tests.
using RowIndex = std::uint32_t;
/// An index into Matrix::value_items.
using ValueIndex = std::uint32_t;

/// Tests whose signatures differ only in parameters. A *value* is a parameter item that at least two rows
/// have and at least one lacks. Axes are not represented, so the rows may be any subset of a product.
struct Matrix {
  /// The values of a row beyond this count are ignored.
  static constexpr std::size_t max_row_width = 31;

  /// The test of each row, in ascending order.
  std::vector<TestId> tests;
  std::vector<ItemId> value_items;
  /// The concatenated values of all rows. Those of row i span `row_offsets[i]` to `row_offsets[i + 1]`.
  std::vector<ValueIndex> row_values;
  std::vector<std::size_t> row_offsets{0};
  /// The maximum number of values in a row.
  std::size_t width = 0;

  /// Returns the values of `row`, in ascending order of their items.
  [[nodiscard]] std::span<const ValueIndex> get_values(RowIndex row) const {
    return std::span(row_values).subspan(row_offsets[row], row_offsets[row + 1] - row_offsets[row]);
  }
};

struct RowLocation {
  /// An index into MatrixSet::get_matrices().
  std::uint32_t matrix;
  RowIndex row;
};

/// The matrices of a suite that have a width of at least 2. Similarity suffices to order narrower ones.
class MatrixSet {
 public:
  /// Does not compute the signatures of `suite` unless Suite::may_have_matrices is set.
  explicit MatrixSet(const Suite& suite);

  [[nodiscard]] std::span<const Matrix> get_matrices() const { return matrices_; }
  /// Returns the location of `test`, or nothing if it is in no matrix.
  [[nodiscard]] std::optional<RowLocation> find_row(TestId test) const {
    if (locations_.empty() || locations_[test].matrix == no_matrix) return std::nullopt;
    return locations_[test];
  }

 private:
  static constexpr std::uint32_t no_matrix = UINT32_MAX;

  std::vector<Matrix> matrices_;
  /// Indexed by test. Empty if there is no matrix.
  std::vector<RowLocation> locations_;
};

}  // namespace sooner
