#include "lib/runner/shards.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <ranges>

#include "scheduler/shards.hpp"

namespace sooner {
namespace {

/// The tests of an entry stay together, and so do entries that depend on each other.
std::string_view get_shard_key(const TestInfo* test) {
  return test->get_entry() != nullptr ? test->get_entry()->shard_key : test->name;
}

using TestGroup = std::span<const TestInfo* const>;

/// A test that is not in `known` gets their mean.
std::vector<Duration> estimate_durations(std::span<const TestGroup> groups, const DurationsByName& known) {
  Duration total{};
  for (const auto& [name, duration] : known) total += duration;
  const Duration mean = total / std::max<std::ptrdiff_t>(std::ssize(known), 1);
  std::vector<Duration> durations;
  for (const TestGroup group : groups) {
    Duration& sum = durations.emplace_back();
    for (const TestInfo* const test : group) {
      const auto found = known.find(test->name);
      sum += found != known.end() ? found->second : mean;
    }
  }
  return durations;
}

}  // namespace

std::uint32_t get_shard_by_name(std::string_view name, std::uint32_t shard_count) {
  return static_cast<std::uint32_t>(XXH64(name.data(), name.size(), 0) % shard_count);
}

Shard filter_by_shard(Selection& tests, Shard shard, const std::optional<DurationsByName>& durations,
                      std::uint64_t build_hash) {
  // Declared order may differ between machines, because paths and the order of arguments do.
  Selection by_name = std::exchange(tests, {});
  std::ranges::sort(by_name, {},
                    [](const TestInfo* test) { return std::pair(get_shard_key(test), test->name); });
  const auto have_same_key = [](const TestInfo* a, const TestInfo* b) {
    return get_shard_key(a) == get_shard_key(b);
  };
  const std::vector<TestGroup> groups(std::from_range, by_name | std::views::chunk_by(have_same_key));
  std::vector<std::uint32_t> balanced;
  if (durations) balanced = assign_shards_by_duration(estimate_durations(groups, *durations), shard.count);

  // With `build_hash` in it, a report from an earlier build cannot pass for a shard of this run.
  std::uint64_t split = build_hash;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const std::uint32_t assigned =
        durations ? balanced[index] : get_shard_by_name(get_shard_key(groups[index].front()), shard.count);
    for (const TestInfo* const test : groups[index])
      split = XXH64(test->name.data(), test->name.size(), split + assigned);
    if (assigned + 1 == shard.index) tests.append_range(groups[index]);
  }
  std::ranges::sort(tests, {}, &TestInfo::number);
  shard.split = fmt::format("{:016x}", split);
  return shard;
}

}  // namespace sooner
