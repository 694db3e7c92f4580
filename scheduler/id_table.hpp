#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sooner {

/// An open-addressing hash table that assigns consecutive ids, from 0, to distinct keys. The caller stores
/// the keys, indexed by id, so that a slot takes only 8 bytes.
class IdTable {
 public:
  /// Returns the id of the key whose hash is `hash` and for whose id `is_same_key` returns true. If there is
  /// no such key, adds one and returns its id, which is the previous number of keys.
  template <class Predicate>
  std::uint32_t find_or_add(std::uint64_t hash, Predicate is_same_key) {
    // Fibonacci hashing: the high bits of the product depend on all bits of `hash`.
    const auto fingerprint = static_cast<std::uint32_t>(hash * 0x9e3779b97f4a7c15 >> 32);
    std::size_t index = fingerprint >> shift_;
    for (; slots_[index].id != no_id; index = get_next_index(index)) {
      const Slot& slot = slots_[index];
      if (slot.fingerprint == fingerprint && is_same_key(slot.id)) return slot.id;
    }
    const std::uint32_t id = key_count_++;
    slots_[index] = {fingerprint, id};
    if (key_count_ > slots_.size() / 2) double_capacity();
    return id;
  }

 private:
  static constexpr std::uint32_t no_id = UINT32_MAX;

  struct Slot {
    std::uint32_t fingerprint = 0;
    std::uint32_t id = no_id;
  };

  [[nodiscard]] std::size_t get_next_index(std::size_t index) const {
    return (index + 1) & (slots_.size() - 1);
  }

  void double_capacity() {
    std::vector<Slot> old_slots(slots_.size() * 2);
    old_slots.swap(slots_);
    --shift_;
    for (const Slot& slot : old_slots) {
      if (slot.id == no_id) continue;
      std::size_t index = slot.fingerprint >> shift_;
      while (slots_[index].id != no_id) index = get_next_index(index);
      slots_[index] = slot;
    }
  }

  /// The table has 2 ^ (32 - `shift_`) slots.
  int shift_ = 26;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::uint32_t key_count_ = 0;
};

}  // namespace sooner
