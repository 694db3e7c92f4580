// Hooks for atomic operations. The memory of an atomic always holds its newest store.
#include <cstring>
#include <mutex>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

using Kind = AtomicOperation::Kind;

/// Protects the atomics of unmanaged threads that are too large for an instruction.
class LargeAtomicLock {
 public:
  static void lock() {
    while (is_locked_.test_and_set()) {
    }
  }
  static void unlock() { is_locked_.clear(); }

 private:
  static inline constinit std::atomic_flag is_locked_;
} large_atomic_lock;

struct AtomicResult {
  AtomicValue old;
  bool has_written;
};

template <class T>
AtomicResult execute_unmanaged(volatile T* atomic, const AtomicOperation& operation, const void* caller) {
  record_unmanaged_access(atomic, sizeof(T), operation.kind == Kind::store, caller);
  if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    T old = __atomic_load_n(atomic, __ATOMIC_SEQ_CST);
    while (const std::optional<AtomicValue> next = operation.apply(old)) {
      if (__atomic_compare_exchange_n(atomic, &old, static_cast<T>(*next), true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST))
        return {old, true};
    }
    return {old, false};
  } else {
    const std::lock_guard lock(large_atomic_lock);
    const T old = *atomic;
    const std::optional<AtomicValue> next = operation.apply(old);
    if (next) *atomic = *next;
    return {old, next.has_value()};
  }
}

/// Returns the low 64 bits of `value` as a signed number of `size` bytes, for the trace.
std::int64_t extend_sign(AtomicValue value, std::size_t size) {
  const std::size_t shift = 64 - 8 * std::min(size, sizeof(std::int64_t));
  return static_cast<std::int64_t>(value << shift) >> shift;
}

bool fails_spuriously() {
  unsigned& remaining_count = execution->remaining_deviations.spurious_failures;
  if (remaining_count == 0 || execution->is_round_robin() || execution->choose_deviation(1) == 0)
    return false;
  --remaining_count;
  return true;
}

/// Returns whether an update that leaves the value unchanged may be treated as a load. That lets a thread
/// spin on it, and saves the search the orders of such updates.
bool is_update_redundant(const Thread& self, MemoryOrder order) {
  const bool releases = order.releases() || self.release_fence_clock[self.id] != 0;
  return !releases || self.spin_detector.get_iteration_count() > 0;
}

/// Completes `step`, in which `self` performs `operation` on the `object` at `atomic`.
AtomicResult execute_step(Thread& self, Step& step, Object& object, const volatile void* atomic,
                          const AtomicOperation& operation) {
  MemoryModel& memory = execution->memory;
  const StoreId source = memory.choose_store(*execution, self, object, operation);
  const AtomicValue old = memory.get_store(source).value;
  std::optional<AtomicValue> next = operation.apply(old);
  if (source != object.newest_store) {
    step.deviation = next ? Deviation::reordered_store : Deviation::stale_read;
    step.source = memory.get_store(source).step;
    step.missed = memory.get_store(object.newest_store).step;
  } else if (next && operation.kind == Kind::compare_exchange_weak && fails_spuriously()) {
    step.deviation = Deviation::spurious_failure;
    next.reset();
  }
  // The next iteration of a loop would not deviate, so it may end the loop.
  if (step.deviation != Deviation::none) self.spin_detector.clear();
  const bool is_update = step.action == Action::update;
  const bool is_modified = next.value_or(old) != old;
  step.before = extend_sign(old, operation.size);
  step.after = extend_sign(next.value_or(old), operation.size);
  step.has_failed = is_update && !next;

  const MemoryOrder order = next ? operation.write_order : operation.read_order;
  StoreId store = source;
  if (next && (!is_update || is_modified || !is_update_redundant(self, order))) {
    store = memory.record_store(self, object, source, *next, order, is_update);
  } else {
    if (is_update) execution->downgrade_to_read(step, object);
    memory.record_load(self, object, source, order);
  }
  // Storing an unchanged value must not end the spinning state of a waiting thread.
  const std::uint32_t shared_write_count = self.shared_write_count;
  const std::uint32_t write_count = self.write_count;
  check_access(self, atomic, operation.size, next ? RaceDetector::atomic_write : RaceDetector::atomic_read);
  if (is_modified) {
    execution->record_shared_write(self);
  } else {
    execution->restore_shared_write_count(self, shared_write_count);
    self.write_count = write_count;
  }
  memory.release(self, store, order, next.has_value());
  return {old, next.has_value()};
}

template <class T>
[[gnu::noinline]] AtomicResult execute_managed(Thread& self, volatile T* atomic,
                                               const AtomicOperation& operation) {
  const Action action = operation.kind == Kind::load    ? Action::load
                        : operation.kind == Kind::store ? Action::store
                                                        : Action::update;
  Object& object = get_object(atomic);
  Step& step = execution->step(self, {action, &object});
  if (action == Action::update) record_persistent_access(self, atomic, sizeof(T), RaceDetector::atomic_read);
  execution->memory.synchronise_with_memory(object, *atomic, sizeof(T),
                                            execution->uninstrumented_release_clock);
  const AtomicResult result = execute_step(self, step, object, atomic, operation);
  if (result.has_written) *atomic = static_cast<T>(execution->memory.get_store(object.newest_store).value);
  if constexpr (sizeof(T) >= sizeof(void*))
    execution->heap.record_published_pointer(static_cast<std::uintptr_t>(result.old));
  return result;
}

template <class T>
AtomicResult execute(volatile T* atomic, const AtomicOperation& operation, const void* caller) {
  const Hook self(caller);
  return self ? execute_managed(*self, atomic, operation) : execute_unmanaged(atomic, operation, caller);
}

template <class T>
T modify(volatile T* atomic, Kind kind, T operand, int order, const void* caller) {
  return static_cast<T>(
      execute(atomic, {kind, sizeof(T), MemoryOrder(order), MemoryOrder(order), operand}, caller).old);
}

template <class T>
AtomicResult compare_exchange(volatile T* atomic, Kind kind, T expected, T desired, int order,
                              int failure_order, const void* caller) {
  return execute(atomic, {kind, sizeof(T), MemoryOrder(order), MemoryOrder(failure_order), desired, expected},
                 caller);
}

template <class T>
bool compare_and_update_expected(volatile T* atomic, Kind kind, T* expected, T desired, int order,
                                 int failure_order, const void* caller) {
  const AtomicResult result =
      compare_exchange(atomic, kind, *expected, desired, order, failure_order, caller);
  if (result.has_written) return true;
  if (const Hook self{caller}) check_access(*self, expected, sizeof(T), RaceDetector::write);
  *expected = static_cast<T>(result.old);
  return false;
}

template <class T>
T compare_and_return_old(volatile T* atomic, T expected, T desired, int order, int failure_order,
                         const void* caller) {
  Thread* const self = running_thread;
  const bool is_weak = self != nullptr && self->is_comparison_weak;
  const AtomicResult result =
      compare_exchange(atomic, is_weak ? Kind::compare_exchange_weak : Kind::compare_exchange_strong,
                       expected, desired, order, failure_order, caller);
  if (is_weak) self->has_failed_spuriously = !result.has_written;
  return static_cast<T>(result.old);
}

/// Performs an operation of libatomic on the `size` bytes at `atomic`, which always reads the newest value.
/// It copies the old value to `old`, and then `desired` to `atomic`; either may be null. If `compares`, it
/// writes only if `old` already had the old value. Returns whether it wrote.
bool execute_generic(std::size_t size, void* atomic, void* old, const void* desired, bool compares, int order,
                     int failure_order, const void* caller) {
  const Hook self(caller);
  Object* const object = self ? &get_object(atomic) : nullptr;
  const Action action = desired == nullptr ? Action::load : old == nullptr ? Action::store : Action::update;
  Step* const step = self ? &self.step({action, object}) : nullptr;
  if (self && old != nullptr) record_persistent_access(*self, atomic, size, RaceDetector::atomic_read);
  std::unique_lock lock(large_atomic_lock, std::defer_lock);
  if (!self) lock.lock();
  const bool writes = desired != nullptr && (!compares || std::memcmp(atomic, old, size) == 0);
  if (self) {
    const MemoryOrder memory_order(writes ? order : failure_order);
    step->has_failed = compares && !writes;
    if (step->has_failed) execution->downgrade_to_read(*step, *object);
    if (old != nullptr)
      (memory_order.acquires() ? self->clock : self->acquire_fence_clock).join(object->released);
    check_access(*self, atomic, size, writes ? RaceDetector::atomic_write : RaceDetector::atomic_read);
    if (writes) execution->record_shared_write(*self);
    if (action == Action::store) object->released.clear();
    if (writes) object->released.join(self->release_fence_clock);
    if (writes && memory_order.releases()) self->release_to(object->released);
  }
  // `old` and `desired` may be the same buffer.
  for (std::size_t i = 0; i < size; ++i) {
    const char old_byte = static_cast<char*>(atomic)[i];
    if (writes) static_cast<char*>(atomic)[i] = static_cast<const char*>(desired)[i];
    if (old != nullptr) static_cast<char*>(old)[i] = old_byte;
  }
  return writes;
}

}  // namespace

#define SOONER_UPDATE(bits, T, name)                                                   \
  SOONER_HOOK T __tsan_atomic##bits##_##name(volatile T* atomic, T value, int order) { \
    return modify(atomic, Kind::name, value, order, __builtin_return_address(0));      \
  }

#define SOONER_COMPARE(bits, T, name)                                                                 \
  SOONER_HOOK int __tsan_atomic##bits##_##name(volatile T* atomic, T* expected, T desired, int order, \
                                               int failure_order) {                                   \
    return compare_and_update_expected(atomic, Kind::name, expected, desired, order, failure_order,   \
                                       __builtin_return_address(0));                                  \
  }

#define SOONER_ATOMICS(bits, T)                                                                       \
  SOONER_HOOK T __tsan_atomic##bits##_load(volatile T* atomic, int order) {                           \
    return modify(atomic, Kind::load, T{}, order, __builtin_return_address(0));                       \
  }                                                                                                   \
  SOONER_HOOK void __tsan_atomic##bits##_store(volatile T* atomic, T value, int order) {              \
    modify(atomic, Kind::store, value, order, __builtin_return_address(0));                           \
  }                                                                                                   \
  SOONER_HOOK T __tsan_atomic##bits##_compare_exchange_val(volatile T* atomic, T expected, T desired, \
                                                           int order, int failure_order) {            \
    return compare_and_return_old(atomic, expected, desired, order, failure_order,                    \
                                  __builtin_return_address(0));                                       \
  }                                                                                                   \
  SOONER_COMPARE(bits, T, compare_exchange_strong)                                                    \
  SOONER_COMPARE(bits, T, compare_exchange_weak)                                                      \
  SOONER_UPDATE(bits, T, exchange)                                                                    \
  SOONER_UPDATE(bits, T, fetch_add)                                                                   \
  SOONER_UPDATE(bits, T, fetch_sub)                                                                   \
  SOONER_UPDATE(bits, T, fetch_and)                                                                   \
  SOONER_UPDATE(bits, T, fetch_or)                                                                    \
  SOONER_UPDATE(bits, T, fetch_xor)                                                                   \
  SOONER_UPDATE(bits, T, fetch_nand)

SOONER_ATOMICS(8, std::uint8_t)
SOONER_ATOMICS(16, std::uint16_t)
SOONER_ATOMICS(32, std::uint32_t)
SOONER_ATOMICS(64, std::uint64_t)
SOONER_ATOMICS(128, AtomicValue)

SOONER_HOOK void __tsan_atomic_thread_fence(int order) {
  if (const Hook self{}) {
    execution->memory.record_fence(*self, MemoryOrder(order));
  } else {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }
}

SOONER_HOOK void __tsan_atomic_signal_fence(int /*order*/) {}

// sooner/detail/weave_builtins.h calls these two.
SOONER_HOOK int sooner_weave_begin_comparison(int is_weak) noexcept {
  if (running_thread != nullptr) running_thread->is_comparison_weak = is_weak != 0;
  return is_weak;
}

SOONER_HOOK int sooner_weave_end_comparison(int is_equal) noexcept {
  if (running_thread == nullptr) return is_equal;
  running_thread->is_comparison_weak = false;
  return std::exchange(running_thread->has_failed_spuriously, false) ? 0 : is_equal;
}

// The functions of libatomic for objects of other sizes. Their names are builtins, which cannot be declared.
SOONER_HOOK void sooner_load(std::size_t size, void* atomic, void* old, int order) asm("__atomic_load");
SOONER_HOOK void sooner_store(std::size_t size, void* atomic, void* desired, int order) asm("__atomic_store");
SOONER_HOOK void sooner_exchange(std::size_t size, void* atomic, void* desired, void* old,
                                 int order) asm("__atomic_exchange");
SOONER_HOOK bool sooner_compare_exchange(std::size_t size, void* atomic, void* expected, void* desired,
                                         int order, int failure_order) asm("__atomic_compare_exchange");

void sooner_load(std::size_t size, void* atomic, void* old, int order) {
  execute_generic(size, atomic, old, nullptr, false, order, order, __builtin_return_address(0));
}

void sooner_store(std::size_t size, void* atomic, void* desired, int order) {
  execute_generic(size, atomic, nullptr, desired, false, order, order, __builtin_return_address(0));
}

void sooner_exchange(std::size_t size, void* atomic, void* desired, void* old, int order) {
  execute_generic(size, atomic, old, desired, false, order, order, __builtin_return_address(0));
}

bool sooner_compare_exchange(std::size_t size, void* atomic, void* expected, void* desired, int order,
                             int failure_order) {
  return execute_generic(size, atomic, expected, desired, true, order, failure_order,
                         __builtin_return_address(0));
}

}  // namespace sooner::weave
