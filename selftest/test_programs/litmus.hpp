// Small programs of atomic operations, and the outcomes that RC11 allows for them.
#pragma once

#include <atomic>
#include <set>
#include <vector>

namespace litmus {

constexpr int location_count = 3;

struct Instruction {
  enum Kind { load, store, exchange, compare_exchange, fence };
  Kind kind;
  std::memory_order order;
  int location = 0;
  /// The value to write, and for compare_exchange the value to expect. Every location is initially 0.
  int value = 0;
  int expected = 0;

  /// Returns the order of a compare_exchange that fails.
  [[nodiscard]] std::memory_order get_failure_order() const {
    return order == std::memory_order_release   ? std::memory_order_relaxed
           : order == std::memory_order_acq_rel ? std::memory_order_acquire
                                                : order;
  }
};

using Program = std::vector<std::vector<Instruction>>;
/// The values that the instructions read, in the order of the program's text, and then the final values.
using Outcome = std::vector<int>;

/// Tests every execution graph of `program` against the axioms of RC11, with the release sequences of C++20.
std::set<Outcome> list_allowed_outcomes(const Program& program);

}  // namespace litmus
