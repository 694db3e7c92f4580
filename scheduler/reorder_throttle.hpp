#pragma once

#include <cstddef>

namespace sooner {

/// Reordering takes time linear in the number of tests, so reordering after every result would be quadratic.
/// This class allows a nearly constant number of reorderings in a run, most of them after the first results
/// and failures, which carry the most information.
class ReorderThrottle {
 public:
  explicit ReorderThrottle(std::size_t test_count) : max_interval_(test_count / 1024) {}

  void record_result(bool is_failure) {
    results_.increment();
    if (is_failure) failures_.increment();
  }

  [[nodiscard]] bool is_due() const {
    return results_.recent >= max_interval_ || results_.has_grown() || failures_.has_grown();
  }

  void record_reorder() {
    results_.recent = 0;
    failures_.recent = 0;
  }

 private:
  struct Counter {
    std::size_t total = 0;
    /// The number of increments since the last reordering.
    std::size_t recent = 0;

    void increment() {
      ++total;
      ++recent;
    }
    [[nodiscard]] bool has_grown() const { return recent * 64 > total; }
  };

  std::size_t max_interval_;
  Counter results_;
  Counter failures_;
};

}  // namespace sooner
