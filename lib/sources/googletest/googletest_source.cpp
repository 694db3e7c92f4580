#include "lib/sources/googletest/googletest_source.hpp"

#include <ranges>

#include "lib/runner/name_filter.hpp"

namespace sooner {

void GoogleTestSource::list_tests(TestCatalog& catalog) {
  catalog_ = &catalog;
  program_.is_serial_by_default = registry_.is_hosted;
  TreeSource::list_tests(catalog);
  for (const auto& [test, external] :
       std::views::zip(std::span(catalog.tests).last(registry_.tests.size()), registry_.tests)) {
    test.is_external = true;
    test.is_filtered_out = !external.is_wanted;
  }
}

void GoogleTestSource::filter_tests(Selection& tests) {
  if (host_ == nullptr) return;
  if (host_->round_count == 0) tests.clear();
  const NameFilter shared_filter(host_->shared_filter, *catalog_);
  const NameFilter native_filter(host_->filter, *catalog_);
  std::erase_if(tests, [&](const TestInfo* test) {
    if (!shared_filter.matches(test->name)) return true;
    if (test->is_external) return test->is_filtered_out;
    return !native_filter.matches(test->name) || (host_->wants && !host_->wants(std::string(test->name)));
  });
  has_enabled_test_ =
      std::ranges::any_of(tests, [](const TestInfo* test) { return !test->metadata->disabled; });
}

std::vector<RunFailed> GoogleTestSource::take_startup_failures() {
  std::vector<RunFailed> failures = TreeSource::take_startup_failures();
  if (host_ != nullptr && host_->requires_test && !has_enabled_test_)
    failures.push_back(
        {"in the selection", "No test is selected, and --gtest_fail_if_no_test_selected is set."});
  return failures;
}

}  // namespace sooner
