#include "lib/impact/input_tracker.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "lib/impact/library_calls.hpp"
#include "lib/impact/sanitizer_settings.hpp"
#include "lib/impact/system_inputs.hpp"
#include "lib/process/current_process.hpp"
#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace {

namespace fs = std::filesystem;
using Kind = Access::Kind;

bool is_path(Kind kind) { return kind == Kind::stat || kind == Kind::opened || kind == Kind::declared; }

Hash hash_file_content(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Hash digest = file.is_open() ? 1 : 2;
  for (std::string block(1 << 16, '\0'); file.read(block.data(), std::ssize(block)).gcount() > 0;)
    digest = hash(std::string_view(block).substr(0, file.gcount()), digest);
  return digest;
}

/// Returns whether `path` is a regular file that is old enough for its stamp to be trusted. Timestamps are
/// coarse, so a file that has just been written can change again and keep its stamp.
bool has_reliable_stamp(const char* path) {
  struct stat file{};
  return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_ctime < std::time(nullptr) - 2;
}

/// Returns whether the content of `path` is either constant or different in every run, and so is no input.
bool is_ignored_path(std::string_view path) {
  if (contains(path, "/cwd/") || contains(path, "/root/")) return false;
  if (starts_with_any(path, {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/std",
                             "/dev/fd/", "/proc/self", "/proc/thread-self"})) {
    return true;
  }
  return path.starts_with("/proc/") && std::isdigit(static_cast<unsigned char>(path.substr(6).front())) != 0;
}

bool is_volatile_path(const std::string& path) {
  std::error_code ignored;
  return starts_with_any(path, {"/proc/", "/sys/"}) || fs::is_other(path, ignored);
}

std::string normalize_path(std::string_view path) {
  std::string normal = fs::path(path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

/// The paths that a process has created.
class CreatedPaths {
 public:
  void add(std::string path) { paths_.insert(std::move(path)); }
  void add_template(std::string pattern) { patterns_.insert(std::move(pattern)); }

  [[nodiscard]] bool contains_path(std::string_view path) const {
    const auto matches_template = [&](const std::string& pattern) {
      return path.size() >= pattern.size() &&
             (path.size() == pattern.size() || path[pattern.size()] == '/') &&
             path.starts_with(std::string_view(pattern).substr(0, pattern.rfind("XXXXXX"))) &&
             // A path that still exists may have existed before the run.
             get_file_stamp(std::string(path.substr(0, pattern.size())).c_str(), false) == 0;
    };
    if (std::ranges::any_of(patterns_, matches_template)) return true;
    for (; !path.empty(); path = path.substr(0, std::min(path.rfind('/'), path.size() - 1))) {
      if (paths_.contains(std::string(path))) return true;
    }
    return false;
  }

 private:
  absl::flat_hash_set<std::string> paths_;
  absl::flat_hash_set<std::string> patterns_;
};

std::string format_input(const Input& input) {
  switch (input.kind) {
    case Kind::variable: return "the environment variable " + input.name;
    case Kind::working_directory: return "the working directory";
    case Kind::arguments: return "the program's arguments";
    case Kind::sanitizer_defaults: return "the program's default sanitizer options";
    case Kind::host_name: return "the host name";
    case Kind::user: return "the user with the ID " + input.name;
    case Kind::symbol: return "the definition of the symbol " + input.name;
    default: return input.name;
  }
}

}  // namespace

InputTracker::InputTracker(std::string arguments) : arguments_(std::move(arguments)) {}

InputTracker::~InputTracker() = default;

Input InputTracker::capture_input(Kind kind, std::string name) {
  Input input{kind, std::move(name)};
  if (is_path(kind)) {
    if (has_reliable_stamp(input.name.c_str())) input.stamp = get_file_stamp(input.name.c_str(), true);
    input.digest = hash_path(input);
  } else if (kind == Kind::removed) {
    input.digest = get_file_stamp(input.name.c_str(), false) != 0 ? 1 : 0;
  } else if (kind == Kind::sanitizer_defaults) {
    input.digest = hash(get_sanitizer_defaults());
  } else if (kind == Kind::resolved) {
    input.digest = hash_resolved_path(input.name);
  } else if (kind == Kind::host_name) {
    input.digest = hash_host_name();
  } else if (kind == Kind::user) {
    input.digest = hash_user_entry(input.name);
  } else if (kind == Kind::symbol) {
    input.digest = hash_symbol_lookup(input.name);
  } else if (kind == Kind::cpu_info) {
    input.digest = hash_cpu_info();
  } else if (kind == Kind::variable) {
    input.digest = hash_environment_variable(input.name);
  } else if (kind == Kind::working_directory) {
    std::error_code ignored;
    input.digest = hash(fs::current_path(ignored).native(), hash(get_initial_working_directory()));
  } else {
    input.digest = hash(arguments_);
  }
  return input;
}

Hash InputTracker::hash_path(const Input& input) {
  std::error_code ignored;
  const fs::file_status status = fs::status(input.name, ignored);
  Hash digest = hash(fs::read_symlink(input.name, ignored).native(), static_cast<Hash>(status.type()));
  if (fs::is_regular_file(status)) {
    const auto [cached, is_new] = content_hashes_.try_emplace(input.stamp);
    if (is_new || input.stamp == 0) cached->second = hash_file_content(input.name);
    return hash(cached->second, digest + static_cast<Hash>(status.permissions()));
  }
  if (!fs::is_directory(status) || input.kind == Kind::stat) return digest;
  const auto add = [&](const auto& entries) {
    for (auto entry = begin(entries); entry != end(entries); entry.increment(ignored)) {
      const std::string& path = entry->path();
      // A symbolic link to a directory is not followed, since it may form a cycle.
      digest += hash(path, input.kind == Kind::declared ? capture_input(Kind::stat, path).digest
                                                        : static_cast<Hash>(entry->is_directory(ignored)));
    }
  };
  if (input.kind == Kind::declared) {
    add(fs::recursive_directory_iterator(input.name, ignored));
  } else {
    add(fs::directory_iterator(input.name, ignored));
  }
  return digest;
}

/// Hashes both the initial and the current value of `name`. The program may have changed the variable since
/// it started, and may have read either value.
Hash InputTracker::hash_environment_variable(const std::string& name) {
  if (first_environment_.empty()) first_environment_ = get_initial_environment();
  const auto first = std::ranges::find_if(first_environment_, [&](std::string_view entry) {
    return entry.starts_with(name) && entry.substr(name.size()).starts_with('=');
  });
  const char* current_value = std::getenv(name.c_str());
  return hash(first != first_environment_.end() ? *first : "",
              current_value != nullptr ? hash(current_value) : 0);
}

std::optional<std::string> InputTracker::find_change(std::span<const Input> inputs) {
  for (const Input& input : inputs) {
    const auto [current, is_new] = current_digests_.try_emplace(std::pair(input.kind, input.name));
    if (is_new) {
      const bool is_unchanged = input.stamp != 0 && input.stamp == get_file_stamp(input.name.c_str(), true);
      current->second = is_unchanged ? input.digest : capture_input(input.kind, input.name).digest;
    }
    if (current->second != input.digest) return format_input(input);
  }
  return std::nullopt;
}

ObservedInputs InputTracker::resolve_accesses(std::span<const Access> accesses,
                                              std::string_view worker_directory) {
  ObservedInputs observed;
  CreatedPaths created_paths;
  if (!worker_directory.empty()) created_paths.add(normalize_path(worker_directory));
  absl::flat_hash_set<std::pair<Kind, std::string_view>> seen;
  absl::flat_hash_set<std::string> modified_paths;
  for (const Access& access : accesses) {
    if (!seen.emplace(access.kind, access.text).second) continue;
    std::string text(access.text);
    if (access.kind == Kind::untracked) {
      observed.untracked_reason = text;
    } else if (access.kind == Kind::created || access.kind == Kind::created_exclusive) {
      const std::string path = normalize_path(text);
      if (access.kind == Kind::created_exclusive && !created_paths.contains_path(path)) {
        // The process depends on the path's absence. If the path still exists afterwards, the next run may
        // take another branch.
        observed.inputs.push_back(capture_input(Kind::stat, text));
        if (get_file_stamp(text.c_str(), false) != 0) observed.modified_input_path = path;
      }
      created_paths.add(path);
    } else if (access.kind == Kind::removed) {
      const std::string path = normalize_path(text);
      if (created_paths.contains_path(path)) continue;
      observed.inputs.push_back(capture_input(Kind::removed, text));
      if (observed.inputs.back().digest != access.stamp) observed.modified_input_path = path;
    } else if (access.kind == Kind::modified) {
      modified_paths.insert(normalize_path(text));
    } else if (access.kind == Kind::created_from_template) {
      created_paths.add_template(normalize_path(text));
    } else if (access.kind == Kind::symbol && !is_trackable_symbol(text)) {
      observed.untracked_reason = "calls dlsym for " + text;
    } else if (access.kind == Kind::opened && text == "/proc/cpuinfo") {
      observed.inputs.push_back(capture_input(Kind::cpu_info, text));
    } else if (!is_path(access.kind) && access.kind != Kind::resolved) {
      observed.inputs.push_back(capture_input(access.kind, text));
    } else if (const std::string path = normalize_path(text);
               is_ignored_path(path) || created_paths.contains_path(path)) {
      continue;
    } else if (access.kind == Kind::opened && is_volatile_path(path)) {
      observed.untracked_reason = "opens " + path;
    } else {
      // The path is not normalised, because `..` after a symbolic link does not cancel the link.
      observed.inputs.push_back(capture_input(access.kind, text));
      if (get_file_stamp(text.c_str(), access.kind == Kind::opened) != access.stamp)
        observed.modified_input_path = path;
      // Each run modifies the file again before reading it.
      if (modified_paths.contains(path)) observed.modified_input_path = path;
    }
  }
  return observed;
}

}  // namespace sooner::impact
