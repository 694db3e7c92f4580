#pragma once

#include "lib/app/this_binary.hpp"

namespace sooner {

struct RunSelection {
  Selection tests;
  /// Plan::shard, with its `split` set.
  std::optional<Shard> shard;
};

/// Applies all of `plan` that selects tests without the history, which differs between the machines of a
/// sharded run. Throws UsageError.
RunSelection select_for_run(const Plan& plan, LoadedSource& loaded);

}  // namespace sooner
