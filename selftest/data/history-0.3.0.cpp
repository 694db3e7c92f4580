// The program that wrote history-0.3.0.db. See README.md.
#include <unistd.h>
#include <sooner/sooner.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

TEST(Old, passes) { std::ifstream("input.txt").get(); }
TEST(Old, fails) {
  std::puts("output of the failure");
  CHECK(std::getenv("FIXED") != nullptr);
}
TEST(Old, is_flaky) {
  const bool is_retry = unlink("marker") == 0;
  if (!is_retry) std::ofstream("marker").put('x');
  CHECK(is_retry);
}
TEST(Old, records) { sooner::record_set("codec", "zstd"); }
TEST(Old, skips) { SKIP("no device"); }

TEST_FIXTURE(Rig) {
  FIXTURE_SET_UP() { usleep(20'000); }
};
TEST(Rig, is_slow) { usleep(50'000); }
