// One process of an entry, with its output and its framework's report. No member waits for it.
#pragma once

#include <array>

#include "lib/process/output_capture.hpp"
#include "lib/process/sandbox.hpp"
#include "lib/process/shared_memory.hpp"
#include "lib/process/temporary_directory.hpp"
#include "lib/sources/frameworks/driver.hpp"
#include "lib/sources/projects/entry.hpp"

namespace sooner {

class EntryProcess {
 public:
  struct Options {
    /// Returns the call that replaces the entry's arguments. If it is not set, they stay.
    std::function<FrameworkCall(const CallContext&)> make_call = {};
    /// The process can change nothing but a temporary directory of its own. This needs `make_call`.
    bool is_sandboxed = false;
    /// The output is also copied to this process's stdout.
    bool has_live_output = false;
    /// read_whole_output will be called, so no part of the output may be discarded.
    bool retains_output = false;
  };

  /// Starts the process. Throws std::runtime_error if it cannot be forked, or its files cannot be written.
  EntryProcess(const Entry& entry, const Options& options);
  EntryProcess(const EntryProcess&) = delete;
  EntryProcess& operator=(const EntryProcess&) = delete;
  ~EntryProcess();

  /// Returns the wait status, or nothing until the process has terminated and its descendants have closed its
  /// output, as CTest and Meson wait for both. It also drains the output, so it must be called regularly.
  std::optional<int> poll();
  /// Kills the process and its descendants, unless it has terminated. Returns its wait status.
  int kill();
  void send_signal(int signal) const { child_.send_signal(signal); }

  /// Returns the part of the report that has been written since the last call, up to a few megabytes.
  std::string read_report();
  /// Returns stdout and stderr, truncated as by `OutputCapture::read`.
  [[nodiscard]] std::string read_output() const;
  /// Returns all of stdout, and all of stderr too unless the entry's verdict depends on stdout alone.
  [[nodiscard]] std::string read_whole_output() const { return output_.read_untruncated(0, output_.size()); }
  [[nodiscard]] std::uint64_t get_output_size() const { return output_size_; }

  /// Returns a phrase such as "could not be started: ...", or nothing if exec has not failed.
  [[nodiscard]] std::optional<std::string> get_start_error() const;
  [[nodiscard]] bool has_sandbox_interfered() const { return shared_->sandbox.has_interfered; }
  /// Returns whether the framework was still running when the process ended, or nothing if it does not say.
  [[nodiscard]] std::optional<bool> has_exited_prematurely() const;
  [[nodiscard]] bool has_report_file() const { return !report_path_.empty(); }

  [[nodiscard]] pid_t get_id() const { return child_.get_id(); }
  /// Appends the descriptors that become readable when `poll` has something to do.
  void list_descriptors(std::vector<int>& descriptors) const;

 private:
  struct SharedState {
    SandboxState sandbox;
    std::array<char, 1024> start_error;
  };

  Command prepare_command(const Entry& entry);
  [[noreturn]] void run_child(Command command, const Entry& entry) const;

  const Options options_;
  std::optional<TemporaryDirectory> directory_;
  SharedMemory<SharedState> shared_;
  OutputCapture output_;
  std::optional<OutputCapture> error_output_;
  std::uint64_t output_size_ = 0;
  /// The last call of `poll` has drained so much that the pipe may fill before the next regular one.
  bool is_flooding_ = false;
  bool is_killed_ = false;
  std::string report_path_;
  std::string premature_exit_path_;
  std::uint64_t report_offset_ = 0;
  ChildProcess child_;
  UniqueFd pidfd_;
};

/// Returns the arguments and the environment variables of `entry`, for a call that uses `directory`.
CallContext make_call_context(const Entry& entry, std::string directory = {});

}  // namespace sooner
