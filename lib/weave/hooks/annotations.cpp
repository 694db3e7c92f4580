// The annotations that libraries make for ThreadSanitizer. Those of a lock order nothing here: weave
// observes its atomic operations, and must find out if they are too weak.
#include <mutex>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

void transfer_clock(const volatile void* address, bool is_release) {
  if (const Hook self{}) {
    // The inverted address cannot be that of an atomic or a lock.
    Object& object = get_object(reinterpret_cast<const void*>(~reinterpret_cast<std::uintptr_t>(address)));
    if (is_release) {
      self->release_to(object.released);
    } else {
      self->acquire(object.released);
    }
  }
}

void change_ignored_depth(int change) {
  if (running_thread != nullptr) running_thread->ignored_region_depth += change;
}

struct BenignRange {
  std::uintptr_t start;
  std::size_t size;
  /// The number of the only schedule in which the range exists, or 0 if it persists.
  std::uint64_t schedule;
};

std::mutex benign_ranges_mutex;

std::vector<BenignRange>& get_benign_ranges() {
  static auto& ranges = *new std::vector<BenignRange>;
  return ranges;
}

void add_benign_range(const volatile void* memory, std::size_t size) {
  const Hook self;
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  const std::uint64_t schedule = self && !is_persistent(start) ? execution->schedules : 0;
  const std::lock_guard lock(benign_ranges_mutex);
  std::erase_if(get_benign_ranges(), [&](const BenignRange& range) {
    return (range.start == start && range.size <= size) ||
           (self && range.schedule != 0 && range.schedule != execution->schedules);
  });
  get_benign_ranges().push_back({start, size, schedule});
}

}  // namespace

bool is_annotated_as_benign(std::uintptr_t address, std::size_t size) {
  const std::lock_guard lock(benign_ranges_mutex);
  return std::ranges::any_of(get_benign_ranges(), [&](const BenignRange& range) {
    return address < range.start + range.size && range.start < address + size &&
           (range.schedule == 0 || range.schedule == execution->schedules);
  });
}

SOONER_HOOK void __tsan_acquire(void* address) { transfer_clock(address, false); }
SOONER_HOOK void __tsan_release(void* address) { transfer_clock(address, true); }
SOONER_HOOK void __tsan_ignore_thread_begin() { change_ignored_depth(1); }
SOONER_HOOK void __tsan_ignore_thread_end() { change_ignored_depth(-1); }

// The accesses inside a lock's own functions are ignored, except while they divert to the user's code.
#define SOONER_MUTEX_REGION(name, change) \
  SOONER_HOOK void __tsan_mutex_##name(void*, unsigned) { change_ignored_depth(change); }
SOONER_MUTEX_REGION(create, 0)
SOONER_MUTEX_REGION(destroy, 0)
SOONER_MUTEX_REGION(pre_lock, 1)
SOONER_MUTEX_REGION(post_unlock, -1)
SOONER_MUTEX_REGION(pre_signal, 1)
SOONER_MUTEX_REGION(post_signal, -1)
SOONER_MUTEX_REGION(pre_divert, -1)
SOONER_MUTEX_REGION(post_divert, 1)

SOONER_HOOK void __tsan_mutex_post_lock(void* /*mutex*/, unsigned /*flags*/, int /*depth*/) {
  change_ignored_depth(-1);
}

SOONER_HOOK int __tsan_mutex_pre_unlock(void* /*mutex*/, unsigned /*flags*/) {
  change_ignored_depth(1);
  return 0;
}

// The dynamic annotations. The first two parameters of each are a file and a line. As in ThreadSanitizer, a
// region that ignores reads or writes ignores both.
#define SOONER_ANNOTATION(name, statement, ...) \
  SOONER_HOOK void Annotate##name(const char*, int __VA_OPT__(, ) __VA_ARGS__) { statement; }
SOONER_ANNOTATION(IgnoreReadsBegin, change_ignored_depth(1))
SOONER_ANNOTATION(IgnoreReadsEnd, change_ignored_depth(-1))
SOONER_ANNOTATION(IgnoreWritesBegin, change_ignored_depth(1))
SOONER_ANNOTATION(IgnoreWritesEnd, change_ignored_depth(-1))
SOONER_ANNOTATION(HappensBefore, transfer_clock(address, true), const volatile void* address)
SOONER_ANNOTATION(HappensAfter, transfer_clock(address, false), const volatile void* address)
SOONER_ANNOTATION(BenignRace, add_benign_range(address, 1), const volatile void* address, const char*)
SOONER_ANNOTATION(BenignRaceSized, add_benign_range(address, size), const volatile void* address,
                  std::size_t size, const char*)
// These have no effect on what weave finds.
SOONER_ANNOTATION(IgnoreSyncBegin, {})
SOONER_ANNOTATION(IgnoreSyncEnd, {})
SOONER_ANNOTATION(RWLockAcquired, {}, const volatile void*, long)
SOONER_ANNOTATION(RWLockReleased, {}, const volatile void*, long)
SOONER_ANNOTATION(RWLockCreate, {}, const volatile void*)
SOONER_ANNOTATION(RWLockCreateStatic, {}, const volatile void*)
SOONER_ANNOTATION(RWLockDestroy, {}, const volatile void*)
SOONER_ANNOTATION(ThreadName, {}, const char*)

}  // namespace sooner::weave
