#include "lib/runtime/metadata.hpp"

#include <algorithm>

#include "lib/runtime/usage_error.hpp"

namespace sooner {

std::size_t TestMetadata::get_value_index(std::uint32_t row, std::size_t axis) const {
  for (std::size_t later = axes.size() - 1; later > axis; --later)
    row /= static_cast<std::uint32_t>(axes[later].labels.size());
  return row % static_cast<std::uint32_t>(axes[axis].labels.size());
}

std::vector<Parameter> TestMetadata::list_parameters(std::uint32_t row) const {
  std::vector<Parameter> items;
  for (std::size_t axis = 0; has_rows() && axis < axes.size(); ++axis)
    items.push_back({std::string(axes[axis].id), get_label(row, axis)});
  for (const RowField& field : row_fields) {
    if (has_rows() && field.label_indexes[row] != 0)
      items.push_back({field.id, field.labels[field.label_indexes[row]]});
  }
  items.insert(items.end(), parameters.begin(), parameters.end());
  return items;
}

bool is_in_group(std::string_view name, std::string_view group) {
  if (name.size() <= group.size() || !name.starts_with(group)) return false;
  return name[group.size()] == '/' || (name[group.size()] == '.' && group.find('=') == group.npos);
}

std::uint32_t count_rows(const TestDeclaration& declaration, const TestMetadata& metadata,
                         std::size_t earlier_test_count) {
  if (!metadata.has_rows()) return 1;
  std::uint64_t row_count = 1;
  for (const Axis& axis : metadata.axes)
    row_count = std::min<std::uint64_t>(row_count * axis.labels.size(), max_test_count + 1);
  if (earlier_test_count + row_count > max_test_count) {
    throw_usage_error(concat(format_location(declaration.location), ": ", declaration.name,
                             " takes the binary past the limit of ", max_test_count, " tests."));
  }
  return static_cast<std::uint32_t>(row_count);
}

std::string format_row_name(const TestDeclaration& declaration, const TestMetadata& metadata,
                            std::uint32_t row) {
  std::string name(declaration.name);
  for (std::size_t axis = 0; metadata.has_rows() && axis < metadata.axes.size(); ++axis) {
    name += '/';
    name += metadata.axes[axis].id;
    name += '=';
    name += metadata.get_label(row, axis);
  }
  return name;
}

}  // namespace sooner
