// Describes the operands of a failed check. The templates in <sooner/sooner.hpp> call these functions.
#include <algorithm>
#include <cmath>

#include "lib/diff/value_diff.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/text.hpp"

namespace sooner {
namespace {

using detail::ErasedValue;

constexpr std::string_view mismatch_heading = "\n  first difference at ";

std::string format_line(std::string_view label, std::string_view text) {
  constexpr std::size_t label_width = 5;
  const std::string padding(label_width - std::min(label.size(), label_width), ' ');
  return concat("\n  ", label, ": ", padding, text);
}

std::string format_operand(ErasedValue value) { return format_value(value, get_run_format_options()).text; }

std::string format_truncation_hint(bool is_truncated) {
  return is_truncated && get_run_format_options().limits == ValueLimits::normal
             ? "\n  (--full-values shows the rest)"
             : "";
}

void append_operand_line(std::string_view line) {
  if (std::string* const lines = get_operand_lines()) *lines += line;
}

char32_t get_code_unit(detail::CString text, std::size_t index) {
  if (text.unit_size == 1) return static_cast<const unsigned char*>(text.units)[index];
  if (text.unit_size == 2) return static_cast<const char16_t*>(text.units)[index];
  return static_cast<const char32_t*>(text.units)[index];
}

/// Returns the number of code units of `text` that take part in its comparison with `other`.
std::size_t get_compared_size(detail::CString text, detail::CString other) {
  std::size_t size = std::min(text.capacity, other.capacity);
  const detail::CString shorter = text.capacity > other.capacity ? other : text;
  while (size > 0 && get_code_unit(shorter, size - 1) == 0) --size;
  while (size > 0 && get_code_unit(text, size - 1) == 0) --size;
  while ((text.capacity == 0 || size < text.capacity) && get_code_unit(text, size) != 0) ++size;
  return size;
}

}  // namespace

namespace detail {

void record_operand(ErasedValue operand) {
  const FormattedValue value = format_value(operand, get_run_format_options());
  set_operand_lines(format_line("value", value.text) + format_truncation_hint(value.is_truncated));
}

void record_operands(Op op, ErasedValue left, ErasedValue right, MismatchFinder find_mismatch) {
  const bool is_negated = is_open_check_negated();
  const bool are_unequal = (op == Op::eq || op == Op::le || op == Op::ge) != is_negated;
  const FormatOptions options = get_run_format_options();
  const auto [a, b] = are_unequal ? format_unequal_values(left, right, options)
                                  : FormattedPair{format_value(left, options), format_value(right, options)};
  std::string lines = format_line("left", a.text) + format_line("right", b.text);
  if (op == (is_negated ? Op::ne : Op::eq)) {
    std::string differences = format_differences(left, right);
    if (differences.empty() && find_mismatch != nullptr)
      try_call(
          [&] { differences = concat(mismatch_heading, '[', find_mismatch(left.object, right.object), ']'); },
          [] {});
    if (differences.empty() && a.text == b.text) {
      differences = a.text.ends_with("nan") ? "\n  NaN equals nothing, not even itself."
                                            : "\n  They print alike, but == says that they differ.";
    }
    lines += differences;
  }
  set_operand_lines(lines + format_truncation_hint(a.is_truncated || b.is_truncated));
}

bool is_near(const ComplexNumber& actual, const ComplexNumber& expected, const Tolerance& tolerance) {
  if (!(tolerance.absolute >= 0 && tolerance.relative >= 0)) return false;
  if (actual.real == expected.real && actual.imaginary == expected.imaginary) return true;
  const long double distance = std::hypot(actual.real - expected.real, actual.imaginary - expected.imaginary);
  const long double magnitude = std::hypot(expected.real, expected.imaginary);
  return distance <= tolerance.absolute || (magnitude == 0 && distance <= tolerance.at_zero) ||
         (std::isfinite(magnitude) && distance <= tolerance.relative * magnitude);
}

void record_near_operands(ErasedValue left, ErasedValue right, ErasedValue tolerance) {
  const auto [a, b] = format_unequal_values(left, right, get_run_format_options());
  set_operand_lines(format_line("left", a.text) + format_line("right", b.text) +
                    format_line("tolerance", format_operand(tolerance)));
}

void record_tolerance(const Tolerance& tolerance) {
  std::string text;
  if (tolerance.relative != 0)
    text = concat("relative ", format_real(static_cast<double>(tolerance.relative)));
  if (tolerance.absolute != 0 || text.empty())
    text +=
        concat(text.empty() ? "" : " or ", "absolute ", format_real(static_cast<double>(tolerance.absolute)));
  if (tolerance.at_zero != 0)
    text += concat(", or ", format_real(static_cast<double>(tolerance.at_zero)), " around 0");
  append_operand_line(format_line("tolerance", text));
}

void record_mismatch(ErasedValue actual, ErasedValue expected) {
  const auto [a, b] = format_unequal_values(actual, expected, get_run_format_options());
  append_operand_line(concat(mismatch_heading, ": ", a.text, " is not near ", b.text));
}

void record_size_mismatch(bool is_actual_longer) {
  append_operand_line(concat(mismatch_heading, ": ", is_actual_longer ? "right" : "left", " ends first"));
}

void record_mismatch_index(SizeType index) {
  std::string* const lines = get_operand_lines();
  const std::size_t offset = lines != nullptr ? lines->rfind(mismatch_heading) : std::string::npos;
  if (offset != std::string::npos) lines->insert(offset + mismatch_heading.size(), concat('[', index, ']'));
}

void OpenCheck::fail_match(ErasedValue value, ErasedValue description, ErasedValue explanation) const {
  std::string details = format_line("value", format_operand(value));
  const auto format_text = [](ErasedValue text) {
    return text.print != nullptr ? format_value(text, {ValueLimits::full}).text : "";
  };
  if (const std::string expected = format_text(description); !expected.empty())
    details += "\n  expected: " + expected;
  report_failed_check(get_site(), details + format_text(explanation));
}

int compare_c_strings(CString left, CString right) {
  if (left.units == nullptr || right.units == nullptr)
    return static_cast<int>(left.units != nullptr) - static_cast<int>(right.units != nullptr);
  const std::size_t left_size = get_compared_size(left, right);
  const std::size_t right_size = get_compared_size(right, left);
  for (std::size_t index = 0; index < std::min(left_size, right_size); ++index) {
    const char32_t a = get_code_unit(left, index);
    const char32_t b = get_code_unit(right, index);
    if (a != b) return a < b ? -1 : 1;
  }
  return static_cast<int>(left_size > right_size) - static_cast<int>(left_size < right_size);
}

void record_c_strings(Op op, CString left, CString right) {
  const auto print_first = [](Printer& out, const void* pair) {
    const auto& [text, other] = *static_cast<const std::pair<CString, CString>*>(pair);
    if (text.units != nullptr) {
      print_string(out, text.units, get_compared_size(text, other), text.unit_size);
    } else {
      print_address(out, nullptr);
    }
  };
  const std::pair left_first(left, right);
  const std::pair right_first(right, left);
  record_operands(op, {&left_first, print_first}, {&right_first, print_first});
}

}  // namespace detail
}  // namespace sooner
