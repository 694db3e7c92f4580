// All that the runtime needs beyond the standard library. lib/worker/ and lib/lite/ each define it.
#pragma once

#include <optional>
#include <string>

#include "lib/runtime/source_location.hpp"

namespace sooner::platform {

/// Returns an id of the calling thread that no thread of another process has.
int get_thread_id();
/// Ends the calling thread, which is not the one that runs tests.
[[noreturn]] void exit_thread();
/// Whether this process is a child that a test has forked.
bool is_forked_by_test();

/// Creates a directory with a unique name in `parent`, and returns its path. On failure it sets errno.
std::optional<std::string> create_unique_directory(const std::string& parent);
/// Returns the name of the type of the exception that is being handled.
std::string get_exception_type_name();
/// Returns a phrase about the data that this exception carries besides its message, or an empty string.
std::string describe_exception_payload();
/// Calls `function(argument)`. If an exception is about to leave it, this may record where it was thrown.
/// Returns false if abandon_call has ended it.
bool call_observed(void (*function)(const void*), const void* argument);
/// Only where the library is compiled without exceptions: leaves the innermost call_observed.
[[noreturn]] void abandon_call();

/// May record the callers of the function whose check at `location` has just failed.
void record_callers(SourceLocation location);
/// Stops in a debugger, or else crashes.
void trap();
/// Returns the C string at `address` with its terminator, or nothing unless it is known to be readable.
std::optional<std::string> read_c_string(const void* address, std::size_t unit_size);

std::string get_executable_path();
/// Returns the working directory from before the first test.
std::string get_initial_directory();

}  // namespace sooner::platform
