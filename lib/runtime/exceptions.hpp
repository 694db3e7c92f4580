// Catches and inspects exceptions, also where the library is compiled without them.
#pragma once

#include <exception>
#include <optional>
#include <string>

namespace sooner {

// Call these three functions in a catch block.
/// Returns the message of a std::exception or of a thrown string, and nothing for any other type.
std::optional<std::string> get_current_exception_message();
/// Returns the type and the message, such as `std::runtime_error("no disk")`, and a line for each nested
/// cause.
std::string describe_current_exception();
/// Rethrows the exception if it ends a test or a thread.
void rethrow_if_abort();

/// Returns the exception that is being handled if it is a `T`, and otherwise null.
template <class T>
const T* find_current_exception() {
#ifdef __cpp_exceptions
  try {
    if (std::current_exception()) throw;
  } catch (const T& exception) {
    return &exception;
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
#endif
  return nullptr;
}

/// Calls `code`, and calls `handler` in a catch block if it throws anything but what rethrow_if_abort
/// rethrows.
template <class Code, class Handler>
void try_call(const Code& code, [[maybe_unused]] const Handler& handler) {
#ifdef __cpp_exceptions
  try {
    code();
  } catch (...) {
    rethrow_if_abort();
    handler();
  }
#else
  code();
#endif
}

}  // namespace sooner
