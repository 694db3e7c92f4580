// Which system calls the sandbox examines, and which of those it allows.
#pragma once

#include <linux/seccomp.h>

#include <filesystem>

#include "lib/process/unique_fd.hpp"

namespace sooner {

/// Makes each system call that may have a lasting effect wait for a decision, in the calling thread and the
/// processes that it starts. Returns the descriptor on which the requests arrive, or none on failure.
UniqueFd install_sandbox_filter();

/// Returns whether `request` affects nothing but `writable_directory` and the descendants of this process.
bool is_request_allowed(const seccomp_notif& request, const std::filesystem::path& writable_directory);

}  // namespace sooner
