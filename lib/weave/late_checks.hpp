// Refuses a check after a scenario that depends on a variable whose value differs between schedules. Such a
// check would see one schedule, and pass although another one breaks it.
#pragma once

#include "lib/weave/heap.hpp"
#include "lib/weave/persistent_state.hpp"

namespace sooner::weave {

/// True on the test's thread while any variable is guarded.
extern constinit thread_local bool has_guarded_variables;

/// Guards `parts` until they are overwritten or the attempt of the running test ends. A check that follows a
/// read of one is an error, unless the read is in a destructor.
void guard_variables(std::span<const WordPart> parts);
/// Guards the blocks that the last schedule has allocated from `heap` and not freed.
void guard_live_blocks(const Heap& heap);
/// Forgets the reads of guarded variables so far, so that they affect no later check.
void forget_guarded_reads();

/// Handles an access outside a scenario, by the code before the return address `caller`.
void check_guarded_access(std::uintptr_t address, std::size_t size, bool writes, const void* caller);

}  // namespace sooner::weave
