// Properties of the current process, and re-executing its program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/process/unique_fd.hpp"

namespace sooner {

/// Reads this process's resource counts through open files of /proc. Each count is 0 if there is no /proc.
class ProcessStats {
 public:
  /// In each mask, bit N - 1 stands for signal N.
  struct SignalDispositions {
    std::uint64_t ignored;
    std::uint64_t caught;
    bool operator==(const SignalDispositions&) const = default;
  };

  ProcessStats();

  [[nodiscard]] std::size_t count_threads() const;
  [[nodiscard]] std::size_t count_descriptors() const;
  /// Returns nothing if /proc/self/status cannot be read or parsed.
  [[nodiscard]] std::optional<SignalDispositions> read_signal_dispositions() const;
  /// Returns the content of /proc/self/timers, which lists the timers from timer_create.
  [[nodiscard]] std::string read_timers() const;

 private:
  UniqueFd task_directory_;
  UniqueFd descriptor_directory_;
  UniqueFd status_file_;
  UniqueFd timers_file_;
};

/// Returns the number of cores in this process's affinity mask, limited by its cgroup quota, and at least 1.
std::size_t count_available_cores();
/// Returns whether a tracer other than strace and ltrace is attached.
bool is_under_debugger();

/// Opens /dev/null as each of stdin, stdout and stderr that is closed, so that no file that sooner opens
/// later gets a standard descriptor.
void open_missing_standard_descriptors();

// These three return the values that the program was started with.
std::vector<std::string> get_initial_arguments();
std::vector<std::string> get_initial_environment();
std::string get_initial_working_directory();

/// Replaces this process with its own program, with the initial arguments and working directory and the
/// current environment. `inherited_descriptors` stay open. Returns only if exec fails, with errno set.
void reexecute_program(std::span<const int> inherited_descriptors = {});

}  // namespace sooner
