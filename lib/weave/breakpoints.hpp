// The breakpoints of one schedule. At every hook, each thread's stack is compared with their positions.
#pragma once

#include <sooner/weave.hpp>

#include <deque>
#include <optional>

#include "lib/weave/execution.hpp"

namespace sooner::weave {

class Breakpoints {
 public:
  struct Point {
    Position::Kind kind{};
    std::string scope;
    std::string callee;
    int line = 0;
    bool is_hit = false;
    /// True if the Breakpoint object has been destroyed.
    bool is_destroyed = false;
    /// True if any thread has executed code in the function or file `scope`.
    bool was_scope_entered = false;
    /// For each thread, the ID of its current visit of the position, or 0 if it is elsewhere.
    std::array<std::size_t, max_threads> visits{};
    /// The addresses of these two members identify the synchronisation objects of the two events.
    char arrival = 0;
    char resumption = 0;
  };

  /// Returns the breakpoints of the running schedule.
  static Breakpoints& get_current();

  /// Stops `self` if it has just reached a breakpoint. `function` is the name of the library function that
  /// `self` is calling, or null.
  void check_thread(Thread& self, const char* function);
  /// Returns an error message for the first breakpoint that no thread reached, or nullopt if all were
  /// reached.
  [[nodiscard]] std::optional<std::string> format_unreached_error() const;

  std::deque<Point> points;
};

}  // namespace sooner::weave
