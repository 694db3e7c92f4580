#include "lib/sources/projects/ctest_properties.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "lib/sources/projects/cmake_regex.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Strings = std::vector<std::string>;
using namespace std::chrono_literals;

class Properties {
 public:
  explicit Properties(const Json& properties) {
    for (const Json& property : properties) values_.emplace(property.at("name"), &property.at("value"));
  }

  /// Returns null if the entry does not have the property `name`.
  [[nodiscard]] const Json* find(std::string_view name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : nullptr;
  }

  template <class Value>
  [[nodiscard]] Value get(std::string_view name, const Value& fallback = {}) const {
    const Json* const value = find(name);
    return value != nullptr ? value->get<Value>() : fallback;
  }

 private:
  std::map<std::string, const Json*, std::less<>> values_;
};

/// Throws std::runtime_error if one of `patterns` is invalid.
Strings check_patterns(Strings patterns) {
  for (const std::string& pattern : patterns) {
    if (const auto result = search_cmake_regex(pattern, ""); !result)
      throw std::runtime_error(
          fmt::format("Its regular expression '{}' is invalid: {}.", pattern, result.error()));
  }
  return patterns;
}

/// Returns the value of a variable after `operation` with `operand`. No value means that it is unset.
std::optional<std::string> modify_variable(const std::optional<std::string>& value,
                                           std::string_view operation, const std::string& operand) {
  if (operation == "set") return operand;
  if (operation == "unset") return std::nullopt;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> separators{
      {{"string", ""}, {"path_list", ":"}, {"cmake_list", ";"}}};
  const std::string old_value = value.value_or("");
  for (const auto& [kind, list_separator] : separators) {
    const std::string_view separator = old_value.empty() ? "" : list_separator;
    if (operation == concat(kind, "_append")) return concat(old_value, separator, operand);
    if (operation == concat(kind, "_prepend")) return concat(operand, separator, old_value);
  }
  throw std::runtime_error(
      fmt::format("Its ENVIRONMENT_MODIFICATION has the unknown operation '{}'.", operation));
}

Strings compute_environment(const Properties& properties) {
  using Variables = std::map<std::string, std::optional<std::string>>;
  Variables initial{{"CTEST_INTERACTIVE_DEBUG_MODE", "1"}};
  for (const std::string& variable : properties.get<Strings>("ENVIRONMENT")) {
    const std::size_t separator = variable.find('=');
    initial[variable.substr(0, separator)] =
        separator == std::string::npos ? std::nullopt : std::optional(variable.substr(separator + 1));
  }
  Variables modified = initial;
  for (const std::string& modification : properties.get<Strings>("ENVIRONMENT_MODIFICATION")) {
    const std::pair<std::string, std::string> name_and_rest =
        absl::StrSplit(modification, absl::MaxSplits('=', 1));
    const auto& [name, rest] = name_and_rest;
    const std::size_t colon = rest.find(':');
    if (colon == std::string::npos)
      throw std::runtime_error(
          fmt::format("Its ENVIRONMENT_MODIFICATION '{}' is not NAME=OPERATION:VALUE.", modification));
    if (!initial.contains(name)) {
      const char* const inherited = std::getenv(name.c_str());
      initial[name] = inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
      modified[name] = initial[name];
    }
    const std::string operation = rest.substr(0, colon);
    modified[name] = operation == "reset"
                         ? initial[name]
                         : modify_variable(modified[name], operation, rest.substr(colon + 1));
  }
  Strings variables;
  for (const auto& [name, value] : modified) variables.push_back(value ? concat(name, '=', *value) : name);
  return variables;
}

TimeoutRules read_timeout_rules(const Properties& properties) {
  TimeoutRules rules;
  if (const Json* const seconds = properties.find("TIMEOUT")) rules.duration = convert_seconds(*seconds);
  if (const Json* const match = properties.find("TIMEOUT_AFTER_MATCH"))
    rules.after_match = {convert_seconds(match->at("timeout")), check_patterns(match->at("regex"))};
  if (const Json* const name = properties.find("TIMEOUT_SIGNAL_NAME")) {
    const std::map<std::string, int> signals{{"SIGINT", SIGINT},
                                             {"SIGQUIT", SIGQUIT},
                                             {"SIGTERM", SIGTERM},
                                             {"SIGUSR1", SIGUSR1},
                                             {"SIGUSR2", SIGUSR2}};
    if (!signals.contains(*name))
      throw std::runtime_error(
          fmt::format("sooner does not support its TIMEOUT_SIGNAL_NAME, {}.", name->dump()));
    rules.signal = signals.at(*name);
    rules.grace_period = convert_seconds(properties.get("TIMEOUT_SIGNAL_GRACE_PERIOD", 1.0));
  }
  return rules;
}

VerdictRules read_verdict_rules(const Properties& properties) {
  VerdictRules rules{.is_inverted = properties.get<bool>("WILL_FAIL"),
                     .pass_patterns = check_patterns(properties.get<Strings>("PASS_REGULAR_EXPRESSION")),
                     .fail_patterns = check_patterns(properties.get<Strings>("FAIL_REGULAR_EXPRESSION")),
                     .skip_patterns = check_patterns(properties.get<Strings>("SKIP_REGULAR_EXPRESSION"))};
  if (const Json* const code = properties.find("SKIP_RETURN_CODE")) rules.skip_exit_code = code->get<int>();
  return rules;
}

}  // namespace

EntryLinks apply_ctest_properties(const Json& property_array, const fs::path& directory, Entry& entry) {
  const Properties properties(property_array);
  const fs::path working_directory = directory / properties.get<std::string>("WORKING_DIRECTORY");
  entry.command.working_directory = working_directory;
  entry.labels = properties.get<Strings>("LABELS");
  entry.is_disabled = properties.get<bool>("DISABLED");
  entry.locks = properties.get<Strings>("RESOURCE_LOCK");
  entry.processor_count = std::max(properties.get("PROCESSORS", 1), 1);
  entry.is_serial = properties.get<bool>("RUN_SERIAL");
  for (const std::string& path : properties.get<Strings>("REQUIRED_FILES"))
    entry.required_files.push_back(working_directory / path);
  try {
    for (const char* const name : {"RESOURCE_GROUPS", "GENERATED_RESOURCE_SPEC_FILE", "PROCESSOR_AFFINITY"}) {
      if (properties.find(name) != nullptr)
        throw std::runtime_error(
            fmt::format("sooner does not support its property {}. Run it with ctest.", name));
    }
    entry.command.environment_variables = compute_environment(properties);
    entry.timeout = read_timeout_rules(properties);
    entry.verdict_rules = read_verdict_rules(properties);
  } catch (const std::runtime_error& error) {
    entry.error = error.what();
  }
  return {properties.get<Strings>("DEPENDS"), properties.get<Strings>("FIXTURES_REQUIRED"),
          properties.get<Strings>("FIXTURES_SETUP"), properties.get<Strings>("FIXTURES_CLEANUP"),
          properties.get<double>("COST")};
}

}  // namespace sooner
