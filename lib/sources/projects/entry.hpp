// One test as CTest or Meson knows it, in terms that are the same for both.
#pragma once

#include <optional>

#include "lib/process/subprocess.hpp"
#include "lib/runtime/metadata.hpp"

namespace sooner {

/// How the build system derives a verdict from the wait status and the output of an entry's process.
struct VerdictRules {
  enum class Protocol : std::uint8_t {
    ctest,
    /// Meson's `exitcode` and `gtest`.
    meson_exit_code,
    meson_tap,
    meson_rust,
  };

  Protocol protocol = Protocol::ctest;
  /// CTest's WILL_FAIL, or Meson's should_fail.
  bool is_inverted = false;
  /// CTest's SKIP_RETURN_CODE.
  std::optional<int> skip_exit_code = {};
  /// Meson's expected_exitcode.
  int pass_exit_code = 0;
  // These three are CMake regular expressions.
  std::vector<std::string> pass_patterns = {};
  std::vector<std::string> fail_patterns = {};
  std::vector<std::string> skip_patterns = {};

  /// Whether the verdict depends on stdout alone, so that stderr must be captured separately.
  [[nodiscard]] bool parses_stdout() const {
    return protocol == Protocol::meson_tap || protocol == Protocol::meson_rust;
  }
  /// Whether the output has no effect on the verdict, and the exit code 0 is a pass.
  [[nodiscard]] bool uses_only_exit_code() const {
    return !parses_stdout() && !is_inverted && skip_exit_code != 0 && pass_exit_code == 0 &&
           pass_patterns.empty() && fail_patterns.empty() && skip_patterns.empty();
  }
};

struct TimeoutRules {
  /// CTest's TIMEOUT_AFTER_MATCH: once the output matches one of `patterns`, the timeout is `duration` from
  /// that time.
  struct AfterMatch {
    Duration duration;
    std::vector<std::string> patterns;
  };

  /// The entry's own timeout, where zero means none. If it is not set, the run's timeout applies.
  std::optional<Duration> duration = {};
  std::optional<AfterMatch> after_match = {};
  /// If not 0, the process gets this signal at its timeout, and SIGKILL after `grace_period`.
  int signal = 0;
  Duration grace_period{};
};

/// Returns zero, which means no timeout, unless `seconds` is positive.
inline Duration convert_seconds(double seconds) {
  if (!(seconds > 0)) return {};
  return std::chrono::round<Duration>(std::chrono::duration<double>(std::min(seconds, 1e9)));
}

struct Entry {
  /// Unique in its project.
  std::string name;
  /// It includes any launcher. Its working directory is absolute, and so is its program if that was found. An
  /// environment variable without '=' is unset.
  Command command = {};
  /// Where the project declares the entry. The file is empty if that is unknown.
  std::string file = {};
  int line = 0;
  /// CTest's labels, or Meson's suites.
  std::vector<std::string> labels = {};
  bool is_disabled = false;
  /// Its program does not exist.
  bool is_unbuilt = false;
  /// If not empty, the entry does not run, and its verdict is an error with this message.
  std::string error = {};

  VerdictRules verdict_rules = {};
  TimeoutRules timeout = {};
  /// Absolute paths. If one is missing when the entry is to start, its verdict is an error.
  std::vector<std::string> required_files = {};

  /// No two entries with a lock of the same name run at the same time.
  std::vector<std::string> locks = {};
  std::size_t processor_count = 1;
  /// No other test may run at the same time.
  bool is_serial = false;
  /// Meson's priority: an entry starts only after all those with a higher value have started.
  int start_priority = 0;
  /// From CTest's COST: a preference for an earlier start, as the `priority` annotation is.
  int priority = 0;

  // These hold indexes into Project::entries. Together they form no cycle.
  /// From DEPENDS. Those of them that run must finish before this entry starts, whatever their verdicts.
  std::vector<std::size_t> dependencies = {};
  /// The set-ups of the fixtures that the entry requires. They run before it, and must not fail.
  std::vector<std::size_t> set_ups = {};
  /// The clean-ups of the fixtures that the entry requires. They run after it.
  std::vector<std::size_t> clean_ups = {};
  /// If the entry is a clean-up: the set-ups of its fixtures. Those that run must finish before it starts.
  std::vector<std::size_t> paired_set_ups = {};
};

}  // namespace sooner
