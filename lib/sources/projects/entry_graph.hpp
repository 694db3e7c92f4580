#pragma once

#include "lib/sources/projects/entry.hpp"

namespace sooner {

/// Returns for each of `entries` whether it is part of a fixture or of a dependency, on either side.
std::vector<bool> find_linked_entries(std::span<const Entry> entries);

/// Returns the index of an entry that waits for a cycle of entries or is part of one, if there is any.
std::optional<std::size_t> find_entry_in_cycle(std::span<const Entry> entries);

/// Returns for each of `entries` the index of the one that represents its group: the one with the least name.
/// A group is connected by dependencies, and by the pairs of a set-up and a clean-up.
std::vector<std::size_t> group_entries(std::span<const Entry> entries);

}  // namespace sooner
