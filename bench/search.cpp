// Benchmarks the exact search for the most similar of 100,000 pending tests.
#include <benchmark/benchmark.h>

#include <random>

#include "scheduler/neighbour_index.hpp"

namespace {

constexpr sooner::TestId test_count = 100'000;

/// Returns the signatures of a matrix with five axes of ten values, plus the two items that all rows share.
sooner::Signatures make_grid_signatures() {
  sooner::Signatures signatures;
  for (sooner::TestId test = 0; test < test_count; ++test) {
    std::vector<sooner::ItemId> items{50, 51};
    for (sooner::TestId axis = 0, rest = test; axis < 5; ++axis, rest /= 10)
      items.push_back(axis * 10 + rest % 10);
    signatures.add(items);
  }
  return signatures;
}

/// Returns signatures of 15 to 29 samples, about 20 of them distinct, from a Zipf distribution over 10,000
/// items.
sooner::Signatures make_zipf_signatures() {
  std::mt19937 random(1);
  std::discrete_distribution<sooner::ItemId> distribution(10'000, 0.5, 10'000.5,
                                                          [](double n) { return 1 / n; });
  sooner::Signatures signatures;
  for (sooner::TestId test = 0; test < test_count; ++test) {
    std::vector<sooner::ItemId> items(15 + random() % 15);
    for (sooner::ItemId& item : items) item = distribution(random);
    signatures.add(items);
  }
  return signatures;
}

void search(benchmark::State& state, const sooner::Signatures& signatures) {
  sooner::NeighbourIndex index(signatures);
  std::mt19937 random(2);
  for ([[maybe_unused]] const auto iteration : state) {
    const sooner::TestId test = random() % test_count;
    index.set_pending(test, false);
    benchmark::DoNotOptimize(index.find_nearest(test, state.range()).front());
    index.set_pending(test, true);
  }
}

BENCHMARK_CAPTURE(search, grid, make_grid_signatures())
    ->ArgName("neighbours")
    ->Arg(1)
    ->Arg(64)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(search, zipf, make_zipf_signatures())
    ->ArgName("neighbours")
    ->Arg(1)
    ->Arg(64)
    ->Unit(benchmark::kMicrosecond);

}  // namespace

BENCHMARK_MAIN();
