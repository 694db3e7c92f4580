// Parsing flags, and the plan that is derived from them.
#include "lib/app/plan.hpp"

#include <sooner/sooner.hpp>

#include "lib/runner/errors.hpp"

using namespace sooner;
using namespace std::literals;

namespace {

using Strings = std::vector<std::string>;

Options parse(Strings arguments, CommandKind kind = CommandKind::binary) {
  arguments.insert(arguments.begin(), "unit");
  return parse_options(arguments, kind);
}

Plan plan_binary(const Strings& arguments, bool is_under_debugger = false) {
  return make_plan(
      parse(arguments),
      {.command = "./unit", .executable_path = "/bin/unit", .is_under_debugger = is_under_debugger});
}

Plan plan_hosted(const source::Host& host, const Strings& arguments = {}) {
  return make_plan(parse(arguments, CommandKind::hosted_binary),
                   {.kind = CommandKind::hosted_binary,
                    .command = "./unit",
                    .host = &host,
                    .program_arguments = {"--gtest_filter=A.*", "--data", "a b"}});
}

/// The selftests may themselves run under CTest, Meson or Bazel, or with flags in the environment.
struct CleanEnvironment {
  SET_UP() { clearenv(); }
};

}  // namespace

TEST_FIXTURE(ParseOptions) : CleanEnvironment {};

TEST(ParseOptions, leaves_absent_flags_empty) {
  const Options options = parse({});
  CHECK(options.action == Action::run && !options.jobs && !options.timeout && !options.policy &&
        !options.isolation);
}

TEST(ParseOptions, reads_values_lists_and_patterns) {
  const Options options =
      parse({"-j3", "A.*", "--timeout=1m30s", "--tag", "x", "--tag", "y", "--shard", "2/5", "--", "-b"});
  CHECK_EQ(options.jobs, 3U);
  CHECK_EQ(options.timeout, 90s);
  CHECK_EQ(options.filter.tags, Strings{"x", "y"});
  CHECK_EQ(options.filter.patterns, Strings{"A.*", "-b"});
  CHECK(options.shard->index == 2 && options.shard->count == 5);
}

TEST(ParseOptions, prefers_the_command_line_to_the_environment_to_the_config_file) {
  const std::string config = temp_dir() + "/config.toml"s;
  std::ofstream(config) << "jobs = 1\nretries = 1\nrepeat = 1\nfail-fast = true\n";
  setenv("SOONER_JOBS", "2", 1);
  setenv("SOONER_RETRIES", "2", 1);
  const Options options = parse({"--config", config, "-j3"});
  CHECK(options.jobs == 3U && options.retries == 2 && options.fail_fast);
}

TEST(ParseOptions, splits_paths_from_patterns_for_the_run_command) {
  const Options options = parse({"a", "-q", "b", "--", "a:X.*"}, CommandKind::run_command);
  CHECK_EQ(options.paths, Strings{"a", "b"});
  CHECK_EQ(options.filter.patterns, Strings{"a:X.*"});
}

TEST(ParseOptions, returns_the_help_and_does_not_print_it) {
  const Options options = parse({"--help"});
  CHECK(options.action == Action::print_help && options.help_text.contains("--fail-fast"));
}

TEST(ParseOptions, names_the_invalid_value_or_the_nearest_flag) {
  CHECK_THROWS_WITH(parse({"--shard", "3/2"}), "'3/2'");
  CHECK_THROWS_WITH(parse({"--jobs", "0"}), "'0'");
  CHECK_THROWS_WITH(parse({"--fail-fats"}), "--fail-fast");
}

TEST(ParseOptions, changes_nothing_until_the_environment_is_prepared) {
  const std::string report = temp_dir() + "/old.tap"s;
  const std::string status = temp_dir() + "/status"s;
  std::ofstream(report) << "TAP version 13\n";
  for (const auto& [name, value] : std::map<std::string, std::string>{{"SOONER_TAG", "x"},
                                                                      {"TEST_TOTAL_SHARDS", "2"},
                                                                      {"TEST_SHARD_INDEX", "0"},
                                                                      {"TEST_SHARD_STATUS_FILE", status}})
    setenv(name.c_str(), value.c_str(), 1);
  const auto observe = [&] {
    return std::array{std::filesystem::exists(report), !std::filesystem::exists(status),
                      getenv("SOONER_TAG") != nullptr, getenv("TEST_TOTAL_SHARDS") != nullptr};
  };
  const Plan plan = plan_binary({"--report", "tap:" + report});
  CHECK_EQ(observe(), std::array{true, true, true, true});
  prepare_environment(plan);
  CHECK_EQ(observe(), std::array{false, false, false, false});
}

TEST_FIXTURE(MakePlan) : CleanEnvironment {};

TEST(MakePlan, resolves_the_defaults) {
  const Plan plan = plan_binary({});
  CHECK_EQ(plan.history, "/bin/.sooner/unit.db");
  CHECK(plan.policy == "adaptive" && plan.workers.timeout == 10min && !plan.is_in_process);
}

TEST(MakePlan, lets_a_history_on_the_command_line_override_the_environment) {
  setenv("SOONER_NO_HISTORY", "1", 1);
  CHECK_EQ(plan_binary({}).history, "");
  CHECK_EQ(plan_binary({"--history", "h.db"}).history, "h.db");
  CHECK_THROWS_AS(plan_binary({"--resume"}), UsageError);
}

TEST(MakePlan, runs_in_process_without_timeouts_under_a_debugger) {
  CHECK(plan_binary({}, true).is_in_process);
  const Plan plan = plan_binary({"--isolation", "agent"}, true);
  CHECK(!plan.is_in_process && plan.workers.timeout_multiplier == 0);
  CHECK_EQ(plan.report.rerun_prefix, "./unit --isolation agent");
}

TEST(MakePlan, gives_a_listing_only_the_jsonl_reports_of_the_command_line) {
  setenv("SOONER_REPORT", "jsonl:run.jsonl", 1);
  CHECK_EQ(plan_binary({"--list"}).reports, Strings{});
  CHECK_EQ(plan_binary({"--list", "--report", "jsonl", "--report", "junit:a.xml"}).reports, Strings{"jsonl"});
}

TEST(MakePlan, follows_bazel_where_no_flag_is_given) {
  for (const char* const entry : {"BAZEL_TEST=1", "TEST_TIMEOUT=60", "TEST_TOTAL_SHARDS=4",
                                  "TEST_SHARD_INDEX=3", "XML_OUTPUT_FILE=out.xml", "TEST_RANDOM_SEED=9"})
    putenv(const_cast<char*>(entry));
  const Plan plan = plan_binary({"--seed", "5"});
  CHECK(plan.seed == 5U && plan.jobs == 1U && plan.workers.timeout == 60s && plan.shard->index == 4);
  CHECK_EQ(plan.history, "");
  CHECK_EQ(plan.reports, Strings{"junit:out.xml"});
}

TEST(MakePlan, streams_native_output_in_declared_order_for_a_tool_with_one_worker) {
  source::Host host;
  CHECK(!plan_hosted(host).workers.host_prints_progress);
  host.is_driven_by_tool = true;
  const Plan plan = plan_hosted(host);
  CHECK(plan.workers.host_prints_progress && plan.policy == "declared");
  CHECK(!plan_hosted(host, {"-j2"}).workers.host_prints_progress);
}

TEST(MakePlan, repeats_the_arguments_of_a_host_in_a_rerun_but_not_its_filter) {
  CHECK_EQ(plan_hosted({}).report.rerun_prefix, "./unit --data 'a b'");
}
