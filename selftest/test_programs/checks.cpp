#include <array>
#include <cmath>
#include <compare>
#include <csignal>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "expect.hpp"

TEST(Integers, compare_by_value) {
  const std::vector<int> three(3);
  CHECK(1U > -1);
  CHECK(SIZE_MAX != -1);
  CHECK(three.size() == 3);
  CHECK_LT(-1, three.size());
  CHECK(1 != 1.5);
  CHECK(1 != (1LL << 32) + 1);
  CHECK_NE((1LL << 53) + 1, static_cast<double>(1LL << 53));
}
TEST(Integers, do_not_wrap, expect_fail("left:  18446744073709551615 … right: -1")) { CHECK(SIZE_MAX == -1); }
TEST(Integers, do_not_truncate_a_double, expect_fail("right: 1.5")) { CHECK_EQ(1, 1.5); }
TEST(Integers, do_not_narrow, expect_fail("right: 4294967297")) { CHECK(1 == (1LL << 32) + 1); }

TEST_MATRIX(Operators, agree_with_the_language, (a, 1, 2), (b, 1, 2)) {
  if (a == b) CHECK_EQ(a, b);
  if (a != b) CHECK_NE(a, b);
  if (a < b) CHECK_LT(a, b);
  if (a >= b) CHECK_GE(a, b);
  if (a > b) CHECK_GT(a, b);
  if (a <= b) CHECK_LE(a, b);
}
TEST(Operators, each_can_fail,
     expect_fail(
         "CHECK_EQ … CHECK_NE … CHECK_LT … CHECK_LE … CHECK_GT … CHECK_GE … CHECK(1 < 1) … CHECK(1 >= 2)")) {
  CHECK_EQ(1, 2);
  CHECK_NE(1, 1);
  CHECK_LT(1, 1);
  CHECK_LE(2, 1);
  CHECK_GT(1, 1);
  CHECK_GE(1, 2);
  CHECK(1 < 1);
  CHECK(1 >= 2);
}

TEST(Expressions, compile_as_written) {
  const struct {
    unsigned low : 3;
    int high : 4;
  } bits{5, -2};
  const std::vector<int> list{1, 2};
  const int* null_pointer = nullptr;
  CHECK(bits.low == 5);
  CHECK(-2 == bits.high);
  CHECK_EQ(bits.low, 5);
  CHECK(list == std::vector<int>{1, 2});
  CHECK((list[0] <=> list[1]) < 0);
  CHECK(null_pointer == nullptr);
  CHECK(list[0] == 9 || list[1] == 2);
  CHECK(bits.low & 4);
  CHECK(std::make_unique<int>(1));
}
TEST(Expressions, are_evaluated_once) {
  int call_count = 0;
  CHECK(++call_count == 1);
  CHECK_EQ(++call_count, 2);
  CHECK(call_count == 2 || ++call_count == 3);
  CHECK_EQ(call_count, 2);
}
TEST(Expressions, with_or_can_fail, expect_fail("CHECK(a == 2 || a == 3) failed")) {
  const int a = 1;
  CHECK(a == 2 || a == 3);
}
TEST(Expressions, with_and_can_fail, expect_fail()) {
  const int a = 1;
  CHECK(a == 1 && a == 3);
}

TEST(CStrings, compare_as_text_with_a_literal) {
  const std::string text = "abc";
  const char* null_pointer = nullptr;
  CHECK(text.c_str() == "abc");
  CHECK(null_pointer != "abc");
  CHECK(text != null_pointer);
}
TEST(CStrings, may_be_wide_or_in_a_buffer) {
  const char buffer[9] = "abc\0rest";
  CHECK(buffer == "abc");
  CHECK(buffer != "ab");
  CHECK(buffer != "abcd");
  const char longer[] = "abc\0x";
  CHECK(buffer != longer);
  CHECK_EQ(std::wstring(L"abc").c_str(), L"abc");
}
TEST(CStrings, in_two_arrays_differ_past_a_nul, expect_fail(R"(left:  "a\x00bc" … right: "a\x00bd")")) {
  const char left[]{'a', 0, 'b', 'c'};
  const char right[]{'a', 0, 'b', 'd'};
  CHECK_EQ(left, right);
}
TEST(CStrings, in_lists_show_the_addresses_that_differ, expect_fail(R"([0]: "x" at 0x)")) {
  const std::string copy = "x";
  CHECK_EQ(std::vector{copy.c_str()}, std::vector{+"x"});
}
TEST(CStrings, compare_as_addresses_with_each_other, expect_fail("left:  0x … right: nullptr")) {
  const char* text = "abc";
  const char* null_pointer = nullptr;
  CHECK(text == null_pointer);
}

TEST(Near, holds_within_the_tolerance) { CHECK_NEAR(1.0, 1.25, 0.25); }
TEST(Near, fails_outside_it, expect_fail("tolerance: 0.2")) { CHECK_NEAR(1.0, 1.25, 0.2); }
TEST(Near, never_holds_for_nan, expect_fail("nan")) { CHECK_NEAR(std::nan(""), 1, 1e300); }

void throw_out_of_range() { throw std::out_of_range("too far"); }

TEST(Throws, hold) {
  CHECK_THROWS_AS(throw_out_of_range(), std::logic_error);
  CHECK_THROWS_WITH(throw_out_of_range(), "far");
  CHECK_NOTHROW(std::vector<int>{1, 2});
}
TEST(Throws, need_an_exception, expect_fail("Nothing was thrown")) { CHECK_THROWS_AS(0, std::exception); }
TEST(Throws, need_the_type, expect_fail("std::out_of_range(\"too far\")")) {
  CHECK_THROWS_AS(throw_out_of_range(), std::runtime_error);
}
TEST(Throws, need_the_text, expect_fail("too far")) { CHECK_THROWS_WITH(throw_out_of_range(), "near"); }
TEST(Throws, can_be_forbidden, expect_fail("too far")) { CHECK_NOTHROW(throw_out_of_range()); }
TEST(Throws, fail_the_test_if_uncaught, expect_fail("Uncaught exception: int")) { throw 1; }
TEST(Throws, propagate_a_skip, expect_skip("inside")) {
  CHECK_NOTHROW([] { SKIP("inside"); }());
}

#ifndef LITE
TEST(Dies, holds) {
  CHECK_DIES(std::abort());
  CHECK_DIES_WITH((std::fputs("fatal error", stderr), _Exit(3)), "fatal");
}
TEST(Dies, although_children_are_ignored) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  CHECK_DIES(std::abort());
  std::signal(SIGCHLD, before);
}
TEST(Dies, needs_a_death, expect_fail("It did not die")) { CHECK_DIES(static_cast<void>(0)); }
TEST(Dies, rejects_an_exception, expect_fail("It did not die")) { CHECK_DIES(throw_out_of_range()); }
TEST(Dies, rejects_a_clean_exit, expect_fail("code 0")) { CHECK_DIES(_Exit(0)); }
TEST(Dies, needs_the_text, expect_fail("without printing")) { CHECK_DIES_WITH(std::abort(), "fatal"); }
#else
TEST(Dies, is_skipped, expect_skip("cannot fork")) { CHECK_DIES(std::abort()); }
#endif

struct Even {
  static bool matches(int number) { return number % 2 == 0; }
  static std::string describe() { return "an even number"; }
};

TEST(That, takes_predicates_and_matchers) {
  CHECK_THAT(2, Even());
  CHECK_THAT(3, [](int number) { return number > 2; });
}
TEST(That, shows_what_was_expected, expect_fail("value: 3 … expected: an even number")) {
  CHECK_THAT(3, Even());
}

int require_positive(int number) {
  REQUIRE(number > 0);
  return number;
}

TEST(Require, ends_the_test_from_a_helper, expect_fail("REQUIRE(number > 0) failed")) {
  require_positive(0);
  std::abort();
}
TEST(Require, fails_although_it_is_swallowed, expect_fail()) {
  try {
    require_positive(0);
  } catch (...) {
    return;
  }
}
TEST(Require, works_on_another_thread, expect_fail("REQUIRE(number > 0)")) {
  std::thread(require_positive, 0).join();
}

TEST(Threads, have_all_failures_counted, expect_fail("8000 checks failed, and 10 are shown")) {
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 1000; ++i) CHECK(i < 0);
    });
  }
}

TEST(Verdicts, fail, expect_fail("checks.cpp: … because 7")) { FAIL("because ", 7); }
TEST(Verdicts, skip, expect_skip("no device")) { SKIP("no device"); }
TEST(Verdicts, error, expect_error("no answer")) { TEST_ERROR("no answer"); }
TEST(Verdicts, disabled, sooner::disabled("later"), expect_skip("later")) { std::abort(); }
TEST(Verdicts, a_failure_overrides_a_skip, expect_fail()) {
  CHECK(false);
  SKIP("too late");
}
TEST(Verdicts, a_failure_overrides_an_error, expect_fail()) {
  CHECK(false);
  TEST_ERROR("too late");
}
TEST(Expected, failure_passes, sooner::expect_failure("known"), expect_pass("known")) { CHECK(false); }
TEST(Expected, failure_that_passes_fails, sooner::expect_failure("known"), expect_fail("It passed")) {}
TEST(Expected, failure_does_not_cover_an_exception, sooner::expect_failure("known"), expect_fail("too far")) {
  throw_out_of_range();
}
TEST(Expected, failure_does_not_cover_an_error, sooner::expect_failure("known"), expect_error()) {
  CHECK(false);
  TEST_ERROR("rig");
}

TEST(Info, is_shown_in_its_scope, expect_fail("outer 1 … inner")) {
  INFO("outer ", 1);
  INFO("inner");
  CHECK(false);
}
TEST(Info, names_what_it_captures,
     expect_fail(R"(std::pair<int, int>(1, size) = (1, 2), "a,b" = "a,b", size < 3 = true)")) {
  const int size = 2;
  CAPTURE(std::pair<int, int>(1, size), "a,b", size < 3);
  CHECK(false);
}
TEST(Info, is_shown_with_an_exception, expect_fail("too far … context")) {
  INFO("context");
  throw_out_of_range();
}

TEST(Negated, checks_hold) {
  CHECK_FALSE(1 == 2);
  CHECK_FALSE(require_positive(1) == 2 || false);
  REQUIRE_FALSE(std::unique_ptr<int>());
}
TEST(Negated, checks_show_their_operands,
     expect_fail("CHECK_FALSE(2 > 1) failed … left:  2 … value: 7 … REQUIRE_FALSE(1 == 2 || true)")) {
  CHECK_FALSE(2 > 1);
  CHECK_FALSE(7);
  REQUIRE_FALSE(1 == 2 || true);
  std::abort();
}

TEST(Throws, anything, expect_fail("CHECK_THROWS(1) failed … Nothing was thrown")) { CHECK_THROWS(1); }
TEST(Throws, anything_but_a_skip, expect_skip("inside")) { CHECK_THROWS(SKIP("inside")); }
TEST(Throws, need_both_type_and_text, expect_fail(R"(contains "near" … std::range_error) failed)")) {
  CHECK_THROWS_WITH_AS(throw_out_of_range(), "near", std::out_of_range);
  CHECK_THROWS_WITH_AS(throw_out_of_range(), "far", std::range_error);
}
TEST(Throws, name_the_check, expect_fail("too far … in CHECK_EQ(")) {
  CHECK_EQ((require_positive(1), throw_out_of_range(), 1), 1);
}
TEST(Throws, show_their_causes,
     expect_fail(R"(exception: std::logic_error("outer") … caused by: std::out_of_range … with:  inner)")) {
  try {
    INFO("inner");
    throw_out_of_range();
  } catch (...) {
    std::throw_with_nested(std::logic_error("outer"));
  }
}
#ifndef LITE
TEST(Throws, name_their_origin, expect_fail("Thrown at: … throw_out_of_range()")) { throw_out_of_range(); }
TEST(Helpers, name_their_caller, expect_fail("called from Helpers.name_their_caller at … checks.cpp:")) {
  require_positive(0);
}
#endif

using Numbers = sooner::types<int, sooner::types<char, double>>;
TEST_TYPES(Types, in_lists_are_expanded, Numbers, long) { CHECK(std::is_arithmetic_v<T>); }
TEST_FIXTURE(TypeAxes) {
  int count = 0;
};
TEST_MATRIX(TypeAxes, combine_with_values, (Number, Numbers), (count, 1, 2), (U, sooner::types<char, short>),
            (N, 1, 2.5)) {
  CHECK(std::is_arithmetic_v<Number> && sizeof(U) <= 2 && count > 0);
  CHECK(std::is_same_v<std::remove_cvref_t<decltype(N)>, double>);
}

struct Unprintable {
  int id = 0;
  bool operator==(const Unprintable&) const = default;
  friend std::ostream& operator<<(std::ostream&, const Unprintable&) { throw std::runtime_error("no text"); }
};
struct Unstringifiable {
  friend void AbslStringify(auto&, const Unstringifiable&) { throw 7; }
};
struct Undescribable {
  static bool matches(int) { return false; }
  static std::string describe() { throw std::runtime_error("no description"); }
};
struct Untraversable {
  static const int* begin() { throw std::runtime_error("no elements"); }
  static const int* end() { return nullptr; }
  bool operator==(const Untraversable&) const { return false; }
};

TEST(ThrowingPrinter, keeps_the_failure_and_the_next,
     expect_fail("checks.cpp: … left: … could not be printed … no text … CHECK(1 == 2) failed")) {
  CHECK_NOTHROW(CHECK(Unprintable{1} == Unprintable{2}));
  CHECK(1 == 2);
}
TEST(ThrowingPrinter, does_not_fail_a_check_that_holds) { CHECK(Unprintable{1} == Unprintable{2} || true); }
TEST(ThrowingPrinter, of_a_matcher, expect_fail("value: 3 … expected: … no description")) {
  CHECK_THAT(3, Undescribable());
}
TEST(ThrowingPrinter, of_a_range,
     expect_fail("Untraversable()) failed … no elements … CHECK(false) failed")) {
  CHECK(Untraversable() == Untraversable());
  CHECK(false);
}
TEST(ThrowingPrinter, in_info_and_fail,
     expect_fail("before <could not be printed: threw int> after … with: … no text")) {
  INFO(Unprintable());
  FAIL("before ", Unstringifiable(), " after");
}
TEST_CASES(ThrowingPrinter, of_a_row, {Unprintable{5}}) { CHECK(row.id == 5); }

struct Word {
  std::string text;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the copies are what is tested.
  friend bool operator==(Word left, Word right) { return left.text == right.text; }
  friend void AbslStringify(auto& sink, const Word& word) { sink.Append(word.text); }
};
TEST(Operands, of_a_by_value_operator_are_not_moved, expect_fail("left:  one … right: two")) {
  CHECK(Word{"one"} == Word{"two"});
}
