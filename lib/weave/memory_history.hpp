// The atomic accesses of a schedule, as the graph that the memory model constrains.
#pragma once

#include <span>

#include "lib/weave/atomic_operation.hpp"
#include "lib/weave/model.hpp"

namespace sooner::weave {

/// A value in the modification order of an atomic.
struct Store {
  AtomicValue value;
  /// The predecessor in the modification order, and the position in that order.
  StoreId previous;
  std::uint32_t rank;
  /// `no_step` for a value that was not written atomically, such as the initial one.
  StepId step;
  /// The index of the MemoryEvent that wrote it.
  std::uint32_t event;
  std::uint8_t size;
  /// True if it was computed from `previous`, so that no store may come between them.
  bool is_update;
  /// The clock that a load of this store acquires.
  VectorClock released;
  /// The time at which each thread first wrote or read it.
  VectorClock access_times;
};

/// An atomic access or a seq_cst fence.
struct MemoryEvent {
  /// Null for a fence.
  const Object* object;
  /// The store that it wrote, or else read.
  StoreId store;
  ThreadId thread;
  bool writes;
  bool is_seq_cst;
  /// A run is a sequence of accesses by one thread to one atomic, with no other synchronisation in between.
  /// This is the index of the run's first event, which holds the next two members.
  std::uint32_t run;
  std::uint32_t run_end_time;
  VectorClock clock_before_run;
  /// The thread's clock at the event, including what the event acquires.
  VectorClock clock;

  [[nodiscard]] std::uint32_t get_time() const { return clock[thread]; }
};

/// A vector that keeps its elements when it is cleared, so that their own allocations are reused.
template <class T>
class Pool {
 public:
  /// Returns a new last element, which may have the contents of an earlier one.
  T& append() {
    if (size_ == elements_.size()) elements_.emplace_back();
    return elements_[size_++];
  }
  void clear() { size_ = 0; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  T& operator[](std::size_t index) { return elements_[index]; }
  const T& operator[](std::size_t index) const { return elements_[index]; }

 private:
  std::vector<T> elements_;
  std::uint32_t size_ = 0;
};

struct MemoryHistory {
  Pool<Store> stores;
  /// In the order of execution.
  Pool<MemoryEvent> events;
  bool has_seq_cst_fence = false;
};

}  // namespace sooner::weave
