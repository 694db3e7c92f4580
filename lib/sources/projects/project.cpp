#include "lib/sources/projects/project.hpp"

#include <fmt/format.h>

#include <map>

#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"
#include "lib/sources/projects/ctest_listing.hpp"
#include "lib/sources/projects/meson_listing.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

bool has_file(const fs::path& directory, const char* name) {
  std::error_code ignored;
  return fs::exists(directory / name, ignored);
}

/// Gives the second and later entries of one name a suffix, such as "#2".
void make_names_unique(std::vector<Entry>& entries) {
  std::map<std::string, int> counts;
  for (const Entry& entry : entries) counts[entry.name] = 0;
  for (Entry& entry : entries) {
    int& count = counts[entry.name];
    ++count;
    if (count == 1) continue;
    while (counts.contains(concat(entry.name, '#', count))) ++count;
    entry.name += concat('#', count);
  }
}

}  // namespace

std::optional<BuildSystem> detect_build_system(const fs::path& directory) {
  if (has_file(directory, "TEST.ROOT")) return std::nullopt;
  if (has_file(directory, "meson-private/build.dat")) return BuildSystem::meson;
  if (has_file(directory, "CTestTestfile.cmake") || has_file(directory, "CMakeCache.txt"))
    return BuildSystem::cmake;
  return std::nullopt;
}

std::optional<std::string> describe_unconfigured_directory(const fs::path& directory) {
  const auto describe = [&](const fs::path& sources, const fs::path& build) -> std::optional<std::string> {
    const bool is_cmake = has_file(sources, "CMakeLists.txt");
    if (!is_cmake && !has_file(sources, "meson.build")) return std::nullopt;
    const std::string source_argument = quote_shell_argument(sources.string());
    const std::string build_argument = quote_shell_argument(build.lexically_normal().string());
    return fmt::format("{} is not a configured build directory. Run `{}`, and then `sooner run --build {}`.",
                       directory.string(),
                       is_cmake ? fmt::format("cmake -S {} -B {}", source_argument, build_argument)
                                : fmt::format("meson setup {} {}", build_argument, source_argument),
                       build_argument);
  };
  std::error_code ignored;
  if (fs::is_regular_file(directory, ignored)) return std::nullopt;
  for (fs::path path = fs::absolute(directory); path.has_relative_path(); path = path.parent_path()) {
    if (has_file(path, "TEST.ROOT")) return std::nullopt;
  }
  if (std::optional<std::string> message = describe(directory, directory / "build")) return message;
  const fs::path parent = (directory / "..").lexically_normal();
  return describe(parent, directory).or_else([&] { return describe(".", directory); });
}

Project read_project(const fs::path& directory, BuildSystem system) {
  Project project =
      system == BuildSystem::cmake ? read_ctest_project(directory) : read_meson_project(directory);
  const std::string advice =
      fmt::format("Run `sooner run --build {}`.", quote_shell_argument(directory.string()));
  if (project.entries.empty()) {
    throw UsageError(fmt::format("{} has no tests. Configure it with its tests enabled{}.",
                                 directory.string(),
                                 system == BuildSystem::cmake ? ", as by -DBUILD_TESTING=ON" : ""));
  }
  const auto can_run = [](const Entry& entry) { return !entry.is_disabled && !entry.is_unbuilt; };
  if (std::ranges::none_of(project.entries, can_run) &&
      std::ranges::any_of(project.entries, &Entry::is_unbuilt))
    throw UsageError(fmt::format("{} has not been built. {}", directory.string(), advice));
  for (Entry& entry : project.entries) {
    if (entry.is_unbuilt && entry.error.empty())
      entry.error = "Its program does not exist, or has not been built. " + advice;
  }
  make_names_unique(project.entries);
  return project;
}

}  // namespace sooner
