#include <sooner/sooner.hpp>

#include "fake_catalog.hpp"
#include "lib/app/override_settings.hpp"
#include "lib/runner/errors.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

std::vector<Override> parse(const std::string& text) {
  return parse_overrides(parse_settings(text, "c.toml").at(0), "c.toml");
}

struct InvalidOverride {
  std::string name;
  std::string text;
  std::string expected;
};

}  // namespace

TEST(Overrides, add_to_lists_and_replace_other_values_in_order) {
  const auto overrides = parse(R"([[override]]
    tests = "unit:A.*"
    exclusive = "port"
    tags = ["x"]
    timeout = "2s"
    priority = -3
    [[override]]
    tests = "unit:A.b"
    tags = ["x", "y"]
    inputs = ["data"]
    timeout = 0
    retries = 4
    Fresh_Process = true)");
  FakeCatalog catalog({"A.a", "A.b", "B.a"});
  CHECK(apply_overrides(overrides, catalog, "unit:").empty());
  const TestMetadata& both = *catalog.tests[1].metadata;
  CHECK_EQ(both.tags, std::vector<std::string_view>{"x", "y"});
  CHECK_EQ(both.resources, std::vector<std::string_view>{"port"});
  CHECK_EQ(both.inputs, std::vector<std::string_view>{"data"});
  CHECK(both.timeout == 0s && both.retries == 4U && both.priority == -3 && both.needs_fresh_process);
  CHECK(catalog.tests[0].metadata->timeout == 2s);
  CHECK(!catalog.tests[2].metadata->is_overridden);
}

TEST(Overrides, apply_to_one_row_alone) {
  FakeCatalog catalog({});
  TestMetadata metadata;
  metadata.axes = {{"n", {"1", "2"}}};
  catalog.add_test("A.rows", metadata);
  const std::vector<Override> overrides{{.pattern = "A.rows/n=1", .retries = 1}};
  apply_overrides(overrides, catalog);
  CHECK(catalog.tests[0].metadata->retries && !catalog.tests[1].metadata->retries);
}

TEST(Overrides, warn_if_they_match_no_test) {
  FakeCatalog catalog({"A.a"});
  CHECK_EQ(apply_overrides(parse("\n[[override]]\ntests = 'B.*'"), catalog).at(0),
           "c.toml:2: the override for 'B.*' matches no test.");
}

TEST_CASES(Overrides, that_are_invalid_name_the_line,
           std::vector<InvalidOverride>{
               {"one_table", "[override]\ntests = 'a'", "c.toml:1: start each"},
               {"no_pattern", "[[override]]\nretries = 1", "c.toml:1: an override needs"},
               {"flag", "[[override]]\njobs = 1", "c.toml:2: an override has no key 'jobs'"},
               {"unit", "[[override]]\ntimeout = 5", "c.toml:2: timeout takes a duration"},
               {"range", "[[override]]\nretries = -1", "c.toml:2: retries takes an integer"},
               {"type", "[[override]]\nexclusive = true", "c.toml:2: exclusive takes a string"}}) {
  CHECK_THROWS_WITH(parse(row.text), row.expected);
}
