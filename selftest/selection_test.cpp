// Patterns, exclusions, problem lists and the seeded order of a subset.
#include <fnmatch.h>

#include <algorithm>
#include <random>

#include "lib/app/exclusions.hpp"
#include "lib/runner/pattern_index.hpp"
#include "lib/runner/problem_list.hpp"
#include "selftest/harness.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace {

/// Returns the reason for each test of `names` that the problem list `text` skips.
Record get_skip_reasons(const Lines& names, const std::string& text) {
  FakeCatalog catalog(names);
  write_file("problems", text);
  sooner::ProblemList list;
  sooner::read_problem_list(std::string(sooner::temp_dir()) + "/problems", catalog, list);
  Record reasons;
  for (const auto& [test, reason] : list.reasons) reasons.emplace(test->name, reason);
  return reasons;
}

}  // namespace

TEST_MATRIX(PatternIndex, agrees_with_a_scan_of_all_names, (seed, 1U, 2U, 3U)) {
  std::mt19937 random(seed);
  const Lines pieces{"a",    "b",    "ab",   ".",           "é", "*", "*", "?",
                     "[ab]", "[!a]", "[]a]", "[[:alpha:]]", "[", "]", "\\"};
  const auto generate_strings = [&] {
    std::set<std::string> strings;
    while (strings.size() < 300) {
      std::string text;
      for (auto count = 1 + random() % 4; count > 0; --count) text += pieces[random() % pieces.size()];
      strings.insert(text);
    }
    return Lines(strings.begin(), strings.end());
  };
  const Lines names = generate_strings();
  const Lines patterns = generate_strings();
  FakeCatalog catalog(names);
  sooner::PatternIndex index(catalog, patterns);
  for (const std::string& pattern : patterns) {
    Lines expected;
    std::ranges::copy_if(names, std::back_inserter(expected), [&](const std::string& name) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
    if (std::ranges::contains(names, pattern)) expected = {pattern};
    Lines actual;
    for (const sooner::TestInfo* test : index.find_tests(pattern)) actual.emplace_back(test->name);
    std::ranges::sort(actual);
    INFO(pattern);
    CHECK_EQ(actual, expected);
  }
}

TEST_MATRIX(ProblemList, ignores_a_list_marker,
            (marker, "* ", "- ", "+ ", "*\t", "  ** ", "* * ", "• ", "12. ", "*\u00a0", "\u00a0")) {
  CHECK_EQ(get_skip_reasons({"A.one", "A.two"}, std::string(marker) + "A.one\u00a0 77 leaks\n"),
           Record{{"A.one", "known problem: 77 leaks"}});
}

TEST_MATRIX(ProblemList, skips_nothing_for_asterisks, (line, "*", "***", "* * *", "* A.removed 77")) {
  CHECK(get_skip_reasons({"A.one", "A.two words"}, line).empty());
}

TEST(ProblemList, matches_many_leading_wildcards_and_names_with_spaces) {
  Lines names{"A.v=x", "A.v=x y"};
  std::string text = "*=x y 5\n";
  for (int index = 0; index < 200; ++index) {
    names.push_back("B.t" + std::to_string(index));
    if (index % 2 == 0) text += "*.t" + std::to_string(index) + " 6\n";
  }
  const Record reasons = get_skip_reasons(names, text);
  CHECK_EQ(reasons.size(), 101);
  CHECK_EQ(reasons.at("A.v=x y"), "known problem: 5");
  CHECK(!reasons.contains("B.t21"));
}

TEST(Exclusions, that_match_nothing_are_described) {
  const Lines names{"Cache.evicts/size=1", "Cache.evicts/size=2", "Cache.hits"};
  FakeCatalog catalog(names);
  catalog.metadata.front().tags = {"slow"};
  sooner::Filter filter;
  filter.excluded_patterns = {"Cache.evicts", "Cache.h*", "Cache.hist"};
  filter.excluded_tags = {"slow", "solw"};
  CHECK_EQ(sooner::describe_unmatched_exclusions(catalog, filter),
           Lines{"--exclude Cache.hist matches no test. The nearest name is 'Cache.hits'.",
                 "--exclude-tag solw matches no test. The nearest tag is 'slow'."});
}

TEST(Exclusions, that_match_nothing_are_named_in_a_run_and_beside_a_listing) {
  CHECK_THAT(run_with_report("scripted Late.passes --exclude Absent").get_events("note").at(0)["message"],
             ContainsInOrder{"Absent"});
  CHECK_EQ(run_shell("scripted --list Late.passes --exclude-tag absent 2>errors").get_lines(),
           Lines{"Late.passes"});
  CHECK_THAT(read_file("errors"), ContainsInOrder{"--exclude-tag absent matches no test"});
}

TEST_MATRIX(Order, of_a_seeded_subset_is_that_of_the_whole_run, (seed, "1", "2")) {
  const std::string command = std::string("scripted --list --policy random --seed ") + seed;
  Lines expected = run_shell(command).get_lines();
  std::erase_if(expected, [](const std::string& name) { return !name.starts_with("Plain."); });
  REQUIRE_EQ(expected.size(), 7);
  CHECK_EQ(run_shell(command + " 'Plain.*'").get_lines(), expected);
}
