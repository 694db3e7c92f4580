#include "lib/app/source_watcher.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>

#include <array>
#include <ranges>

#include "lib/runner/errors.hpp"
#include "lib/sources/projects/cmake_directory.hpp"
#include "lib/sources/projects/project.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

/// Returns whether `name` is hidden, or is that of an editor's temporary file.
bool is_ignored(std::string_view name) {
  return name.starts_with('.') || name.starts_with('#') || name.ends_with('~') || name.ends_with(".swp") ||
         name.ends_with(".tmp") || name == "4913" || name == "__pycache__" || name == "CMakeFiles";
}

bool is_source_code(const fs::path& path) {
  static const std::set<std::string> extensions{
      ".c",   ".cc",  ".cpp",   ".cxx", ".c++", ".cppm", ".ixx",   ".cu",    ".h",      ".hh", ".hpp",
      ".hxx", ".inc", ".inl",   ".ipp", ".tcc", ".tpp",  ".def",   ".in",    ".S",      ".s",  ".asm",
      ".l",   ".y",   ".proto", ".py",  ".sh",  ".rs",   ".cmake", ".build", ".options"};
  return extensions.contains(path.extension()) || path.filename() == "CMakeLists.txt";
}

}  // namespace

SourceWatcher::SourceWatcher(const std::vector<fs::path>& roots)
    : inotify_(check_syscall(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "inotify_init1")) {
  for (const fs::path& root : roots) add_directory(root, nullptr);
  watch_link_targets();
}

/// Returns false if `directory` is gone, or is watched already.
bool SourceWatcher::add_watch(const fs::path& directory) {
  const int watch =
      inotify_add_watch(inotify_.get(), directory.c_str(), IN_CLOSE_WRITE | IN_MOVE | IN_DELETE | IN_CREATE);
  if (watch < 0 && errno == ENOSPC)
    throw UsageError(
        fmt::format("cannot watch {}. Raise the sysctl fs.inotify.max_user_watches.", directory.string()));
  std::error_code ignored;
  if (watch < 0 || (directories_.contains(watch) && fs::exists(directories_[watch], ignored))) return false;
  directories_[watch] = directory;
  return true;
}

/// Adds the files that it finds to `new_files` if that is set, and otherwise counts them as known.
void SourceWatcher::add_directory(const fs::path& directory, std::set<fs::path>* new_files) {
  if (!add_watch(directory)) return;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    const fs::path& path = entry.path();
    if (is_ignored(path.filename().string())) continue;
    if (entry.is_directory(ignored)) {
      if (fs::exists(path / "CMakeLists.txt", ignored) || !detect_build_system(path))
        add_directory(path, new_files);
      continue;
    }
    if (entry.is_symlink(ignored) && is_source_code(path))
      link_targets_.push_back(fs::canonical(path, ignored));
    if (new_files != nullptr) {
      new_files->insert(path);
    } else {
      files_.try_emplace(path);
    }
  }
}

/// This follows add_directory, which would not enter a directory that has a watch.
void SourceWatcher::watch_link_targets() {
  for (const fs::path& target : std::exchange(link_targets_, {})) add_watch(target.parent_path());
}

bool SourceWatcher::is_edit(const fs::path& path, bool is_busy) {
  std::error_code ignored;
  if (!files_.contains(path) && !fs::exists(path, ignored)) return false;
  const auto [entry, is_new] = files_.try_emplace(path);
  File& file = entry->second;
  if (is_source_code(path)) {
    // A build may generate the same source each time.
    const std::size_t hash = std::hash<std::string>()(read_file_if_any(path));
    const bool has_changed = file.content_hash != hash;
    file.content_hash = hash;
    return has_changed || !is_busy;
  }
  if (!is_busy) return true;
  // Nothing tells who has written the file, but only an output changes in run after run.
  constexpr int min_output_run_count = 3;
  if (file.busy_run_number != run_number_)
    file.busy_run_count = file.busy_run_number == run_number_ - 1 ? file.busy_run_count + 1 : 1;
  if (is_new) file.busy_run_count = min_output_run_count;
  file.busy_run_number = run_number_;
  if (file.busy_run_count < min_output_run_count) return true;
  ignored_files_.insert(path);
  return false;
}

std::set<fs::path> SourceWatcher::read_edits(std::chrono::milliseconds timeout, bool is_busy) {
  pollfd readable{inotify_.get(), POLLIN, 0};
  poll(&readable, 1, static_cast<int>(timeout.count()));
  std::set<fs::path> paths;
  bool has_lost_events = false;
  alignas(inotify_event) std::array<char, 64 << 10> buffer;
  for (ssize_t size = read(inotify_.get(), buffer.data(), buffer.size()); size > 0;
       size = read(inotify_.get(), buffer.data(), buffer.size())) {
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(next);
      next += sizeof(inotify_event) + event.len;
      has_lost_events |= (event.mask & IN_Q_OVERFLOW) != 0;
      if (event.len == 0 || is_ignored(event.name)) continue;
      const fs::path path = directories_[event.wd] / event.name;
      if ((event.mask & IN_ISDIR) != 0) {
        if ((event.mask & (IN_CREATE | IN_MOVED_TO)) != 0) add_directory(path, &paths);
        if ((event.mask & IN_MOVED_FROM) == 0) continue;
        for (const fs::path& file : files_ | std::views::keys) {
          if (file.string().starts_with(path.string() + '/')) paths.insert(file);
        }
      } else if ((event.mask & IN_CREATE) == 0) {
        paths.insert(path);
      }
    }
  }
  watch_link_targets();
  std::erase_if(paths, [&](const fs::path& path) { return !is_edit(path, is_busy); });
  if (has_lost_events) paths.insert(directories_.begin()->second);
  return paths;
}

}  // namespace sooner
