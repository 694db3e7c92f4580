// The annotations that may follow the name of a test or a fixture.
#pragma once

#include <sooner/detail/print.hpp>

namespace sooner {

/// The result of the functions below. `text` and `value` are copies that are valid until the process exits.
struct [[nodiscard]] Annotation {
  enum class Kind {
    priority,
    tag,
    bug,
    summary,
    param,
    timeout,
    fresh_process,
    exclusive,
    expect_failure,
    disabled,
    input,
    always_run,
  };
  Kind kind;
  const char* text = "";
  const char* value = "";
  double number = 0;
};

namespace detail {
Annotation make_param(StringRef id, ErasedValue value);
void record_signature_item(StringRef id, ErasedValue value);
}  // namespace detail

/// A test with more `points` runs earlier. The default is 0.
Annotation priority(int points);
Annotation tag(detail::StringRef name);
Annotation bug(detail::StringRef id);
Annotation summary(detail::StringRef text);

/// Adds the item (`id`, `value`) to the test's signature. Tests with equal parameters count as similar.
template <class T>
Annotation param(detail::StringRef id, const T& value) {
  return detail::make_param(id, detail::make_erased_value(value));
}

/// Overrides --timeout for this test. If `seconds` is 0, the test has no timeout. The parentheses keep
/// the macro of <curses.h> from expanding.
Annotation(timeout)(double seconds);
template <class Duration>
  requires requires { Duration::period::num; }
Annotation(timeout)(Duration duration) {
  return (timeout)(static_cast<double>(duration.count()) * Duration::period::num / Duration::period::den);
}

/// Runs the test in a process that runs no other test.
Annotation fresh_process();
/// Tests with the same `resource` never run concurrently.
Annotation exclusive(detail::StringRef resource);
/// Inverts the verdict: the test passes if a check fails, and fails if none does.
Annotation expect_failure(detail::StringRef reason);
/// Skips the test, and reports `reason`.
Annotation disabled(detail::StringRef reason);

/// For --changed-only: adds the file at `path`, or everything in that directory, to the test's dependencies.
Annotation input(detail::StringRef path);
/// For --changed-only: selects the test even if no change affects it.
Annotation always_run();

}  // namespace sooner
