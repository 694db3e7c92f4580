#pragma once

#include "lib/sources/function_source.hpp"
#include "lib/sources/test_files/file_test.hpp"

namespace sooner {

/// The files with a @test comment below a TEST.ROOT.
class TestFileSource final : public FunctionSource {
 public:
  /// `cache_directory` is the absolute path of the directory for build artifacts.
  explicit TestFileSource(std::filesystem::path cache_directory)
      : FunctionSource("the test files"), cache_directory_(std::move(cache_directory)) {}

  /// The identity also covers the compiler and every file of each suite.
  [[nodiscard]] std::string get_build_identity() const override;

 private:
  std::vector<FunctionTest> find_tests(const std::string& path) override;

  std::filesystem::path cache_directory_;
  std::deque<filetests::FileTest> files_;
};

}  // namespace sooner
