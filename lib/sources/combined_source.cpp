#include "lib/sources/combined_source.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"
#include "lib/sources/projects/project.hpp"

namespace sooner {

namespace fs = std::filesystem;

namespace {

std::string describe_missing_path(const std::string& path) {
  return fmt::format("there is no {}. Patterns go after `--`.{}", path,
                     describe_unconfigured_directory(path)
                         .transform([](const std::string& hint) { return '\n' + hint; })
                         .value_or(""));
}

}  // namespace

CombinedSource::CombinedSource(std::vector<std::unique_ptr<PathSource>> sources,
                               std::span<const std::string> paths)
    : sources_(std::move(sources)) {
  std::set<fs::path> seen;
  std::string all_arguments;
  for (const std::string& path : paths) {
    if (std::error_code ignored; !fs::exists(path, ignored)) throw UsageError(describe_missing_path(path));
    if (!seen.insert(fs::canonical(path)).second) continue;
    arguments_.push_back({path, arguments_.size(), quote_shell_argument(path)});
    all_arguments += (all_arguments.empty() ? "" : " ") + arguments_.back().rerun_arguments;
  }

  std::vector<std::vector<NameClaim>> claims;
  std::map<std::string, std::set<std::string>> files_by_name;
  for (const PathArgument& argument : arguments_) {
    claims.push_back(assign_to_source(argument));
    for (const NameClaim& claim : claims.back()) files_by_name[claim.name].insert(claim.file);
  }
  for (PathArgument& argument : arguments_) {
    const auto is_ambiguous = [&](const NameClaim& claim) { return files_by_name[claim.name].size() > 1; };
    if (std::ranges::none_of(claims[argument.rank], is_ambiguous)) continue;
    argument.qualifier = escape_to_single_line(fs::path(argument.path).lexically_normal().string());
    // Its tests have these names only if the other paths are given too.
    argument.rerun_arguments = all_arguments;
  }
}

std::vector<NameClaim> CombinedSource::assign_to_source(const PathArgument& argument) {
  for (const auto& source : sources_) {
    if (std::vector<NameClaim> claims = source->claim_path(argument); !claims.empty()) return claims;
  }
  throw UsageError(
      fmt::format("{} is neither an executable, nor a build directory, nor a file with a @test in a "
                  "directory with a TEST.ROOT.",
                  argument.path));
}

void CombinedSource::list_tests(TestCatalog& catalog) {
  for (const auto& source : sources_) source->list_tests(catalog);
  if (catalog.tests.empty()) throw UsageError("GoogleTest's own filter or shard has left no test to run.");

  const auto get_rank = [](const TestInfo& test) {
    return std::pair(test.origin->rank, test.origin->rank_in_path);
  };
  if (std::ranges::is_sorted(catalog.tests, {}, get_rank)) return;
  std::ranges::stable_sort(catalog.tests, {}, get_rank);
  for (std::uint32_t number = 0; number < catalog.tests.size(); ++number)
    catalog.tests[number].number = number;
}

std::string CombinedSource::get_build_identity() const {
  std::string identity;
  for (const auto& source : sources_) identity += source->get_build_identity();
  return identity;
}

std::vector<RunFailed> CombinedSource::take_startup_failures() {
  std::vector<RunFailed> failures;
  for (const auto& source : sources_) failures.append_range(source->take_startup_failures());
  return failures;
}

}  // namespace sooner
