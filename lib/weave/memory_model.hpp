// The C++20 memory model, in the form of RC11: no load reads a store that executes after it.
//
// Each atomic keeps its modification order. By default an access reads or follows the newest store. The
// search may choose an older one if coherence and the seq_cst order allow it.
#pragma once

#include "lib/weave/memory_history.hpp"
#include "lib/weave/thread.hpp"

namespace sooner::weave {

class Execution;

class MemoryModel {
 public:
  void clear();

  /// Makes `value` the newest store of `object`, unless it is already. A different value or `size` means that
  /// the memory was written by other means, which hides all older stores and releases `released`.
  void synchronise_with_memory(Object& object, AtomicValue value, std::uint8_t size,
                               const VectorClock& released);

  /// Returns the store of `object` that `operation`, the current step of `self`, reads or follows.
  StoreId choose_store(Execution& schedule, Thread& self, const Object& object,
                       const AtomicOperation& operation);

  /// Records that `self` reads the store `source`.
  void record_load(Thread& self, const Object& object, StoreId source, MemoryOrder order);
  /// Records that `self` writes `value` directly after `previous` in the modification order. If `is_update`,
  /// it also reads `previous`. Call `release` next, once the access has been checked for races.
  StoreId record_store(Thread& self, Object& object, StoreId previous, AtomicValue value, MemoryOrder order,
                       bool is_update);
  /// Completes the last recorded access. If it `writes`, it releases to the loads of `store`.
  void release(Thread& self, StoreId store, MemoryOrder order, bool writes) {
    if (writes)
      history_.stores[store].released.join(order.releases() ? self.clock : self.release_fence_clock);
    self.clock.tick(self.id);
  }
  void record_fence(Thread& self, MemoryOrder order);
  /// Prevents `self` from reading any store of `object` that is older than the newest, as after a wait.
  void observe_newest_store(const Thread& self, const Object& object);

  [[nodiscard]] const Store& get_store(StoreId id) const { return history_.stores[id]; }

 private:
  /// Fills `options_` with the older stores that `operation` may read or follow, newest first.
  void list_older_stores(Execution& schedule, Thread& self, const Object& object,
                         const AtomicOperation& operation);
  /// Returns whether an atomic access that is not seq_cst precedes the current step of `self`.
  bool has_weak_past(Execution& schedule, const Thread& self) const;
  /// Returns the first event of the run that an access to `object` by `self` would continue, or null.
  MemoryEvent* find_run(const Thread& self, const Object& object);
  /// Adds an event for an access that acquires from `source`, unless that is `no_store`.
  void add_access(Thread& self, const Object& object, StoreId store, StoreId source, MemoryOrder order);
  StoreId add_store(AtomicValue value, std::uint8_t size);

  MemoryHistory history_;
  bool has_weak_access_ = false;
  /// The index of the earliest event whose store an access has skipped.
  std::uint32_t first_skipped_event_ = UINT32_MAX;
  std::vector<StoreId> options_;
};

}  // namespace sooner::weave
