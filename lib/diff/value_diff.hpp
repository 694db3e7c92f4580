// Finds the differences of two values, as paths through their fields and elements.
#pragma once

#include "lib/runtime/printer.hpp"

namespace sooner {

struct FormattedPair {
  FormattedValue left;
  FormattedValue right;
};

/// Formats two unequal values. If they print alike, adds the details that tell them apart.
FormattedPair format_unequal_values(detail::ErasedValue left, detail::ErasedValue right,
                                    FormatOptions options);

/// Returns a bounded number of lines, each after a newline, or an empty string if no path or line diff would
/// add to the values themselves. If `shape` is not scalar, two ranges are compared as if they had that shape.
std::string format_differences(detail::ErasedValue left, detail::ErasedValue right,
                               detail::Shape shape = detail::Shape::scalar);

}  // namespace sooner
