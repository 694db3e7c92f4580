// The history has no cycle, so a new one must pass through an edge that `access` adds. Those edges lead to
// the stores that it skips. They come from the access itself if it is seq_cst, and from each seq_cst fence
// that happens before it. This file finds every operation that must follow the skipped stores, and checks
// whether the origin of a new edge is among them.
#include "lib/weave/seq_cst_order.hpp"

#include <absl/container/flat_hash_map.h>

namespace sooner::weave {
namespace {

/// The seq_cst operations that must follow the skipped stores, which are called reached. Each VectorClock
/// here holds the time of the earliest event of each thread that has some property.
class Successors {
 public:
  /// If `starts_at_fence`, the new edges come from a fence, and also lead through loads of the skipped
  /// stores.
  Successors(const MemoryHistory& history, const StaleAccess& access, std::uint32_t first_event,
             bool starts_at_fence)
      : history_(history) {
    Location& location = locations_[&access.object];
    location.source_position = get_position(access.store, false);
    if (starts_at_fence) location.fenced_position = location.source_position;
    // One pass follows all edges but those from earlier stale accesses, which lead backwards.
    for (std::size_t previous_count = SIZE_MAX; previous_count != match_count_;) {
      previous_count = std::exchange(match_count_, 0);
      for (std::uint32_t index = first_event; index < history.events.size(); ++index)
        visit(history.events[index]);
    }
  }

  [[nodiscard]] bool has_fence_before(const VectorClock& clock) const { return fences_.is_any_before(clock); }

  /// Returns whether a reached operation is sequenced before an access by `thread` with `clock`, or happens
  /// before it through operations on other objects.
  [[nodiscard]] bool has_strong_predecessor(ThreadId thread, const VectorClock& clock,
                                            const VectorClock& clock_before_run) const {
    return (reached_[thread] != 0 && reached_[thread] <= clock[thread]) ||
           after_runs_.is_any_before(clock_before_run);
  }

 private:
  struct Location {
    /// The lowest position of an access that is reached, or that happens after a reached fence; and the
    /// lowest of only the latter kind.
    std::uint32_t source_position = UINT32_MAX;
    std::uint32_t fenced_position = UINT32_MAX;
    VectorClock reached;
  };

  /// Returns the position of an access in the coherence order, where a store precedes its loads.
  [[nodiscard]] std::uint32_t get_position(StoreId store, bool writes) const {
    return 2 * history_.stores[store].rank + (writes ? 0 : 1);
  }

  void visit(const MemoryEvent& event) {
    if (event.object != nullptr) {
      visit_access(event);
    } else if (reached_.is_any_before(event.clock) || fence_predecessors_.is_any_before(event.clock)) {
      ++match_count_;
      reached_.lower(event.thread, event.get_time());
      fences_.lower(event.thread, event.get_time());
    }
  }

  void visit_access(const MemoryEvent& event) {
    Location& location = locations_[event.object];
    const MemoryEvent& run = history_.events[event.run];
    const std::uint32_t position = get_position(event.store, event.writes);
    const bool overwrites_source = event.writes && position > location.source_position;
    const bool is_fenced = has_fence_before(event.clock);
    const bool precedes_fences = overwrites_source || position > location.fenced_position;
    const bool is_reached =
        event.is_seq_cst && (overwrites_source || is_fenced || location.reached.is_any_before(event.clock) ||
                             has_strong_predecessor(event.thread, event.clock, run.clock_before_run));
    match_count_ += std::ranges::count(std::array{precedes_fences, is_fenced, is_reached}, true);
    if (precedes_fences) fence_predecessors_.lower(event.thread, event.get_time());
    if (is_fenced) location.fenced_position = std::min(location.fenced_position, position);
    if (is_fenced || is_reached) location.source_position = std::min(location.source_position, position);
    if (!is_reached) return;
    reached_.lower(event.thread, event.get_time());
    location.reached.lower(event.thread, event.get_time());
    after_runs_.lower(event.thread, run.run_end_time + 1);
  }

  const MemoryHistory& history_;
  absl::flat_hash_map<const Object*, Location> locations_;
  VectorClock reached_;
  VectorClock fences_;
  /// The events that follow the run of a reached access.
  VectorClock after_runs_;
  /// The accesses for which every fence that they happen before is reached.
  VectorClock fence_predecessors_;
  /// The number of conditions that have held in the current pass. It only grows from pass to pass.
  std::size_t match_count_ = 0;
};

}  // namespace

bool has_seq_cst_order(const MemoryHistory& history, const StaleAccess& access, std::uint32_t first_event) {
  if (access.is_seq_cst && Successors(history, access, first_event, false)
                               .has_strong_predecessor(access.thread, access.clock, access.clock_before_run))
    return false;
  return !history.has_seq_cst_fence ||
         !Successors(history, access, first_event, true).has_fence_before(access.clock);
}

}  // namespace sooner::weave
