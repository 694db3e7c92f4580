// Direct tests of argument partitioning, policy input, report requests, order confirmation, text files and
// process state snapshots.
#include <sooner/sooner.hpp>

#include <sys/stat.h>

#include <cfenv>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "lib/app/reports.hpp"
#include "lib/app/shared_arguments.hpp"
#include "lib/app/suite.hpp"
#include "lib/common/policy_choice.hpp"
#include "lib/runner/order_check.hpp"
#include "lib/runner/text_file.hpp"
#include "lib/worker/process_state.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace {

using sooner::OrderDependence;
using sooner::TestFinished;
using sooner::Verdict;
using Strings = std::vector<std::string>;

std::string write_file(const std::string& name, const std::string& content) {
  std::string path = sooner::temp_dir() + ('/' + name);
  std::ofstream(path) << content;
  return path;
}

sooner::PartitionedArguments partition_command_line(const Strings& arguments) {
  const FakeCatalog catalog({"Cache.hits"});
  return sooner::partition_arguments(
      arguments, {{"--timeout", true}, {"--fail-fast", false}, {"--seed", true}}, catalog);
}

TEST(PartitionArguments, assigns_flags_values_and_patterns_to_sooner) {
  const auto partition =
      partition_command_line({"--timeout", "5s", "input", "-j4", "Cache.hits", "--port=80"});
  CHECK_EQ(partition.sooner_arguments, Strings{"--timeout", "5s", "-j4", "Cache.hits"});
  CHECK_EQ(partition.program_arguments, Strings{"input", "--port=80"});
}

TEST(PartitionArguments, assigns_misspellings_to_sooner_except_for_short_flags) {
  const auto partition = partition_command_line({"--fail-fsat", "Cache.hist", "--speed"});
  CHECK_EQ(partition.sooner_arguments, Strings{"--fail-fsat", "Cache.hist"});
  CHECK_EQ(partition.program_arguments, Strings{"--speed"});
}

TEST(PartitionArguments, assigns_the_value_of_an_unknown_flag_to_the_program) {
  const auto partition =
      partition_command_line({"--name", "Cache.hits", "--gtest_shuffle", "Cache.*", "", "--seed"});
  CHECK_EQ(partition.sooner_arguments, Strings{"Cache.*", "--seed"});
  CHECK_EQ(partition.program_arguments, Strings{"--name", "Cache.hits", "--gtest_shuffle", ""});
}

sooner::PolicyKind make_policy_kind() {
  return {"fake", "", nullptr, {{"rate", 0.5, "", 0, 1}, {"depth", 3, "", 1, 9, true}}};
}

auto apply_tunings(const Strings& tunings) {
  return sooner::compute_knob_values(make_policy_kind(), tunings);
}

TEST(PolicyTuning, last_tuning_overrides_the_default) {
  const auto values = apply_tunings({"depth=1", "depth=9"});
  CHECK_EQ(values.at("depth"), 9.0);
  CHECK_EQ(values.at("rate"), 0.5);
}

TEST(PolicyTuning, rejects_an_unknown_knob) {
  CHECK_THROWS_WITH(apply_tunings({"dept=1"}), "no knob 'dept'. Its knobs are: rate, depth.");
}

TEST(PolicyTuning, rejects_an_invalid_value) {
  for (const char* tuning : {"rate", "rate=", "rate=x", "rate=nan", "rate=1.01", "rate=-1"})
    CHECK_THROWS_WITH(apply_tunings({tuning}), "a number from 0 to 1");
  CHECK_THROWS_WITH(apply_tunings({"depth=1.5"}), "an integer from 1 to 9");
}

sooner::Suite make_boosted_suite(const FakeCatalog& catalog, const Strings& boosts) {
  sooner::Plan plan;
  plan.options.boosts = boosts;
  return sooner::make_suite(catalog, catalog.selection, make_policy_kind(), plan);
}

TEST(MakeSuite, sums_the_boosts_that_match_a_test) {
  const FakeCatalog catalog({"A.one", "A.n=2", "B.one"});
  const sooner::Suite suite = make_boosted_suite(catalog, {"A.*=10", "A.n=2=-3"});
  CHECK_EQ(suite.tests[0].boost, 10);
  CHECK_EQ(suite.tests[1].boost, 7);
  CHECK_EQ(suite.tests[2].boost, 0);
}

TEST(MakeSuite, rejects_an_invalid_boost) {
  const FakeCatalog catalog({"A.one"});
  for (const char* boost : {"A.one", "A.one=1.5", "A.one=1000001"})
    CHECK_THROWS_WITH(make_boosted_suite(catalog, {boost}), "GLOB=POINTS");
  CHECK_THROWS_WITH(make_boosted_suite(catalog, {"B.one=1"}), "B.one");
}

TEST(MakeSuite, records_the_first_pattern_that_matches_a_test) {
  const FakeCatalog catalog({"A.one", "B.one"});
  sooner::Plan plan;
  plan.filter.patterns = {"B.*", "*.one"};
  const sooner::Suite suite = sooner::make_suite(catalog, catalog.selection, make_policy_kind(), plan);
  CHECK_EQ(suite.tests[0].pattern, 1U);
  CHECK_EQ(suite.tests[1].pattern, 0U);
}

TEST(MakeSuite, adds_recorded_items_to_the_signatures) {
  const FakeCatalog catalog({"A.one", "B.two", "C.three"});
  sooner::Suite suite = make_boosted_suite(catalog, {});
  CHECK_EQ(suite.signatures().similarity(0, 1), 0.0);
  sooner::HistorySnapshot snapshot;
  snapshot.recorded_items = {{0, "port\t80\n"}, {1, "port\t80\n"}, {2, "port\t81\n"}};
  sooner::add_history_to_suite(std::move(snapshot), catalog.selection, suite);
  CHECK_GT(suite.signatures().similarity(0, 1), 0.0);
  CHECK_EQ(suite.signatures().similarity(0, 2), 0.0);
}

TEST(ReportRequest, rejects_an_unknown_format_or_an_empty_path) {
  CHECK_NOTHROW(sooner::check_report_request("junit:a:b.xml"));
  CHECK_THROWS_WITH(sooner::check_report_request("xml"), "The formats are: console, jsonl, junit,");
  CHECK_THROWS_WITH(sooner::check_report_request("junit:"), "after its colon");
}

TEST(ReportRequest, only_a_machine_readable_format_without_a_path_needs_exclusive_stdout) {
  CHECK(sooner::needs_exclusive_stdout("jsonl"));
  CHECK(!sooner::needs_exclusive_stdout("jsonl:run.jsonl"));
  CHECK(!sooner::needs_exclusive_stdout("console"));
}

TEST(ReportRequest, removes_only_unprotected_sooner_reports) {
  const std::string report = write_file("old.tap", "TAP version 13\n");
  const std::string notes = write_file("notes.txt", "notes\n");
  CHECK_THROWS_WITH(sooner::remove_stale_reports({"tap:" + report}, {report}), "would overwrite");
  CHECK(std::filesystem::exists(report));
  sooner::remove_stale_reports({"tap:" + report, "tap:" + notes}, {});
  CHECK(!std::filesystem::exists(report));
  CHECK(std::filesystem::exists(notes));
}

/// An OrderCheck of three tests on one worker.
struct OrderScenario {
  sooner::RunRules make_rules() {
    sooner::RunRules result;
    result.order.tests = catalog.selection;
    result.order.on_dependence = [this](const sooner::TestInfo&, OrderDependence detected) {
      dependence = detected;
    };
    return result;
  }

  [[nodiscard]] TestFinished make_result(std::size_t index, Verdict verdict) const {
    TestFinished result;
    result.test = catalog.selection[index];
    result.verdict = verdict;
    result.process = 1;
    result.attempt_count = 1;
    result.failed_attempt_count = verdict == Verdict::failed ? 1 : 0;
    return result;
  }

  FakeCatalog catalog{Strings{"A.first", "A.second", "A.third"}};
  OrderDependence dependence = OrderDependence::none;
  sooner::RunRules rules = make_rules();
  sooner::OrderCheck check{rules, 1};
};

TEST(OrderCheck, does_not_hold_a_failure_in_declared_order) {
  OrderScenario scenario;
  CHECK(!scenario.check.hold_result(scenario.make_result(0, Verdict::passed)));
  CHECK(!scenario.check.hold_result(scenario.make_result(1, Verdict::failed)));
  CHECK(!scenario.check.has_pending_failures());
}

TEST(OrderCheck, confirms_a_failure_that_repeats_in_declared_order) {
  OrderScenario scenario;
  REQUIRE(scenario.check.hold_result(scenario.make_result(1, Verdict::failed)));
  const auto passes = scenario.check.list_confirmation_passes(false);
  REQUIRE_EQ(passes.size(), 1U);
  CHECK_EQ(passes[0], sooner::Selection{scenario.catalog.selection[0], scenario.catalog.selection[1]});
  TestFinished result = scenario.make_result(1, Verdict::failed);
  scenario.check.confirm_result(result);
  CHECK(!result.is_order_dependent);
  CHECK(!scenario.check.has_pending_failures());
  CHECK_EQ(scenario.dependence, OrderDependence::none);
}

TEST(OrderCheck, refutes_a_failure_that_passes_in_declared_order) {
  OrderScenario scenario;
  REQUIRE(scenario.check.hold_result(scenario.make_result(1, Verdict::failed)));
  TestFinished result = scenario.make_result(1, Verdict::passed);
  scenario.check.confirm_result(result);
  CHECK(result.is_order_dependent);
  CHECK_EQ(result.failed_attempts.size(), 1U);
  CHECK_EQ(scenario.dependence, OrderDependence::on_earlier_tests);
}

TEST(OrderCheck, reports_an_unconfirmed_failure_as_not_run) {
  OrderScenario scenario;
  REQUIRE(scenario.check.hold_result(scenario.make_result(2, Verdict::failed)));
  const auto results = scenario.check.take_pending_results();
  REQUIRE_EQ(results.size(), 1U);
  CHECK_EQ(results[0].verdict, Verdict::not_run);
}

TEST(TextFile, removes_the_byte_order_mark_and_normalizes_newlines) {
  CHECK_EQ(sooner::read_text_file(write_file("list", "\xef\xbb\xbfone\r\ntwo\rthree\n"), "list"),
           "one\ntwo\nthree\n");
}

TEST(TextFile, reports_the_line_of_invalid_utf8_or_a_nul) {
  CHECK_THROWS_WITH(sooner::validate_utf8_text("one\r\ntwo\xff", "list", "list"), "list:2: ");
  CHECK_THROWS_WITH(sooner::validate_utf8_text(std::string("\n\n\0", 3), "list", "list"), "list:3: ");
}

TEST(LibraryState, detects_a_changed_rounding_mode) {
  const sooner::LibraryState state;
  std::fesetround(FE_UPWARD);
  const sooner::StateChange change = state.find_change();
  std::fesetround(FE_TONEAREST);
  CHECK_EQ(change.value_or(""), "it changed a floating-point mode");
  CHECK(!state.find_change());
}

TEST(LibraryState, resets_stream_formatting_without_reporting_a_change) {
  const sooner::LibraryState state;
  const std::streamsize precision = std::cout.precision();
  std::cout.precision(precision + 1);
  CHECK(!state.find_change());
  CHECK_EQ(std::cout.precision(), precision);
}

TEST(KernelState, detects_a_changed_umask) {
  const sooner::ProcessStats stats;
  const mode_t original_mask = umask(0022);
  const sooner::KernelState state(stats);
  CHECK(!state.find_change());
  umask(0077);
  CHECK_EQ(state.find_change().value_or(""), "it changed the umask");
  umask(original_mask);
}

}  // namespace
