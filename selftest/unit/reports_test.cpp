// Direct tests of every report format, with the streams that they write to and the parser of jsonl.
#include <sooner/sooner.hpp>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "lib/report/parsed_report.hpp"
#include "lib/report/reporters.hpp"
#include "lib/runner/errors.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using sooner::OutputStream;
using sooner::TestFinished;
using sooner::Verdict;
using Strings = std::vector<std::string>;

std::string get_path(const std::string& name = "report") { return sooner::temp_dir() + ('/' + name); }

std::string read_report(const std::string& path = get_path()) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// Checks that `text` contains `substring`.
#define CHECK_CONTAINS(text, substring) CHECK_EQ(find_substring(text, substring), substring)

/// Returns `substring` if `text` contains it, and otherwise `text`, so that a failed check prints both.
std::string find_substring(const std::string& text, const std::string& substring) {
  return text.contains(substring) ? substring : text;
}

/// The events of one run, in which each test takes 2 ms.
struct FakeRun {
  explicit FakeRun(const std::vector<std::pair<std::string, Verdict>>& tests) {
    for (const auto& test : tests) catalog.add_test(test.first);
    for (const auto& test : tests) {
      TestFinished result;
      result.id = static_cast<sooner::TestId>(results.size());
      result.test = catalog.selection[result.id];
      result.verdict = test.second;
      result.duration = 2ms;
      result.attempt_count = 1;
      ++finish.verdict_counts[std::to_underlying(result.verdict)];
      if (is_failure_or_error(result.verdict)) finish.exit_code = 1;
      results.push_back(result);
    }
    finish.elapsed = 20ms;
  }

  /// Sends the events to the listener from `make_report`, and returns the text that it writes to get_path().
  std::string write_report(decltype(&sooner::make_tap) make_report) const {
    const auto report = make_report(OutputStream::open_file(get_path()), catalog.selection, settings);
    report->on(sooner::RunStarted{results.size(), 1, "declared", std::nullopt, shard});
    for (const TestFinished& result : results) report->on(result);
    for (const sooner::RunFailed& failure : failures) report->on(failure);
    report->on(finish);
    report->flush();
    return read_report();
  }

  FakeCatalog catalog{Strings()};
  sooner::ReportSettings settings;
  std::optional<sooner::Shard> shard;
  std::vector<TestFinished> results;
  std::vector<sooner::RunFailed> failures;
  sooner::RunFinished finish;
};

void make_flaky(TestFinished& result) {
  result.is_flaky = true;
  result.message = "first try";
  result.attempt_count = 2;
  result.failed_attempt_count = 1;
  result.failed_attempts = {{1, Verdict::failed, "first try", ""}};
}

/// A pass, a failure, an error, a skip, a flaky test and a failure outside tests.
struct MixedRun : FakeRun {
  MixedRun()
      : FakeRun({{"A.pass", Verdict::passed},
                 {"A.fail", Verdict::failed},
                 {"A.error", Verdict::error},
                 {"B.skip", Verdict::skipped},
                 {"B.flaky", Verdict::passed}}) {
    results[1].message = "check.cpp:42: 1 != 2";
    results[1].problems = {{sooner::ProblemKind::failed_check, "1 != 2", "check.cpp", 42}};
    results[1].output = "printed\n";
    results[2].message = "timed out";
    results[3].message = "no GPU";
    make_flaky(results[4]);
    failures.push_back({"in WORKER_TEAR_DOWN", "leak"});
    finish.flaky_count = 1;
    finish.run_failure_count = 1;
  }
};

struct InterruptedRun : FakeRun {
  InterruptedRun() : FakeRun({{"A.pass", Verdict::passed}, {"A.late", Verdict::not_run}}) {
    finish.stopped_by = "SIGINT";
    finish.exit_code = 130;
  }
};

/// A run that fails only because of --fail-on-flaky.
struct FlakyRun : FakeRun {
  FlakyRun() : FakeRun({{"A.flaky", Verdict::passed}}) {
    make_flaky(results[0]);
    finish.flaky_count = 1;
    finish.is_failed_by_flakiness = true;
    finish.exit_code = 1;
  }
};

/// A failure with markup, control characters, invalid UTF-8 and newlines in its name and its message.
struct SpecialCharacterRun : FakeRun {
  SpecialCharacterRun() : FakeRun({{"A.x\nok #,<b>", Verdict::failed}}) {
    results[0].message = "</script>&\033\xff%\nok";
  }
};

// Console

TEST(ConsoleReport, prints_each_verdict_with_details_and_a_summary) {
  CHECK_EQ(MixedRun().write_report(sooner::make_console), R"(Running 5 tests on 1 worker, in declared order
 PASS   2.0ms  A.pass
 FAIL   2.0ms  A.fail
      check.cpp:42: 1 != 2
      Output:
        printed

ERROR   2.0ms  A.error
      timed out

 SKIP   2.0ms  B.skip  (no GPU)
FLAKY   2.0ms  B.flaky  (1 of 2 attempts failed or errored)
      Attempt 1:
      first try

 FAIL          in WORKER_TEAR_DOWN
      leak

These need attention:
 FAIL   2.0ms  A.fail
ERROR   2.0ms  A.error
FLAKY   2.0ms  B.flaky
 FAIL          in WORKER_TEAR_DOWN

2 passed (1 flaky), 1 failed, 1 error, 1 skipped, 1 failure outside tests in 20ms
)");
}

TEST(ConsoleReport, omits_passes_and_skips_when_quiet) {
  MixedRun run;
  run.settings.quiet = true;
  const std::string text = run.write_report(sooner::make_console);
  CHECK(!text.contains("A.pass"));
  CHECK(!text.contains("B.skip"));
  CHECK_CONTAINS(text, "B.flaky");
}

TEST(ConsoleReport, explains_a_failed_run_that_has_no_failed_test) {
  CHECK_CONTAINS(InterruptedRun().write_report(sooner::make_console),
                 "Stopped by SIGINT.\n1 passed, 0 failed, 1 not run");
  CHECK_CONTAINS(FlakyRun().write_report(sooner::make_console), "fails the run under --fail-on-flaky.\n");
}

TEST(ConsoleReport, escapes_control_characters_and_invalid_utf8) {
  CHECK_CONTAINS(SpecialCharacterRun().write_report(sooner::make_console),
                 "A.x\\nok #,<b>\n      </script>&\\x1b\\xff%\n      ok\n");
}

TEST(ConsoleReport, separates_a_name_that_looks_like_a_flag_in_the_rerun_command) {
  FakeRun run({{"-A.b", Verdict::failed}, {"A.c d", Verdict::failed}});
  run.settings.rerun_prefix = "./t";
  const std::string text = run.write_report(sooner::make_console);
  CHECK_CONTAINS(text, "Rerun: ./t -- -A.b\n");
  CHECK_CONTAINS(text, "Rerun: ./t 'A.c d'\n");
}

TEST(ConsoleReport, suspects_the_order_only_after_another_test_in_the_same_process) {
  FakeRun run({{"A.a", Verdict::passed}, {"A.b", Verdict::failed}});
  run.results[0].process = 1;
  run.results[1].process = 2;
  CHECK(!run.write_report(sooner::make_console).contains("--bisect"));
  run.results[1].process = 1;
  CHECK_CONTAINS(run.write_report(sooner::make_console), "--bisect");
}

TEST(ConsoleReport, warns_of_a_slow_test_each_time_its_duration_doubles) {
  const FakeCatalog catalog({"A.slow"});
  sooner::ReportSettings settings;
  settings.slow = 1s;
  const auto report = sooner::make_console(OutputStream::open_file(get_path()), catalog.selection, settings);
  for (const auto elapsed : {900ms, 1100ms, 1900ms, 2100ms, 3900ms}) {
    const std::array running_tests{sooner::RunningTest{catalog.selection[0], elapsed}};
    report->on(sooner::ProgressUpdated{elapsed, running_tests});
  }
  report->flush();
  CHECK_EQ(read_report(), " SLOW   1.00s  A.slow  (still running)\n SLOW   2.00s  A.slow  (still running)\n");
}

// TAP

TEST(TapReport, has_a_test_point_for_each_result_and_run_failure) {
  CHECK_EQ(MixedRun().write_report(sooner::make_tap), R"(TAP version 13
ok 1 - A.pass
not ok 2 - A.fail
# check.cpp:42: 1 != 2
# printed
not ok 3 - A.error
# timed out
ok 4 - B.skip # SKIP no GPU
ok 5 - B.flaky
# Attempt 1:
# first try
not ok 6 - in WORKER_TEAR_DOWN
# leak
1..6
)");
}

TEST(TapReport, fails_a_failed_run_that_has_no_failed_test) {
  CHECK_CONTAINS(
      InterruptedRun().write_report(sooner::make_tap),
      "ok 2 - A.late # SKIP the run ended first\nnot ok 3 - the run was stopped by SIGINT\n1..3\n");
  CHECK_CONTAINS(FlakyRun().write_report(sooner::make_tap), "not ok 2 - a test was flaky\n1..2\n");
}

TEST(TapReport, lets_no_text_become_a_test_point_or_a_directive) {
  CHECK_EQ(SpecialCharacterRun().write_report(sooner::make_tap),
           "TAP version 13\nnot ok 1 - A.x\\nok \uff03,<b>\n# </script>&\\x1b\\xff%\n# ok\n1..1\n");
}

// GitHub

TEST(GitHubReport, annotates_the_first_problem_or_else_the_declaration) {
  MixedRun run;
  run.results[2].message = "other.cpp:7: only looks like a location";
  CHECK_EQ(run.write_report(sooner::make_github),
           R"(::error file=check.cpp,line=42,title=A.fail::check.cpp:42: 1 != 2
::error file=tests.cpp,line=3,title=A.error::other.cpp:7: only looks like a location
::warning file=tests.cpp,line=5,title=B.flaky is flaky::first try
::error title=A failure in WORKER_TEAR_DOWN::leak
2 passed, 3 failed or errored
)");
}

TEST(GitHubReport, annotates_a_failed_run_that_has_no_failed_test) {
  CHECK_CONTAINS(InterruptedRun().write_report(sooner::make_github),
                 "::error title=The run was interrupted::The run was stopped by SIGINT.\n");
  CHECK_CONTAINS(FlakyRun().write_report(sooner::make_github), "::error title=A test was flaky::");
}

TEST(GitHubReport, percent_encodes_delimiters) {
  CHECK_CONTAINS(SpecialCharacterRun().write_report(sooner::make_github),
                 "title=A.x%0Aok #%2C<b>::</script>&\\x1b\\xff%25%0Aok\n");
}

TEST(GitHubReport, replaces_the_tenth_error_by_a_list_only_if_more_follow) {
  std::vector<std::pair<std::string, Verdict>> tests;
  for (int number = 1; number <= 10; ++number)
    tests.emplace_back("A.t" + std::to_string(number), Verdict::failed);
  CHECK_CONTAINS(FakeRun(tests).write_report(sooner::make_github), "title=A.t10::\n0 passed");
  tests.emplace_back("A.t11", Verdict::failed);
  CHECK_CONTAINS(FakeRun(tests).write_report(sooner::make_github),
                 "title=A.t9::\n::error title=2 more failed or errored::A.t10%0AA.t11%0A\n0 passed");
}

// JUnit

/// Returns the string value of the XPath `expression` in the JUnit report of `run`.
std::string query_junit(const FakeRun& run, const char* expression) {
  pugi::xml_document xml;
  REQUIRE(xml.load_string(run.write_report(sooner::make_junit).c_str()).status == pugi::status_ok);
  return pugi::xpath_query(expression).evaluate_string(xml);
}

TEST(JunitReport, counts_verdicts_for_the_run_and_for_each_suite) {
  const MixedRun run;
  CHECK_EQ(query_junit(run, "concat(/*/@tests, ' ', /*/@failures, ' ', /*/@errors, ' ', /*/@skipped)"),
           "6 2 1 1");
  CHECK_EQ(query_junit(run, "//testsuite[@name='A']/@tests"), "3");
  CHECK_EQ(query_junit(run, "//testsuite[@name='A']/@time"), "0.006000");
}

TEST(JunitReport, has_an_element_for_each_kind_of_outcome) {
  const MixedRun run;
  CHECK_EQ(query_junit(run, "count(//testcase[@name='pass' and not(*)])"), "1");
  CHECK_EQ(query_junit(run, "//testcase[@name='fail']/failure"), "check.cpp:42: 1 != 2");
  CHECK_EQ(query_junit(run, "//testcase[@name='fail']/system-out"), "printed\n");
  CHECK_EQ(query_junit(run, "//testcase[@name='error']/error"), "timed out");
  CHECK_EQ(query_junit(run, "//testcase[@name='skip']/skipped"), "no GPU");
  CHECK_EQ(query_junit(run, "//testcase[@name='flaky']/flakyFailure/@message"), "first try");
  CHECK_EQ(query_junit(run, "//testcase[@classname='(outside tests)']/failure"), "leak");
}

TEST(JunitReport, fails_a_failed_run_that_has_no_failed_test) {
  CHECK_EQ(query_junit(InterruptedRun(), "//testcase[@name='the run']/error"),
           "The run was stopped by SIGINT.");
  CHECK_CONTAINS(query_junit(FlakyRun(), "//testcase[@name='the run']/failure"), "--fail-on-flaky");
}

TEST(JunitReport, reports_the_interrupted_test_as_the_only_error) {
  InterruptedRun run;
  run.results[1].is_interrupted = true;
  CHECK_EQ(query_junit(run, "concat(count(//error), ' ', //testcase[error]/@name)"), "1 late");
}

TEST(JunitReport, escapes_markup_and_characters_that_xml_forbids) {
  SpecialCharacterRun run;
  run.results[0].output = "\xef\xbf\xbf";
  CHECK_EQ(query_junit(run, "//testcase/@name"), "x\nok #,<b>");
  CHECK_EQ(query_junit(run, "//failure"), "</script>&\\x1b\\xff%\nok");
  CHECK_EQ(query_junit(run, "//system-out"), "\\uffff");
}

// GoogleTest's formats

TEST(GtestReport, prints_each_verdict_in_the_format_of_googletest) {
  CHECK_EQ(MixedRun().write_report(sooner::make_gtest_console),
           R"([==========] Running 5 tests from 2 test suites.
[ RUN      ] A.pass
[       OK ] A.pass (2 ms)
[ RUN      ] A.fail
printed
tests.cpp:2: Failure
check.cpp:42: 1 != 2
[  FAILED  ] A.fail (2 ms)
[ RUN      ] A.error
tests.cpp:3: Failure
timed out
[  FAILED  ] A.error (2 ms)
[ RUN      ] B.skip
tests.cpp:4: Skipped
no GPU
[  SKIPPED ] B.skip (2 ms)
[ RUN      ] B.flaky
[       OK ] B.flaky (2 ms)
unknown file: Failure
leak
[==========] 5 tests from 2 test suites ran. (20 ms total)
[  PASSED  ] 2 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] B.skip
[  FAILED  ] 3 tests, listed below:
[  FAILED  ] A.fail
[  FAILED  ] A.error
[  FAILED  ] a failure in WORKER_TEAR_DOWN

 3 FAILED TESTS
)");
}

TEST(GtestReport, explains_a_failed_run_that_has_no_failed_test) {
  CHECK_CONTAINS(InterruptedRun().write_report(sooner::make_gtest_console),
                 "Stopped by SIGINT: 1 test did not run.\n");
  CHECK_CONTAINS(FlakyRun().write_report(sooner::make_gtest_console), "--fail-on-flaky");
}

TEST(GtestReport, escapes_control_characters_and_invalid_utf8) {
  CHECK_CONTAINS(SpecialCharacterRun().write_report(sooner::make_gtest_console),
                 "</script>&\\x1b\\xff%\nok\n[  FAILED  ] A.x\\nok #,<b> (2 ms)\n");
}

Json write_gtest_json(const FakeRun& run) { return Json::parse(run.write_report(sooner::make_gtest_json)); }

TEST(GtestJsonReport, counts_errors_and_run_failures_as_failures) {
  Json root = write_gtest_json(MixedRun());
  CHECK_EQ(root["tests"], 6);
  CHECK_EQ(root["failures"], 3);
  CHECK_EQ(root["errors"], 0);
  CHECK_EQ(root["testsuites"][0]["testsuite"][2]["failures"][0]["failure"], "timed out");
  CHECK_EQ(root["testsuites"][1]["testsuite"][0]["result"], "SKIPPED");
  CHECK(!root["testsuites"][1]["testsuite"][1].contains("failures"));
  CHECK_EQ(write_gtest_json(InterruptedRun())["failures"], 1);
  CHECK_EQ(write_gtest_json(FlakyRun())["failures"], 1);
}

TEST(GtestJsonReport, lists_each_external_check_as_a_failure) {
  FakeRun run({{"A.b", Verdict::failed}});
  run.results[0].problems = {{sooner::ProblemKind::external_check, "wrong", "a.cc", 7},
                             {sooner::ProblemKind::fault, "crash"}};
  run.results[0].message_without_external_checks = "crash";
  CHECK_EQ(write_gtest_json(run)["testsuites"][0]["testsuite"][0]["failures"].dump(),
           R"([{"failure":"a.cc:7\nwrong","type":""},{"failure":"crash","type":""}])");
}

TEST(GtestJsonReport, replaces_invalid_utf8) {
  Json test_case = write_gtest_json(SpecialCharacterRun())["testsuites"][0]["testsuite"][0];
  CHECK_EQ(test_case["name"], "x\nok #,<b>");
  CHECK_EQ(test_case["failures"][0]["failure"], "</script>&\033\ufffd%\nok");
}

// HTML

/// Returns the JSON in the page, `[run, rows]`, which ends at the first closing tag as it does in a browser.
Json write_html_data(const FakeRun& run) {
  const std::string page = run.write_report(sooner::make_html);
  const std::string opening = "id=\"data\">";
  const std::size_t begin = page.find(opening) + opening.size();
  return Json::parse(page.substr(begin, page.find("</script>", begin) - begin));
}

TEST(HtmlReport, has_a_row_for_each_result_and_run_failure) {
  CHECK_EQ(write_html_data(MixedRun())[1], Json::parse(R"([
      ["A.pass", 0, 2, 0, 0, 0, {}],
      ["A.fail", 1, 2, 0, 0, 1, {"message": "check.cpp:42: 1 != 2", "output": "printed\n"}],
      ["A.error", 2, 2, 0, 0, 2, {"message": "timed out"}],
      ["B.skip", 3, 2, 0, 0, 3, {"message": "no GPU"}],
      ["B.flaky", 0, 2, 0, 0, 4, {"flaky": true, "message": "Attempt 1:\nfirst try\n"}],
      ["A failure in WORKER_TEAR_DOWN", 1, 0, 0, 0, -1, {"message": "leak", "output": ""}]])"));
}

TEST(HtmlReport, shows_a_failed_run_that_has_no_failed_test) {
  CHECK_EQ(write_html_data(InterruptedRun())[0]["notes"][0], "Stopped by SIGINT.");
  CHECK_EQ(write_html_data(FlakyRun())[0]["exit_code"], 1);
}

TEST(HtmlReport, lets_no_text_close_the_script_element) {
  CHECK_EQ(write_html_data(SpecialCharacterRun())[1][0][6]["message"], "</script>&\\x1b\\xff%\nok");
  CHECK(!read_report().contains("<b>"));
}

// JSON Lines

struct LoadedReport {
  sooner::TestCatalog catalog;
  std::deque<sooner::TestInfo> tests;
  sooner::ParsedReport report = sooner::parse_report(get_path(), catalog, tests);
};

TEST(JsonlReport, has_the_documented_keys) {
  const std::string text = MixedRun().write_report(sooner::make_jsonl);
  CHECK(text.starts_with(R"({"event":"start","tests":5,"workers":1,"policy":"declared"})"));
  CHECK_CONTAINS(text, R"("name":"A.fail","verdict":"failed","duration_ms":2.0,)");
  CHECK_CONTAINS(text, R"("fixture":"A","location":"tests.cpp:2","failure_location":"check.cpp:42"})");
  CHECK_CONTAINS(
      text,
      R"({"event":"summary","passed":2,"failed":1,"error":1,"skipped":1,"not_run":0,"flaky":1,"run_failures":1,"duration_ms":20.0,"exit_code":1})");
  CHECK_CONTAINS(InterruptedRun().write_report(sooner::make_jsonl),
                 R"("stopped_by":"SIGINT","exit_code":130})");
  CHECK_CONTAINS(FlakyRun().write_report(sooner::make_jsonl), R"("exit_code":1})");
}

TEST(JsonlReport, survives_a_round_trip_through_the_parser) {
  MixedRun run;
  run.shard = sooner::Shard{2, 3, "hash"};
  run.write_report(sooner::make_jsonl);
  const LoadedReport loaded;
  REQUIRE_EQ(loaded.report.results.size(), 5);
  for (const TestFinished& expected : run.results) {
    const TestFinished& actual = loaded.report.results[expected.id];
    CHECK_EQ(actual.test->name, expected.test->name);
    CHECK_EQ(actual.test->declaration->location.line, expected.test->declaration->location.line);
    CHECK_EQ(actual.verdict, expected.verdict);
    CHECK_EQ(actual.duration, expected.duration);
    CHECK_EQ(actual.message, expected.message);
    CHECK_EQ(actual.output, expected.output);
    CHECK_EQ(actual.is_flaky, expected.is_flaky);
    CHECK_EQ(actual.failed_attempts.size(), expected.failed_attempts.size());
  }
  CHECK_EQ(format_location(loaded.report.results[1].problems.at(0).get_location()), "check.cpp:42");
  CHECK_EQ(loaded.report.start.shard.value().index, 2);
  CHECK_EQ(loaded.report.failures.at(0).message, "leak");
  CHECK_EQ(loaded.report.finish.exit_code, 1);
}

TEST(JsonlReport, keeps_special_characters_within_one_line) {
  CHECK_EQ(std::ranges::count(SpecialCharacterRun().write_report(sooner::make_jsonl), '\n'), 3);
  const LoadedReport loaded;
  CHECK_EQ(loaded.report.results.at(0).message, "</script>&\033\ufffd%\nok");
  CHECK_EQ(loaded.tests.at(0).name, "A.x\\nok #,<b>");
}

TEST(JsonlParser, reads_durations_only_of_tests_that_ran) {
  InterruptedRun().write_report(sooner::make_jsonl);
  const auto durations = sooner::read_durations(get_path());
  CHECK_EQ(durations.size(), 1);
  CHECK_EQ(durations.at("A.pass"), 2ms);
}

TEST(JsonlParser, rejects_an_invalid_or_incomplete_report) {
  CHECK_THROWS_WITH(LoadedReport(), "cannot read the report");
  const std::string start = "{\"event\":\"start\",\"tests\":1,\"workers\":1,\"policy\":\"p\"}\n";
  const std::string summary = R"({"event":"summary","exit_code":0})";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "ends without a summary"},
      {start, "ends without a summary"},
      {start + "{", "report:2: invalid jsonl report"},
      {summary, "report:1: invalid jsonl report: the first event"},
      {start + start, "report:2: invalid jsonl report: the first event"},
      {start + summary, "expected 1 test event, found 0"},
      {start + R"({"event":"test","name":"a","verdict":"great"})", "unknown verdict \"great\""},
      {start + R"({"event":"test","name":"a","verdict":"passed","duration_ms":-1})",
       "duration_ms is out of range"},
      {std::string(100, '['), "nest at most 16 deep"}};
  for (const auto& [text, expected_error] : cases) {
    INFO(text);
    std::ofstream(get_path()) << text;
    CHECK_THROWS_AS(LoadedReport(), sooner::UsageError);
    CHECK_THROWS_WITH(LoadedReport(), expected_error.c_str());
  }
}

// Output streams

TEST(AtomicFile, hides_the_old_and_the_partial_report_until_it_is_published) {
  std::ofstream(get_path()) << "old";
  OutputStream out = OutputStream::open_atomic_file(get_path());
  out.write("new");
  out.flush();
  CHECK(!std::filesystem::exists(get_path()));
  out.publish();
  CHECK_EQ(read_report(), "new");
  CHECK(!std::filesystem::exists(get_path("report.unfinished")));
}

TEST(AtomicFile, writes_through_a_symbolic_link) {
  std::filesystem::create_symlink(get_path("target"), get_path());
  OutputStream out = OutputStream::open_atomic_file(get_path());
  out.write("new");
  out.publish();
  CHECK(std::filesystem::is_symlink(get_path()));
  CHECK_EQ(read_report(get_path("target")), "new");
}

TEST(AtomicFile, throws_from_flush_if_it_could_not_be_published) {
  OutputStream out = OutputStream::open_atomic_file(get_path());
  std::filesystem::create_directory(get_path());
  out.publish();
  CHECK_THROWS_WITH(out.flush(), "cannot write the report to");
}

TEST(ReportFile, creates_its_directory_unless_a_file_has_that_name) {
  OutputStream::open_file(get_path("a/b/report"));
  CHECK(std::filesystem::is_regular_file(get_path("a/b/report")));
  CHECK_THROWS_AS(OutputStream::open_file(get_path("a/b/report/c")), sooner::UsageError);
}

}  // namespace
