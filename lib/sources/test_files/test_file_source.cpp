#include "lib/sources/test_files/test_file_source.hpp"

#include "lib/sources/test_files/actions.hpp"
#include "lib/sources/test_files/suite.hpp"

namespace sooner {

std::vector<FunctionTest> TestFileSource::find_tests(const std::string& path) {
  std::vector<FunctionTest> tests;
  for (filetests::FileTest& found : filetests::find_tests(path)) {
    const filetests::FileTest& file = files_.emplace_back(std::move(found));
    tests.push_back({file.name, file.path, file.line, file.metadata,
                     [this, &file] { filetests::run_file_test(file, cache_directory_); }});
  }
  return tests;
}

std::string TestFileSource::get_build_identity() const {
  std::string identity = FunctionSource::get_build_identity();
  std::set<std::filesystem::path> directories;
  for (const filetests::FileTest& file : files_) {
    if (directories.insert(file.suite->directory).second)
      identity += filetests::compute_suite_identity(*file.suite);
  }
  return identity;
}

}  // namespace sooner
