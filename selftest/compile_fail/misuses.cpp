// Misuses of the macros that must not compile, each with its expected diagnostic.
//
// @test id=none
// @compile
// @compile -DCHECK=x -DSOONER_NO_SHORT_MACROS
//
// @test id=fixture_below_its_test
// @compile/fail/match="must come before its tests" -DMISUSE=1
//
// @test id=check_defined_later
// @compile/fail/match=SOONER_NO_SHORT_MACROS -DMISUSE=2
//
// @test id=check_defined_earlier
// @compile/fail/match=SOONER_NO_SHORT_MACROS -DCHECK=x
//
// @test id=no_matcher
// @compile/fail/match="needs a predicate" -DMISUSE=3
//
// @test id=chain_of_comparisons
// @compile/fail/match="A chain like" -DMISUSE=4 "-DCHAIN=0 < 50 < 10"
// @compile/fail/match="A chain like" -DMISUSE=4 "-DCHAIN=5 == 7 == 0"
// @compile/fail/match="A chain like" -DMISUSE=4 "-DCHAIN=5 < 7 != 0"
//
// @test id=hook_named_as_in_googletest
// @compile/fail/match="Nothing would call" -DMISUSE=5
// @compile -DMISUSE=5 -DCALLS_IT
//
// @test id=annotation_in_a_body
// @compile/fail/match=nodiscard -Werror -DMISUSE=6
//
// @test id=googletest_hook_beside_an_inherited_hook
// @compile/fail/match="Nothing would call" -DMISUSE=7 -DBASE_MEMBER=
// @compile/fail/match="Nothing would call" -DMISUSE=7 "-DBASE_MEMBER=void TearDown() {}"
// @compile -DMISUSE=7 "-DBASE_MEMBER=virtual void TearDown() {}"
//
// @test id=coroutine_as_a_body
// @compile/fail/match="does not resume a coroutine" -DMISUSE=8
//
// @test id=name_as_a_string
// @compile/fail/match="TEST takes two identifiers" -DMISUSE=9
//
// @test id=info_as_a_stream
// @compile/fail/match="INFO takes a list" -DMISUSE=10
//
// @test id=near_without_numbers
// @compile/fail/match="CHECK_NEAR takes numbers" -DMISUSE=11
//
// @test id=axis_of_types_in_lower_case
// @compile/fail/match="one capital letter" -DMISUSE=12
//
// @test id=macros_of_curses
// @compile "-Dtimeout(x)=wtimeout(0, x)" "-Derase()=werase(0)" "-Dmove(y,x)=wmove(0, y, x)"
//
// @test id=older_standard
// @compile/fail/match="needs C++20" -std=c++17
#include <sooner/sooner.hpp>

#if MISUSE == 2
#undef CHECK
#define CHECK(x) x
#endif

SOONER_TEST(Suite, test) { SOONER_CHECK(true); }

#if MISUSE == 1
TEST_FIXTURE(Suite) {};
#elif MISUSE == 3
TEST(Suite, matches) { CHECK_THAT(1, 1); }
#elif MISUSE == 4
TEST(Suite, chains) { CHECK(CHAIN); }
#elif MISUSE == 5
TEST_FIXTURE(WithGoogleTestHook) {
 protected:
  void SetUp() {}
#ifdef CALLS_IT
  SET_UP() { SetUp(); }
#endif
};
#elif MISUSE == 6
TEST(Suite, annotates) { sooner::timeout(1); }
#elif MISUSE == 7
struct Base {
  BASE_MEMBER

 private:
  TEAR_DOWN() {}
};
TEST_FIXTURE(Derived) : Base {
  void TearDown() {}
};
#elif MISUSE == 8
struct Task {
  struct promise_type;
};
Task start_task();
void add_task() { sooner::add_test("Suite", "task", start_task); }
#elif MISUSE == 9
TEST("adds numbers") {}
#elif MISUSE == 10
TEST(Suite, streams) { INFO("i=" << 1); }
#elif MISUSE == 11
TEST(Suite, is_near) { CHECK_NEAR(nullptr, nullptr, 1); }
#elif MISUSE == 12
TEST_MATRIX(Suite, has_types, (type, sooner::types<int, long>)) {}
#endif
