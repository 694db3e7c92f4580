#include "lib/weave/heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <ranges>

#include "lib/process/unique_fd.hpp"

namespace sooner::weave {
namespace {

constexpr std::uintptr_t round_up(std::uintptr_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace

Heap::Heap() {
  constexpr std::uintptr_t preferred_address = 0x2100'0000'0000;
  constexpr std::size_t size = 512 << 20;
  void* memory = mmap(reinterpret_cast<void*>(preferred_address), size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  check_syscall(memory == MAP_FAILED ? -1 : 0, "mmap");
  base_ = reinterpret_cast<std::uintptr_t>(memory);
  start_ = base_;
  next_ = base_;
  capacity_ = size;
}

void* Heap::allocate(std::size_t size, std::size_t requested_alignment) {
  constexpr std::size_t max_block_size = 64 << 20;
  // The size is stored immediately before the block.
  const std::uintptr_t block = round_up(next_ + alignment, std::max(alignment, requested_alignment));
  const std::uintptr_t end = block + round_up(std::max<std::size_t>(size, 1), alignment);
  if (size > max_block_size || end > base_ + capacity_) return nullptr;
  const std::size_t state_count = (end - start_) / alignment;
  if (states_.size() < state_count) states_.resize(2 * state_count);
  next_ = end;
  blocks_.push_back({block, end - block});
  reinterpret_cast<std::size_t*>(block)[-1] = end - block;
  return reinterpret_cast<void*>(block);
}

Heap::Block* Heap::find_block(std::uintptr_t address) {
  if (!is_in_current_schedule(address)) return nullptr;
  return &*std::ranges::partition_point(
      blocks_, [&](const Block& block) { return block.start + block.size <= address; });
}

void Heap::free(Block& block, ThreadId thread, CodeLocation location) {
  if (block.is_published) freed_published_blocks_.push_back(&block - blocks_.data());
  block = {block.start, block.size, true, thread, location};
  set_state(block, State::freed);
}

void Heap::set_state(const Block& block, State state) {
  std::fill_n(&states_[(block.start - start_) / alignment], block.size / alignment, state);
}

void Heap::record_first_write(std::uintptr_t address, ThreadId thread, CodeLocation location) {
  Block& block = *find_block(address);
  // The padding between blocks is attributed to the next one.
  if (address < block.start) return;
  block.first_write = location;
  block.first_writer = thread;
  set_state(block, State::written);
}

Heap::Block* Heap::find_reusable_block(ThreadId thread, std::size_t size, std::size_t requested_alignment) {
  // An allocator's cache is about this long, and the search must stay fast if nothing matches.
  constexpr std::ptrdiff_t max_examined_count = 16;
  for (const std::size_t index :
       freed_published_blocks_ | std::views::reverse | std::views::take(max_examined_count)) {
    Block& block = blocks_[index];
    if (block.is_freed && block.freed_by == thread && block.size == round_up(size, alignment) &&
        block.start % std::max(alignment, requested_alignment) == 0)
      return &block;
  }
  return nullptr;
}

void* Heap::reuse(Block& block) {
  block = {block.start, block.size};
  set_state(block, State::allocated);
  return reinterpret_cast<void*>(block.start);
}

void Heap::end_schedule() {
  // The standard library selects a futex by the low bits of an address, so each schedule starts at this
  // alignment.
  constexpr std::size_t period = 64;
  std::fill_n(states_.begin(), (next_ - start_) / alignment, State::allocated);
  freed_published_blocks_.clear();
  while (!blocks_.empty() && blocks_.back().is_freed) blocks_.pop_back();
  if (!blocks_.empty()) start_ = round_up(blocks_.back().start + blocks_.back().size, period);
  next_ = start_;
  blocks_.clear();
}

}  // namespace sooner::weave
