// 200 tests that each compute for some milliseconds.
#include <sooner/sooner.hpp>

#include <cstdint>
#include <numeric>
#include <vector>

std::vector<int> make_seeds() {
  std::vector<int> seeds(200);
  std::iota(seeds.begin(), seeds.end(), 1);
  return seeds;
}

TEST_CASES(Busy, computes, make_seeds()) {
  std::uint64_t state = row;
  for (int i = 0; i < 10'000'000; ++i) state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
  CHECK(state != 0);
}
