// The drivers of other frameworks, on text in the form that those print.
#include <sooner/sooner.hpp>

#include <numeric>
#include <random>

#include "lib/sources/frameworks/drivers.hpp"
#include "lib/sources/projects/test_tally.hpp"
#include "selftest/unit/framework_samples.hpp"

using namespace sooner;
using namespace sooner::framework_samples;
using namespace std::chrono_literals;
using enum Verdict;
using Strings = std::vector<std::string>;
using Verdicts = std::vector<Verdict>;

namespace {

/// Returns the attempt of an entry with `verdict` whose report is `report`, which arrives in random parts.
Attempt tally_report(const Sample& sample, std::string_view report, Verdict verdict, unsigned seed = 0) {
  const std::vector<ListedTest> tests = list_tests(sample);
  const std::vector<std::size_t> indexes{0, 1};
  const std::unique_ptr<ReportParser> parser = sample.driver->make_parser(tests, indexes);
  std::vector<FrameworkEvent> events;
  for (std::mt19937 random(seed); !report.empty();) {
    const std::string_view part = report.substr(0, 1 + random() % 40);
    parser->parse(part, events);
    report.remove_prefix(part.size());
  }
  TestTally tally(indexes);
  for (FrameworkEvent& event : events) tally.add_event(std::move(event), 0s);
  Attempt entry;
  entry.verdict = verdict;
  entry.duration = 2s;
  tally.finish(entry, "exited with code 0", parser->take_unfinished_test());
  return entry;
}

Verdicts get_verdicts(const Attempt& entry) { return {entry.parts.at(0).verdict, entry.parts.at(1).verdict}; }

bool is_supported(const Driver& driver, const Strings& arguments) { return driver.supports({arguments, {}}); }

std::optional<FrameworkCall> select_tests(const Driver& driver, const Strings& names,
                                          const std::vector<std::size_t>& indexes) {
  std::vector<ListedTest> tests;
  for (const std::string& name : names)
    tests.push_back({.name = name, .id = name, .is_disabled = name == "off"});
  return driver.make_subset_call({}, tests, indexes);
}

}  // namespace

TEST_CASES(Drivers, list_the_tests, samples) {
  Strings names;
  for (const ListedTest& test : list_tests(row)) names.push_back(test.name);
  CHECK_EQ(names, row.names);
}

TEST_CASES(Drivers, refuse_a_listing_that_has_failed_or_is_none, samples) {
  CHECK(!row.driver->parse_listing({}, row.listing, 100 << 8));
  CHECK(row.driver->parse_listing({}, "Usage: tool FILE\n", 0).value_or(std::vector<ListedTest>()).empty());
}

TEST_CASES(Drivers, read_the_same_results_however_the_report_arrives, samples) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Attempt entry = tally_report(row, row.report, failed, seed);
    REQUIRE_EQ(get_verdicts(entry), Verdicts{failed, passed});
    CHECK(entry.parts[0].message.starts_with("a.cpp:7: "));
    CHECK(entry.parts[0].duration + entry.parts[1].duration == 2s);
  }
}

TEST_CASES(Drivers, never_pass_a_report_that_ends_early, samples) {
  for (std::size_t size = row.report.find('\n') + 1; size < row.report.size(); ++size) {
    INFO(row.report.substr(0, size));
    REQUIRE_EQ(tally_report(row, row.report.substr(0, size), passed).verdict, failed);
  }
}

TEST_CASES(Drivers, name_the_test_that_was_running, samples) {
  const std::size_t failure_line =
      row.report.find(row.name.contains("catch2") || row.name == "doctest" ? "line=\"7\"" : "7");
  const Attempt entry = tally_report(row, row.report.substr(0, failure_line), passed);
  CHECK_EQ(get_verdicts(entry), Verdicts{failed, not_run});
  CHECK(entry.parts[0].message.ends_with("exited with code 0 while this test was running."));
}

TEST_CASES(Drivers, accept_any_bytes, samples) {
  std::mt19937 random(1);
  for (int count = 0; count < 100; ++count) {
    std::string listing = row.listing;
    std::string report = row.report;
    for (std::string* const text : {&listing, &report, &report, &report})
      text->erase(random() % text->size(), random() % 8)
          .insert(random() % (text->size() / 2), 1, static_cast<char>(random()));
    std::ignore = row.driver->parse_listing({}, listing, 0);
    CHECK_EQ(tally_report(row, report, failed).verdict, failed);
  }
}

TEST(Tally, keeps_the_verdict_of_an_entry_that_ignores_its_failed_tests) {
  const Attempt entry = tally_report(samples[0], samples[0].report, passed);
  CHECK_EQ(get_verdicts(entry), Verdicts{passed, passed});
  CHECK(entry.parts[0].note.contains("a.cpp:7: wrong"));
}

TEST(Tally, gives_the_verdict_of_a_silent_entry_to_its_tests) {
  CHECK_EQ(get_verdicts(tally_report(samples[0], "", passed)), Verdicts{passed, passed});
  CHECK_EQ(get_verdicts(tally_report(samples[0], "", skipped)), Verdicts{skipped, skipped});
  CHECK_EQ(get_verdicts(tally_report(samples[0], "", failed)), Verdicts{not_run, not_run});
}

TEST(Tally, gives_a_failed_suite_set_up_to_the_first_test_of_that_suite) {
  const Attempt entry =
      tally_report(samples[0],
                   "[----------] 1 test from A\na.cpp:2: Failure\nno device\n[ RUN      ] A.x\n"
                   "[  SKIPPED ] A.x\n[----------] 1 test from A\n[ RUN      ] A.xy/0\n"
                   "[       OK ] A.xy/0\n[----------] Global\n[==========] 2 tests ran.\n",
                   failed);
  CHECK_EQ(get_verdicts(entry), Verdicts{failed, passed});
  CHECK(entry.parts[0].message.ends_with("no device"));
}

TEST(Tally, skips_a_listed_test_that_a_complete_run_omits) {
  CHECK_EQ(get_verdicts(tally_report(samples[0], "[==========] 0 tests ran.\n", passed)),
           Verdicts{skipped, skipped});
}

TEST(Tally, names_a_failed_test_that_was_not_listed) {
  const Attempt entry =
      tally_report(samples[0], "[ RUN      ] B.z\n[  FAILED  ] B.z\n[==========] 1 test ran.\n", failed);
  CHECK(entry.message.contains("B.z, which was not listed, failed"));
}

TEST(Drivers, leave_an_entry_of_one_test_or_unknown_flags_alone) {
  CHECK(is_supported(get_googletest_driver(), {"--gtest_filter=A.*", "data"}));
  CHECK(!is_supported(get_googletest_driver(), {"--gtest_filter=A.b"}));
  CHECK(is_supported(get_catch2_v3_driver(), {"--order", "rand", "[fast]"}));
  CHECK(!is_supported(get_catch2_v3_driver(), {R"(one \[test\])"}));
  CHECK(!is_supported(get_catch2_v3_driver(), {"--reporter", "junit"}));
  CHECK(is_supported(get_doctest_driver(), {"--dt-test-suite=math"}));
  CHECK(!is_supported(get_doctest_driver(), {"--test-case=one"}));
  CHECK(is_supported(get_boost_test_driver(), {"--log_level=all", "--", "--own"}));
  CHECK(!is_supported(get_boost_test_driver(), {"--run_test=a"}));
}

TEST(Drivers, escape_the_names_of_catch2) {
  CHECK_EQ(select_tests(get_catch2_v3_driver(), {"a, [b]", "c"}, {0}).value().input_files.at(0).second,
           "\"a\\, \\[b\\]\"\n");
}

TEST(Drivers, select_the_tests_of_doctest_by_number_or_else_by_name) {
  CHECK_EQ(select_tests(get_doctest_driver(), {"a", "off", "a", "b"}, {2, 3}).value().arguments.back(),
           "--dt-last=3");
  CHECK_EQ(select_tests(get_doctest_driver(), {"a,1", "b", "c"}, {0, 2}).value().arguments.back(),
           "--dt-test-case=a\\,1,c");
}

TEST(Drivers, refuse_a_subset_that_would_select_more) {
  CHECK(!select_tests(get_catch2_v2_driver(), {"name", "NAME"}, {0}));
  CHECK(!select_tests(get_catch2_v2_driver(), {"a*", "ab"}, {0}));
  CHECK(!select_tests(get_doctest_driver(), {"a", "a", "b"}, {0, 2}));
  CHECK(!select_tests(get_boost_test_driver(), {"a,b", "a"}, {0}));
}

TEST(Drivers, find_an_unfinished_test_in_the_plain_output_of_googletest) {
  const Driver& driver = get_googletest_driver();
  CHECK(driver.find_unfinished_test("[ RUN      ] A.b\nbye") == "A.b");
  CHECK(!driver.find_unfinished_test("[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n"));
}
