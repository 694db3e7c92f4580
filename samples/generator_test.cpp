// Finds the races in two number generators, and shows that the third has none. Three of these tests fail.
#include <sooner/weave.hpp>

#include <thread>

#include "generator.hpp"

namespace weave = sooner::weave;

TEST_TYPES(Generator, gives_unique_numbers, NaiveGenerator, CleverGenerator, LockedGenerator) {
  weave::explore([] {
    T generator;
    long a = 0;
    long b = 0;
    weave::threads([&] { a = generator.next(1); }, [&] { b = generator.next(1); });
    CHECK(a != b);
  });
}

// Once a race is understood, a breakpoint reproduces it deterministically.
TEST(Generator, survives_a_late_reset) {
  weave::run([] {
    CleverGenerator generator;
    long a = 0;
    auto stop = weave::breakpoint(weave::before_call("next", "store"));
    std::thread first([&] { a = generator.next(1); });
    stop.await();
    const long b = generator.next(1);
    stop.resume();
    first.join();
    CHECK(a != b);
  });
}
