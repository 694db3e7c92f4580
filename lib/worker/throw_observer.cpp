// Observes an exception that will leave the user's code, before it has unwound any frame.
//
// The unwinder first searches for a handler, and asks the std::type_info of each catch clause whether it
// matches. `ThrowObserver` has a type_info of our own, which takes note and declines.
#include <cxxabi.h>

#include <expected>

#include "lib/runtime/platform.hpp"
#include "lib/runtime/printer.hpp"
#include "lib/runtime/scoped_info.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/worker/crash_report.hpp"

namespace sooner {

/// The compiler would emit its type_info with the definition of `key`, which does not exist.
struct ThrowObserver {
  virtual void key();
};

class ThrowObserverType final : public std::type_info {
 public:
  ThrowObserverType() : type_info("N6sooner13ThrowObserverE") {}

  bool __do_catch(const type_info* thrown_type, void** /*object*/, unsigned /*outer*/) const override {
    if (*thrown_type == typeid(TestAborted) || *thrown_type == typeid(abi::__forced_unwind)) return false;
    // Unless a handler rethrows or wraps an exception, the scopes that were unwound before are unrelated.
    if (!std::current_exception()) take_unwound_info();
    if (get_context_settings().records_backtraces && !platform::is_forked_by_test()) record_throw_site();
    return false;
  }
};

alignas(ThrowObserverType) std::byte throw_observer_type[sizeof(ThrowObserverType)] asm(
    "_ZTIN6sooner13ThrowObserverE");

bool platform::call_observed(void (*function)(const void*), const void* argument) {
  [[maybe_unused]] static const auto* const type = new (throw_observer_type) ThrowObserverType;
  try {
    function(argument);
  } catch (const ThrowObserver&) {
    std::abort();
  }
  return true;
}

namespace {

template <class Error>
std::string describe_bad_expected_access() {
  try {
    throw;
  } catch (const std::bad_expected_access<Error>& exception) {
    return ", with the error " + format_value(detail::make_erased_value(exception.error()), {}).text;
  } catch (...) {
    return "";
  }
}

}  // namespace

std::string platform::describe_exception_payload() {
  if (!get_exception_type_name().starts_with("std::bad_expected_access<")) return "";
  return describe_bad_expected_access<std::string>() + describe_bad_expected_access<std::string_view>() +
         describe_bad_expected_access<const char*>() + describe_bad_expected_access<int>() +
         describe_bad_expected_access<std::error_code>() + describe_bad_expected_access<std::errc>();
}

}  // namespace sooner
