// The threads of a process, as the kernel sees them.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <vector>

namespace sooner {

/// Returns the ids of the threads of `process_id`, in ascending order.
std::vector<pid_t> list_threads(pid_t process_id);

/// Returns the ids of this process's threads other than the calling one. It makes no system call in a process
/// that has never had a second thread.
std::vector<pid_t> list_other_threads();

/// Waits until each of `task_ids`, which are thread or process ids, has terminated or is blocked with no
/// timeout, so that it cannot proceed by itself. Returns false if `timeout` expires first.
bool wait_until_idle(std::span<const pid_t> task_ids, std::chrono::nanoseconds timeout);

}  // namespace sooner
