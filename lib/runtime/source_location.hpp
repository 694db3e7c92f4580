#pragma once

#include <charconv>
#include <compare>
#include <tuple>

#include "lib/runtime/text.hpp"

namespace sooner {

struct SourceLocation {
  /// Empty if the location is unknown.
  std::string_view file = {};
  int line = 0;

  auto operator<=>(const SourceLocation&) const = default;
  auto tie_fields() { return std::tie(file, line); }
};

/// Returns "file:line", or an empty string if `location` is unknown.
inline std::string format_location(SourceLocation location) {
  return location.file.empty() ? "" : concat(location.file, ':', location.line);
}

/// Parses "file:line". The result refers to `text`.
inline SourceLocation parse_location(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  SourceLocation location{text.substr(0, colon)};
  if (colon != text.npos) std::from_chars(text.data() + colon + 1, text.data() + text.size(), location.line);
  return location;
}

}  // namespace sooner
