// The check macros, and the macros that end a test with a verdict.
#pragma once

#include <sooner/detail/checks.hpp>

// The first letter of a check's site selects the action on failure: c continues, t throws, and q quits the
// worker, because without exceptions a throw would skip the destructors of the test. It is a capital if the
// check expects a false expression.
#define SOONER_NONFATAL_ "c"
#define SOONER_NONFATAL_NEGATED_ "C"
#ifdef __cpp_exceptions
#define SOONER_FATAL_ "t"
#define SOONER_FATAL_NEGATED_ "T"
#else
#define SOONER_FATAL_ "q"
#define SOONER_FATAL_NEGATED_ "Q"
#endif

// The object of a member function call is evaluated before its arguments.
#define SOONER_CALL_(function, text, ...) \
  ::sooner::detail::begin_check(SOONER_SITE_(text))->function(__VA_ARGS__)
#define SOONER_EXPRESSION_(text, ...)               \
  ::sooner::detail::begin_check(SOONER_SITE_(text)) \
      ->check(::sooner::detail::Decomposer() <=> __VA_ARGS__)  // NOLINT

#ifdef __clang_analyzer__
// A static analyzer sees a plain condition, and so knows that it holds after a REQUIRE.
namespace sooner::detail {
[[noreturn]] void end_analyzed_path();
template <Op op, class A, class B>
void assume_comparison(const A& a, const B& b) {
  if constexpr (!class_type<A> && !class_type<B>) {
    if (!detail::evaluate_comparison<op>(a, b)) end_analyzed_path();
  }
}
}  // namespace sooner::detail
#define SOONER_REQUIRE_(text, is_expected, ...)                                  \
  SOONER_PUSH_WARNINGS_ SOONER_PRAGMA_(clang diagnostic ignored "-Weverything")( \
      is_expected(__VA_ARGS__) ? void()                                          \
                               : ::sooner::detail::end_analyzed_path()) /* NOLINT */ SOONER_POP_WARNINGS_
#define SOONER_REQUIRE_OP_(name, text, ...) \
  ::sooner::detail::assume_comparison<::sooner::detail::Op::name>(__VA_ARGS__)
#else
#define SOONER_REQUIRE_(text, is_expected, ...) SOONER_EXPRESSION_(text, __VA_ARGS__)
#define SOONER_REQUIRE_OP_(name, text, ...) SOONER_CALL_(check_##name, text, __VA_ARGS__)
#endif

// In parentheses, a block is a statement expression, and `Type(name)` is no declaration.
#if defined(__clang__)
#define SOONER_EVALUATE_(...)                                                                        \
  SOONER_PUSH_WARNINGS_ SOONER_IGNORE_WARNING_("-Wcompound-token-split-by-macro") static_cast<void>( \
      __extension__(__VA_ARGS__));                                                                   \
  SOONER_POP_WARNINGS_
#elif defined(__GNUC__)
#define SOONER_EVALUATE_(...)                                                                  \
  SOONER_PUSH_WARNINGS_ SOONER_IGNORE_WARNING_("-Wuseless-cast")                               \
      SOONER_IGNORE_WARNING_("-Wunused-result") static_cast<void>(__extension__(__VA_ARGS__)); \
  SOONER_POP_WARNINGS_
#else
#define SOONER_EVALUATE_(...) static_cast<void>(__VA_ARGS__);
#endif

#define SOONER_THROWS_(text, expression, ...)                     \
  do {                                                            \
    ::sooner::detail::begin_exception_check();                    \
    try {                                                         \
      SOONER_EVALUATE_ expression                                 \
    }                                                             \
    __VA_ARGS__                                                   \
    ::sooner::detail::fail_missing_exception(SOONER_SITE_(text)); \
  } while (false)

#define SOONER_THROWS_ANY_(text, ...)                  \
  SOONER_THROWS_(                                      \
      text, (__VA_ARGS__), catch (...) {               \
        ::sooner::detail::handle_expected_exception(); \
        break;                                         \
      })

#define SOONER_CATCH_TYPE_(text, on_match, ...)                        \
  catch (const ::sooner::detail::RemoveCvRef<__VA_ARGS__>&) {          \
    on_match;                                                          \
    break;                                                             \
  }                                                                    \
  catch (...) {                                                        \
    ::sooner::detail::handle_unexpected_exception(SOONER_SITE_(text)); \
    break;                                                             \
  }

#define SOONER_THROWS_AS_(text, expression, ...) \
  SOONER_THROWS_(text, (expression),             \
                 SOONER_CATCH_TYPE_(text, ::sooner::detail::handle_expected_exception(), __VA_ARGS__))

#define SOONER_THROWS_WITH_AS_(text, expression, message, ...)                                         \
  SOONER_THROWS_(                                                                                      \
      text, (expression),                                                                              \
      SOONER_CATCH_TYPE_(text, ::sooner::detail::check_exception_message(SOONER_SITE_(text), message), \
                         __VA_ARGS__))

#define SOONER_THROWS_WITH_(text, expression, ...)                                  \
  SOONER_THROWS_(                                                                   \
      text, (expression), catch (...) {                                             \
        ::sooner::detail::check_exception_message(SOONER_SITE_(text), __VA_ARGS__); \
        break;                                                                      \
      })

#define SOONER_NOTHROW_(text, ...)                                       \
  do {                                                                   \
    ::sooner::detail::begin_exception_check();                           \
    try {                                                                \
      SOONER_EVALUATE_(__VA_ARGS__)                                      \
    } catch (...) {                                                      \
      ::sooner::detail::handle_unexpected_exception(SOONER_SITE_(text)); \
    }                                                                    \
  } while (false)

#define SOONER_DIES_(text, expected, ...)                                             \
  do {                                                                                \
    if (const ::sooner::detail::DeathTest sooner_death(SOONER_SITE_(text), expected); \
        sooner_death.is_child()) {                                                    \
      SOONER_PUSH_WARNINGS_ SOONER_IGNORE_WARNING_("-Wunused-result")                 \
          SOONER_IGNORE_WARNING_("-Wunused-value") __VA_ARGS__; /* NOLINT */          \
      SOONER_POP_WARNINGS_                                                            \
    }                                                                                 \
  } while (false)

#define SOONER_END_TEST_(reason, ...)                          \
  ::sooner::detail::end_test_with(SOONER_SITE_(SOONER_FATAL_), \
                                  ::sooner::detail::EndReason::reason __VA_OPT__(, ) __VA_ARGS__)

#define SOONER_SCOPED_INFO_(...)                                                                             \
  SOONER_ALLOW_COUNTER_ const ::sooner::detail::ScopedInfo SOONER_EXPANDED_PASTE_(sooner_info_, __COUNTER__) \
      SOONER_RESTORE_WARNINGS_ {                                                                             \
    __VA_ARGS__                                                                                              \
  }

// clang-format off
#define SOONER_CHECK(...) SOONER_EXPRESSION_(SOONER_NONFATAL_ "CHECK(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_FALSE(...) SOONER_EXPRESSION_(SOONER_NONFATAL_NEGATED_ "CHECK_FALSE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_EQ(...) SOONER_CALL_(check_eq, SOONER_NONFATAL_ "CHECK_EQ(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_NE(...) SOONER_CALL_(check_ne, SOONER_NONFATAL_ "CHECK_NE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_LT(...) SOONER_CALL_(check_lt, SOONER_NONFATAL_ "CHECK_LT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_LE(...) SOONER_CALL_(check_le, SOONER_NONFATAL_ "CHECK_LE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_GT(...) SOONER_CALL_(check_gt, SOONER_NONFATAL_ "CHECK_GT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_GE(...) SOONER_CALL_(check_ge, SOONER_NONFATAL_ "CHECK_GE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_NEAR(...) SOONER_CALL_(check_near, SOONER_NONFATAL_ "CHECK_NEAR(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_THAT(...) SOONER_CALL_(check_that, SOONER_NONFATAL_ "CHECK_THAT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_SNAPSHOT(...) SOONER_CALL_(check_snapshot, SOONER_NONFATAL_ "CHECK_SNAPSHOT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_THROWS(...) SOONER_THROWS_ANY_(SOONER_NONFATAL_ "CHECK_THROWS(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_THROWS_AS(...) SOONER_THROWS_AS_(SOONER_NONFATAL_ "CHECK_THROWS_AS(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_THROWS_WITH(...) SOONER_THROWS_WITH_(SOONER_NONFATAL_ "CHECK_THROWS_WITH(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_THROWS_WITH_AS(...) SOONER_THROWS_WITH_AS_(SOONER_NONFATAL_ "CHECK_THROWS_WITH_AS(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_NOTHROW(...) SOONER_NOTHROW_(SOONER_NONFATAL_ "CHECK_NOTHROW(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_CHECK_DIES(...) SOONER_DIES_(SOONER_NONFATAL_ "CHECK_DIES(" #__VA_ARGS__ ")", "", __VA_ARGS__)
#define SOONER_CHECK_DIES_WITH(code, text) SOONER_DIES_(SOONER_NONFATAL_ "CHECK_DIES_WITH(" #code ", " #text ")", text, code)

#define SOONER_REQUIRE(...) SOONER_REQUIRE_(SOONER_FATAL_ "REQUIRE(" #__VA_ARGS__ ")", , __VA_ARGS__)
#define SOONER_REQUIRE_FALSE(...) SOONER_REQUIRE_(SOONER_FATAL_NEGATED_ "REQUIRE_FALSE(" #__VA_ARGS__ ")", !, __VA_ARGS__)
#define SOONER_REQUIRE_EQ(...) SOONER_REQUIRE_OP_(eq, SOONER_FATAL_ "REQUIRE_EQ(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_NE(...) SOONER_REQUIRE_OP_(ne, SOONER_FATAL_ "REQUIRE_NE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_LT(...) SOONER_REQUIRE_OP_(lt, SOONER_FATAL_ "REQUIRE_LT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_LE(...) SOONER_REQUIRE_OP_(le, SOONER_FATAL_ "REQUIRE_LE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_GT(...) SOONER_REQUIRE_OP_(gt, SOONER_FATAL_ "REQUIRE_GT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_GE(...) SOONER_REQUIRE_OP_(ge, SOONER_FATAL_ "REQUIRE_GE(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_NEAR(...) SOONER_CALL_(check_near, SOONER_FATAL_ "REQUIRE_NEAR(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_THAT(...) SOONER_CALL_(check_that, SOONER_FATAL_ "REQUIRE_THAT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_SNAPSHOT(...) SOONER_CALL_(check_snapshot, SOONER_FATAL_ "REQUIRE_SNAPSHOT(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_THROWS(...) SOONER_THROWS_ANY_(SOONER_FATAL_ "REQUIRE_THROWS(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_THROWS_AS(...) SOONER_THROWS_AS_(SOONER_FATAL_ "REQUIRE_THROWS_AS(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_THROWS_WITH(...) SOONER_THROWS_WITH_(SOONER_FATAL_ "REQUIRE_THROWS_WITH(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_THROWS_WITH_AS(...) SOONER_THROWS_WITH_AS_(SOONER_FATAL_ "REQUIRE_THROWS_WITH_AS(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_NOTHROW(...) SOONER_NOTHROW_(SOONER_FATAL_ "REQUIRE_NOTHROW(" #__VA_ARGS__ ")", __VA_ARGS__)
#define SOONER_REQUIRE_DIES(...) SOONER_DIES_(SOONER_FATAL_ "REQUIRE_DIES(" #__VA_ARGS__ ")", "", __VA_ARGS__)
#define SOONER_REQUIRE_DIES_WITH(code, text) SOONER_DIES_(SOONER_FATAL_ "REQUIRE_DIES_WITH(" #code ", " #text ")", text, code)

#define SOONER_FAIL(...) SOONER_END_TEST_(fail, __VA_ARGS__)
#define SOONER_SKIP(...) SOONER_END_TEST_(skip, __VA_ARGS__)
#define SOONER_TEST_ERROR(...) SOONER_END_TEST_(error, __VA_ARGS__)
#define SOONER_CAPTURE(...) SOONER_SCOPED_INFO_(::sooner::detail::CapturedNames{#__VA_ARGS__}, __VA_ARGS__)
#define SOONER_INFO(...) \
  SOONER_SCOPED_INFO_(::sooner::detail::InfoSyntax<::sooner::detail::is_stream_expression("" #__VA_ARGS__)>::names __VA_OPT__(,) __VA_ARGS__)
// clang-format on
