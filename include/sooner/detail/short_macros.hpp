// The macros without their SOONER_ prefix, and the checks that detect another library's definitions of them.
#pragma once

#define SOONER_CONFLICT_MESSAGE_                                                                     \
  "Another header (Abseil's or glog's?) defines CHECK too. Define SOONER_NO_SHORT_MACROS and write " \
  "SOONER_TEST, SOONER_CHECK and so on."

#if defined(CHECK) || defined(CHECK_EQ) || defined(REQUIRE)
static_assert(false, SOONER_CONFLICT_MESSAGE_);
#undef CHECK
#undef CHECK_EQ
#undef REQUIRE
#endif

// A later header can redefine a macro without a diagnostic, so every test checks the expansions.
#define SOONER_ASSERT_MACROS_ARE_OURS_                                                      \
  static_assert(__builtin_strncmp(SOONER_EXPANDED_STRING_(CHECK(0)), "::sooner", 8) == 0 && \
                    sizeof SOONER_EXPANDED_STRING_(CHECK_EQ) == sizeof "SOONER_CHECK_EQ",   \
                SOONER_CONFLICT_MESSAGE_);

// gMock includes GoogleTest's header, before or after this one.
#ifdef GTEST_TEST
#undef TEST
#undef FAIL
#endif
#ifndef GTEST_DONT_DEFINE_TEST
#define GTEST_DONT_DEFINE_TEST 1
#endif
#ifndef GTEST_DONT_DEFINE_FAIL
#define GTEST_DONT_DEFINE_FAIL 1
#endif

// Names that a program may also use for an enumerator are function-like macros, which do not replace it. They
// do not forward to the prefixed macro where that would expand the arguments before stringification.
#define TEST(fixture, ...) SOONER_TEST_##__VA_OPT__(NAMED_)(__VA_OPT__()##fixture, __VA_OPT__()##__VA_ARGS__)
#define CHECK(...) SOONER_EXPRESSION_(SOONER_NONFATAL_ "CHECK(" #__VA_ARGS__ ")", __VA_ARGS__)
#define REQUIRE(...) SOONER_REQUIRE_(SOONER_FATAL_ "REQUIRE(" #__VA_ARGS__ ")", , __VA_ARGS__)
#define FAIL(...) SOONER_FAIL(__VA_ARGS__)
#define SKIP(...) SOONER_SKIP(__VA_ARGS__)
#define INFO(...) SOONER_INFO(__VA_ARGS__)
#define CAPTURE(...) SOONER_SCOPED_INFO_(::sooner::detail::CapturedNames{#__VA_ARGS__}, __VA_ARGS__)
#define TEST_ERROR(...) SOONER_TEST_ERROR(__VA_ARGS__)
#define SET_UP() SOONER_SET_UP()
#define TEAR_DOWN() SOONER_TEAR_DOWN()

#define TEST_FIXTURE SOONER_TEST_FIXTURE
#define TEST_MATRIX SOONER_TEST_MATRIX
#define TEST_CASES SOONER_TEST_CASES
#define TEST_TYPES SOONER_TEST_TYPES
#define FIXTURE_SET_UP SOONER_FIXTURE_SET_UP
#define FIXTURE_TEAR_DOWN SOONER_FIXTURE_TEAR_DOWN
#define WORKER_SET_UP SOONER_WORKER_SET_UP
#define WORKER_TEAR_DOWN SOONER_WORKER_TEAR_DOWN

#define CHECK_FALSE SOONER_CHECK_FALSE
#define CHECK_EQ SOONER_CHECK_EQ
#define CHECK_NE SOONER_CHECK_NE
#define CHECK_LT SOONER_CHECK_LT
#define CHECK_LE SOONER_CHECK_LE
#define CHECK_GT SOONER_CHECK_GT
#define CHECK_GE SOONER_CHECK_GE
#define CHECK_NEAR SOONER_CHECK_NEAR
#define CHECK_THAT SOONER_CHECK_THAT
#define CHECK_SNAPSHOT SOONER_CHECK_SNAPSHOT
#define CHECK_THROWS SOONER_CHECK_THROWS
#define CHECK_THROWS_AS SOONER_CHECK_THROWS_AS
#define CHECK_THROWS_WITH SOONER_CHECK_THROWS_WITH
#define CHECK_THROWS_WITH_AS SOONER_CHECK_THROWS_WITH_AS
#define CHECK_NOTHROW SOONER_CHECK_NOTHROW
#define CHECK_DIES SOONER_CHECK_DIES
#define CHECK_DIES_WITH SOONER_CHECK_DIES_WITH

#define REQUIRE_FALSE SOONER_REQUIRE_FALSE
#define REQUIRE_EQ SOONER_REQUIRE_EQ
#define REQUIRE_NE SOONER_REQUIRE_NE
#define REQUIRE_LT SOONER_REQUIRE_LT
#define REQUIRE_LE SOONER_REQUIRE_LE
#define REQUIRE_GT SOONER_REQUIRE_GT
#define REQUIRE_GE SOONER_REQUIRE_GE
#define REQUIRE_NEAR SOONER_REQUIRE_NEAR
#define REQUIRE_THAT SOONER_REQUIRE_THAT
#define REQUIRE_SNAPSHOT SOONER_REQUIRE_SNAPSHOT
#define REQUIRE_THROWS SOONER_REQUIRE_THROWS
#define REQUIRE_THROWS_AS SOONER_REQUIRE_THROWS_AS
#define REQUIRE_THROWS_WITH SOONER_REQUIRE_THROWS_WITH
#define REQUIRE_THROWS_WITH_AS SOONER_REQUIRE_THROWS_WITH_AS
#define REQUIRE_NOTHROW SOONER_REQUIRE_NOTHROW
#define REQUIRE_DIES SOONER_REQUIRE_DIES
#define REQUIRE_DIES_WITH SOONER_REQUIRE_DIES_WITH
