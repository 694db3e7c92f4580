// C++ requires a single total order of all seq_cst operations. One exists if the relation `psc` of RC11 has
// no cycle (Lahav, Vafeiadis, Kang, Hur and Dreyer, 2017). It need not be the order of execution.
#pragma once

#include "lib/weave/memory_history.hpp"

namespace sooner::weave {

/// An access that is about to read, or to follow, a store that is not the newest.
struct StaleAccess {
  const Object& object;
  StoreId store;
  ThreadId thread;
  bool is_seq_cst;
  /// The thread's clock before the access, and before the run that the access belongs to.
  const VectorClock& clock;
  const VectorClock& clock_before_run;
};

/// Returns whether a total order still exists if `access` is added to `history`. No store that `access` or an
/// earlier access skips may have been written before the event with the index `first_event`.
bool has_seq_cst_order(const MemoryHistory& history, const StaleAccess& access, std::uint32_t first_event);

}  // namespace sooner::weave
