#include "lib/sources/projects/ctest_listing.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <ranges>
#include <set>

#include "lib/runner/errors.hpp"
#include "lib/sources/projects/cmake_directory.hpp"
#include "lib/sources/projects/cmake_regex.hpp"
#include "lib/sources/projects/ctest_properties.hpp"
#include "lib/sources/projects/entry_graph.hpp"
#include "lib/sources/projects/tool_output.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using IndexesByName = std::map<std::string, std::vector<std::size_t>>;

/// Sets the location to that of the outermost call, which is in the project's own CMakeLists.txt.
void set_location(const Json& test, const Json& graph, Entry& entry) {
  if (!test.contains("backtrace")) return;
  for (const Json* node = &graph.at("nodes").at(test["backtrace"].get<std::size_t>());
       node->contains("parent"); node = &graph["nodes"].at((*node)["parent"].get<std::size_t>())) {
    if (node->value("line", 0) == 0) continue;
    entry.file = graph.at("files").at(node->at("file").get<std::size_t>());
    entry.line = (*node)["line"];
  }
}

std::vector<std::size_t> find_entries(const IndexesByName& index, const std::vector<std::string>& names,
                                      std::size_t self) {
  std::set<std::size_t> found;
  for (const std::string& name : names) {
    if (const auto entries = index.find(name); entries != index.end()) found.insert_range(entries->second);
  }
  found.erase(self);
  return {std::from_range, found};
}

void link_entries(std::span<const EntryLinks> links, std::vector<Entry>& entries) {
  IndexesByName by_name;
  IndexesByName set_ups;
  IndexesByName clean_ups;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    by_name[entries[index].name].push_back(index);
    for (const std::string& fixture : links[index].set_up_fixtures) set_ups[fixture].push_back(index);
    for (const std::string& fixture : links[index].clean_up_fixtures) clean_ups[fixture].push_back(index);
  }
  for (std::size_t index = 0; index < entries.size(); ++index) {
    entries[index].set_ups = find_entries(set_ups, links[index].required_fixtures, index);
    entries[index].clean_ups = find_entries(clean_ups, links[index].required_fixtures, index);
    entries[index].paired_set_ups = find_entries(set_ups, links[index].clean_up_fixtures, index);
  }
  // CTest lists the order that fixtures imply among the dependencies, where it would join their shards.
  for (std::size_t index = 0; index < entries.size(); ++index) {
    Entry& entry = entries[index];
    entry.dependencies = find_entries(by_name, links[index].dependencies, index);
    std::erase_if(entry.dependencies, [&](std::size_t other) {
      return std::ranges::contains(entry.set_ups, other) ||
             std::ranges::contains(entries[other].clean_ups, index);
    });
  }
}

/// A higher COST is a higher priority.
void rank_costs(std::span<const EntryLinks> links, std::vector<Entry>& entries) {
  std::vector<double> costs(std::from_range, links | std::views::transform(&EntryLinks::cost));
  std::ranges::sort(costs);
  costs.erase(std::ranges::unique(costs).begin(), costs.end());
  for (const auto& [entry, link] : std::views::zip(entries, links))
    entry.priority =
        static_cast<int>(std::ranges::lower_bound(costs, link.cost) - std::ranges::lower_bound(costs, 0.0));
}

/// CTest lists no command whose program is missing. Another entry may yet build it, so CTest runs this one.
void delegate_to_ctest(Entry& entry, const fs::path& directory, const std::string& ctest) {
  entry.command = {.arguments = {ctest, "--output-on-failure", "--no-tests=error", "--fixture-exclude-any",
                                 ".*", "--tests-regex", concat('^', escape_cmake_regex(entry.name), '$')},
                   .working_directory = directory};
  entry.verdict_rules = {.skip_patterns = {R"(\*\*\*Skipped)"}};
  entry.timeout = {.duration = Duration()};
}

void reject_custom_commands(const fs::path& directory) {
  for (const char* const name : {"CTestCustom.cmake", "CTestCustom.ctest"}) {
    const std::string text = read_file_if_any(directory / name);
    if (search_cmake_regex("(^|\n)[ \t]*[a-zA-Z]+ *\\([^)]*CTEST_CUSTOM_(PRE|POST)_TEST", text).value()) {
      throw UsageError(fmt::format(
          "{} sets CTEST_CUSTOM_PRE_TEST or CTEST_CUSTOM_POST_TEST, which sooner does not support. "
          "Make those commands a fixture.",
          (directory / name).string()));
    }
  }
}

}  // namespace

std::vector<Entry> parse_ctest_listing(const Json& listing, const fs::path& directory,
                                       const std::string& ctest) {
  std::vector<Entry> entries;
  std::vector<EntryLinks> links;
  for (const Json& test : listing.at("tests")) {
    Entry& entry = entries.emplace_back(test.at("name").get<std::string>());
    entry.command.arguments = test.value("command", std::vector<std::string>());
    set_location(test, listing.at("backtraceGraph"), entry);
    links.push_back(apply_ctest_properties(test.value("properties", Json::array()), directory, entry));
  }
  link_entries(links, entries);
  rank_costs(links, entries);
  if (const std::optional<std::size_t> index = find_entry_in_cycle(entries))
    throw UsageError(
        fmt::format("the dependencies and fixtures of the test {} form a cycle.", entries[*index].name));

  for (Entry& entry : entries) {
    if (!entry.command.arguments.empty()) {
      entry.command.arguments.front() = directory / entry.command.arguments.front();
    } else if (entry.dependencies.empty() && entry.set_ups.empty()) {
      entry.is_unbuilt = !entry.is_disabled;
    } else {
      delegate_to_ctest(entry, directory, ctest);
    }
  }
  return entries;
}

Project read_ctest_project(const fs::path& directory) {
  const fs::path path = fs::canonical(directory);
  reject_custom_commands(path);
  if (get_environment_variable("CMAKE_CONFIG_TYPE").empty()) {
    const std::string configurations = read_cache_variable(path, "CMAKE_CONFIGURATION_TYPES");
    if (!configurations.empty() && read_cache_variable(path, "CMAKE_GENERATOR").contains("Multi-Config")) {
      throw UsageError(fmt::format("{} has several configurations. Set CMAKE_CONFIG_TYPE to one of {}.",
                                   directory.string(), replace_all(configurations, ";", ", ")));
    }
  }
  std::string ctest = read_cache_variable(path, "CMAKE_CTEST_COMMAND");
  if (!fs::exists(ctest)) ctest = "ctest";
  Command command{.arguments = {ctest, "--show-only=json-v1"}, .working_directory = path};
  if (const std::string configuration = get_environment_variable("CMAKE_CONFIG_TYPE"); !configuration.empty())
    command.arguments.append_range(std::array<std::string, 2>{"--build-config", configuration});
  const ToolOutput output = read_tool_output(command, "ctest --show-only");

  Project project{parse_ctest_listing(output.json, path, ctest)};
  const std::string timeout = find_line_value(read_file_if_any(path / "DartConfiguration.tcl"), "TimeOut:");
  project.default_timeout = convert_seconds(std::strtod(timeout.c_str(), nullptr));
  if (!output.warnings.empty())
    project.notes.push_back(
        concat("CTest printed: ", std::string(absl::StripAsciiWhitespace(output.warnings))));
  return project;
}

}  // namespace sooner
