// Hooks for non-atomic reads and writes, and for function entry and exit.

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

constexpr std::array access_kind_names{"read", "write", "atomic read", "atomic write", "", "", "use"};

[[gnu::noinline]] void fail_for_freed(const Thread& self, std::uintptr_t address, const char* access_kind) {
  const Heap::Block& block = *execution->heap.find_block(address);
  execution->fail(
      {.kind = Failure::Kind::freed_memory,
       .participants = {{block.freed_by, block.freed_at, "free"}, {self.id, self.location, access_kind}}});
}

[[gnu::noinline]] void fail_for_race(const Thread& self, std::uintptr_t address, std::size_t size,
                                     RaceDetector::Kind kind,
                                     const RaceDetector::Access& conflicting_access) {
  ExplorationListener& listener = *exploration_callbacks.listener;
  if (is_annotated_as_benign(address, size) || listener.is_race_ignored(self.location) ||
      listener.is_race_ignored(conflicting_access.location))
    return;
  execution->fail({.kind = Failure::Kind::race,
                   .participants = {{conflicting_access.thread, conflicting_access.location,
                                     access_kind_names[conflicting_access.kind]},
                                    {self.id, self.location, access_kind_names[kind]}},
                   .address = address});
}

/// A loop may write a few words and restore them, as a lock or a reentrancy guard does, and still be a cycle.
void count_write(Thread& self, std::uintptr_t address, std::size_t size) {
  const std::size_t offset = address % sizeof address;
  const bool can_track =
      offset + size <= sizeof address && (!is_persistent(address) || is_user_static_data(address));
  if (!can_track || !self.spin_detector.track_word(address - offset)) ++self.write_count;
}

[[gnu::always_inline]] inline void record_plain_access(const void* memory, std::size_t size,
                                                       RaceDetector::Kind kind, const void* caller) {
  // A loop that polls a non-atomic variable must be preempted, or its race would never be detected.
  constexpr std::uint32_t max_accesses_per_step = 1 << 16;
  const Hook self(caller);
  if (!self) {
    record_unmanaged_access(memory, size, kind == RaceDetector::write, caller);
    return;
  }
  if (++self->accesses_since_step == max_accesses_per_step) self.step({Action::proceed});
  check_access(*self, memory, size, kind);
}

}  // namespace

void record_range_access(const void* memory, std::size_t size, RaceDetector::Kind kind, const void* caller) {
  record_plain_access(memory, size, kind, caller);
}

[[gnu::noinline]] void check_access(Thread& self, const volatile void* memory, std::size_t size,
                                    RaceDetector::Kind kind) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  Execution& schedule = *execution;
  const bool writes = (kind & RaceDetector::write) != 0;
  if (writes && !self.fiber.is_on_stack(address)) count_write(self, address, size);
  if (schedule.heap.is_in_current_schedule(address)) {
    if (schedule.heap.is_freed(address)) fail_for_freed(self, address, access_kind_names[kind]);
    if (writes) schedule.heap.record_write(address, self.id, self.location);
  } else if (kind != RaceDetector::lock_use) {
    record_persistent_access(self, memory, size, kind);
  }
  // While only one thread exists, its accesses happen before those of every later thread.
  if (schedule.unjoined_thread_count == 1) return;
  if (self.ignored_region_depth > 0) {
    if (writes && !self.fiber.is_on_stack(address)) schedule.record_shared_write(self);
    return;
  }
  const RaceDetector::Outcome outcome = schedule.race_detector.add(
      address, size, {{self.location.code, self.location.call}, self.clock[self.id], self.id, kind},
      self.clock);
  if (outcome.conflicting_access != nullptr)
    fail_for_race(self, address, size, kind, *outcome.conflicting_access);
  if (outcome.is_shared && writes) schedule.record_shared_write(self);
}

#define SOONER_ACCESS(name, size, kind)                                                 \
  SOONER_HOOK void __tsan_##name(void* memory) {                                        \
    record_plain_access(memory, size, RaceDetector::kind, __builtin_return_address(0)); \
  }
#define SOONER_ACCESSES(size)                     \
  SOONER_ACCESS(read##size, size, read)           \
  SOONER_ACCESS(write##size, size, write)         \
  SOONER_ACCESS(unaligned_read##size, size, read) \
  SOONER_ACCESS(unaligned_write##size, size, write)
SOONER_ACCESSES(1)
SOONER_ACCESSES(2)
SOONER_ACCESSES(4)
SOONER_ACCESSES(8)
SOONER_ACCESSES(16)
SOONER_ACCESS(vptr_read, sizeof(void*), read)

SOONER_HOOK void __tsan_read_range(void* memory, std::size_t size) {
  if (size > 0) record_plain_access(memory, size, RaceDetector::read, __builtin_return_address(0));
}

SOONER_HOOK void __tsan_write_range(void* memory, std::size_t size) {
  if (size > 0) record_plain_access(memory, size, RaceDetector::write, __builtin_return_address(0));
}

// A destructor first stores its own class's vtable pointer, which often leaves the value unchanged.
SOONER_HOOK void __tsan_vptr_update(void** pointer, void* value) {
  if (*pointer != value)
    record_plain_access(static_cast<void*>(pointer), sizeof value, RaceDetector::write,
                        __builtin_return_address(0));
}

SOONER_HOOK void __tsan_func_entry(const void* return_address) {
  constexpr std::size_t max_calls = 1 << 22;
  Thread* thread = running_thread;
  if (thread == nullptr) return;
  running_thread = nullptr;
  std::vector<Call>& calls = execution->calls;
  if (calls.size() < max_calls) {
    calls.push_back({return_address, thread->location.call});
    thread->location.call = static_cast<std::uint32_t>(calls.size() - 1);
  } else {
    ++thread->unrecorded_call_count;
  }
  exploration_callbacks.record_function(__builtin_return_address(0));
  running_thread = thread;
  if (execution->breakpoints != nullptr) Hook{};
}

SOONER_HOOK void __tsan_func_exit() {
  Thread* thread = running_thread;
  if (thread == nullptr) return;
  if (execution->breakpoints != nullptr) Hook{};
  if (thread->unrecorded_call_count > 0) {
    --thread->unrecorded_call_count;
  } else {
    thread->location.call = execution->calls[thread->location.call].caller;
  }
}

SOONER_HOOK void __tsan_init() { exploration_callbacks.on_instrumented_file(); }

}  // namespace sooner::weave
