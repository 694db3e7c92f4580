// Turns the parameters and types of a GoogleTest test into items of its signature.
#include <sooner/detail/googletest_host.hpp>

#include <algorithm>

namespace sooner::googletest {
namespace {

/// Returns the elements of `printed` if it is a printed tuple, and otherwise `printed` as the only element.
std::vector<std::string> split_tuple(const std::string& printed) {
  if (printed.size() < 2 || printed.front() != '(' || printed.back() != ')') return {printed};
  std::vector<std::string> elements(1);
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 1; i + 1 < printed.size(); ++i) {
    const char c = printed[i];
    if (c == ',' && depth == 0 && !is_quoted) {
      elements.emplace_back();
      continue;
    }
    if (c != ' ' || !elements.back().empty()) elements.back() += c;
    if (c == '\\') elements.back() += printed[++i];
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted) depth += c == '(' || c == '{' ? 1 : c == ')' || c == '}' ? -1 : 0;
  }
  return elements;
}

/// Returns `printed` without a leading "0x... pointing to ". Returns an empty string if the remainder
/// contains an address or a byte dump, which differ between runs.
std::string get_stable_text(std::string printed) {
  const std::string pointer_infix = " pointing to ";
  if (printed.compare(0, 2, "0x") == 0 && printed.find(pointer_infix) != std::string::npos)
    printed.erase(0, printed.find(pointer_infix) + pointer_infix.size());
  for (std::size_t offset = printed.find("0x"); offset != std::string::npos;
       offset = printed.find("0x", offset + 1)) {
    // An address has many lowercase hexadecimal digits. A character code is short and uppercase.
    constexpr std::size_t min_address_length = 8;
    if (std::min(printed.find_first_not_of("0123456789abcdef", offset + 2), printed.size()) >=
        offset + min_address_length)
      return "";
  }
  return printed.find("-byte object <") == std::string::npos ? printed : "";
}

/// Sets the shared names, the parameters and the summary of a parameterized or typed `test`. GoogleTest's
/// names have the form [Instance/]Suite[/type].name[/row].
void set_variant_fields(source::Test& test, const char* type_param, const char* value_param) {
  test.shared_suite = test.suite;
  test.shared_name = test.name.substr(0, test.name.find('/'));
  if (type_param != nullptr) {
    test.shared_suite = test.suite.substr(0, test.suite.rfind('/'));
    test.parameters.emplace_back("type", type_param);
    test.attributes.emplace_back("type_param", type_param);
    test.summary = std::string("TypeParam = ") + type_param;
  }
  const std::size_t slash = test.shared_suite.find('/');
  if (slash != std::string::npos) {
    test.parameters.emplace_back("instance", test.shared_suite.substr(0, slash));
    test.shared_suite.erase(0, slash + 1);
  }
  if (value_param == nullptr) return;

  test.attributes.emplace_back("value_param", value_param);
  test.summary += std::string(test.summary.empty() ? "" : " and ") + "GetParam() = " + value_param;
  const std::vector<std::string> elements = split_tuple(value_param);
  bool are_all_stable = true;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::string value = get_stable_text(elements[i]);
    if (!value.empty())
      test.parameters.emplace_back(elements.size() > 1 ? "value" + std::to_string(i) : "value", value);
    are_all_stable = are_all_stable && !value.empty();
  }
  if (!are_all_stable) test.parameters.emplace_back("row", test.name.substr(test.name.find('/') + 1));
}

}  // namespace

source::Test describe_test(const TestFields& fields) {
  source::Test test;
  test.suite = fields.suite;
  test.name = fields.name;
  test.place = std::string(fields.file) + ":" + std::to_string(fields.line);
  test.is_wanted = fields.is_reportable;
  if (!fields.should_run) test.disabled = "by its name";
  if (fields.type_param != nullptr || fields.value_param != nullptr)
    set_variant_fields(test, fields.type_param, fields.value_param);
  return test;
}

}  // namespace sooner::googletest
