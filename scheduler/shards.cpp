#include "scheduler/shards.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace sooner {

std::vector<std::uint32_t> assign_shards_by_duration(std::span<const Duration> durations,
                                                     std::uint32_t shard_count) {
  // A test with zero duration still costs its shard some time.
  constexpr Duration overhead = std::chrono::microseconds(10);
  std::vector<TestId> longest_first(durations.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater(), [&](TestId test) { return durations[test]; });

  using Load = std::pair<Duration, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> shards_by_load;
  for (std::uint32_t shard = 0; shard < shard_count; ++shard) shards_by_load.emplace(Duration(), shard);
  std::vector<std::uint32_t> assignments(durations.size());
  for (const TestId test : longest_first) {
    const auto [load, shard] = shards_by_load.top();
    shards_by_load.pop();
    assignments[test] = shard;
    shards_by_load.emplace(load + durations[test] + overhead, shard);
  }
  return assignments;
}

}  // namespace sooner
