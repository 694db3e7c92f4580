// Partitions tests among machines. Each machine computes the whole partition independently, so the result
// must not depend on anything that can differ between machines.
#pragma once

#include <sooner/policy.hpp>

namespace sooner {

/// Returns a zero-based shard index for each of `durations`, such that all shards have about the same total
/// duration. `shard_count` must be positive.
std::vector<std::uint32_t> assign_shards_by_duration(std::span<const Duration> durations,
                                                     std::uint32_t shard_count);

}  // namespace sooner
