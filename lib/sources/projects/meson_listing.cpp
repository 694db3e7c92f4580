#include "lib/sources/projects/meson_listing.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "lib/sources/projects/tool_output.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Protocol = VerdictRules::Protocol;

constexpr const char* listing_script =
#include "lib/list_meson_tests.py.inc"
    ;

void set_protocol(const std::string& name, Entry& entry) {
  const std::map<std::string, Protocol> protocols{{"exitcode", Protocol::meson_exit_code},
                                                  {"gtest", Protocol::meson_exit_code},
                                                  {"tap", Protocol::meson_tap},
                                                  {"rust", Protocol::meson_rust}};
  if (const auto found = protocols.find(name); found != protocols.end()) {
    entry.verdict_rules.protocol = found->second;
  } else {
    entry.error = fmt::format("sooner does not support its protocol, {}. Run it with meson test.", name);
  }
}

/// Meson writes a suite as "PROJECT:SUITE" or "PROJECT", and --suite takes each part as well as the whole.
std::vector<std::string> list_suite_names(const Json& suites) {
  std::set<std::string> names;
  for (const std::string suite : suites) {
    names.insert_range(
        std::array{suite, suite.substr(0, suite.find(':')), suite.substr(suite.find(':') + 1)});
  }
  return {std::from_range, names};
}

Entry parse_entry(const Json& test, const fs::path& directory) {
  Entry entry{test.at("name").get<std::string>()};
  entry.command.arguments = test.at("command");
  entry.command.working_directory = directory / test.at("directory").get<std::string>();
  entry.command.environment_variables = test.at("environment");
  entry.labels = list_suite_names(test.at("suites"));
  entry.is_disabled = entry.command.arguments.empty();
  entry.is_unbuilt = test.at("is_unbuilt");
  entry.verdict_rules.is_inverted = test.at("should_fail");
  entry.timeout = {.duration = convert_seconds(test.at("timeout")),
                   .signal = SIGTERM,
                   .grace_period = std::chrono::milliseconds(500)};
  entry.is_serial = !test.at("is_parallel").get<bool>();
  entry.start_priority = test.at("priority");
  set_protocol(test.at("protocol"), entry);
  entry.verdict_rules.pass_exit_code = test.at("expected_exit_code");
  return entry;
}

}  // namespace

std::vector<Entry> parse_meson_listing(const Json& listing, const fs::path& directory) {
  const Json& tests = listing.at("tests");
  std::map<std::string, int> name_counts;
  std::map<std::pair<std::string, std::string>, int> counts_in_suite;
  for (const Json& test : tests) {
    ++name_counts[test.at("name")];
    ++counts_in_suite[{test.at("suites").at(0), test.at("name")}];
  }
  std::vector<Entry> entries;
  for (const Json& test : tests) {
    Entry& entry = entries.emplace_back(parse_entry(test, directory));
    const std::string suite = test["suites"][0];
    if (counts_in_suite[{suite, entry.name}] < name_counts[entry.name])
      entry.name = concat(replace_all(suite, ":", "/"), '/', entry.name);
  }
  return entries;
}

Project read_meson_project(const fs::path& directory) {
  const fs::path path = fs::canonical(directory);
  const Command command{.arguments = {"meson", "runpython", "-c", listing_script}, .working_directory = path};
  return {parse_meson_listing(read_tool_output(command, "meson, which lists the tests,").json, path)};
}

}  // namespace sooner
