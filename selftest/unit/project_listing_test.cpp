// Turning the listings of CTest and Meson into entries.
#include <sooner/sooner.hpp>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/runner/errors.hpp"
#include "lib/sources/projects/ctest_listing.hpp"
#include "lib/sources/projects/entry_graph.hpp"
#include "lib/sources/projects/meson_listing.hpp"

using namespace sooner;
using namespace std::chrono_literals;
using Json = nlohmann::json;
using Strings = std::vector<std::string>;
using Indexes = std::vector<std::size_t>;

namespace {

/// `text` is a JSON array with the properties of each test. The tests are named "a", "b" and so on.
std::vector<Entry> parse_ctest(const std::string& text) {
  Json listing{{"backtraceGraph", {}}, {"tests", Json::array()}};
  for (const Json& properties : Json::parse(text)) {
    Json test{{"name", std::string(1, static_cast<char>('a' + listing["tests"].size()))},
              {"properties", Json::array()}};
    if (!properties.contains("is_missing")) test["command"] = {"/bin/true"};
    for (const auto& [name, value] : properties.items())
      test["properties"].push_back({{"name", name}, {"value", value}});
    listing["tests"].push_back(test);
  }
  return parse_ctest_listing(listing, "/build", "ctest");
}

std::vector<Entry> parse_meson(const std::string& text) {
  Json tests = Json::array();
  for (const Json& changes : Json::parse(text)) {
    tests.push_back(Json::parse(R"({"name": "a", "suites": ["p"], "command": ["/bin/true"], "directory": "",
      "environment": [], "is_unbuilt": false, "should_fail": false, "expected_exit_code": 0, "timeout": 30,
      "is_parallel": true, "priority": 0, "protocol": "exitcode"})"));
    tests.back().update(changes);
  }
  return parse_meson_listing({{"tests", tests}}, "/build");
}

}  // namespace

TEST(CTestListing, applies_modifications_after_the_environment) {
  setenv("INHERITED", "old", 1);
  const Entry entry = parse_ctest(R"([{"ENVIRONMENT": ["A=1", "B=2=3", "C=4"], "ENVIRONMENT_MODIFICATION": [
    "A=path_list_append:x:y", "B=set:5", "B=reset:", "C=unset:", "EMPTY=cmake_list_prepend:z",
    "INHERITED=string_prepend:new"]}])")
                          .at(0);
  CHECK_EQ(entry.command.environment_variables,
           Strings{"A=1:x:y", "B=2=3", "C", "CTEST_INTERACTIVE_DEBUG_MODE=1", "EMPTY=z", "INHERITED=newold"});
  unsetenv("INHERITED");
}

TEST(CTestListing, resolves_paths_against_the_working_directory) {
  const Entry entry = parse_ctest(R"([{"WORKING_DIRECTORY": "sub", "REQUIRED_FILES": ["a", "/b"]}])").at(0);
  CHECK_EQ(entry.command.working_directory, "/build/sub");
  CHECK_EQ(entry.required_files, Strings{"/build/sub/a", "/b"});
}

TEST(CTestListing, tells_no_timeout_from_the_default_one) {
  const auto entries =
      parse_ctest(R"([{}, {"TIMEOUT": 0}, {"TIMEOUT": 1.5, "TIMEOUT_SIGNAL_NAME": "SIGUSR1"}])");
  CHECK(!entries[0].timeout.duration);
  CHECK(entries[1].timeout.duration == 0s);
  CHECK(entries[2].timeout.duration == 1500ms);
  CHECK_EQ(entries[2].timeout.signal, SIGUSR1);
  CHECK(entries[2].timeout.grace_period == 1s);
}

TEST_MATRIX(CTestListing, makes_an_unsupported_or_invalid_property_an_error,
            (property, R"("RESOURCE_GROUPS": [])", R"("PROCESSOR_AFFINITY": true)",
             R"("PASS_REGULAR_EXPRESSION": ["("])", R"("ENVIRONMENT_MODIFICATION": ["A=shuffle:x"])",
             R"("ENVIRONMENT_MODIFICATION": ["A"])")) {
  const auto entries = parse_ctest(concat("[{", property, R"(}, {"ANY_OTHER": "x"}])"));
  CHECK_NE(entries[0].error, "");
  CHECK_EQ(entries[1].error, "");
}

TEST(CTestListing, links_fixtures_and_keeps_only_the_real_dependencies) {
  const auto entries = parse_ctest(R"([{"FIXTURES_SETUP": ["f"]},
    {"FIXTURES_REQUIRED": ["f"], "DEPENDS": ["a", "d", "unknown"]},
    {"FIXTURES_CLEANUP": ["f"], "DEPENDS": ["b"]}, {}])");
  CHECK_EQ(entries[1].set_ups, Indexes{0});
  CHECK_EQ(entries[1].clean_ups, Indexes{2});
  CHECK_EQ(entries[1].dependencies, Indexes{3});
  CHECK_EQ(entries[2].paired_set_ups, Indexes{0});
  CHECK_EQ(group_entries(entries), Indexes{0, 1, 0, 1});
}

TEST(CTestListing, refuses_a_cycle) {
  CHECK_THROWS_AS(parse_ctest(R"([{"DEPENDS": ["b"]}, {"DEPENDS": ["a"]}])"), UsageError);
  CHECK_THROWS_AS(
      parse_ctest(R"([{"FIXTURES_REQUIRED": ["f"], "DEPENDS": ["b"]}, {"FIXTURES_CLEANUP": ["f"]}])"),
      UsageError);
}

TEST(CTestListing, ranks_costs_as_priorities) {
  const auto entries = parse_ctest(R"([{"COST": 90.5}, {}, {"COST": -1}, {"COST": 0.5}])");
  CHECK_EQ(std::vector{entries[0].priority, entries[1].priority, entries[2].priority, entries[3].priority},
           std::vector{2, 0, -1, 1});
}

TEST(CTestListing, leaves_a_program_that_another_entry_may_build_to_ctest) {
  const auto entries = parse_ctest(R"([{"is_missing": 1}, {"is_missing": 1, "DEPENDS": ["a"]}])");
  CHECK(entries[0].is_unbuilt);
  CHECK(!entries[1].is_unbuilt);
  CHECK_EQ(entries[1].command.arguments.back(), "^b$");
}

TEST(MesonListing, qualifies_only_the_names_that_need_it) {
  const auto entries =
      parse_meson(R"([{"suites": ["p:x"]}, {"suites": ["p:y"]}, {"name": "b", "suites": ["p:x"]}])");
  CHECK_EQ(Strings{entries[0].name, entries[1].name, entries[2].name}, Strings{"p/x/a", "p/y/a", "b"});
  CHECK_EQ(entries[0].labels, Strings{"p", "p:x", "x"});
}

TEST(MesonListing, makes_an_unknown_protocol_an_error) {
  CHECK(parse_meson(R"([{"protocol": "future"}])").at(0).error.contains("future"));
}

TEST(MesonListing, disables_a_test_that_has_no_emulator) {
  CHECK(parse_meson(R"([{"command": []}])").at(0).is_disabled);
}

TEST(BuildDirectories, that_are_not_configured_name_the_command) {
  std::filesystem::current_path(temp_dir());
  CHECK(!describe_unconfigured_directory("build"));
  std::ofstream("meson.build").close();
  CHECK(describe_unconfigured_directory("out").value().contains("`meson setup out .`"));
  std::ofstream("CMakeLists.txt").close();
  CHECK(describe_unconfigured_directory(".").value().contains("`cmake -S . -B build`"));
  std::ofstream("TEST.ROOT").close();
  CHECK(!describe_unconfigured_directory("tests"));
}
