#include "lib/sources/projects/entry_graph.hpp"

#include <algorithm>
#include <ranges>

namespace sooner {

std::vector<bool> find_linked_entries(std::span<const Entry> entries) {
  std::vector<bool> is_linked(entries.size());
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    for (const auto* const links :
         {&entry.dependencies, &entry.set_ups, &entry.clean_ups, &entry.paired_set_ups}) {
      if (!links->empty()) is_linked[index] = true;
      for (const std::size_t other : *links) is_linked[other] = true;
    }
  }
  return is_linked;
}

std::optional<std::size_t> find_entry_in_cycle(std::span<const Entry> entries) {
  std::vector<std::vector<std::size_t>> successors(entries.size());
  std::vector<std::size_t> predecessor_counts(entries.size());
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    for (const auto* const links : {&entry.dependencies, &entry.set_ups, &entry.paired_set_ups}) {
      for (const std::size_t earlier : *links) successors[earlier].push_back(index);
      predecessor_counts[index] += links->size();
    }
    successors[index].append_range(entry.clean_ups);
    for (const std::size_t later : entry.clean_ups) ++predecessor_counts[later];
  }
  std::vector<std::size_t> ready;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (predecessor_counts[index] == 0) ready.push_back(index);
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    for (const std::size_t later : successors[ready[next]]) {
      --predecessor_counts[later];
      if (predecessor_counts[later] == 0) ready.push_back(later);
    }
  }
  if (ready.size() == entries.size()) return std::nullopt;
  return std::ranges::max_element(predecessor_counts) - predecessor_counts.begin();
}

std::vector<std::size_t> group_entries(std::span<const Entry> entries) {
  std::vector<std::size_t> parents(std::from_range, std::views::iota(0UZ, entries.size()));
  const auto find_root = [&](std::size_t index) {
    while (parents[index] != index) {
      parents[index] = parents[parents[index]];
      index = parents[index];
    }
    return index;
  };
  for (std::size_t index = 0; index < entries.size(); ++index) {
    for (const auto* const links : {&entries[index].dependencies, &entries[index].paired_set_ups}) {
      for (const std::size_t other : *links) {
        const auto [root, child] = std::ranges::minmax(
            {find_root(index), find_root(other)}, {}, [&](std::size_t entry) { return entries[entry].name; });
        if (root != child) parents[child] = root;
      }
    }
  }
  for (std::size_t index = 0; index < entries.size(); ++index) parents[index] = find_root(index);
  return parents;
}

}  // namespace sooner
