// The INFO and CAPTURE scopes of the calling thread.
#pragma once

#include <list>
#include <sooner/sooner.hpp>
#include <string>

namespace sooner {

struct InfoScope {
  /// It starts with a newline.
  std::string line;
  std::size_t id;
  int uncaught_exception_count;
};

/// Returns `values` formatted one after another. Strings have no quotes.
std::string join_values(std::initializer_list<detail::ErasedValue> values);

/// Returns the open scopes, outermost first, or null. A signal handler may iterate over them forwards.
const std::list<InfoScope>* get_open_info();
/// Returns a line for each open scope.
std::string format_open_info();
/// Returns and clears the lines of the scopes that exceptions have unwound.
std::string take_unwound_info();
/// Forgets all scopes. One in a suspended coroutine may outlive its test.
void reset_info();

}  // namespace sooner
