#include "lib/runtime/metadata_builder.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/printer.hpp"

namespace sooner {

namespace {

using Kind = Annotation::Kind;

Annotation make_annotation(Kind kind, detail::StringRef text) {
  return {kind, copy_to_arena(to_view(text)).data()};
}

void insert_unique(std::vector<std::string_view>& list, std::string_view text) {
  if (std::ranges::find(list, text) == list.end()) list.push_back(text);
}

void set_timeout(double seconds, TestMetadata& metadata) {
  constexpr double max_seconds = 3e9;
  if (seconds >= 0) {
    metadata.timeout =
        std::chrono::ceil<Duration>(std::chrono::duration<double>(std::min(seconds, max_seconds)));
  } else {
    metadata.error = concat("timeout(", format_real(seconds), ") is not a valid number of seconds.");
  }
}

/// Appends the index to each label that an earlier value has too.
void make_labels_unique(std::vector<std::string>& labels) {
  std::unordered_set<std::string_view> seen(labels.size());
  for (std::size_t index = 0; index < labels.size(); ++index) {
    while (!seen.insert(labels[index]).second) labels[index] += concat('#', index);
  }
}

}  // namespace

Annotation priority(int points) { return {.kind = Kind::priority, .number = static_cast<double>(points)}; }
Annotation tag(detail::StringRef name) { return make_annotation(Kind::tag, name); }
Annotation bug(detail::StringRef id) { return make_annotation(Kind::bug, id); }
Annotation summary(detail::StringRef text) { return make_annotation(Kind::summary, text); }
Annotation timeout(double seconds) { return {.kind = Kind::timeout, .number = seconds}; }
Annotation fresh_process() { return {Kind::fresh_process}; }
Annotation exclusive(detail::StringRef resource) { return make_annotation(Kind::exclusive, resource); }
Annotation expect_failure(detail::StringRef reason) { return make_annotation(Kind::expect_failure, reason); }
Annotation disabled(detail::StringRef reason) { return make_annotation(Kind::disabled, reason); }
Annotation input(detail::StringRef path) { return make_annotation(Kind::input, path); }
Annotation always_run() { return {Kind::always_run}; }

void apply_annotation(const Annotation& annotation, TestMetadata& metadata) {
  switch (annotation.kind) {
    case Kind::priority: metadata.priority = static_cast<int>(annotation.number); break;
    case Kind::tag: insert_unique(metadata.tags, annotation.text); break;
    case Kind::bug: insert_unique(metadata.bugs, annotation.text); break;
    case Kind::exclusive: insert_unique(metadata.resources, annotation.text); break;
    case Kind::input: insert_unique(metadata.inputs, annotation.text); break;
    case Kind::always_run: metadata.always_runs = true; break;
    case Kind::param: metadata.parameters.push_back({annotation.text, annotation.value}); break;
    case Kind::summary: metadata.summary = annotation.text; break;
    case Kind::fresh_process: metadata.needs_fresh_process = true; break;
    case Kind::expect_failure: metadata.expected_failure = annotation.text; break;
    case Kind::disabled: metadata.disabled = annotation.text; break;
    case Kind::timeout: set_timeout(annotation.number, metadata); break;
  }
}

void evaluate_metadata(detail::MetadataFunction function, BoundMetadata& metadata) {
  detail::MetadataBuilder builder{metadata};
  try_call([&] { function(builder); },
           [&] {
             metadata.error = concat("Its rows or annotations threw ", describe_current_exception(), '.');
             metadata.is_incomplete = true;
           });
  for (RowField& field : metadata.row_fields) field.label_indexes.resize(metadata.axes.back().labels.size());
  for (Axis& axis : metadata.axes) {
    make_labels_unique(axis.labels);
    if (axis.labels.empty() && metadata.error.empty())
      metadata.error = "Its table is empty, so there is no row to test.";
  }
}

namespace detail {

Annotation make_param(StringRef id, ErasedValue value) {
  Annotation annotation = make_annotation(Kind::param, id);
  annotation.value = copy_to_arena(format_label(format_value(value, {})).value_or("?")).data();
  return annotation;
}

void add_annotations(MetadataBuilder& builder, std::initializer_list<Annotation> annotations) {
  for (const Annotation& annotation : annotations) apply_annotation(annotation, builder.metadata);
}

void add_axis(MetadataBuilder& builder, const char* id) {
  builder.metadata.axes.push_back({id});
  builder.metadata.axis_objects.emplace_back();
}

void add_axis_type(MetadataBuilder& builder, const char* type_signature) {
  builder.add_label(parse_type_name(type_signature));
}
void add_type_invoker(MetadataBuilder& builder, TestInvoker invoker) {
  builder.metadata.type_invokers.push_back(invoker);
}

void report_lossy_axis(MetadataBuilder& builder) {
  builder.metadata.error =
      concat("The values of the axis ", builder.metadata.axes.back().id,
             " have different types, and one would change in their common type. Write them in one type.");
}

void retain_object(const void* object) {
  static auto& objects = *new std::vector<const void*>;
  objects.push_back(object);
}

const void* retain_copy(const void* bytes, SizeType size) {
  void* const copy = new char[size + sizeof(char32_t)]();
  std::memcpy(copy, bytes, size);
  retain_object(copy);
  return copy;
}

}  // namespace detail
}  // namespace sooner
