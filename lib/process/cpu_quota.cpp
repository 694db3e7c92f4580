#include "lib/process/cpu_quota.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <fstream>

namespace sooner {
namespace {

namespace fs = std::filesystem;

/// Returns the quota of the one cgroup at `directory`. Version 2 writes "max" for none, and version 1 "-1".
std::optional<long> read_group_quota(const fs::path& directory, bool is_version_2) {
  long quota = 0;
  long period = 0;
  if (is_version_2) {
    std::ifstream(directory / "cpu.max") >> quota >> period;
  } else if (std::ifstream(directory / "cpu.cfs_quota_us") >> quota) {
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<long> read_cpu_quota(const fs::path& membership_file, const fs::path& mount_point) {
  std::optional<long> min_quota;
  std::ifstream memberships(membership_file);
  // A line is "ID:CONTROLLERS:PATH". The version 2 hierarchy lists no controller.
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool is_version_2 = fields[1].empty();
    if (!is_version_2 && !("," + fields[1] + ",").contains(",cpu,")) continue;
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      if (const auto quota = read_group_quota(mount_point / fields[1] / group, is_version_2))
        min_quota = std::min(*quota, min_quota.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return min_quota;
}

}  // namespace sooner
