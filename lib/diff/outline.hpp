// Looks one level into a value.
#pragma once

#include <functional>

#include "lib/runtime/printer.hpp"

namespace sooner {

/// Returns false to stop. `name` is as for detail::print_child.
using ChildVisitor = std::function<bool(detail::ErasedValue child, const char* name)>;

struct Outline {
  detail::Shape shape = detail::Shape::scalar;
  /// What is printed before the children, such as the alternative of a variant.
  std::string prefix;
};

/// Calls `visit` for the children of `value` from `first_index` on.
Outline visit_children(detail::ErasedValue value, FormatOptions options, std::size_t first_index,
                       const ChildVisitor& visit);
/// Returns the same outline, without looking at any child.
Outline get_outline(detail::ErasedValue value, FormatOptions options = {});

}  // namespace sooner
