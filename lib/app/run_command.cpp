#include "lib/app/run_command.hpp"

#include "lib/app/execute_plan.hpp"
#include "lib/app/stale_reports.hpp"
#include "lib/process/current_process.hpp"
#include "lib/runner/entries/entry_pass.hpp"
#include "lib/runner/errors.hpp"
#include "lib/sources/binaries/binary_source.hpp"
#include "lib/sources/combined_source.hpp"
#include "lib/sources/executable_source.hpp"
#include "lib/sources/projects/build.hpp"
#include "lib/sources/projects/project_source.hpp"
#include "lib/sources/test_files/arguments.hpp"
#include "lib/sources/test_files/test_file_source.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

fs::path get_cache_directory(const Plan& plan) {
  if (!plan.history.empty()) return fs::absolute(plan.history).parent_path() / "cache";
  return fs::absolute(fs::path(get_environment_variable("TEST_TMPDIR")) / ".sooner" / "cache");
}

std::vector<std::string> split_launcher(const Plan& plan) try {
  return filetests::split_arguments(plan.options.launcher);
} catch (const std::runtime_error& error) {
  throw UsageError(concat("--launcher: ", error.what(), '.'));
}

BinarySource::Options make_binary_options(const Plan& plan) {
  const bool analyzes_changes =
      (plan.options.changed_first || plan.options.changed_only) && !plan.history.empty();
  return {.settings = plan.workers,
          .job_count = plan.jobs ? *plan.jobs : count_available_cores(),
          .impact_directory = analyzes_changes ? fs::absolute(plan.history).string() + ".d" : "",
          .may_record = plan.options.action == Action::run,
          .is_for_order_only = !plan.options.changed_only,
          .overrides = plan.options.overrides,
          .launcher = split_launcher(plan)};
}

/// Returns a source for each kind of PATH. A path goes to the first one that claims it.
std::vector<std::unique_ptr<PathSource>> make_path_sources(const Plan& plan) {
  std::vector<std::unique_ptr<PathSource>> sources;
  sources.push_back(std::make_unique<ProjectSource>(make_binary_options(plan), plan.options.timeout));
  sources.push_back(std::make_unique<TestFileSource>(get_cache_directory(plan)));
  sources.push_back(std::make_unique<BinarySource>(make_binary_options(plan)));
  sources.push_back(std::make_unique<ExecutableSource>(split_launcher(plan)));
  return sources;
}

Plan prepare_plan(std::span<const std::string> arguments) {
  const StaleReportGuard guard(arguments.subspan(1), StaleReportGuard::Sources::arguments_and_environment);
  const Options options = parse_options(arguments, CommandKind::run_command);
  Plan plan = make_plan(options, describe_invocation("", CommandKind::run_command));
  plan.rules.entries.run_pass = run_pass_with_entries;
  prepare_environment(plan);
  return plan;
}

/// Returns the exit code.
int build_projects(const Plan& plan) {
  for (const auto& [path, system] : find_build_directories(plan.options.paths)) {
    if (const auto result = build_project(path, system, count_available_cores()); !result) {
      std::fprintf(stderr, "sooner: %s\n", escape_control_characters(result.error()).c_str());
      return 1;
    }
  }
  return 0;
}

}  // namespace

std::vector<std::pair<std::string, BuildSystem>> find_build_directories(std::span<const std::string> paths) {
  std::vector<std::pair<std::string, BuildSystem>> directories;
  for (const std::string& path : paths) {
    if (const std::optional<BuildSystem> system = detect_build_system(path))
      directories.emplace_back(path, *system);
  }
  if (!directories.empty()) return directories;
  const auto message = paths.empty() ? std::nullopt : describe_unconfigured_directory(paths.front());
  throw UsageError(
      message.value_or("there is nothing to build. Name the build directory of a CMake or Meson project."));
}

int prepare_and_build(std::span<const std::string> arguments) {
  return build_projects(prepare_plan(arguments));
}

int execute_run_command(std::span<const std::string> arguments) {
  open_missing_standard_descriptors();
  const Plan plan = prepare_plan(arguments);
  if (plan.options.build && plan.options.action != Action::print_help && build_projects(plan) != 0) return 1;
  std::optional<LoadedSource> loaded;
  return execute_plan(plan, [&]() -> LoadedSource& {
    if (plan.options.paths.empty())
      throw UsageError(
          "run needs the path of a build directory, a test binary or a directory of test files.");
    if (plan.is_in_process || plan.options.action == Action::bisect)
      throw UsageError("--isolation none and --bisect are for one binary. Give them to that binary itself.");
    return loaded.emplace(std::make_unique<CombinedSource>(make_path_sources(plan), plan.options.paths),
                          nullptr);
  });
}

}  // namespace sooner
