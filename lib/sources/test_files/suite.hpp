// Finds the test files below a TEST.ROOT.
#pragma once

#include "lib/sources/test_files/file_test.hpp"

namespace sooner::filetests {

/// Returns the tests in the directory or file `path`, sorted by path. A file that is not a test of a suite
/// has none. Throws UsageError for a directory without tests, and for an invalid TEST.ROOT.
std::vector<FileTest> find_tests(const std::string& path);

/// Returns a string that changes with the compiler's name, and with the modification time of any file in the
/// directory of `suite` or in a directory of its -I flags.
std::string compute_suite_identity(const SuiteConfig& suite);

}  // namespace sooner::filetests
