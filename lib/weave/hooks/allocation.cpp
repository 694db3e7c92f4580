// Allocation hooks. A managed thread allocates from the schedule's heap. Any thread may free that memory, at
// any later time.
#include <malloc.h>

#include <cstring>

#include "lib/weave/hooks/hook.hpp"

extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* memory);
}

namespace sooner::weave {
namespace {

void* allocate(const Thread& self, std::size_t size, std::size_t alignment) {
  unsigned& remaining_count = execution->remaining_deviations.reused_addresses;
  Heap::Block* const freed = execution->heap.find_reusable_block(self.id, size, alignment);
  if (freed == nullptr || remaining_count == 0 || execution->is_round_robin() ||
      execution->choose_deviation(1) == 0)
    return execution->heap.allocate(size, alignment);
  --remaining_count;
  execution->reused_block = {self.id, freed->freed_at, "free"};
  return execution->heap.reuse(*freed);
}

void* allocate_if_managed(std::size_t size, std::size_t alignment = 1) {
  Thread* thread = running_thread;
  if (thread == nullptr) return nullptr;
  running_thread = nullptr;
  void* memory = allocate(*thread, size, alignment);
  running_thread = thread;
  return memory;
}

void record_free(void* memory, const void* caller) {
  Thread& self = *std::exchange(running_thread, nullptr);
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  // An uninstrumented library may have ordered this call with atomic operations that weave cannot observe.
  const bool is_instrumented_caller = is_user_code(caller);
  const CodeLocation location{is_instrumented_caller ? caller : self.location.code, self.location.call};
  // The C library overwrites the first word of a freed block, so a later schedule's read of it is carried.
  if (is_instrumented_caller)
    record_persistent_access(self, memory, sizeof address, RaceDetector::deallocation);
  Heap::Block* block = execution->heap.find_block(address);
  if (block != nullptr && block->is_freed) {
    execution->fail(
        {.kind = Failure::Kind::freed_memory,
         .participants = {{block->freed_by, block->freed_at, "free"}, {self.id, location, "second free"}}});
  } else if (const RaceDetector::Access* conflicting_access =
                 execution->race_detector.remove_range(address, malloc_usable_size(memory), self.clock);
             conflicting_access != nullptr && is_instrumented_caller) {
    execution->fail({.kind = Failure::Kind::race,
                     .participants = {{conflicting_access->thread, conflicting_access->location, "use"},
                                      {self.id, location, "free"}}});
  }
  if (block != nullptr) execution->heap.free(*block, self.id, location);
  running_thread = &self;
}

void free_memory(void* memory, const void* caller) {
  if (running_thread != nullptr && memory != nullptr) record_free(memory, caller);
  if (!Heap::owns(memory)) __libc_free(memory);
}

}  // namespace

SOONER_HOOK void* malloc(std::size_t size) noexcept {
  void* memory = allocate_if_managed(size);
  return memory != nullptr ? memory : __libc_malloc(size);
}

SOONER_HOOK void* calloc(std::size_t count, std::size_t size) noexcept {
  std::size_t total = 0;
  void* memory = __builtin_mul_overflow(count, size, &total) ? nullptr : allocate_if_managed(total);
  return memory != nullptr ? std::memset(memory, 0, total) : __libc_calloc(count, size);
}

SOONER_HOOK void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  void* memory = allocate_if_managed(size, alignment);
  return memory != nullptr ? memory : __libc_memalign(alignment, size);
}

SOONER_HOOK int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* found = aligned_alloc(alignment, size);
  if (found == nullptr) return ENOMEM;
  *memory = found;
  return 0;
}

SOONER_HOOK void free(void* memory) noexcept { free_memory(memory, __builtin_return_address(0)); }

SOONER_HOOK void* realloc(void* memory, std::size_t size) noexcept {
  if (running_thread == nullptr && !Heap::owns(memory)) return __libc_realloc(memory, size);
  void* moved = malloc(size);
  if (moved == nullptr || memory == nullptr) return moved;
  std::memcpy(moved, memory, std::min(size, malloc_usable_size(memory)));
  free_memory(memory, __builtin_return_address(0));
  return moved;
}

SOONER_HOOK std::size_t malloc_usable_size(void* memory) noexcept {
  return Heap::owns(memory) ? Heap::get_block_size(memory) : SOONER_REAL(malloc_usable_size)(memory);
}

}  // namespace sooner::weave
