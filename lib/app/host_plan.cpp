#include "lib/app/host_plan.hpp"

#include "lib/app/bazel.hpp"
#include "lib/app/reports.hpp"
#include "lib/runner/text.hpp"
#include "lib/symbols/bytes.hpp"

namespace sooner {
namespace {

/// Whether CTest or Meson has started this process. Each enforces its own timeout.
bool is_under_test_driver() {
  constexpr std::array names{"CTEST_INTERACTIVE_DEBUG_MODE", "DASHBOARD_TEST_FROM_CTEST",
                             "MESON_TEST_ITERATION"};
  return std::ranges::any_of(names, [](const char* name) { return !get_environment_variable(name).empty(); });
}

/// Whether a flag sets the policy, or something that only a policy acts on.
bool is_order_requested(const Options& options) {
  return options.policy || !options.tunings.empty() || !options.boosts.empty() || options.budget ||
         options.changed_first || options.since;
}

void add_program_arguments(std::span<const std::string> arguments, Plan& plan) {
  std::string unknown;
  for (const std::string& argument : arguments) {
    const std::string quoted = ' ' + quote_shell_argument(argument);
    if (!starts_with_any(argument, {"--gtest_", "--gmock_"})) unknown += quoted;
    // A command that reruns one test must not filter it out.
    if (!starts_with_any(argument,
                         {"--gtest_filter", "--gtest_output", "--gtest_total_shards", "--gtest_shard_index"}))
      plan.program_arguments += quoted;
  }
  plan.report.rerun_prefix += plan.program_arguments;
  if (!unknown.empty())
    plan.notes.push_back("These arguments are not sooner's, and are left to the program:" + unknown);
}

/// A tool that reads GoogleTest's format gets the native output as it is produced. That takes one worker, and
/// an order in which every failure is final: the declared one, or one that the user has asked for.
void stream_native_output_if_possible(Plan& plan) {
  const Options& options = plan.options;
  if (options.action != Action::run || plan.jobs > 1U ||
      get_stdout_format(plan.reports, plan.report.console) != "gtest")
    return;
  // These flags may leave a test without its prerequisites.
  if (options.changed_first || options.changed_only || options.failed_only) return;
  if (!is_order_requested(options)) plan.policy = "declared";
  if (plan.policy != "declared" && plan.policy != "random" && plan.policy != "given") return;
  plan.workers.has_live_output = true;
  plan.workers.host_prints_progress = true;
  plan.rules.keeps_process = true;
  plan.rules.announces_tests = true;
  plan.report.host_prints_progress = true;
}

}  // namespace

void apply_host(const source::Host& host, std::span<const std::string> program_arguments, Plan& plan) {
  const Options& options = plan.options;
  const bool has_rounds = host.round_count > 1;
  if (has_rounds) {
    plan.rules.repeat = host.round_count;
    plan.rules.repeats_in_rounds = true;
    plan.rules.keeps_process = true;
  }
  // Neither allows a pass that confirms failures, so the order is GoogleTest's own.
  if ((plan.is_in_process || has_rounds) && !is_order_requested(options)) plan.policy = "declared";
  if (is_under_test_driver() && !options.timeout) plan.workers.timeout = {};
  if (host.is_driven_by_tool || is_under_test_driver() || is_under_bazel()) {
    plan.report.console = "gtest";
    plan.skips_history_for_one_test = options.history.empty() && !options.failed_only;
  }
  plan.report.preamble = host.preamble;
  plan.report.prints_durations = host.prints_durations;
  stream_native_output_if_possible(plan);
  add_program_arguments(program_arguments, plan);
}

}  // namespace sooner
