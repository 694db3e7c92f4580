// The allocator for a scenario. Every schedule gets the same addresses. An address is reused within a
// schedule only if the search chooses that, so every use after free is detected.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/weave/model.hpp"

namespace sooner::weave {

/// Returns whether `value` is in the range of addresses that Linux gives to heaps and stacks.
constexpr bool looks_like_pointer(std::int64_t value) { return value >= 1L << 44 && value < 1L << 47; }
/// Clears the upper bits of `word`, in which lock-free code may keep a counter.
constexpr std::uintptr_t remove_pointer_tag(std::uintptr_t word) { return word % (std::uintptr_t{1} << 48); }

class Heap {
 public:
  struct Block {
    std::uintptr_t start;
    std::size_t size;
    bool is_freed = false;
    ThreadId freed_by = 0;
    CodeLocation freed_at = {};
    /// True if an atomic has pointed to the block.
    bool is_published = false;
    /// The first write by instrumented code. Its `code` is null if there has been none.
    CodeLocation first_write = {};
    ThreadId first_writer = 0;

    /// Other blocks belong to libraries, which may keep a pointer where weave cannot see it.
    [[nodiscard]] bool may_leak() const { return !is_freed && first_write.code != nullptr; }
  };

  Heap();

  /// Returns a block of `size` bytes with at least `requested_alignment`. Returns null if `size` exceeds 64
  /// MB or the heap is full, in which case the caller must use the C library's allocator.
  void* allocate(std::size_t size, std::size_t requested_alignment);
  /// Returns the block of the current schedule that contains `address`, or null if `address` is outside the
  /// schedule's allocations.
  Block* find_block(std::uintptr_t address);
  [[nodiscard]] std::span<const Block> get_blocks() const { return blocks_; }
  void free(Block& block, ThreadId thread, CodeLocation location);

  /// Records a write at `address`, which is in the current schedule's allocations.
  void record_write(std::uintptr_t address, ThreadId thread, CodeLocation location) {
    if (states_[(address - start_) / alignment] == State::allocated)
      record_first_write(address, thread, location);
  }
  /// Records that an atomic has had the value `word`.
  void record_published_pointer(std::uintptr_t word) {
    if (is_in_current_schedule(remove_pointer_tag(word)))
      find_block(remove_pointer_tag(word))->is_published = true;
  }
  /// Returns the published block that `thread` has freed last of those that `allocate` could return for these
  /// arguments, or null. Reusing it may cause the ABA problem.
  Block* find_reusable_block(ThreadId thread, std::size_t size, std::size_t requested_alignment);
  /// Allocates a result of `find_reusable_block` again.
  void* reuse(Block& block);
  [[nodiscard]] bool is_in_current_schedule(std::uintptr_t address) const {
    return address - start_ < next_ - start_;
  }
  [[nodiscard]] bool is_freed(std::uintptr_t address) const {
    return is_in_current_schedule(address) && states_[(address - start_) / alignment] == State::freed;
  }

  /// Reclaims the memory after the last block that is still allocated.
  void end_schedule();

  // These two functions may be called from any thread at any time.
  static bool owns(const void* memory) {
    return reinterpret_cast<std::uintptr_t>(memory) - base_ < capacity_;
  }
  static std::size_t get_block_size(const void* memory) {
    return static_cast<const std::size_t*>(memory)[-1];
  }

 private:
  enum class State : std::uint8_t { allocated, written, freed };

  void record_first_write(std::uintptr_t address, ThreadId thread, CodeLocation location);
  void set_state(const Block& block, State state);

  static constexpr std::size_t alignment = 16;
  static inline std::uintptr_t base_ = 0;
  static inline std::size_t capacity_ = 0;

  std::uintptr_t start_;
  std::uintptr_t next_;
  std::vector<Block> blocks_;
  /// The indexes in `blocks_` of those that were published and have been freed.
  std::vector<std::size_t> freed_published_blocks_;
  /// The state of each `alignment` bytes from `start_`.
  std::vector<State> states_;
};

}  // namespace sooner::weave
