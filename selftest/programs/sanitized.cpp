// Faults that only a sanitizer detects, among correct tests.
#include <sooner/sooner.hpp>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <thread>
#include <vector>

int* volatile pointer = nullptr;
volatile int number = INT_MAX;

const bool early = std::getenv("OVERFLOW_EARLY") != nullptr && number * 2 != 1 + number * number;

TEST(Clean, before) { CHECK(std::vector<int>(9).size() == 9); }

TEST(Address, leaks) {
  for (int i = 0; i < 10; ++i) pointer = new int[9];
}
TEST(Address, overflows) {
  std::vector<int> one(1);
  pointer = one.data();
  number = pointer[1];
}
TEST(Undefined, overflows) { number = number + 1; }
TEST(Thread, races) {
  // The sanitizer can miss two simultaneous writes. A relaxed flag separates them in time without a
  // happens-before edge.
  std::atomic<bool> has_written = false;
  const std::jthread other([&] {
    number = 1;
    has_written.store(true, std::memory_order_relaxed);
  });
  while (!has_written.load(std::memory_order_relaxed)) std::this_thread::yield();
  number = 2;
}

TEST(Clean, failures_from_many_threads, sooner::expect_failure("they are counted without a race")) {
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 1000; ++i) CHECK(i < 0);
    });
  }
}
