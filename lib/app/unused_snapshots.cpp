#include "lib/app/unused_snapshots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "lib/files/snapshot_paths.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

/// For each directory of snapshots: the prefixes of the source files of `tests` that are beside it.
std::map<fs::path, std::set<std::string>> list_prefixes(const Selection& tests) {
  std::set<std::pair<const TestOrigin*, std::string_view>> sources;
  std::pair<const TestOrigin*, std::string_view> previous;
  for (const TestInfo* const test : tests) {
    const std::pair source(test->origin, test->declaration->location.file);
    if (source != previous && !source.second.empty() && !test->is_external && test->get_entry() == nullptr)
      sources.insert(source);
    previous = source;
  }
  std::error_code error;
  std::map<fs::path, std::set<std::string>> prefixes;
  std::map<std::pair<const TestOrigin*, std::string_view>, std::optional<fs::path>> directories;
  for (const auto& [origin, file] : sources) {
    const auto [directory, is_new] = directories.try_emplace({origin, file.substr(0, file.rfind('/') + 1)});
    if (is_new)
      directory->second =
          find_snapshot_directory(file, fs::absolute(origin->path, error), fs::current_path(error));
    if (directory->second) prefixes[*directory->second].insert(format_snapshot_prefix(file));
  }
  return prefixes;
}

/// Whether the source file that `prefix` stands for is gone from beside `directory`.
bool is_source_removed(const fs::path& directory, const std::string& prefix) {
  std::error_code error;
  return std::ranges::none_of(
      fs::directory_iterator(directory.parent_path(), error),
      [&](const fs::path& path) { return format_snapshot_prefix(path.native()) == prefix; });
}

}  // namespace

void UnusedSnapshots::on(const TestFinished& result) {
  used_paths_.insert_range(result.snapshots);
  if (result.verdict != Verdict::passed || result.is_resumed || result.is_flaky ||
      result.test->metadata->expected_failure)
    unfinished_tests_.push_back(result.test);
}

std::optional<std::string> UnusedSnapshots::format_note() const {
  std::multimap<std::string, std::string> unused_by_stem;
  for (const auto& [directory, prefixes] : list_prefixes(tests_)) {
    std::map<std::string, bool> is_prefix_known;
    std::error_code error;
    for (const fs::path& path : fs::directory_iterator(directory, error)) {
      const std::string name = path.filename();
      const std::optional<std::string_view> stem = parse_snapshot_stem(name);
      if (!stem || used_paths_.contains(path)) continue;
      const auto [entry, is_new] = is_prefix_known.try_emplace(name.substr(0, name.find('-') + 1));
      if (is_new)
        entry->second = prefixes.contains(entry->first) || is_source_removed(directory, entry->first);
      if (entry->second) unused_by_stem.emplace(*stem, path);
    }
  }
  for (const TestInfo* const test : unfinished_tests_) {
    if (unused_by_stem.empty()) break;
    // A test from add_test has no file, so its snapshots may be those of any.
    if (test->declaration->location.file.empty()) return std::nullopt;
    unused_by_stem.erase(format_snapshot_stem(test->declaration->location.file, test->get_local_name()));
  }
  if (unused_by_stem.empty()) return std::nullopt;

  constexpr std::size_t max_path_count = 100;
  std::string note = fmt::format("No test uses {}:", format_count(unused_by_stem.size(), "snapshot"));
  for (const std::string& path : unused_by_stem | std::views::values | std::views::take(max_path_count))
    note += "\n      " + path;
  return note;
}

}  // namespace sooner
