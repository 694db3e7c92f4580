#pragma once

#include "lib/sources/test_files/file_test.hpp"

namespace sooner::filetests {

/// Executes the actions of `test` in order, until one fails or has an error, and records that outcome in the
/// current test. Build artifacts are cached in `cache_directory`.
void run_file_test(const FileTest& test, const std::filesystem::path& cache_directory);

}  // namespace sooner::filetests
