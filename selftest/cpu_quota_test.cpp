#include "lib/process/cpu_quota.hpp"

#include "selftest/harness.hpp"

namespace {

std::optional<long> read_quota(const std::string& memberships,
                               const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = sooner::temp_dir();
  write_file("cgroup", memberships);
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    write_file(path, text);
  }
  return sooner::read_cpu_quota(root / "cgroup", root);
}

}  // namespace

TEST(CpuQuota, is_the_smallest_of_nested_version_2_groups) {
  CHECK_EQ(read_quota("0::/outer/middle/inner\n", {{"outer/cpu.max", "250000 100000\n"},
                                                   {"outer/middle/cpu.max", "800000 100000\n"},
                                                   {"outer/middle/inner/cpu.max", "max 100000\n"}}),
           3);
}

TEST(CpuQuota, of_version_1_is_found_where_a_container_mounts_its_own_group) {
  CHECK_EQ(read_quota(
               "5:cpuset:/job\n4:cpu,cpuacct:/docker/42\n",
               {{"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
           2);
}

TEST(CpuQuota, is_absent_without_a_limit) {
  CHECK(!read_quota("4:cpu:/\n0::/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"},
                                        {"cpu/cpu.cfs_period_us", "100000\n"},
                                        {"cpu.max", "max 100000\n"}}));
}
