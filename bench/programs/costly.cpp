// Suites in which the order of the tests affects the total duration.
#include <sooner/sooner.hpp>

#include <thread>
#include <vector>

using namespace std::chrono_literals;

struct SlowToSetUp {
  FIXTURE_SET_UP() { std::this_thread::sleep_for(200ms); }
};

// The durations differ, so that ordering by them alone would mix the fixtures.
#define FIXTURE(name)                                                                  \
  TEST_FIXTURE(name) : SlowToSetUp{};                                                  \
  TEST_MATRIX(name, is_short, (n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), (m, 0, 1, 2, 3, 4)) { \
    std::this_thread::sleep_for(n * 200us);                                            \
  }

// clang-format off
FIXTURE(Fixture0) FIXTURE(Fixture1) FIXTURE(Fixture2) FIXTURE(Fixture3) FIXTURE(Fixture4)
FIXTURE(Fixture5) FIXTURE(Fixture6) FIXTURE(Fixture7) FIXTURE(Fixture8) FIXTURE(Fixture9)
TEST_CASES(Mixed, short, std::vector<int>(300)) { std::this_thread::sleep_for(5ms); }
TEST(Mixed, long) { std::this_thread::sleep_for(1s); }
// clang-format on
