#include "lib/sources/test_files/requirement.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/sources/test_files/arguments.hpp"
#include "lib/sources/test_files/parse_error.hpp"

namespace sooner::filetests {
namespace {

/// Parses `text` as an integer. A language standard is converted to its year, so that 98 precedes 11.
int parse_number(PlatformProperty property, std::string_view text) {
  int number = 0;
  if (property == PlatformProperty::standard && text.starts_with("c++")) text.remove_prefix(3);
  if (!absl::SimpleAtoi(std::string(text), &number)) throw_parse_error("'{}' is not an integer", text);
  if (property != PlatformProperty::standard) return number;
  if (number >= 0 && number < 100) number += number > 90 ? 1900 : 2000;
  if (number < 1998 || number > 2090)
    throw_parse_error("'{}' is not a language standard, such as 17 or c++20", text);
  return number;
}

/// Returns the canonical spelling of `value`. An unknown value is an error, because a typo would always skip
/// the test.
std::string normalize_value(PlatformProperty property, const std::string& value) {
  static const std::map<std::string, std::string> aliases{{"g++", "gcc"},       {"gnu", "gcc"},
                                                          {"clang++", "clang"}, {"amd64", "x86_64"},
                                                          {"x64", "x86_64"},    {"arm64", "aarch64"}};
  static const std::map<PlatformProperty, Arguments> values{
      {PlatformProperty::os, {"linux", "windows", "mac", "macos", "darwin", "freebsd", "aix", "solaris"}},
      {PlatformProperty::compiler, {"gcc", "clang", "msvc"}},
      {PlatformProperty::arch, {"x86_64", "i686", "aarch64", "armv7l", "ppc64le", "riscv64", "s390x"}}};
  const Arguments& valid_values = values.at(property);
  const auto found = std::ranges::find(valid_values, aliases.contains(value) ? aliases.at(value) : value);
  if (found == valid_values.end())
    throw_parse_error("@requires has the unknown value '{}'. The valid values are {}", value,
                      absl::StrJoin(valid_values, " "));
  return *found;
}

class RequirementEvaluator {
 public:
  RequirementEvaluator(std::string_view text,
                       const std::function<std::string(PlatformProperty)>& query_property)
      : text_(text), query_property_(query_property) {}

  bool parse_expression() {
    const bool value = parse_disjunction(0);
    if (!consume_token("") || !text_.empty()) throw_expected("& or |");
    return value;
  }

 private:
  bool consume_token(std::string_view token) {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t"), text_.size()));
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void throw_expected(std::string_view expected) const {
    throw_parse_error("@requires expects {} {}", expected,
                      text_.empty() ? "at its end" : fmt::format("before '{}'", text_));
  }

  bool parse_disjunction(int depth) {
    bool value = parse_conjunction(depth);
    while (consume_token("||") || consume_token("|")) value |= parse_conjunction(depth);
    return value;
  }

  bool parse_conjunction(int depth) {
    bool value = parse_unary(depth);
    while (consume_token("&&") || consume_token("&")) value &= parse_unary(depth);
    return value;
  }

  bool parse_unary(int depth) {
    constexpr int max_depth = 100;
    if (depth > max_depth) throw_parse_error("@requires may nest at most {} deep", max_depth);
    if (consume_token("!")) return !parse_unary(depth + 1);
    if (!consume_token("(")) return parse_comparison();
    const bool value = parse_disjunction(depth + 1);
    if (!consume_token(")")) throw_expected(")");
    return value;
  }

  std::string parse_word() {
    const bool is_quoted = consume_token("\"");
    const std::string_view found = text_.substr(0, text_.find_first_of(is_quoted ? "\"" : " \t=!<>&|()"));
    text_.remove_prefix(found.size());
    if (found.empty() || (is_quoted && !consume_token("\""))) throw_expected("a name or a value");
    return absl::AsciiStrToLower(std::string(found));
  }

  bool parse_comparison() {
    static const std::map<std::string, PlatformProperty> properties{
        {"os", PlatformProperty::os},
        {"os.family", PlatformProperty::os},
        {"os.arch", PlatformProperty::arch},
        {"compiler", PlatformProperty::compiler},
        {"compiler.version", PlatformProperty::compiler_version},
        {"std", PlatformProperty::standard}};
    const std::string name = parse_word();
    const auto property = properties.find(name);
    if (property == properties.end())
      throw_parse_error(
          "@requires has the unknown property '{}'. The properties are os, os.arch, compiler, "
          "compiler.version and std",
          name);
    constexpr std::array<std::string_view, 6> operators{"==", "!=", "<=", ">=", "<", ">"};
    const auto* const relation =
        std::ranges::find_if(operators, [&](std::string_view token) { return consume_token(token); });
    const bool is_number = property->second >= PlatformProperty::compiler_version;
    if (relation == operators.end() || (!is_number && relation > &operators[1]))
      throw_expected(is_number ? "a comparison" : "== or !=");

    const std::string expected = is_number ? parse_word() : normalize_value(property->second, parse_word());
    const std::string actual = query_property_(property->second);
    const auto order =
        is_number ? parse_number(property->second, actual) <=> parse_number(property->second, expected)
                  : actual <=> expected;
    const bool accepts_equal = relation->ends_with('=') && !relation->starts_with('!');
    // NOLINTBEGIN(modernize-use-nullptr): an ordering is compared with 0.
    return order == 0 ? accepts_equal
                      : relation->starts_with('!') || relation->starts_with(order < 0 ? '<' : '>');
    // NOLINTEND(modernize-use-nullptr)
  }

  std::string_view text_;
  const std::function<std::string(PlatformProperty)>& query_property_;
};

}  // namespace

bool evaluate_requirement(std::string_view requirement,
                          const std::function<std::string(PlatformProperty)>& query_property) {
  return RequirementEvaluator(requirement, query_property).parse_expression();
}

}  // namespace sooner::filetests
