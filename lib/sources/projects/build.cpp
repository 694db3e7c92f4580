#include "lib/sources/projects/build.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/process/child_process.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runner/errors.hpp"
#include "lib/sources/projects/cmake_directory.hpp"
#include "lib/sources/projects/cmake_targets.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

std::expected<void, std::string> run_build_tool(const Strings& arguments) {
  ChildProcess child = ChildProcess::start([&] {
    // Stdout may be for a report.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    try {
      exec_command({arguments});
    } catch (const std::runtime_error& error) {
      std::fprintf(stderr, "%s %s.\n", arguments.front().c_str(), error.what());
      throw;
    }
  });
  const int wait_status = child.wait();
  if (wait_status == 0) return {};
  return std::unexpected(fmt::format("the build failed: {} {}. No test has run.",
                                     fs::path(arguments.front()).filename().string(),
                                     format_wait_status(wait_status)));
}

std::expected<void, std::string> build_cmake_project(const fs::path& directory,
                                                     const std::string& job_count) {
  const fs::path root = find_cmake_root(directory);
  std::string cmake = read_cache_variable(root, "CMAKE_COMMAND");
  if (!fs::exists(cmake)) cmake = "cmake";
  if (!request_target_descriptions(root)) {
    if (auto result = run_build_tool({cmake, "--log-level=WARNING", root}); !result) return result;
  }
  Strings arguments{cmake, "--build", root, "--parallel", job_count};
  if (const std::string configuration = get_environment_variable("CMAKE_CONFIG_TYPE"); !configuration.empty())
    arguments.append_range(Strings{"--config", configuration});
  if (auto result = run_build_tool(arguments); !result) return result;

  // The first build has brought the list of targets up to date.
  const Strings targets = list_test_targets(root);
  if (targets.empty()) return {};
  if (fs::exists(root / "CMakeFiles/Makefile2")) {
    // The top makefile would build one target at a time.
    arguments = {read_cache_variable(root, "CMAKE_MAKE_PROGRAM"),
                 "-s",
                 "-C",
                 root,
                 "-f",
                 "CMakeFiles/Makefile2",
                 "-j",
                 job_count};
  } else {
    arguments.emplace_back("--target");
  }
  arguments.append_range(targets);
  return run_build_tool(arguments);
}

}  // namespace

std::expected<void, std::string> build_project(const fs::path& directory, BuildSystem system,
                                               std::size_t job_count) {
  if (system == BuildSystem::cmake) return build_cmake_project(directory, std::to_string(job_count));
  const std::string ninja = get_environment_variable("NINJA");
  return run_build_tool({ninja.empty() ? "ninja" : ninja, "-C", fs::canonical(directory), "-j",
                         std::to_string(job_count), "all", "meson-test-prereq"});
}

fs::path find_source_directory(const fs::path& directory, BuildSystem system) {
  std::string path;
  if (system == BuildSystem::cmake) {
    path = read_cache_variable(directory, "CMAKE_HOME_DIRECTORY");
  } else {
    const auto info =
        nlohmann::json::parse(read_file_if_any(directory / "meson-info/meson-info.json"), nullptr, false);
    if (info.is_object()) path = info.value(nlohmann::json::json_pointer("/directories/source"), "");
  }
  if (!fs::is_directory(path))
    throw UsageError(fmt::format("cannot find the sources of {}. Configure it again.", directory.string()));
  return path;
}

}  // namespace sooner
