// Names the values of an axis, and finds the fields in which the rows of a table differ.
#include <algorithm>

#include "lib/diff/outline.hpp"
#include "lib/runtime/check_site.hpp"
#include "lib/runtime/metadata_builder.hpp"

namespace sooner::detail {
namespace {

/// Adds `value` to the last axis. If it has no `name`, its text is its label.
void add_value(MetadataBuilder& builder, ErasedValue value, const StringRef* name) {
  FormattedValue formatted = format_value(value, {});
  std::optional<std::string> label;
  if (name != nullptr) {
    label = escape_to_single_line(to_view(*name));
  } else if (!formatted.has_fields) {
    // The names of rows are keys of the history, and must not change whenever a struct gains a field.
    label = format_label(formatted);
  }
  const bool shows_value = builder.add_label(std::move(label)) && name == nullptr;
  builder.metadata.axis_objects.back().push_back(value.object);
  if (shows_value || formatted.text.starts_with('<')) return;
  Axis& axis = builder.metadata.axes.back();
  axis.descriptions.resize(axis.labels.size());
  axis.descriptions.back() = std::move(formatted.text);
}

void add_row_field(MetadataBuilder& builder, const std::string& id, const std::optional<std::string>& label) {
  std::vector<RowField>& fields = builder.metadata.row_fields;
  const std::size_t index = std::ranges::find(fields, id, &RowField::id) - fields.begin();
  if (index == fields.size()) {
    fields.push_back({id});
    builder.field_label_indexes.emplace_back();
  }
  if (!label || label->size() > MetadataBuilder::max_label_size) return;
  RowField& field = fields[index];
  const auto [entry, is_new] = builder.field_label_indexes[index].try_emplace(*label, field.labels.size());
  if (is_new) field.labels.push_back(*label);
  field.label_indexes.resize(builder.metadata.axes.back().labels.size());
  field.label_indexes.back() = entry->second;
}

}  // namespace

void add_axis_value(MetadataBuilder& builder, ErasedValue value) { add_value(builder, value, nullptr); }

void add_row(MetadataBuilder& builder, ErasedValue row, ErasedValue fields, const StringRef* name) {
  add_value(builder, name != nullptr ? fields : row, name);
  const Shape shape = get_outline(fields).shape;
  if (shape != Shape::record && shape != Shape::tuple) return;
  std::size_t index = 0;
  visit_children(fields, {}, 0, [&](ErasedValue value, const char* field_name) {
    const std::string id = parse_field_name(field_name, index);
    ++index;
    if (id != "name" && id != "row")
      add_row_field(builder, id, format_label(format_value(value, {.is_in_record = true})));
    return true;
  });
}

}  // namespace sooner::detail
