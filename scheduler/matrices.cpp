#include "scheduler/matrices.hpp"

#include <algorithm>

#include "scheduler/id_table.hpp"

namespace sooner {
namespace {

/// Groups the tests that have at least two parameters by their other items.
std::vector<std::vector<TestId>> group_parameterized_tests(const Signatures& signatures) {
  std::vector<std::vector<TestId>> groups;
  std::vector<std::vector<ItemId>> keys;
  IdTable group_ids;
  std::vector<ItemId> key;
  for (TestId test = 0; test < signatures.size(); ++test) {
    const auto items = signatures.of(test);
    key.clear();
    std::uint64_t hash = 0;
    for (const ItemId item : items) {
      if (signatures.is_parameter(item)) continue;
      key.push_back(item);
      hash = hash * 0x100000001b3 + item + 1;
    }
    if (items.size() < key.size() + 2) continue;
    const std::uint32_t id =
        group_ids.find_or_add(hash, [&](std::uint32_t other) { return keys[other] == key; });
    if (id == groups.size()) {
      groups.emplace_back();
      keys.push_back(key);
    }
    groups[id].push_back(test);
  }
  return groups;
}

struct ItemUsage {
  std::uint32_t row_count = 0;
  std::optional<ValueIndex> value;
};

/// Returns the matrix whose rows are `tests`. `usages` is a buffer indexed by item, whose elements have their
/// default values before and after the call.
Matrix build_matrix(const Signatures& signatures, std::vector<TestId> tests, std::vector<ItemUsage>& usages) {
  Matrix matrix;
  matrix.tests = std::move(tests);
  std::vector<ItemId> used_items;
  for (const TestId test : matrix.tests) {
    const auto items = signatures.of(test);
    if (items.back() >= usages.size()) usages.resize(items.back() + 1);
    for (const ItemId item : items) {
      if (usages[item].row_count == 0) used_items.push_back(item);
      ++usages[item].row_count;
    }
  }
  std::size_t total_value_count = 0;
  for (const ItemId item : used_items) {
    ItemUsage& usage = usages[item];
    if (usage.row_count < 2 || usage.row_count == matrix.tests.size()) continue;
    usage.value = static_cast<ValueIndex>(matrix.value_items.size());
    matrix.value_items.push_back(item);
    total_value_count += usage.row_count;
  }
  matrix.row_values.reserve(total_value_count);
  matrix.row_offsets.reserve(matrix.tests.size() + 1);
  for (const TestId test : matrix.tests) {
    std::size_t width = 0;
    for (const ItemId item : signatures.of(test)) {
      if (!usages[item].value || width == Matrix::max_row_width) continue;
      matrix.row_values.push_back(*usages[item].value);
      ++width;
    }
    matrix.row_offsets.push_back(matrix.row_values.size());
    matrix.width = std::max(matrix.width, width);
  }
  for (const ItemId item : used_items) usages[item] = {};
  return matrix;
}

}  // namespace

MatrixSet::MatrixSet(const Suite& suite) {
  if (!suite.may_have_matrices) return;
  const Signatures& signatures = suite.signatures();
  std::vector<ItemUsage> usages;
  for (std::vector<TestId>& tests : group_parameterized_tests(signatures)) {
    Matrix matrix = build_matrix(signatures, std::move(tests), usages);
    if (matrix.width < 2) continue;
    locations_.resize(suite.tests.size(), {no_matrix, 0});
    for (RowIndex row = 0; row < matrix.tests.size(); ++row)
      locations_[matrix.tests[row]] = {static_cast<std::uint32_t>(matrices_.size()), row};
    matrices_.push_back(std::move(matrix));
  }
}

}  // namespace sooner
