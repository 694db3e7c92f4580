// The C library functions that access state outside the process, and the accesses that a call to each
// implies.
#pragma once

#include <span>

#include "lib/impact/trace.hpp"

namespace sooner::impact {

struct LibraryCall {
  Trace& trace;
  std::string_view function;
  /// The first six integer arguments.
  std::span<const std::uintptr_t> arguments;
  bool is_from_sooner;
};

struct LibraryFunction {
  const char* name;
  /// Records the accesses of `call`. It runs before the real function, and must be async-signal-safe.
  void (*observe)(const LibraryCall& call);
};

constexpr std::size_t max_library_functions = 160;
std::span<const LibraryFunction> get_library_functions();

/// Returns a hash of the metadata of `path`, which changes whenever the file or the directory's list of
/// entries does. Returns 0 if `path` does not exist, and a constant for a directory unless `is_opened`.
Hash get_file_stamp(const char* path, bool is_opened);

}  // namespace sooner::impact
