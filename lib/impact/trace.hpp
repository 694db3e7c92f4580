// The shared memory in which a traced process records what it executes and reads. The runner reads it after
// the process exits.
#pragma once

#include <array>
#include <atomic>

#include "lib/impact/snapshot.hpp"

namespace sooner::impact {

struct Access {
  enum class Kind : std::uint8_t {
    /// The process queried the existence or the metadata of the path.
    stat,
    /// The process opened the file for reading, or listed the directory.
    opened,
    /// The process created the path, so later accesses to it or below it are not inputs.
    created,
    /// Like `created`, where the result would have differed if the path had existed.
    created_exclusive,
    /// Like `created`, for a path that matches this mkstemp template.
    created_from_template,
    variable,
    working_directory,
    /// An operation that cannot be tracked, which `text` describes.
    untracked,
    // `declared` and `arguments` never occur in a trace.
    /// From the annotation `input`: a file, or a directory with all its content.
    declared,
    arguments,
    // Records store these values, so new kinds go at the end.
    /// The process tried to remove the path. The result depends on whether the path exists.
    removed,
    /// The process opened an existing file write-only, without truncating it.
    modified,
    /// The options and suppressions that the program defines for its sanitizers. Never in a trace.
    sanitizer_defaults,
    /// The process resolved the path with `realpath`.
    resolved,
    host_name,
    /// The process looked up a user, whose decimal ID is `text`.
    user,
    /// The process looked up the symbol `text` with `dlsym` in the default scope.
    symbol,
    /// The content of /proc/cpuinfo. Never in a trace.
    cpu_info,
  };
  Kind kind;
  /// An absolute path, the name of an environment variable or a description, depending on `kind`.
  std::string_view text;
  /// The stamp of the path at the time of the access.
  Hash stamp = 0;
};

/// A Trace is placed in zero-filled shared memory, of which few pages are ever accessed.
struct Trace {
  struct Patch {
    std::uint32_t address;
    SymbolId symbol_id;
  };
  /// The count of one module's elements in `patches`, which follow those of the preceding module.
  struct Patches {
    Hash module_name;
    std::uint32_t count;
  };
  /// The value of a flag in `executed`. A function that the fork server has executed is no longer patched in
  /// any worker.
  enum Mark : std::uint8_t { by_worker = 1, by_fork_server = 2 };

  /// Appends `access` to the log, unless it repeats a recent one. Any thread, forked child or signal handler
  /// may call this.
  void record_access(const Access& access);
  /// Returns the accesses in order of first occurrence. Their texts are valid until `clear`. If the log
  /// overflowed or is incomplete, returns one `untracked` access.
  [[nodiscard]] std::vector<Access> get_accesses() const;
  /// Resets the trace for the next process. Flags that the fork server has set are preserved.
  void clear(SymbolId symbol_id_count);

  /// Whether the process must exit once its tests are declared.
  bool is_probe;
  std::atomic<bool> is_installed;
  std::atomic<bool> has_declared_tests;
  /// Whether the process has started a thread or a child process.
  std::atomic<bool> is_concurrent;
  /// Whether the log has the inputs of the time zone.
  std::atomic<bool> has_time_zone;
  std::atomic<std::uint64_t> log_size;
  std::array<std::uint8_t, max_symbol_count> executed;

  std::array<Patches, 4096> modules;
  std::array<Patch, max_symbol_count> patches;

  /// Hashes of recent accesses, so that a loop does not fill the log.
  std::array<std::atomic<Hash>, 512> recent_hashes;
  std::array<char, 16 << 20> log;
};

}  // namespace sooner::impact
