// Part of the GoogleTest adapter: reads the flags that apply to a whole run.
#pragma once

#include <gtest/gtest.h>

#include <sooner/detail/googletest_host.hpp>

// Flags that older releases of GoogleTest lack. The address of a missing one is null.
namespace testing {
// NOLINTBEGIN(readability-redundant-declaration)
extern bool FLAGS_gtest_fail_if_no_test_linked __attribute__((weak));
extern bool FLAGS_gtest_fail_if_no_test_selected __attribute__((weak));
extern std::int32_t FLAGS_gtest_shard_index __attribute__((weak));
extern std::int32_t FLAGS_gtest_total_shards __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)
}  // namespace testing

namespace sooner {
namespace googletest {

/// Returns the value of `flag`, which may be null, and sets it to false.
inline bool take_flag(bool* flag) {
  const bool value = flag != nullptr && *flag;
  if (value) *flag = false;
  return value;
}

/// Returns the value of `flag`, or if that is null the value of the environment variable for `name`.
inline int get_shard_setting(const std::int32_t* flag, const char* name) {
  return flag != nullptr ? *flag : testing::internal::Int32FromGTestEnv(name, -1);
}

/// Returns GoogleTest's parsed flags. Resets those with which a worker would not set up and tear down the
/// environments exactly once.
inline RunFlags take_run_flags() {
  RunFlags flags{};
  flags.filter = GTEST_FLAG_GET(filter);
  flags.color = GTEST_FLAG_GET(color);
  flags.output = GTEST_FLAG_GET(output);
  flags.working_directory = testing::UnitTest::GetInstance()->original_working_dir();
  flags.repeat = GTEST_FLAG_GET(repeat);
  flags.random_seed = GTEST_FLAG_GET(random_seed);
  flags.shard_index = get_shard_setting(&testing::FLAGS_gtest_shard_index, "shard_index");
  flags.shard_count = get_shard_setting(&testing::FLAGS_gtest_total_shards, "total_shards");
  flags.prints_time = GTEST_FLAG_GET(print_time);
  flags.is_brief = GTEST_FLAG_GET(brief);
  flags.shuffles = GTEST_FLAG_GET(shuffle);
  // The last two end a native run at its first failure.
  flags.stops_at_failure =
      GTEST_FLAG_GET(fail_fast) || GTEST_FLAG_GET(break_on_failure) || GTEST_FLAG_GET(throw_on_failure);
  flags.fails_if_no_test_is_selected = take_flag(&testing::FLAGS_gtest_fail_if_no_test_selected);
  GTEST_FLAG_SET(repeat, flags.repeat == 0 ? 0 : 1);
  GTEST_FLAG_SET(fail_fast, false);
  GTEST_FLAG_SET(shuffle, false);
  return flags;
}

}  // namespace googletest
}  // namespace sooner
