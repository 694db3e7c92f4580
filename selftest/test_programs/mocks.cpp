#include <sooner/gmock.hpp>

#include <csignal>
#include <thread>
#include <vector>

#include "expect.hpp"

struct Lock {
  MOCK_METHOD(bool, open, (int code));
};

TEST(Mocks, that_are_satisfied_pass) {
  Lock lock;
  EXPECT_CALL(lock, open(7)).WillOnce(testing::Return(true));
  CHECK(lock.open(7));
}
TEST(Mocks, fail_on_a_missing_call, expect_fail("mocks.cpp: … never called")) {
  Lock lock;
  EXPECT_CALL(lock, open(7));
}
TEST(Mocks, fail_on_a_wrong_call_from_a_thread, expect_fail("unknown file … Uninteresting")) {
  testing::StrictMock<Lock> lock;
  std::thread([&] { lock.open(1); }).join();
}
TEST(Mocks, do_not_affect_the_next_test) { CHECK(!testing::Test::HasFailure()); }

TEST_FIXTURE(Plain) {
  Lock lock;
};
TEST(Plain, member_fails_its_own_test, expect_fail("never called")) { EXPECT_CALL(lock, open(7)); }

TEST(Matchers, hold) {
  CHECK_THAT((std::vector{1, 2}), testing::ElementsAre(1, testing::Gt(1)));
  CHECK_THAT(std::string("abc"), testing::HasSubstr("b"));
  CHECK_THAT("abc", testing::StartsWith("a"));
  CHECK_THAT(3L, testing::AllOf(testing::Ge(3), testing::Not(4)));
  CHECK_THAT(3, testing::Matcher<int>(testing::_));
  CHECK_THAT(3, [](auto number) { return number == 3; });
}
TEST(Matchers, explain_a_failure,
     expect_fail("value: {1, 2} … expected: has 2 elements … element #1 doesn't match")) {
  REQUIRE_THAT((std::vector{1, 2}), testing::ElementsAre(1, 3));
  std::abort();
}

struct Odd {
  static bool matches(int number) { return number % 2 == 1; }
};
TEST(Matchers, of_ones_own_still_work, expect_fail("value: 2")) { CHECK_THAT(2, Odd()); }

TEST(Mixed, IsDisabled, sooner::disabled("no device"), expect_skip("no device")) { FAIL(); }
TEST_MATRIX(Mixed, Row, (value, 1, -1)) { CHECK(value != 0); }

struct Unprintable {
  bool operator==(const Unprintable&) const = default;
  friend std::ostream& operator<<(std::ostream&, const Unprintable&) { throw std::runtime_error("no text"); }
};
TEST(Matchers, survive_a_printer_that_throws, expect_fail("CHECK_THAT … no text … expected:")) {
  CHECK_THAT(Unprintable(), testing::Ne(Unprintable()));
}

[[noreturn]] void exit_with_message(std::FILE* stream, int code) {
  std::fputs("disk 7 is full", stream);
  std::fflush(stream);
  std::_Exit(code);
}
TEST(GoogleTestDeath, passes) {
  EXPECT_DEATH(exit_with_message(stderr, 1), "disk [0-9]");
  EXPECT_EXIT(exit_with_message(stderr, 0), testing::ExitedWithCode(0), testing::HasSubstr("full"));
  EXPECT_EXIT(std::abort(), testing::KilledBySignal(SIGABRT), "^$");
  ASSERT_DEATH(std::abort(), "");
}
TEST(GoogleTestDeath, fails_without_a_death,
     expect_fail("mocks.cpp: … failed to die … a note … failed to die … failed to die")) {
  EXPECT_EXIT({}, testing::ExitedWithCode(0), "") << "a note";
  EXPECT_DEATH(throw 1, "");
  ASSERT_DEATH(return, "");
  std::abort();
}
TEST(GoogleTestDeath, fails_on_another_death, expect_fail("expected exit code … expected error")) {
  EXPECT_EXIT(exit_with_message(stderr, 1), testing::ExitedWithCode(2), "");
  EXPECT_DEATH(exit_with_message(stdout, 1), "disk");
}
