#pragma once

namespace sooner {

/// Installs a seccomp filter, so that the calling thread and the processes that it starts cannot remove
/// files, directories or System V IPC objects, or signal a process that is not a descendant. Removals return
/// success, and `kill` fails with ESRCH. It has no effect where the kernel or an emulator has no seccomp.
void block_removals();

}  // namespace sooner
