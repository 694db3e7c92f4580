// Formats floating-point numbers for the policies' explanations, independently of the locale.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace sooner {

/// Returns `value` as printf formats it in the C locale: "%.*f" if `format` is fixed, and "%.*g" if it is
/// general. `precision` must be at most 64.
inline std::string format_number(double value, std::chars_format format, int precision) {
  std::array<char, 384> buffer{};
  return {buffer.data(),
          std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format, precision).ptr};
}

/// Returns the shortest digits that parse back to `value`. Only a magnitude below 1e-4, or of 1e16 or more,
/// has an exponent.
inline std::string format_number(double value) {
  const bool is_fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format).ptr};
}

/// Returns `seconds` in milliseconds with one decimal and the unit, such as "12.5ms".
inline std::string format_as_milliseconds(float seconds) {
  return format_number(seconds * 1000, std::chars_format::fixed, 1) + "ms";
}

}  // namespace sooner
