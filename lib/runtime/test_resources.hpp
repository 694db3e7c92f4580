// What a test can acquire through the library: temp_dir(), and the items of record_set and record_read.
#pragma once

#include "lib/runtime/test_context.hpp"

namespace sooner {

/// Creates a directory in TEST_TMPDIR, TMPDIR or /tmp, and returns its path. On failure it sets errno.
std::optional<std::string> create_temp_directory();
/// Removes `path` recursively, also where the permissions of its subdirectories forbid that.
void remove_temp_directory(const std::string& path);

/// Forgets the directory of `scope`, and removes it if `should_remove`. temp_dir() then creates a new one.
void release_temp_directory(TempDirectoryScope scope, bool should_remove);
/// Forgets the resources of the test that has just ended. Whoever computes its verdict removes its directory.
void release_test_resources();

}  // namespace sooner
