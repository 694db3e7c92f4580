#include "lib/googletest/missing_adapter.hpp"

#include <fmt/format.h>

#include "lib/runtime/test_context.hpp"
#include "lib/runtime/usage_error.hpp"

// These are public functions of GoogleTest, declared by their symbol names so that sooner needs neither its
// headers nor its library. Each is null if it is not linked.
namespace googletest {
[[gnu::weak]] void initialize() asm("_ZN7testing14InitGoogleTestEv");
[[gnu::weak]] const void* get_unit_test() asm("_ZN7testing8UnitTest11GetInstanceEv");
[[gnu::weak]] int count_tests(const void* unit_test) asm("_ZNK7testing8UnitTest16total_test_countEv");
[[gnu::weak]] const void* get_ad_hoc_result(const void* unit_test) asm(
    "_ZNK7testing8UnitTest18ad_hoc_test_resultEv");
[[gnu::weak]] int count_parts(const void* result) asm("_ZNK7testing10TestResult16total_part_countEv");
[[gnu::weak]] bool has_failed(const void* result) asm("_ZNK7testing10TestResult6FailedEv");
[[gnu::weak]] void clear_parts(const void* result) asm("_ZN7testing10TestResult20ClearTestPartResultsEv");
}  // namespace googletest

namespace sooner {
namespace {

/// GoogleTest stores the result of an assertion outside its own tests as an "ad hoc" result.
void take_ad_hoc_failures(bool is_bridged) {
  const void* const result = googletest::get_ad_hoc_result(googletest::get_unit_test());
  if (googletest::count_parts(result) == 0) return;
  if (googletest::has_failed(result) && !is_bridged) {
    count_failed_check();
    record_event(ProblemFound{ProblemKind::failed_check,
                              "A GoogleTest assertion or a gMock expectation failed; see the output."});
  }
  // Otherwise HasFailure and the like would stay true for all later tests.
  googletest::clear_parts(result);
}

}  // namespace

void check_googletest_adapter() {
  if (googletest::get_unit_test == nullptr) return;
  // Parameterized tests exist only after this call.
  googletest::initialize();
  if (const int count = googletest::count_tests(googletest::get_unit_test()); count > 0) {
    throw UsageError(
        fmt::format("this binary has {} written for GoogleTest, which nothing would run. Link the module "
                    "sooner-gtest to run them.",
                    format_count(count, "test")));
  }
}

std::function<void()> make_googletest_failure_check(const std::atomic<bool>& is_bridged) {
  if (googletest::get_unit_test == nullptr) return {};
  return [&is_bridged] { take_ad_hoc_failures(is_bridged); };
}

}  // namespace sooner
