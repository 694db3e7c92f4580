// Prints the seconds and the schedules that it takes to exhaust THREADS threads on the sample's correct
// generator, and the schedule in which the naive one's bug is found.
#include <sooner/weave.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "../../samples/generator.hpp"

namespace {

template <class Generator>
void run_two_threads() {
  Generator generator;
  long a = 0;
  long b = 0;
  sooner::weave::threads([&] { a = generator.next(1); }, [&] { b = generator.next(1); });
  CHECK(a != b);
}

void run_three_threads() {
  LockedGenerator generator;
  long a = 0;
  long b = 0;
  long c = 0;
  sooner::weave::threads([&] { a = generator.next(1); }, [&] { b = generator.next(1); },
                         [&] { c = generator.next(1); });
  CHECK(a != b && b != c && a != c);
}

TEST(Generator, is_exhausted) {
  constexpr int round_count = 2000;
  const auto scenario = *std::getenv("THREADS") == '2' ? run_two_threads<LockedGenerator> : run_three_threads;
  unsigned long schedule_count = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < round_count; ++round) {
    const sooner::weave::Result result = sooner::weave::explore(scenario);
    REQUIRE(result.exhausted);
    schedule_count = result.schedules;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("figures %g %lu\n", elapsed.count() / round_count, schedule_count);
}

TEST(Generator, is_searched_without_reduction) {
  sooner::weave::explore(run_two_threads<LockedGenerator>);
  const auto start = std::chrono::steady_clock::now();
  unsigned long schedule_count = 0;
  while (schedule_count < 500'000)
    schedule_count += sooner::weave::explore(run_two_threads<LockedGenerator>, {.reduces = false}).schedules;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("figures %g %lu\n", elapsed.count(), schedule_count);
}

TEST(Generator, is_caught, sooner::expect_failure("it has a race")) {
  std::printf("figures %lu\n", sooner::weave::explore(run_two_threads<NaiveGenerator>).schedules);
}

}  // namespace
