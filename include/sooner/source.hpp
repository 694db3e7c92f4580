// The interface for adding another framework's tests to a run. It requires only C++11.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace sooner {
namespace source {

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// A one-time set-up and teardown, as FIXTURE_SET_UP and FIXTURE_TEAR_DOWN are.
struct Fixture {
  std::string name;
  std::function<void()> set_up;
  std::function<void()> tear_down;
  /// The addresses of the fixture's code, as in Test::origin.
  std::vector<const void*> origins;
};

struct Test {
  /// The test is named "suite.name".
  std::string suite;
  std::string name;
  /// The location of the test, as "file:line".
  std::string place;
  std::function<void()> body;
  /// Null, or a result of `add_fixture`.
  const Fixture* fixture = nullptr;

  /// For a variant of a test: the names that all the variants share, and the parameters of this variant.
  std::string shared_suite;
  std::string shared_name;
  Pairs parameters;

  /// A description that is shown with a failure.
  std::string summary;
  /// Extra attributes of the test's element in a report.
  Pairs attributes;
  /// The reason why the test is skipped, or empty if it is enabled.
  std::string disabled;
  /// False if the framework's own filter excludes the test.
  bool is_wanted = true;
  /// For impact analysis: the function or vtable through which the framework reaches the test's code.
  const void* origin = nullptr;
};

// Call these before the run. Tests are in declared order as they are added, after those that macros declare.
const Fixture* add_fixture(Fixture fixture);
void add_test(Test test);
void add_worker_set_up(std::function<void()> set_up);

// These functions apply to the running test or hook. They do not abort it, and any thread may call them.
void fail(const std::string& message);
/// As `fail`, for a failure at `line` of `file`. `message` does not repeat that location.
void fail_at(const std::string& file, int line, const std::string& message);
void skip(const std::string& reason);
enum class Scope { test, suite, run };
void add_property(Scope scope, const std::string& key, const std::string& value);

/// A framework that owns `main`, and with it what happens before and after the tests.
struct Host {
  /// The whole command line. sooner ignores the arguments that belong to the program.
  std::vector<std::string> arguments;
  /// Flags of sooner's that the command line may override.
  std::vector<std::string> defaults;
  /// Another program is reading stdout, and expects GoogleTest's format.
  bool is_driven_by_tool = false;
  /// Printed ahead of the first line of that format.
  std::string preamble;
  bool prints_durations = true;
  /// The number of rounds through all the selected tests.
  unsigned round_count = 1;
  /// Whether a run that selects no enabled test fails.
  bool requires_test = false;

  // Both filters have the syntax of --gtest_filter.
  /// Applies to all tests.
  std::string shared_filter = "*";
  /// Applies to the tests that were not added here.
  std::string filter = "*";
  /// Returns whether the framework selects the test `name`, which was not added here and passes both filters.
  /// It is called in declared order.
  std::function<bool(const std::string& name)> wants;
  /// Called in the runner, just before it exits.
  std::function<void()> before_exit;
};

// A host calls `start`, `serve` and `finish` in that order. `start` makes the calling process the runner,
// which exits when the run is over. It returns only in a worker process, of which there may be many.
void start(const Host& host);
/// After `start`: whether the framework should print the progress of this process's tests as it does
/// natively. The runner then prints only what the framework does not know of.
bool prints_natively();
/// Runs this worker's tests. Call it after the framework's global set-up.
void serve();
/// Call it after the framework's global teardown. `main` should then return, with 0 unless `had_failures` is
/// set.
void finish(bool had_failures);

/// Makes `sooner::run` call `host_main` instead of running the tests itself.
void set_main(int (*host_main)(int argc, char** argv));

/// Call it before `main`. Replaces each of sooner's flags and their values in `argv` with `placeholder`, so
/// that the program's own parser does not refuse them.
void hide_flags(int argc, char** argv, char* placeholder);

/// Whether the program has tests that were written for sooner.
bool has_declared_tests();

// These functions serve a host's own listings. No test can be added after list_declared_tests.
/// Returns the name and the "file:line" of each test that was written for sooner.
Pairs list_declared_tests();
void print_help(const std::string& program);
/// Prints `message`, removes the stale reports that `arguments` would have replaced, and exits with 2.
[[noreturn]] void refuse_run(const std::vector<std::string>& arguments, const std::string& message);

}  // namespace source
}  // namespace sooner
