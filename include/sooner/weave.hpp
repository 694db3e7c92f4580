// Runs a scenario's threads one step at a time, in many orders. It needs the pkg-config module sooner-weave.
#pragma once

#include <sooner/sooner.hpp>

namespace sooner::weave {

struct Options {
  /// The search ends after `schedules` schedules or `seconds` seconds, whichever comes first.
  unsigned long schedules = 100'000;
  double seconds = 5;
  /// A schedule with more steps counts as endless.
  unsigned long steps = 200'000;
  /// Sleeps and timeouts shorter than this many seconds may end while other threads can still run.
  double longest_stall = 1;
  /// Whether one wait on a condition variable in each schedule may wake up spuriously.
  bool spurious_wake_ups = true;
  /// Whether to skip the orders that differ only in steps that cannot affect each other.
  bool reduces = true;
  /// The random seed for sampled schedules.
  unsigned long seed = 0;
  /// Name prefixes of the functions or libraries that may be called although they are not instrumented.
  std::initializer_list<const char*> trusted = {};
  /// How many loads in a schedule may see an older store that C++ allows. 0 is sequential consistency, in
  /// which a weak compare-exchange does not fail spuriously either.
  unsigned stale_reads = 1;
  /// Name prefixes of the functions whose data races are intended, such as "boost::lockfree::".
  std::initializer_list<const char*> ignored_races = {};
  /// Whether a schedule fails if it leaks memory although an earlier one leaked none.
  bool finds_leaks = true;
};

struct Result {
  unsigned long schedules = 0;
  /// True if no unexplored order could have a different outcome, within the bounds of the options.
  bool exhausted = false;
  /// True if the scenario failed, which also fails the test.
  bool failed = false;
};

/// A location in the code under test.
struct Position {
  enum class Kind { before_call, after_call, line };
  Kind kind;
  /// The name of the calling function, or of the file for Kind::line.
  const char* scope;
  const char* callee;
  int line;
};

/// Returns the position just before `caller` calls `callee`. Either name may be qualified, as in
/// "Tickets::next".
inline Position before_call(const char* caller, const char* callee) {
  return {Position::Kind::before_call, caller, callee, 0};
}
inline Position after_call(const char* caller, const char* callee) {
  return {Position::Kind::after_call, caller, callee, 0};
}
inline Position line(const char* file, int number) { return {Position::Kind::line, file, "", number}; }

/// Stops the first thread that reaches the position, once. The test fails if none does.
class [[nodiscard]] Breakpoint {
 public:
  explicit Breakpoint(Position position);
  Breakpoint(const Breakpoint&) = delete;
  Breakpoint& operator=(const Breakpoint&) = delete;
  /// Resumes the stopped thread, if `resume` has not been called.
  ~Breakpoint();

  /// Blocks until a thread has stopped at the breakpoint.
  void await() const;
  void resume() const;

 private:
  unsigned index_;
};

inline Breakpoint breakpoint(Position position) { return Breakpoint(position); }

namespace detail {

/// A type-erased thread routine and its argument.
struct ThreadTask {
  void* (*call)(void*);
  void* callable;
  decltype(sizeof 0) callable_size;
};

template <class Callable>
ThreadTask make_thread_task(Callable& callable) {
  const auto call = [](void* erased) -> void* {
    static_cast<void>((*static_cast<Callable*>(erased))());
    return nullptr;
  };
  return {call, &callable, sizeof callable};
}

enum class Mode { run, sweep, explore };

// Runs `scenario` in `mode`. The name is chosen so that an undefined-symbol error states the fix.
Result link_with_the_libs_of_sooner_weave(Mode mode, ThreadTask scenario, const Options& options);
void run_threads(std::initializer_list<ThreadTask> tasks);

}  // namespace detail

/// Runs `scenario` in one schedule, in which each thread runs until it blocks or reaches a breakpoint.
template <class Scenario>
Result run(Scenario scenario, const Options& options = {}) {
  return detail::link_with_the_libs_of_sooner_weave(detail::Mode::run, detail::make_thread_task(scenario),
                                                    options);
}

/// Runs `scenario` once for each step of each thread, preempting that thread at that step while the others
/// run as far as they can.
template <class Scenario>
Result sweep(Scenario scenario, const Options& options = {}) {
  return detail::link_with_the_libs_of_sooner_weave(detail::Mode::sweep, detail::make_thread_task(scenario),
                                                    options);
}

/// Sweeps `scenario`, then enumerates all orders, and samples them if there are too many for `options`.
template <class Scenario>
Result explore(Scenario scenario, const Options& options = {}) {
  return detail::link_with_the_libs_of_sooner_weave(detail::Mode::explore, detail::make_thread_task(scenario),
                                                    options);
}

/// Runs each of `callables` in its own thread and joins them all. Calling this outside a scenario is an
/// error.
template <class... Callables>
void threads(Callables... callables) {
  detail::run_threads({detail::make_thread_task(callables)...});
}

}  // namespace sooner::weave
