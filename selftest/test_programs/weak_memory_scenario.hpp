// Runs a class of weak_memory_bugs.hpp on std::atomic.
#pragma once

#include <sooner/weave.hpp>

#include <array>
#include <atomic>
#include <utility>

#include "weak_memory_bugs.hpp"

namespace weak_bugs {

class StandardAtomic {
 public:
  int load(Order order) { return value_.load(convert(order)); }
  void store(int value, Order order) { value_.store(value, convert(order)); }
  int fetch_add(int value, Order order) { return value_.fetch_add(value, convert(order)); }
  bool compare_exchange(int expected, int desired, bool is_weak) {
    return is_weak ? value_.compare_exchange_weak(expected, desired)
                   : value_.compare_exchange_strong(expected, desired);
  }
  static void fence(Order order) { std::atomic_thread_fence(convert(order)); }

 private:
  static constexpr std::memory_order convert(Order order) {
    return static_cast<std::memory_order>(order == relaxed ? __ATOMIC_RELAXED
                                                           : __ATOMIC_ACQUIRE + order - acquire);
  }

  std::atomic<int> value_ = 0;
};

template <class Program>
void run_scenario() {
  Program program;
  [&]<int... threads>(std::integer_sequence<int, threads...>) {
    sooner::weave::threads([&] { program.run(threads); }...);
  }(std::make_integer_sequence<int, Program::thread_count>());
  CHECK(program.is_correct());
}

}  // namespace weak_bugs
