// Prints the values that have no children.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <sstream>
#include <utility>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/printer.hpp"

namespace sooner {
namespace {

/// GCC and Clang both end a function's signature with "Spelled = ARGUMENTS]". MSVC has angle brackets.
std::string_view get_template_arguments(std::string_view signature) {
  if (!signature.ends_with(']'))
    return signature.substr(0, signature.rfind('>')).substr(signature.find('<') + 1);
  constexpr std::string_view marker = "Spelled = ";
  signature.remove_prefix(std::min(signature.size(), signature.find(marker) + marker.size()));
  return signature.substr(0, signature.rfind(']'));
}

std::string simplify_type_name(std::string_view spelling) {
  std::string name(spelling);
  for (const char* const scope :
       {"{anonymous}::", "<unnamed>::", "(anonymous namespace)::", "__cxx11::", "__1::"})
    name = replace_all(std::move(name), scope, "");
  return replace_all(std::move(name), "std::basic_string<char>", "std::string");
}

std::string convert_to_utf8(const void* units, std::size_t count, std::size_t unit_size) {
  if (unit_size == 1) return {static_cast<const char*>(units), count};
  const auto get_unit = [&](std::size_t index) -> char32_t {
    if (unit_size == sizeof(char32_t)) return static_cast<const char32_t*>(units)[index];
    return static_cast<const char16_t*>(units)[index];
  };
  std::string text;
  for (std::size_t index = 0; index < count; ++index) {
    char32_t code_point = get_unit(index);
    const bool is_surrogate_pair = unit_size == sizeof(char16_t) && index + 1 < count &&
                                   (code_point & 0xfc00) == 0xd800 &&
                                   (get_unit(index + 1) & 0xfc00) == 0xdc00;
    if (is_surrogate_pair) {
      ++index;
      code_point = 0x10000 + ((code_point & 0x3ff) << 10) + (get_unit(index) & 0x3ff);
    }
    append_utf8(text, code_point);
  }
  return text;
}

template <class T>
void append_bytes(detail::Printer& out, T value) {
  out.text.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Integer>
void append_integer(detail::Printer& out, Integer value) {
  if (out.is_raw) return append_bytes(out, value);
  out.text += std::to_string(value);
}

/// The text never looks like an integer. `Wider` shows the digits in which `Real` differs from other types.
template <class Wider, class Real>
void print_real(detail::Printer& out, Real value, std::string_view type_name) {
  static std::atomic<std::uint64_t> nan_count = 0;
  if (out.is_raw && std::isnan(value)) return append_bytes(out, ~nan_count++);
  if (out.is_raw && std::abs(value) < 1e18 && value == std::trunc(value))
    return append_bytes(out, static_cast<long long>(value));
  if (out.is_raw && value == static_cast<double>(value)) return append_bytes(out, static_cast<double>(value));
  const std::string text = out.options.is_exact ? format_real(static_cast<Wider>(value)) : format_real(value);
  out.text += text;
  if (text.find_first_not_of("-0123456789") == text.npos) out.text += ".0";
  if (out.options.is_exact) out.text += concat(" (", type_name, ')');
}

/// Returns the argument at `index` in `signature`, a ValueSignature.
std::string_view get_value_argument(std::string_view signature, std::size_t index) {
  const std::string_view list = get_template_arguments(signature);
  std::size_t begin = 1;
  int depth = 0;
  for (std::size_t end = begin; end < list.size(); ++end) {
    if (list[end] == '<' || list[end] == '(') ++depth;
    if (list[end] == '>' || list[end] == ')') --depth;
    if ((list[end] != ',' || depth > 0) && end + 1 < list.size()) continue;
    if (index == 0) return list.substr(begin, end - begin);
    --index;
    begin = end + 2;
  }
  return "";
}

bool contains_address(std::string_view text) {
  constexpr std::size_t min_digit_count = 6;
  for (std::size_t offset = text.find("0x"); offset != text.npos; offset = text.find("0x", offset + 1)) {
    const std::size_t end =
        std::min(text.find_first_not_of("0123456789abcdefABCDEF", offset + 2), text.size());
    if (end - offset - 2 >= min_digit_count) return true;
  }
  return false;
}

}  // namespace

std::string parse_type_name(const char* type_signature) {
  return simplify_type_name(get_template_arguments(type_signature));
}

namespace detail {

void print_raw(Printer& out, StringRef text) {
  out.text += to_view(text);
  out.string.reset();
  out.is_unstable |= !out.is_raw && contains_address(to_view(text));
}

void print_buffered(Printer& out, const void* object, SizeType (*write)(char*, SizeType, const void*)) {
  std::string text(256, '\0');
  const std::size_t size = write(text.data(), text.size(), object);
  const bool is_truncated = size > text.size();
  text.resize(size);
  if (is_truncated) write(text.data(), text.size(), object);
  print_raw(out, text);
}

void print_string(Printer& out, const void* units, SizeType count, SizeType unit_size) {
  if (out.is_raw && unit_size == 1) {
    out.text.append(static_cast<const char*>(units), count);
    return;
  }
  const bool is_whole_value = out.text.empty();
  const std::size_t max_size = out.options.limits == ValueLimits::normal && !out.is_raw ? 200 : count * 4;
  std::string content =
      convert_to_utf8(units, is_whole_value ? count : std::min(count, max_size + 4), unit_size);
  const std::size_t end = find_character_start(content, max_size);
  out.text += concat('"', escape_string_literal(std::string_view(content).substr(0, end)), '"');
  if (end < content.size()) {
    out.text += concat("... (", count, unit_size == 1 ? " bytes)" : " code units)");
    out.is_truncated = true;
  }
  if (is_whole_value) out.string = std::move(content);
}

void print_c_string(Printer& out, const void* units, SizeType capacity, SizeType unit_size) {
  if (units == nullptr) return print_address(out, nullptr);
  std::optional<std::string> copy;
  if (capacity == 0 && out.options.is_in_record) {
    copy = platform::read_c_string(units, unit_size);
    if (!copy) return print_address(out, units);
  }
  const std::string_view terminator("\0\0\0\0", unit_size);
  const char* const bytes = copy ? copy->data() : static_cast<const char*>(units);
  const auto is_nul = [&](std::size_t index) {
    return std::string_view(bytes + index * unit_size, unit_size) == terminator;
  };
  std::size_t count = out.options.is_exact ? capacity : 0;
  while ((capacity == 0 || count < capacity) && !is_nul(count)) ++count;
  print_string(out, bytes, count, unit_size);
  if (!out.options.is_exact || capacity > 0) return;
  print_raw(out, " at ");
  print_address(out, units);
}

void print_character(Printer& out, char32_t code_point, SizeType unit_size) {
  std::string text;
  if (unit_size == 1) {
    text += static_cast<char>(code_point);
  } else {
    append_utf8(text, code_point);
  }
  if (text != "\"") text = text == "'" ? "\\'" : escape_string_literal(text);
  out.text += concat('\'', text, '\'');
}

void print_number(Printer& out, long long value) { append_integer(out, value); }
void print_number(Printer& out, unsigned long long value) { append_integer(out, value); }
void print_number(Printer& out, float value) { print_real<double>(out, value, "float"); }
void print_number(Printer& out, double value) { print_real<double>(out, value, "double"); }
void print_number(Printer& out, long double value) { print_real<long double>(out, value, "long double"); }

void print_wide_number(Printer& out, unsigned long long high, unsigned long long low, bool is_signed) {
  if (is_signed && high >> 63 != 0) {
    out.text += '-';
    high = ~high + (low == 0 ? 1 : 0);
    low = ~low + 1;
  }
  // Each round is a long division by 10, in 32-bit limbs.
  std::array limbs{high >> 32, high & 0xffffffff, low >> 32, low & 0xffffffff};
  std::string digits;
  do {
    unsigned long long remainder = 0;
    for (unsigned long long& limb : limbs) {
      const unsigned long long dividend = remainder << 32 | limb;
      limb = dividend / 10;
      remainder = dividend % 10;
    }
    digits += static_cast<char>('0' + remainder);
  } while (limbs != decltype(limbs){});
  out.text.append(digits.rbegin(), digits.rend());
}

void print_address(Printer& out, const void* address) {
  std::array<char, 2 * sizeof address + 1> digits{};
  std::to_chars(digits.data(), &digits.back(), reinterpret_cast<std::uintptr_t>(address), 16);
  out.text += address == nullptr ? "nullptr" : concat("0x", digits.data());
  out.is_unstable |= address != nullptr;
}

void print_enum(Printer& out, const char* type_signature, const char* enumerators,
                ErasedValue underlying_value, long long number) {
  if (out.is_raw) return append_bytes(out, number);
  const auto bits = static_cast<unsigned long long>(number);
  std::size_t index = bits - min_probed_value;
  if (index >= consecutive_probe_count) {
    // A negative number can be the highest power of two of a smaller type.
    const unsigned long long magnitude = number < 0 ? 0 - bits : bits;
    const bool is_probed =
        std::has_single_bit(magnitude) && magnitude >= 1024 && (number > 0 || magnitude >= 1U << 31);
    index = is_probed ? consecutive_probe_count + std::countr_zero(magnitude) - 10 : SIZE_MAX;
  }
  // A value without a name is spelled as a cast or a bare number.
  std::string_view name =
      *enumerators != '\0' && index != SIZE_MAX ? get_value_argument(enumerators, index) : "";
  name.remove_prefix(name.find_last_of(":)") + 1);
  const bool is_named = name.find_first_not_of("-0123456789'") == 0;
  if (!is_named || out.options.is_exact) out.text += parse_type_name(type_signature) + '(';
  if (is_named && !out.options.is_exact) {
    out.text += name;
    return;
  }
  underlying_value.print(out, underlying_value.object);
  out.text += ')';
}

void print_alternative(Printer& out, const char* type_signature, SizeType index) {
  if (out.is_raw) {
    append_bytes(out, index);
  } else if (out.options.is_exact) {
    out.text += concat("alternative ", index, " (", parse_type_name(type_signature), ") ");
  }
}

void print_time_unit(Printer& out, long long numerator, long long denominator) {
  struct Unit {
    long long numerator;
    long long denominator;
    const char* suffix;
  };
  constexpr std::array units{
      Unit{1, 1'000'000'000, "ns"}, Unit{1, 1'000'000, "us"}, Unit{1, 1000, "ms"}, Unit{1, 1, "s"},
      Unit{60, 1, "min"},           Unit{3600, 1, "h"},       Unit{86400, 1, "d"}};
  const auto unit = std::ranges::find_if(units, [&](const Unit& candidate) {
    return candidate.numerator == numerator && candidate.denominator == denominator;
  });
  print_raw(out, unit != units.end() ? unit->suffix : concat('[', numerator, '/', denominator, "]s"));
}

void print_streamed(Printer& out, const void* object, void (*write)(std::ostream&, const void*)) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  if (out.options.is_exact) stream.precision(std::numeric_limits<double>::max_digits10);
  write(stream, object);
  print_raw(out, stream.str());
}

void print_opaque(Printer& out, const char* type_signature, const void* object, SizeType size,
                  Representation representation) {
  // Padding and pointers differ between equal objects, so they are shown only if nothing else differs.
  const bool shows_bytes =
      representation == Representation::unique ||
      (out.options.is_exact && (representation == Representation::trivial || out.depth == 0));
  const std::string_view bytes(static_cast<const char*>(object), shows_bytes ? size : 0);
  if (out.is_raw) {
    out.text += bytes;
    return;
  }
  const std::string name = parse_type_name(type_signature);
  if (!out.text.empty() && out.options.is_exact && !out.text.ends_with(' ') && !out.text.ends_with('{'))
    out.text += ' ';
  const std::size_t max_byte_count = out.options.limits == ValueLimits::normal ? 32 : 1 << 20;
  out.text += '<' + name + (bytes.empty() ? "" : ":");
  for (const char byte : bytes.substr(0, max_byte_count))
    out.text += ' ' + format_hex_byte(static_cast<unsigned char>(byte));
  out.text += bytes.size() > max_byte_count ? " ...>" : ">";
  out.string.reset();
  out.is_truncated |= bytes.size() > max_byte_count;
  out.is_unstable = true;
}

}  // namespace detail
}  // namespace sooner
