#pragma once

#include <span>

#include "lib/weave/heap.hpp"

namespace sooner::weave {

/// Returns a block of the completed schedule that may leak and is not
/// reachable from the persistent words at `roots`. Returns null if there is none.
const Heap::Block* find_leak(Heap& heap, std::span<const std::uintptr_t> roots);

}  // namespace sooner::weave
