// Starts two real threads on the sample's naive generator repeatedly, for 10 seconds. Prints the
// seconds, the runs, and how many of them showed its bug.
#include <chrono>
#include <cstdio>
#include <thread>

#include "../../samples/generator.hpp"

int main() {
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  long run_count = 0;
  long failure_count = 0;
  for (; elapsed.count() < 10; ++run_count) {
    NaiveGenerator generator;
    long a = 0;
    long b = 0;
    std::thread first([&] { a = generator.next(1); });
    std::thread second([&] { b = generator.next(1); });
    first.join();
    second.join();
    failure_count += a == b ? 1 : 0;
    elapsed = std::chrono::steady_clock::now() - start;
  }
  std::printf("figures %g %ld %ld\n", elapsed.count(), run_count, failure_count);
}
