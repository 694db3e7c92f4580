// Registers a TEST with the library. Before main, registration only passes constants. Annotations and rows
// are evaluated later, by the test's MetadataFunction, so they may use any global variable.
#pragma once

#include <sooner/detail/annotations.hpp>

namespace sooner::detail {

enum class InvocationStep { create, body, destroy };
/// Performs one step on the test's `object` and returns the object. For `create`, it returns a new object.
using TestInvoker = void* (*)(InvocationStep, void* object);

/// Collects the annotations and the axes of a test or a fixture. The library defines it.
class MetadataBuilder;
using MetadataFunction = void (*)(MetadataBuilder&);

void add_annotations(MetadataBuilder&, std::initializer_list<Annotation> annotations);

/// Registers a test and returns true. The text of `site` is "Fixture.name". `fixture` is the type_id of the
/// fixture's tag, or null if the test has no fixture.
bool register_test(CheckSite site, const void* fixture, TestInvoker invoker,
                   MetadataFunction metadata_function);
bool register_test(CheckSite site, const void* fixture, TestInvoker invoker);
/// Registers the test "fixture.name", whose body is `call(callable)`.
void register_callable(StringRef fixture, StringRef name, void* callable, void (*call)(void*),
                       std::initializer_list<Annotation> annotations);

/// The address of this variable identifies `T` without RTTI.
template <class T>
inline char type_id = 0;

struct NoFixture {};

/// TEST passes `struct sooner_fixture_X` as `Tag`. That finds the tag that TEST_FIXTURE(X) defined, or else
/// declares an incomplete type.
template <class Tag>
struct FixtureTraits {
  using type = NoFixture;
  static constexpr const void* key = nullptr;
};
template <complete Tag>
struct FixtureTraits<Tag> {
  using type = Tag::type;
  static constexpr const void* key = &type_id<Tag>;
};

/// The TestInvoker of `Test`. A test without a fixture runs completely in one call, whatever `step` is.
template <class Test>
void* invoke_test(InvocationStep step, void* object) {
  if constexpr (__is_base_of(NoFixture, Test)) {
    Test test;
    test.sooner_body();
  } else if (step == InvocationStep::create) {
    return new Test();
  } else if (step == InvocationStep::body) {
    static_cast<Test*>(object)->sooner_body();
  } else {
    delete static_cast<Test*>(object);
  }
  return object;
}

}  // namespace sooner::detail

// This is a named function because a lambda's symbol has a sequence number, so that adding a test would
// rename the lambdas after it.
#define SOONER_METADATA_FUNCTION_(name, ...)                          \
  void name(::sooner::detail::MetadataBuilder& sooner_builder) {      \
    ::sooner::detail::add_annotations(sooner_builder, {__VA_ARGS__}); \
  }

#define SOONER_DECLARE_TEST_(id, text, tag, ...)                                                      \
  SOONER_ASSERT_MACROS_ARE_OURS_                                                                      \
  namespace {                                                                                         \
  struct id final : ::sooner::detail::FixtureTraits<struct tag>::type {                               \
    void sooner_body();                                                                               \
  };                                                                                                  \
  __VA_OPT__(SOONER_METADATA_FUNCTION_(id##_describe, __VA_ARGS__))                                   \
  [[maybe_unused]] const bool id##_declared =                                                         \
      ::sooner::detail::register_test(SOONER_SITE_(text), ::sooner::detail::FixtureTraits<tag>::key,  \
                                      ::sooner::detail::invoke_test<id> __VA_OPT__(, id##_describe)); \
  }                                                                                                   \
  void id::sooner_body()

// Pasting an argument to an empty __VA_OPT__ passes it on without expanding it, so a test may be named
// `errno`.
#define SOONER_TEST(fixture, ...) \
  SOONER_TEST_##__VA_OPT__(NAMED_)(__VA_OPT__()##fixture, __VA_OPT__()##__VA_ARGS__)
#define SOONER_TEST_(...)                                                       \
  static_assert(false, "TEST takes two identifiers. Write TEST(Suite, name)."); \
  [[maybe_unused]] static void SOONER_EXPANDED_PASTE_(sooner_invalid_test_, __LINE__)()
#define SOONER_TEST_NAMED_(fixture, name, ...)                                                           \
  SOONER_DECLARE_TEST_(sooner_test_##fixture##_dot_##name, #fixture "." #name, sooner_fixture_##fixture, \
                       __VA_ARGS__)
