// Splits the tests of a run among machines.
#pragma once

#include "lib/runner/events.hpp"

namespace sooner {

using DurationsByName = std::map<std::string, Duration, std::less<>>;

/// Returns the shard of the test `name`, from 0. The manual promises this hash, so it must never change.
std::uint32_t get_shard_by_name(std::string_view name, std::uint32_t shard_count);

/// Removes from `tests` those of other shards, and returns `shard` with its `split` set. If `durations` is
/// set, it balances the shards. `build_hash` identifies the code of the tests.
Shard filter_by_shard(Selection& tests, Shard shard, const std::optional<DurationsByName>& durations,
                      std::uint64_t build_hash);

}  // namespace sooner
