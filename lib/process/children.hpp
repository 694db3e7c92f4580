// The children of this process, including those that no ChildProcess owns. Bazel forbids process groups and
// sessions, so this process tracks its descendants by becoming their subreaper.
#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

namespace sooner {

/// Sets whether a descendant whose parent terminates becomes a child of this process.
void set_child_subreaper(bool is_enabled = true);

/// Returns the ids of this process's children, including zombies.
std::vector<pid_t> list_children();
/// Returns the ids of all descendants of this process, in breadth-first order.
std::vector<pid_t> list_descendants();
/// Does the same for the process `ancestor_id`.
std::vector<pid_t> list_descendants(pid_t ancestor_id);

/// Kills and reaps all children except `excluded_ids`, and then the orphans that this process inherits.
void kill_children(std::span<const pid_t> excluded_ids = {});

/// Reaps children that have terminated, but none of `owned_ids`. It may stop at the first of those.
void reap_orphans(std::span<const pid_t> owned_ids);

/// Blocks until `child_id` terminates, and returns its wait status, or 0 if it is not a child.
int wait_for_child(pid_t child_id);

}  // namespace sooner
