// Finds data races: two accesses to one byte, of which one writes and one is not atomic, and neither of which
// happens before the other.
#pragma once

#include "lib/weave/address_map.hpp"
#include "lib/weave/model.hpp"

namespace sooner::weave {

class RaceDetector {
 public:
  enum Kind : std::uint8_t {
    read = 0,
    write = 1,
    atomic_read = 2,
    atomic_write = 3,
    deallocation = 4,
    lock_use = 6
  };

  struct Access {
    CodeLocation location;
    std::uint32_t time;
    ThreadId thread;
    Kind kind;
  };

  struct Outcome {
    /// The earlier access of a race, or null if there is no race. The next call invalidates the pointer.
    const Access* conflicting_access = nullptr;
    /// True if another thread has accessed the memory since this thread last wrote it.
    bool is_shared = false;
  };

  /// Records `access` to the `size` bytes at `address`, and checks it against earlier accesses. `clock` is
  /// the vector clock of the accessing thread.
  Outcome add(std::uintptr_t address, std::size_t size, const Access& access, const VectorClock& clock) {
    const std::size_t offset = address % word_size;
    if (offset + size > word_size) return add_multiword(address, size, access, clock);
    return add_to_word(address - offset, static_cast<std::uint8_t>(((1U << size) - 1) << offset), access,
                       clock);
  }

  /// Removes the records of the `size` bytes at `address`, which are being freed. Returns an access that does
  /// not happen before `clock`, or null if there is none.
  const Access* remove_range(std::uintptr_t address, std::size_t size, const VectorClock& clock);
  void clear();

 private:
  static constexpr std::size_t word_size = 8;

  /// Each word has a list of the accesses that no later one has made redundant.
  struct Record : Access {
    /// Bit i is set if byte i of the word was accessed.
    std::uint8_t byte_mask;
    std::uint32_t next;
  };

  Outcome add_to_word(std::uintptr_t word, std::uint8_t byte_mask, const Access& access,
                      const VectorClock& clock);
  Outcome add_multiword(std::uintptr_t address, std::size_t size, const Access& access,
                        const VectorClock& clock);

  /// Moves the record that `link` refers to from its list to the free list.
  void unlink_record(std::uint32_t& link) {
    const std::uint32_t index = link;
    link = records_[index].next;
    records_[index].next = free_list_;
    free_list_ = index;
  }
  std::uint32_t allocate_record() {
    if (free_list_ != 0) return std::exchange(free_list_, records_[free_list_].next);
    if (record_count_ == records_.size()) grow();
    return record_count_++;
  }
  void grow();

  AddressMap lists_;
  /// The storage for all lists. Index 0 is the end-of-list sentinel.
  std::vector<Record> records_{1};
  /// The number of elements of `records_` that have been allocated in this schedule.
  std::uint32_t record_count_ = 1;
  /// The index of the first record in the free list.
  std::uint32_t free_list_ = 0;
  Access conflicting_access_{};
};

}  // namespace sooner::weave
