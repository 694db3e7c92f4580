// gMock inside sooner's tests: an unmet expectation fails the running test, and CHECK_THAT takes gMock's
// matchers. Link with -lgmock -lgtest.
#pragma once

#include <gmock/gmock.h>

#include <sooner/detail/googletest_bridge.hpp>
#include <sooner/detail/googletest_death.hpp>
#include <sooner/sooner.hpp>

namespace sooner::detail {

inline const bool is_googletest_bridge_installed = [] {
  GoogleTestBridge::get_instance();
  // GoogleTest's own printer would repeat each failure in the test's output.
  source::add_worker_set_up([] {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
  });
  return true;
}();

template <class Matcher, class T>
concept gmock_matcher_for = !requires(const Matcher& matcher, const T& value) { matcher(value); } &&
                            (std::is_convertible_v<Matcher, testing::Matcher<const T&>> ||
                             requires(const Matcher& matcher) { matcher.DescribeTo(nullptr); });

template <class_type Matcher>
struct MatcherAdapter<Matcher> {
  template <class T>
    requires gmock_matcher_for<Matcher, T>
  static void check(const OpenCheck& open_check, const T& value, const Matcher& source_matcher) {
    const testing::Matcher<const T&> matcher = testing::SafeMatcherCast<const T&>(source_matcher);
    // Match without a listener first: with one, a matcher calls the user's printers, which may throw.
    if (matcher.Matches(value)) return open_check.check(holds);
    const auto describe = [&] {
      std::ostringstream expected;
      matcher.DescribeTo(&expected);
      testing::StringMatchResultListener explanation;
      matcher.MatchAndExplain(value, &explanation);
      if (!explanation.str().empty()) expected << "\n  but it is one " << explanation.str();
      return expected.str();
    };
    open_check.fail_match(detail::make_erased_value(value), detail::make_lazy_text(describe));
  }
};

}  // namespace sooner::detail
