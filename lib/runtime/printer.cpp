#include "lib/runtime/printer.hpp"

#include <algorithm>
#include <utility>

#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

using detail::ErasedValue;
using detail::Shape;

std::size_t get_max_text_size(ValueLimits limits) {
  return limits == ValueLimits::normal ? 1000 : limits == ValueLimits::full ? 1 << 20 : 256 << 20;
}

class TextPrinter final : public detail::Printer {
 public:
  using Printer::Printer;

  std::size_t begin_compound(Shape shape, const char* type_signature) override {
    level_ = {shape};
    has_fields |= shape == Shape::record;
    if (shape == Shape::record) {
      const std::string name = parse_type_name(type_signature);
      const std::string plain_name = name.ends_with('>') ? name.substr(0, name.find('<')) : name;
      text += options.is_exact ? name : plain_name.substr(plain_name.rfind(':') + 1);
    }
    text += shape == Shape::tuple ? '(' : '{';
    return 0;
  }

  bool print_child(ErasedValue child, const char* name) override {
    const bool is_record = level_.shape == Shape::record;
    if (level_.child_count > 0) text += ',';
    if (level_.child_count > 0 || is_on_own_lines()) add_separator(depth + 1);
    const bool is_normal = options.limits == ValueLimits::normal;
    level_.is_truncated = text.size() >= get_max_text_size(options.limits) ||
                          depth >= (is_normal ? 16U : 200U) ||
                          (is_normal && !is_record && level_.child_count >= 24);
    if (level_.is_truncated) {
      text += "...";
      is_truncated = true;
      return false;
    }
    if (is_record) text += concat('.', parse_field_name(name, level_.child_count), " = ");
    ++level_.child_count;

    const Level outer_level = level_;
    const bool was_in_record = std::exchange(options.is_in_record, options.is_in_record || is_record);
    ++depth;
    child.print(*this, child.object);
    --depth;
    options.is_in_record = was_in_record;
    level_ = outer_level;
    return true;
  }

  void end_compound(std::size_t size) override {
    if (level_.is_truncated && size > 0) text += concat(' ', size, " in all");
    if (level_.child_count > 0 && is_on_own_lines()) add_separator(depth);
    text += level_.shape == Shape::tuple ? ')' : '}';
  }

 private:
  struct Level {
    Shape shape = Shape::scalar;
    std::size_t child_count = 0;
    bool is_truncated = false;
  };

  [[nodiscard]] bool is_on_own_lines() const { return options.is_multiline && level_.shape != Shape::tuple; }
  void add_separator(std::size_t indentation) {
    text += is_on_own_lines() ? '\n' + std::string(2 * indentation, ' ') : " ";
  }

  Level level_;
};

}  // namespace

FormattedValue format_value(ErasedValue value, FormatOptions options) {
  TextPrinter out(options);
  try_call([&] { value.print(out, value.object); },
           [&] {
             out.text += concat("<could not be printed: threw ", describe_current_exception(), '>');
             out.string.reset();
             out.is_unstable = true;
             out.has_thrown = true;
           });
  if (const std::size_t max_size = 2 * get_max_text_size(options.limits); out.text.size() > max_size) {
    out.text.replace(find_character_start(out.text, max_size), std::string::npos, "...");
    out.is_truncated = true;
  }
  return std::move(static_cast<FormattedValue&>(out));
}

FormatOptions get_run_format_options() {
  return {get_context_settings().shows_full_values ? ValueLimits::full : ValueLimits::normal};
}

std::optional<std::string> format_label(const FormattedValue& value) {
  if (value.is_truncated || value.is_unstable) return std::nullopt;
  return escape_to_single_line(value.get_unquoted());
}

std::string parse_field_name(const char* name, std::size_t index) {
  std::string_view text = name != nullptr ? name : "";
  text = text.substr(0, text.find_last_not_of(")}]>") + 1);
  text.remove_prefix(text.find_last_of(":.{< ") + 1);
  return text.empty() || text == "nullptr" ? concat('#', index) : std::string(text);
}

namespace detail {

bool needs_exact_text(const Printer& out) { return out.options.is_exact; }
SizeType begin_compound(Printer& out, Shape shape, const char* type) {
  return out.begin_compound(shape, type);
}
bool print_child(Printer& out, ErasedValue child, const char* name) { return out.print_child(child, name); }
void end_compound(Printer& out, SizeType size) { out.end_compound(size); }

}  // namespace detail
}  // namespace sooner
