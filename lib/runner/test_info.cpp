#include "lib/runner/test_info.hpp"

#include <algorithm>

namespace sooner {

TestFamily TestInfo::get_family() const {
  if (metadata->family) return *metadata->family;
  return {declaration->get_suite_name().substr(get_program()->name_prefix.size()),
          declaration->get_name_in_suite(), metadata->has_rows()};
}

std::optional<TestId> find_test_id(const Selection& tests, const TestInfo& test) {
  const auto found = std::ranges::lower_bound(tests, test.number, {}, &TestInfo::number);
  if (found == tests.end() || *found != &test) return std::nullopt;
  return static_cast<TestId>(found - tests.begin());
}

}  // namespace sooner
