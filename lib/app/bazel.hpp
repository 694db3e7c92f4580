// Bazel's test protocol.
#pragma once

#include "lib/app/plan.hpp"

namespace sooner {

/// These would mislead a test binary that a test starts.
constexpr std::array private_bazel_variables{
    "TEST_TOTAL_SHARDS",    "TEST_SHARD_INDEX",  "TEST_SHARD_STATUS_FILE",
    "GTEST_TOTAL_SHARDS",   "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
    "TESTBRIDGE_TEST_ONLY", "XML_OUTPUT_FILE",   "TEST_PREMATURE_EXIT_FILE"};

bool is_under_bazel();

/// Sets what Bazel's environment variables ask for, where no flag in `plan` has. If `is_hosted`, GoogleTest
/// handles most of them itself. Throws UsageError.
void apply_bazel_protocol(bool is_hosted, Plan& plan);

}  // namespace sooner
