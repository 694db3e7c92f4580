// GoogleTest's death tests dereference its current test, which is null in a test written in sooner. This
// header replaces the macro that implements all of them with one in which sooner forks in that case.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <sooner/detail/forked_statement.hpp>
#include <sstream>
#include <string>

#ifdef GTEST_DEATH_TEST_

namespace sooner::detail {

class GoogleTestDeathTest {
 public:
  using NativeTest = testing::internal::DeathTest;
  using Matcher = testing::Matcher<const std::string&>;

  GoogleTestDeathTest(const char* statement, const Matcher& matcher, const char* file, int line)
      : statement_(statement), matcher_(matcher) {
    if (testing::UnitTest::GetInstance()->current_test_info() == nullptr) {
      forked_ = std::make_unique<ForkedStatement>();
      is_child_ = forked_->is_child();
      return;
    }
    NativeTest* native = nullptr;
    is_created_ = NativeTest::Create(statement, matcher, file, line, &native);
    native_.reset(native);
    is_child_ = native != nullptr && native->AssumeRole() == NativeTest::EXECUTE_TEST;
  }
  ~GoogleTestDeathTest() {
    if (is_child_) Abort(NativeTest::TEST_ENCOUNTERED_RETURN_STATEMENT);
  }
  GoogleTestDeathTest(const GoogleTestDeathTest&) = delete;
  GoogleTestDeathTest& operator=(const GoogleTestDeathTest&) = delete;

  [[nodiscard]] bool is_child() const { return is_child_; }

  /// Terminates the child, whose statement did not terminate it. GoogleTest's macro requires this name.
  void Abort(NativeTest::AbortReason reason) {  // NOLINT(readability-identifier-naming)
    if (forked_) forked_->exit_as_survivor();
    native_->Abort(reason);
  }

  /// Returns whether there is a child to wait for. A re-executed child skips the death tests before its own.
  [[nodiscard]] bool has_child() const { return forked_ || native_; }
  [[nodiscard]] bool is_created() const { return is_created_; }
  int wait_for_status() { return forked_ ? forked_->wait_for_status() : native_->Wait(); }

  bool has_passed(bool is_status_expected) {
    if (native_) return native_->Passed(is_status_expected);
    const std::string output = forked_->read_stderr();
    std::ostringstream result;
    if (forked_->has_survived()) {
      result << "failed to die: it returned, or threw an exception.";
    } else if (!is_status_expected) {
      result << "died but not with expected exit code: it " << forked_->format_status() << ".";
    } else if (!matcher_.Matches(output)) {
      result << "died but not with expected error.\n  Expected: ";
      matcher_.DescribeTo(&result);
    } else {
      return true;
    }
    message_ = "Death test: " + statement_ + "\n    Result: " + result.str() + "\n Error msg:\n" + output;
    return false;
  }

  [[nodiscard]] const char* get_message() const {
    return forked_ ? message_.c_str() : NativeTest::LastMessage();
  }

 private:
  std::string statement_;
  Matcher matcher_;
  std::unique_ptr<ForkedStatement> forked_;
  std::unique_ptr<NativeTest> native_;
  bool is_created_ = true;
  bool is_child_ = false;
  std::string message_;
};

}  // namespace sooner::detail

#undef GTEST_DEATH_TEST_
#define GTEST_DEATH_TEST_(statement, predicate, matcher, fail)                                  \
  GTEST_AMBIGUOUS_ELSE_BLOCKER_                                                                 \
  if (::sooner::detail::GoogleTestDeathTest sooner_death_test(                                  \
          #statement, ::testing::internal::MakeDeathTestMatcher(matcher), __FILE__, __LINE__);  \
      sooner_death_test.is_child()) {                                                           \
    GTEST_EXECUTE_DEATH_TEST_STATEMENT_(statement, (&sooner_death_test));                       \
    sooner_death_test.Abort(::testing::internal::DeathTest::TEST_DID_NOT_DIE);                  \
  } else if (sooner_death_test.has_child()                                                      \
                 ? sooner_death_test.has_passed(predicate(sooner_death_test.wait_for_status())) \
                 : sooner_death_test.is_created()) {                                            \
  } else                                                                                        \
    fail(sooner_death_test.get_message())

#endif
