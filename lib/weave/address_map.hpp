#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace sooner::weave {

/// A hash map from addresses to 32-bit values. Unlike a library hash map, `clear` takes constant time, which
/// matters because the map is cleared for every schedule.
class AddressMap {
 public:
  /// Returns the value for `address`, inserting 0 if it is absent. The next call invalidates the reference.
  std::uint32_t& operator[](std::uintptr_t address) {
    Entry* entry = &find_slot(address);
    if (entry->generation == generation_) return entry->value;
    if (++size_ * 2 > entries_.size()) {
      grow();
      entry = &find_slot(address);
    }
    *entry = {address, generation_, 0};
    return entry->value;
  }

  /// Returns a pointer to the value for `address`, or null if it is absent.
  std::uint32_t* find(std::uintptr_t address) {
    Entry& entry = find_slot(address);
    return entry.generation == generation_ ? &entry.value : nullptr;
  }

  void clear() {
    size_ = 0;
    if (++generation_ == 0) *this = {};
  }

 private:
  struct Entry {
    std::uintptr_t address;
    std::uint32_t generation;
    std::uint32_t value;
  };

  Entry& find_slot(std::uintptr_t address) {
    const std::size_t mask = entries_.size() - 1;
    std::size_t index = address * 0x9e3779b97f4a7c15 >> 32 & mask;
    while (entries_[index].generation == generation_ && entries_[index].address != address)
      index = (index + 1) & mask;
    return entries_[index];
  }

  [[gnu::noinline]] void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(4 * entries_.size()))) {
      if (entry.generation == generation_) find_slot(entry.address) = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(256);
  std::uint32_t generation_ = 1;
  std::size_t size_ = 0;
};

}  // namespace sooner::weave
