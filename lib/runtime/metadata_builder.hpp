// Evaluates the annotations and axes that the macros have deferred.
#pragma once

#include <sooner/sooner.hpp>

#include "lib/runtime/metadata.hpp"

namespace sooner {

struct BoundMetadata : TestMetadata {
  /// For each axis, the object of each label. The list of an axis of types is empty.
  std::vector<std::vector<const void*>> axis_objects = {};
  /// One for each combination of types. The last axis of types varies fastest.
  std::vector<detail::TestInvoker> type_invokers = {};
};

class detail::MetadataBuilder {
 public:
  static constexpr std::size_t max_label_size = 80;

  /// Adds `label` to the last axis and returns true, or else numbers the value if it has no short label.
  bool add_label(std::optional<std::string> label) {
    std::vector<std::string>& labels = metadata.axes.back().labels;
    const bool is_usable = label && label->size() <= max_label_size;
    labels.push_back(is_usable ? std::move(*label) : concat('#', labels.size()));
    return is_usable;
  }

  BoundMetadata& metadata;
  /// For each of `metadata.row_fields`, the index of each label.
  std::vector<std::map<std::string, std::uint32_t>> field_label_indexes = {};
};

void apply_annotation(const Annotation& annotation, TestMetadata& metadata);

/// Calls `function`, which is the user's code, and adds its annotations and axes to `metadata`. An exception
/// or an invalid value is stored in `metadata.error`.
void evaluate_metadata(detail::MetadataFunction function, BoundMetadata& metadata);

}  // namespace sooner
