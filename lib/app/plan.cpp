#include "lib/app/plan.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "lib/app/bazel.hpp"
#include "lib/app/host_plan.hpp"
#include "lib/app/reports.hpp"
#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

bool is_on_command_line(const Options& options, std::string_view flag) {
  return std::ranges::contains(options.command_line_flags, flag);
}

std::string choose_history(const Options& options, const Invocation& invocation) {
  // If both flags are set, one on the command line overrides an environment variable or the config file.
  if (options.no_history &&
      (is_on_command_line(options, "--no-history") || !is_on_command_line(options, "--history")))
    return "";
  if (!options.history.empty() || is_under_bazel()) return options.history;
  if (invocation.kind == CommandKind::run_command) return ".sooner/run.db";
  const std::filesystem::path binary = invocation.executable_path;
  return binary.parent_path() / ".sooner" / (binary.filename().string() + ".db");
}

void copy_flags(const Options& options, Plan& plan) {
  plan.options = options;
  plan.filter = options.filter;
  plan.shard = options.shard;
  plan.policy = options.policy.value_or(get_policy_kinds().front().name);
  plan.seed = options.seed;
  plan.jobs = options.jobs;
  plan.reports = options.reports;

  plan.workers.timeout = options.timeout.value_or(10min);
  plan.workers.timeout_multiplier = options.timeout_multiplier;
  plan.workers.is_always_fresh = options.isolation == Isolation::fresh;
  plan.workers.has_live_output = options.live_output;
  plan.workers.shows_full_values = options.full_values;
  plan.workers.updates_snapshots = options.update_snapshots;
  plan.workers.traps_on_failure = options.breaks_on_failure;

  plan.rules.fail_fast = options.fail_fast || options.max_failures;
  if (!options.fail_fast) plan.rules.max_failure_count = options.max_failures.value_or(1);
  plan.rules.fail_on_flaky = options.fail_on_flaky;
  plan.rules.budget = options.budget;
  plan.rules.repeat = options.repeat;
  plan.rules.retries = options.retries;

  plan.report.color = options.color;
  plan.report.quiet = options.quiet;
  plan.report.verbose = options.verbose;
  plan.report.slow = options.slow;
  plan.report.slowest_test_count = options.durations;
}

void apply_single_test(const std::string& name, Plan& plan) {
  constexpr int ctest_skip_exit_code = 77;
  plan.filter.patterns = {name};
  plan.shard.reset();
  plan.workers.has_live_output = true;
  plan.rules.skip_exit_code = ctest_skip_exit_code;
  if (!is_on_command_line(plan.options, "--history")) plan.history.clear();
}

}  // namespace

Plan make_plan(const Options& options, const Invocation& invocation) {
  Plan plan;
  copy_flags(options, plan);
  if (options.action == Action::print_help) return plan;
  apply_bazel_protocol(invocation.kind == CommandKind::hosted_binary, plan);

  plan.history = choose_history(options, invocation);
  if (options.resume && plan.history.empty())
    throw UsageError("--resume needs a history. Name one with --history FILE.");
  plan.protected_paths = {plan.history, options.timings, options.config.value_or(""),
                          invocation.executable_path};
  plan.protected_paths.append_range(options.problem_lists);
  plan.protected_paths.append_range(options.paths);
  // One schedule that passes says too little about a test to be stored.
  if (options.weave_replay) plan.history.clear();

  if (options.single_test && options.action == Action::run) apply_single_test(*options.single_test, plan);
  if (options.action == Action::list) {
    // The reports from an environment variable or a config file are for runs. A listing must not overwrite
    // them.
    std::erase_if(plan.reports, [&](const std::string& request) {
      return !is_on_command_line(options, "--report") || request.substr(0, request.find(':')) != "jsonl";
    });
  }

  plan.is_in_process =
      options.isolation ? options.isolation == Isolation::none : invocation.is_under_debugger;
  if (invocation.is_under_debugger) plan.workers.timeout_multiplier = 0;
  plan.report.shares_terminal = plan.is_in_process || plan.workers.has_live_output;
  plan.report.rerun_prefix = invocation.command + options.rerun_flags;

  if (invocation.host != nullptr) {
    apply_host(*invocation.host, invocation.program_arguments, plan);
  } else {
    for (const std::string& argument : invocation.program_arguments)
      plan.program_arguments += ' ' + quote_shell_argument(argument);
  }
  return plan;
}

void prepare_environment(const Plan& plan) {
  if (!plan.shard_status_file.empty() && !std::ofstream(plan.shard_status_file))
    throw UsageError(
        fmt::format("cannot write TEST_SHARD_STATUS_FILE, which is {}.", plan.shard_status_file));
  // A GoogleTest binary decides by itself which of its tests are disabled.
  if (plan.options.run_disabled && !plan.options.paths.empty())
    setenv("GTEST_ALSO_RUN_DISABLED_TESTS", "1", 1);
  for (const std::string& name : plan.options.private_variables) unsetenv(name.c_str());
  for (const char* const name : private_bazel_variables) unsetenv(name);
  if (plan.options.action == Action::run || plan.options.action == Action::list)
    remove_stale_reports(plan.reports, plan.protected_paths);
}

}  // namespace sooner
