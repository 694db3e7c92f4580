// The CPU bandwidth limit of a process's control groups.
#pragma once

#include <filesystem>
#include <optional>

namespace sooner {

/// Returns the smallest quota of the process's cgroup and its ancestors, in cores and rounded up, or nothing
/// if none has a quota. `membership_file` is /proc/PID/cgroup, and `mount_point` is /sys/fs/cgroup.
std::optional<long> read_cpu_quota(const std::filesystem::path& membership_file,
                                   const std::filesystem::path& mount_point);

}  // namespace sooner
