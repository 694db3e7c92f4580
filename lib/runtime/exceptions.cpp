#include "lib/runtime/exceptions.hpp"

#include "lib/runtime/platform.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

std::string describe_with_causes(int max_cause_count) {
  std::string text = platform::get_exception_type_name();
  // This is the class that std::throw_with_nested derives from the user's.
  if (text.starts_with("std::_Nested_exception<") || text.starts_with("std::__nested<")) {
    text.erase(0, text.find('<') + 1);
    text.erase(text.find_last_not_of(' ', text.size() - 2) + 1);
  }
  if (const std::optional<std::string> message = get_current_exception_message())
    text += concat("(\"", *message, "\")");
  text += platform::describe_exception_payload();
  const auto* const outer = find_current_exception<std::nested_exception>();
  if (outer != nullptr && outer->nested_ptr() != nullptr && max_cause_count > 0)
    try_call([&] { outer->rethrow_nested(); },
             [&] { text += "\n  caused by: " + describe_with_causes(max_cause_count - 1); });
  return text;
}

}  // namespace

std::optional<std::string> get_current_exception_message() {
  if (const auto* const exception = find_current_exception<std::exception>())
    return exception->what() != nullptr ? exception->what() : "";
  if (const auto* const text = find_current_exception<std::string>()) return *text;
#ifdef __cpp_exceptions
  try {
    throw;
  } catch (const char* text) {
    return text != nullptr ? text : "";
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
#endif
  return std::nullopt;
}

std::string describe_current_exception() { return describe_with_causes(20); }

void rethrow_if_abort() {
#ifdef __cpp_exceptions
  // The unwinding that ends a thread is not a C++ exception, so it has no exception_ptr.
  if (!std::current_exception() || is_aborting_test()) throw;
#endif
}

}  // namespace sooner
