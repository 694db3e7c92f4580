#include "lib/sources/test_files/build_cache.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <xxhash.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "lib/process/unique_fd.hpp"
#include "lib/runner/text.hpp"
#include "lib/sources/test_files/arguments.hpp"
#include "lib/sources/test_files/input_file.hpp"

namespace sooner::filetests {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
std::int64_t to_nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

/// The ctime, size and content hash of a file. All are zero if the file does not exist.
struct FileStamp {
  std::int64_t changed = 0;
  std::int64_t size = 0;
  std::uint64_t content = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileStamp, changed, size, content)

FileStamp read_stamp(const std::string& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? FileStamp{to_nanoseconds(file.st_ctim), file.st_size} : FileStamp();
}

/// Returns the content hash of `path`, or its ctime if the file is large: reading a library costs too much to
/// detect that only its timestamp changed.
std::uint64_t hash_content(const std::string& path, const FileStamp& stamp) {
  constexpr std::int64_t max_hashed_size = 1 << 20;
  return stamp.changed != 0 && stamp.size <= max_hashed_size ? hash_bytes(read_file(path)) : stamp.changed;
}

bool is_unchanged(const std::string& path, const FileStamp& cached) {
  const FileStamp current = read_stamp(path);
  return current.size == cached.size &&
         (current.changed == cached.changed || hash_content(path, current) == cached.content);
}

/// Returns the cache key of `command`. The key includes the ctime of each program among the leading
/// arguments, because the first may be a launcher for the next.
std::string compute_cache_key(const Command& command) {
  std::string text = command.working_directory;
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    text += '\0';
    text += get_environment_variable(name);
  }
  bool may_be_program = true;
  for (const std::string& argument : command.arguments) {
    text += '\0';
    text += argument;
    may_be_program &= !argument.starts_with('-');
    // An argument such as @flags names a response file.
    if (argument.starts_with('@'))
      text += std::to_string(read_stamp(fs::path(command.working_directory) / argument.substr(1)).changed);
    if (!may_be_program) continue;
    for (const auto directory : absl::StrSplit(
             absl::StrContains(argument, "/") ? command.working_directory : get_environment_variable("PATH"),
             ':'))
      text += std::to_string(read_stamp(fs::path(std::string(directory)) / argument).changed);
  }
  return text;
}

/// Returns the inputs of `step`. `dependency_file` is the text of a makefile in which each input also has its
/// own line, ending in a colon.
std::set<std::string> parse_dependency_file(const BuildStep& step, const std::string& dependency_file) {
  std::set<std::string> paths(step.sources.begin(), step.sources.end());
  const Arguments lines = absl::StrSplit(dependency_file, '\n');
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (!lines[i].ends_with(':')) continue;
    const std::string name = lines[i].substr(0, lines[i].size() - 1);
    paths.insert(fs::path(step.command.working_directory) /
                 absl::StrReplaceAll(name, {{"\\ ", " "}, {"\\#", "#"}, {"$$", "$"}}));
  }
  return paths;
}

std::vector<fs::path> get_search_directories(const BuildStep& step) {
  std::vector<fs::path> directories;
  for (const fs::path& source : step.sources) directories.push_back(source.parent_path() / "");
  const Arguments& arguments = step.command.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (const std::string_view flag : {"-I", "-iquote", "-isystem", "-L"}) {
      if (!arguments[i].starts_with(flag)) continue;
      const std::string directory = arguments[i] == flag && i + 1 < arguments.size()
                                        ? arguments[i + 1]
                                        : arguments[i].substr(flag.size());
      directories.push_back((fs::path(step.command.working_directory) / directory / "").lexically_normal());
    }
  }
  return directories;
}

/// Returns the paths at which a new file would shadow `path` in `search_directories`.
Arguments get_shadowing_paths(const fs::path& path, const std::vector<fs::path>& search_directories) {
  const std::string normalized_path = path.lexically_normal();
  std::set<std::string> names{path.filename()};
  for (const fs::path& directory : search_directories) {
    if (normalized_path.starts_with(directory.string()))
      names.insert(normalized_path.substr(directory.string().size()));
  }
  if (path.extension() == ".a" || path.extension() == ".so")
    names.insert({path.stem().string() + ".a", path.stem().string() + ".so"});
  Arguments shadowing_paths;
  for (const fs::path& directory : search_directories) {
    for (const std::string& name : names) shadowing_paths.push_back(directory / name);
  }
  return shadowing_paths;
}

/// Returns the stamps of `inputs` and of the absent files that would shadow them, or null if they cannot
/// validate a cached result.
Json collect_input_stamps(const BuildStep& step, const std::set<std::string>& inputs,
                          std::int64_t start_time) {
  Json stamps = Json::object();
  const std::vector<fs::path> search_directories = get_search_directories(step);
  for (const std::string& path : inputs) {
    FileStamp stamp = read_stamp(path);
    // An object file belongs to the cache, and may have been created within the same clock tick.
    if (stamp.changed == 0 || (stamp.changed >= start_time && !path.ends_with(".product"))) return {};
    stamp.content = hash_content(path, stamp);
    stamps[path] = stamp;
    if (path.starts_with("/usr/") || path.starts_with("/lib")) continue;
    // The dependency file omits headers that __has_include did not find.
    if (!step.is_link && absl::StrContains(read_file(path), "__has_include")) return {};
    for (const std::string& shadowing_path : get_shadowing_paths(path, search_directories)) {
      if (read_stamp(shadowing_path).changed == 0) stamps[shadowing_path] = FileStamp();
    }
  }
  return stamps;
}

std::optional<ProcessResult> load_cached_result(const std::string& path, const std::string& artifact_path) {
  try {
    const Json cached = Json::from_cbor(read_file(path));
    for (const auto& input : cached.at("inputs").items()) {
      if (!is_unchanged(input.key(), input.value())) return std::nullopt;
    }
    if (read_stamp(artifact_path).size != cached.at("size")) return std::nullopt;
    return ProcessResult{cached.at("status"), cached.at("output"), cached.at("errors")};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::expected<BuildArtifact, ProcessError> build_with_cache(BuildStep step, const fs::path& cache_directory) {
  const std::string stem =
      cache_directory / fmt::format("{:016x}", hash_bytes(compute_cache_key(step.command)));
  const std::string artifact_path = stem + ".product";
  const std::string metadata_path = stem + ".memo";
  const std::string dependency_file = stem + ".list";
  const UniqueFd lock(
      check_syscall(open((stem + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666), stem.c_str()));
  flock(lock.get(), LOCK_EX);
  if (std::optional<ProcessResult> cached = load_cached_result(metadata_path, artifact_path))
    return BuildArtifact{std::move(*cached), artifact_path};

  for (const std::string& stale : {metadata_path, dependency_file, artifact_path}) fs::remove(stale);
  Arguments& arguments = step.command.arguments;
  if (step.is_link) {
    arguments.insert(arguments.end(),
                     {"-Xlinker", "--dependency-file=" + dependency_file, "-o", artifact_path});
  } else {
    arguments.insert(arguments.end(), {"-MD", "-MP", "-MF", dependency_file, "-o", artifact_path});
  }
  timespec start_time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &start_time);
  ProcessOutcome outcome = run_command(step.command);
  if (!outcome) return std::unexpected(std::move(outcome.error()));
  ProcessResult& result = *outcome;

  // After a failed link or a missing header, the dependency file does not list the missing input.
  const bool is_cacheable =
      fs::exists(dependency_file) &&
      (result.wait_status == 0 || (!step.is_link && result.wait_status == W_EXITCODE(1, 0) &&
                                   !absl::StrContains(result.error_output, "fatal error")));
  const Json inputs =
      is_cacheable ? collect_input_stamps(step, parse_dependency_file(step, read_file(dependency_file)),
                                          to_nanoseconds(start_time))
                   : Json();
  if (!inputs.is_null()) {
    std::ofstream file(metadata_path, std::ios::binary);
    Json::to_cbor({{"inputs", inputs},
                   {"size", read_stamp(artifact_path).size},
                   {"status", result.wait_status},
                   {"output", result.output},
                   {"errors", result.error_output}},
                  file);
  }
  return BuildArtifact{std::move(result), artifact_path};
}

}  // namespace sooner::filetests
