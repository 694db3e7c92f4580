// Everything needed to write tests. Of the standard library it includes only <iosfwd> and
// <initializer_list>, so that a test file compiles at the speed of its own code.
#pragma once

// No choice of warnings or of clang-tidy's checks may report this header or its macros in a user's code.
#if !defined(SOONER_DEVELOPMENT) && defined(__GNUC__)
#pragma GCC system_header
#endif

#include <sooner/detail/annotations.hpp>
#include <sooner/detail/check_macros.hpp>
#include <sooner/detail/coroutine.hpp>
#include <sooner/detail/declare.hpp>
#include <sooner/detail/fixture.hpp>
#include <sooner/detail/matrix.hpp>
#include <sooner/detail/rows.hpp>

#ifdef GTEST_DEATH_TEST_
#include <sooner/detail/googletest_death.hpp>
#endif

namespace sooner {

/// Runs the tests that the command line in `argc` and `argv` selects, and returns the exit code for `main`.
[[nodiscard]] int run(int argc, char** argv);

/// Registers `body` as the test "fixture.name". Call it before `run`. If a TEST_FIXTURE is named `fixture`,
/// its hooks and annotations apply to the test.
template <class Callable, class... Annotations>
void add_test(detail::StringRef fixture, detail::StringRef name, Callable body,
              const Annotations&... annotations) {
  static_assert(
      !detail::asynchronous_result<detail::RemoveCvRef<decltype(body())>>,
      "add_test does not resume a coroutine or wait for a future. Pass a body that runs it to completion.");
  detail::register_callable(fixture, name, new Callable(static_cast<Callable&&>(body)),
                            [](void* callable) { static_cast<void>((*static_cast<Callable*>(callable))()); },
                            {annotations...});
}

/// Adds the item (`id`, `value`) to the running test's signature, for use in later runs.
template <class T>
void record_set(detail::StringRef id, const T& value) {
  detail::record_signature_item(id, detail::make_erased_value(value));
}

/// Records in the running test's signature that the test read `id`.
void record_read(detail::StringRef id);

/// Returns the path of an initially empty directory that only the running test uses. The directory is not
/// removed if the test does not pass.
const char* temp_dir();

}  // namespace sooner

#ifndef SOONER_NO_SHORT_MACROS
#include <sooner/detail/short_macros.hpp>
#else
#define SOONER_ASSERT_MACROS_ARE_OURS_
#endif
