// Registers $TESTS tests in suites of 50. Each spins for 0.2 ms.
#ifdef GOOGLETEST
#include <gtest/gtest.h>
#else
#include <sooner/sooner.hpp>
#endif

#include <chrono>
#include <cstdlib>
#include <string>

namespace {

void spin() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::microseconds(200);
  while (Clock::now() < end) {
  }
}

#ifdef GOOGLETEST
struct Short : testing::Test {
  void TestBody() override { spin(); }
};

void register_test(const std::string& suite, const std::string& name) {
  testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [] { return new Short; });
}

int run(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
#else
using sooner::run;

void register_test(const std::string& suite, const std::string& name) { sooner::add_test(suite, name, spin); }
#endif

}  // namespace

int main(int argc, char** argv) {
  for (int index = 0, count = std::atoi(std::getenv("TESTS")); index < count; ++index)
    register_test("Suite" + std::to_string(index / 50), "test" + std::to_string(index));
  return run(argc, argv);
}
