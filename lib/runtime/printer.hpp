// Formats the values that the macros have type-erased.
#pragma once

#include <optional>
#include <sooner/sooner.hpp>
#include <string>

namespace sooner {

struct FormattedValue {
  /// The value as it would be written in source code.
  std::string text;
  /// If the value is a string: its content in UTF-8, which may be truncated if `text` is.
  std::optional<std::string> string;
  bool is_truncated = false;
  /// `text` may differ between runs: it has an address or raw bytes, or printing threw an exception.
  bool is_unstable = false;
  /// `text` has the fields of a struct.
  bool has_fields = false;
  bool has_thrown = false;

  [[nodiscard]] const std::string& get_unquoted() const { return string ? *string : text; }
};

/// Where long strings and ranges are truncated. `full` is for --full-values, and `none` is 256 MiB.
enum class ValueLimits { normal, full, none };

struct FormatOptions {
  ValueLimits limits = ValueLimits::normal;
  /// Adds the types, digits, addresses and bytes that may tell two values apart.
  bool is_exact = false;
  /// Puts each element and each field on a line of its own.
  bool is_multiline = false;
  /// The value is in a struct, where a `char*` may be invalid.
  bool is_in_record = false;
};

/// Collects the text of scalars. A derived class decides what to do with the children of other values.
class detail::Printer : public FormattedValue {
 public:
  explicit Printer(FormatOptions format_options) : options(format_options) {}
  virtual ~Printer() = default;

  // These three are as the functions in <sooner/detail/printer.hpp>.
  virtual SizeType begin_compound(Shape shape, const char* type_signature) = 0;
  virtual bool print_child(ErasedValue child, const char* name) = 0;
  virtual void end_compound(SizeType size) = 0;

  FormatOptions options;
  /// `text` only has to be equal for equal values, so scalars are appended as bytes.
  bool is_raw = false;
  /// The number of values that enclose the current one.
  std::size_t depth = 0;
};

/// If printing `value` throws, the text describes the exception.
FormattedValue format_value(detail::ErasedValue value, FormatOptions options);
/// Returns the options that --full-values selects in the current run.
FormatOptions get_run_format_options();

/// Returns one line for a test's name or signature, or nothing if the text is truncated or unstable.
std::optional<std::string> format_label(const FormattedValue& value);

/// Returns the name of the type in a result of get_type_signature.
std::string parse_type_name(const char* type_signature);
/// Returns the name in the argument `name` of detail::print_child, or "#" and `index` if it has none.
std::string parse_field_name(const char* name, std::size_t index);

}  // namespace sooner
