// Notices the edits in a tree of sources.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "lib/process/unique_fd.hpp"

namespace sooner {

class SourceWatcher {
 public:
  /// Watches the directories below `roots`, other than hidden ones and build directories. Throws UsageError
  /// if the system's limit on watches is too low.
  explicit SourceWatcher(const std::vector<std::filesystem::path>& roots);

  /// Waits up to `timeout`, and returns the files that have been edited, created or removed since the last
  /// call. If `is_busy`, a build or a test may be writing into the tree. Then a file that is not source code
  /// counts only if it existed before, and has not changed during each of the two previous runs too.
  std::set<std::filesystem::path> read_edits(std::chrono::milliseconds timeout, bool is_busy);
  /// Must be called before each build.
  void begin_run() {
    ++run_number_;
    ignored_files_.clear();
  }
  /// Returns the files whose changes since begin_run were taken for the output of the run.
  [[nodiscard]] const std::set<std::filesystem::path>& get_ignored_files() const { return ignored_files_; }

 private:
  struct File {
    /// For source code, once it has been written: a hash of its content.
    std::optional<std::size_t> content_hash = {};
    /// The last run during which it changed, or 0.
    int busy_run_number = 0;
    /// The number of consecutive runs, up to that one, during which it has changed.
    int busy_run_count = 0;
  };

  bool add_watch(const std::filesystem::path& directory);
  void watch_link_targets();
  void add_directory(const std::filesystem::path& directory, std::set<std::filesystem::path>* new_files);
  bool is_edit(const std::filesystem::path& path, bool is_busy);

  UniqueFd inotify_;
  std::map<int, std::filesystem::path> directories_;
  std::map<std::filesystem::path, File> files_;
  /// The sources that symbolic links stand for, until their directories are watched.
  std::vector<std::filesystem::path> link_targets_;
  std::set<std::filesystem::path> ignored_files_;
  int run_number_ = 0;
};

}  // namespace sooner
