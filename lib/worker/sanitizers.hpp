// Turns a sanitizer's report into a failure of the test that caused it. Without a sanitizer this does
// nothing.
#pragma once

#include <cstddef>

namespace sooner {

/// Returns the number of sanitizer reports in this process's tests and hooks. A sanitizer does not report one
/// fault twice.
std::size_t count_sanitizer_reports();
/// Returns whether a sanitizer reported a fault before the run began. Workers inherit the sanitizer's record
/// of reported faults.
bool has_sanitizer_reported_early();

/// While `is_disabled` is in effect, memory that this thread allocates is never reported as leaked.
void set_leak_check_disabled(bool is_disabled);

/// Detects memory that is leaked between its construction and a call of `check`, which records a fault for
/// it.
class LeakChecker {
 public:
  LeakChecker();
  void check() const;

 private:
  std::size_t initial_allocated_bytes_;
};

}  // namespace sooner
