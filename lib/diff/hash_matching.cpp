#include "lib/diff/hash_matching.hpp"

#include <bit>

namespace sooner {

HashMatching match_hashes(const std::vector<std::uint64_t>& left, const std::vector<std::uint64_t>& right) {
  HashMatching all;
  for (std::size_t index = 0; index < left.size(); ++index) all.left_rest.push_back(index);
  for (std::size_t index = 0; index < right.size(); ++index) all.right_rest.push_back(index);
  return match_hashes(left, right, all);
}

HashMatching match_hashes(const std::vector<std::uint64_t>& left, const std::vector<std::uint64_t>& right,
                          const HashMatching& earlier) {
  // A table with open addressing has a slot for each distinct hash, and there starts a list of its unpaired
  // elements in `right`. For a million elements, this is several times faster than std::unordered_multimap.
  constexpr std::size_t unused = SIZE_MAX;
  constexpr std::size_t paired = SIZE_MAX - 1;
  constexpr std::size_t end_of_list = SIZE_MAX - 2;
  struct Slot {
    std::uint64_t hash = 0;
    std::size_t first = unused;
  };
  std::vector<Slot> slots(std::bit_ceil(earlier.right_rest.size() * 3 / 2 + 1));
  const auto find_slot = [&](std::uint64_t hash) -> Slot& {
    std::size_t index = (hash ^ hash >> 32) & (slots.size() - 1);
    while (slots[index].first != unused && slots[index].hash != hash)
      index = (index + 1) & (slots.size() - 1);
    return slots[index];
  };
  std::vector<std::size_t> next(right.size());
  for (std::size_t count = earlier.right_rest.size(); count > 0; --count) {
    const std::size_t index = earlier.right_rest[count - 1];
    Slot& slot = find_slot(right[index]);
    next[index] = slot.first == unused ? end_of_list : slot.first;
    slot = {right[index], index};
  }

  HashMatching matching;
  for (const std::size_t index : earlier.left_rest) {
    Slot& slot = find_slot(left[index]);
    if (slot.first >= end_of_list) {
      matching.left_rest.push_back(index);
    } else {
      matching.pairs.emplace_back(index, slot.first);
      slot.first = std::exchange(next[slot.first], paired);
    }
  }
  for (const std::size_t index : earlier.right_rest) {
    if (next[index] != paired) matching.right_rest.push_back(index);
  }
  return matching;
}

}  // namespace sooner
