// Sets up the tracing of a process, and reads the trace afterwards.
#pragma once

#include "lib/impact/test_dependencies.hpp"
#include "lib/process/shared_memory.hpp"

namespace sooner::impact {

struct Observation {
  SymbolSet symbol_ids;
  /// Only the fields that derive from the trace are set.
  TestDependencies record;
};

class TraceSession {
 public:
  /// Prepares patches for the functions of `snapshot` that are not in `ignored`. `get_descriptor`
  /// requires `is_file_backed`. Throws std::runtime_error if there are too many modules.
  TraceSession(const Snapshot& snapshot, const SymbolSet& ignored, bool is_file_backed);

  /// Starts tracing this process and the children that it forks.
  void install_in_fork_server() const;
  /// Returns the ChildRequest::trace_descriptor that makes a program traced from before its first static
  /// initializer.
  [[nodiscard]] int get_descriptor() const { return trace_.get_descriptor(); }

  /// Returns what the traced process executed and read, or nullopt if tracing could not be installed. The
  /// process must have exited.
  std::optional<Observation> read_observation(InputTracker& input_tracker,
                                              std::string_view worker_directory) const;
  void clear() const { trace_->clear(snapshot_.symbol_id_count); }

  [[nodiscard]] Trace& get_trace() const { return *trace_; }

 private:
  const Snapshot& snapshot_;
  SharedMemory<Trace> trace_;
  std::vector<SymbolId> opaque_symbols_;
};

/// Re-executes the program as a probe, and returns what it executes and reads before its first test.
Observation probe_startup(const Snapshot& snapshot, InputTracker& input_tracker);

/// Returns whether this process is the start-up probe. If so, the caller must declare the tests and then call
/// `end_probe`.
bool is_probe();
[[noreturn]] void end_probe();

}  // namespace sooner::impact
