#include "lib/weave/memory_model.hpp"

#include "lib/weave/execution.hpp"
#include "lib/weave/seq_cst_order.hpp"

namespace sooner::weave {

void MemoryModel::clear() {
  history_.stores.clear();
  history_.events.clear();
  history_.has_seq_cst_fence = false;
  has_weak_access_ = false;
  first_skipped_event_ = UINT32_MAX;
}

inline StoreId MemoryModel::add_store(AtomicValue value, std::uint8_t size) {
  Store& store = history_.stores.append();
  store.value = value;
  store.previous = no_store;
  store.rank = 0;
  store.step = no_step;
  store.event = history_.events.size();
  store.size = size;
  store.is_update = false;
  store.released.clear();
  store.access_times.clear();
  return static_cast<StoreId>(history_.stores.size() - 1);
}

void MemoryModel::synchronise_with_memory(Object& object, AtomicValue value, std::uint8_t size,
                                          const VectorClock& released) {
  const StoreId hidden = object.newest_store;
  if (hidden != no_store && get_store(hidden).value == value && get_store(hidden).size == size) return;
  object.newest_store = add_store(value, size);
  Store& store = history_.stores[object.newest_store];
  // A hook may have written the memory, as for the guard of a static variable.
  store.released.assign(object.released);
  if (hidden != no_store || value != 0) store.released.join(released);
  if (hidden == no_store) return;
  store.rank = get_store(hidden).rank + 1;
  store.released.join(get_store(hidden).released);
}

StoreId MemoryModel::choose_store(Execution& schedule, Thread& self, const Object& object,
                                  const AtomicOperation& operation) {
  const bool is_seq_cst = operation.write_order.is_seq_cst() && operation.read_order.is_seq_cst();
  if ((is_seq_cst && !has_weak_access_) || schedule.remaining_deviations.stale_reads == 0 ||
      schedule.is_round_robin())
    return object.newest_store;
  list_older_stores(schedule, self, object, operation);
  const unsigned choice = options_.empty() ? 0 : schedule.choose_deviation(options_.size());
  if (choice == 0) return object.newest_store;
  --schedule.remaining_deviations.stale_reads;
  const StoreId chosen = options_[choice - 1];
  for (StoreId id = object.newest_store; id != chosen; id = get_store(id).previous)
    first_skipped_event_ = std::min(first_skipped_event_, get_store(id).event);
  return chosen;
}

// Skipping stores is offered only if one of them is in the thread's past. Otherwise the search reaches the
// same result, with no deviation, in the order that runs this step before them. So every deviation that is
// offered leads to a result that sequential consistency forbids.
void MemoryModel::list_older_stores(Execution& schedule, Thread& self, const Object& object,
                                    const AtomicOperation& operation) {
  options_.clear();
  const MemoryEvent* const run = find_run(self, object);
  std::uint32_t first_event = first_skipped_event_;
  StepId first_skipped_step = std::numeric_limits<StepId>::max();
  for (const Store* skipped = &get_store(object.newest_store); skipped->previous != no_store;
       skipped = &get_store(skipped->previous)) {
    // Coherence: a store cannot be skipped once an access to it happens before this one. All stores are also
    // visible once time has had to pass.
    if (skipped->access_times.is_any_before(self.clock) || skipped->step < schedule.time_barriers.back())
      return;
    first_event = std::min(first_event, skipped->event);
    first_skipped_step = std::min(first_skipped_step, skipped->step);
    const Store& candidate = get_store(skipped->previous);
    const bool writes = operation.apply(candidate.value).has_value();
    if (writes && skipped->is_update) continue;
    const bool is_seq_cst = (writes ? operation.write_order : operation.read_order).is_seq_cst();
    if (candidate.step < first_skipped_step &&
        (!schedule.is_in_past(self, first_skipped_step) || (is_seq_cst && !has_weak_past(schedule, self))))
      continue;
    const StaleAccess access{object,     skipped->previous,
                             self.id,    is_seq_cst,
                             self.clock, run != nullptr ? run->clock_before_run : self.clock};
    if (!has_seq_cst_order(history_, access, first_event)) {
      // Skipping more stores adds edges, so only another memory order could succeed.
      if (operation.write_order.is_seq_cst() == operation.read_order.is_seq_cst()) return;
    } else if (options_.size() + 1 < max_threads) {
      options_.push_back(skipped->previous);
    } else {
      schedule.has_omitted_choice = true;
      return;
    }
  }
}

bool MemoryModel::has_weak_past(Execution& schedule, const Thread& self) const {
  return has_weak_access_ && std::ranges::any_of(schedule.get_threads(), [&](const auto& thread) {
           return thread->first_weak_access && schedule.is_in_past(self, *thread->first_weak_access);
         });
}

MemoryEvent* MemoryModel::find_run(const Thread& self, const Object& object) {
  return self.access_run && history_.events[*self.access_run].object == &object
             ? &history_.events[*self.access_run]
             : nullptr;
}

inline void MemoryModel::add_access(Thread& self, const Object& object, StoreId store, StoreId source,
                                    MemoryOrder order) {
  // Each event has a time of its own, so that clocks tell which events happen before others.
  self.clock.tick(self.id);
  if (find_run(self, object) == nullptr) self.access_run = history_.events.size();
  MemoryEvent& event = history_.events.append();
  event.object = &object;
  event.store = store;
  event.thread = self.id;
  event.writes = store != source;
  event.is_seq_cst = order.is_seq_cst();
  event.run = self.access_run.value_or(0);
  MemoryEvent& run = history_.events[event.run];
  if (&run == &event) event.clock_before_run.assign(self.clock);
  run.run_end_time = self.clock[self.id];
  if (source != no_store)
    (order.acquires() ? self.clock : self.acquire_fence_clock).join(get_store(source).released);
  event.clock.assign(self.clock);
  history_.stores[store].access_times.lower(self.id, self.clock[self.id]);
  if (order.is_seq_cst()) return;
  has_weak_access_ = true;
  if (!self.first_weak_access) self.first_weak_access = self.last_step;
}

void MemoryModel::record_load(Thread& self, const Object& object, StoreId source, MemoryOrder order) {
  add_access(self, object, source, source, order);
}

StoreId MemoryModel::record_store(Thread& self, Object& object, StoreId previous, AtomicValue value,
                                  MemoryOrder order, bool is_update) {
  const StoreId id = add_store(value, get_store(previous).size);
  Store& store = history_.stores[id];
  store.previous = previous;
  store.rank = get_store(previous).rank + 1;
  store.step = self.last_step;
  store.is_update = is_update;
  // A read-modify-write continues the release sequence of its predecessor, and a store ends it.
  if (is_update) store.released.assign(get_store(previous).released);
  StoreId* link = &object.newest_store;
  for (; *link != previous; link = &history_.stores[*link].previous) ++history_.stores[*link].rank;
  *link = id;
  add_access(self, object, id, is_update ? previous : no_store, order);
  return id;
}

void MemoryModel::record_fence(Thread& self, MemoryOrder order) {
  if (order.acquires()) self.acquire(self.acquire_fence_clock);
  if (order.is_seq_cst()) {
    self.clock.tick(self.id);
    MemoryEvent& event = history_.events.append();
    event.object = nullptr;
    event.thread = self.id;
    event.clock.assign(self.clock);
    history_.has_seq_cst_fence = true;
  }
  if (order.releases()) self.release_to(self.release_fence_clock);
}

void MemoryModel::observe_newest_store(const Thread& self, const Object& object) {
  if (object.newest_store != no_store)
    history_.stores[object.newest_store].access_times.lower(self.id, self.clock[self.id]);
}

}  // namespace sooner::weave
