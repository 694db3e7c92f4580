#include "lib/app/bazel.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

bool is_set(const char* variable) { return !get_environment_variable(variable).empty(); }

void apply_shard(Plan& plan) {
  const std::string count = get_environment_variable("TEST_TOTAL_SHARDS");
  const std::string index = get_environment_variable("TEST_SHARD_INDEX");
  if (count.empty() && index.empty()) return;
  Shard shard;
  if (!absl::SimpleAtoi(count, &shard.count) || !absl::SimpleAtoi(index, &shard.index) ||
      shard.index >= shard.count || shard.count > Shard::max_count) {
    throw UsageError(fmt::format(
        "TEST_SHARD_INDEX is '{}', but must be a whole number below TEST_TOTAL_SHARDS, which is '{}'.", index,
        count));
  }
  if (plan.shard) throw UsageError("--shard cannot be used where TEST_TOTAL_SHARDS is set.");
  ++shard.index;
  plan.shard = shard;
  plan.shard_status_file = get_environment_variable("TEST_SHARD_STATUS_FILE");
}

}  // namespace

bool is_under_bazel() {
  // TEST_TMPDIR alone also configures GoogleTest, and older releases of Bazel do not set BAZEL_TEST.
  return is_set("BAZEL_TEST") || (is_set("TEST_TMPDIR") && is_set("TEST_SRCDIR"));
}

void apply_bazel_protocol(bool is_hosted, Plan& plan) {
  if (!is_hosted || !is_set("GTEST_TOTAL_SHARDS")) apply_shard(plan);
  if (std::uint64_t seed = 0;
      !plan.seed && absl::SimpleAtoi(get_environment_variable("TEST_RANDOM_SEED"), &seed))
    plan.seed = seed;
  if (is_under_bazel()) {
    plan.jobs = plan.jobs.value_or(1);
    int seconds = 0;
    if (!plan.options.timeout && absl::SimpleAtoi(get_environment_variable("TEST_TIMEOUT"), &seconds) &&
        seconds > 0)
      plan.workers.timeout = std::chrono::seconds(seconds);
  }
  if (is_hosted) return;

  plan.gtest_filter = get_environment_variable("TESTBRIDGE_TEST_ONLY");
  plan.premature_exit_file = get_environment_variable("TEST_PREMATURE_EXIT_FILE");
  plan.rules.fail_fast |= get_environment_variable("TESTBRIDGE_TEST_RUNNER_FAIL_FAST") == "1";
  const std::string report = "junit:" + get_environment_variable("XML_OUTPUT_FILE");
  if (is_set("XML_OUTPUT_FILE") && !std::ranges::contains(plan.reports, report))
    plan.reports.push_back(report);
}

}  // namespace sooner
