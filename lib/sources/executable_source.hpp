#pragma once

#include "lib/sources/function_source.hpp"

namespace sooner {

/// Any executable file is one test, which passes if it exits with 0.
class ExecutableSource final : public FunctionSource {
 public:
  /// `launcher` has the words of --launcher.
  explicit ExecutableSource(std::vector<std::string> launcher)
      : FunctionSource("the other executables"), launcher_(std::move(launcher)) {}

 private:
  std::vector<FunctionTest> find_tests(const std::string& path) override;

  std::vector<std::string> launcher_;
};

}  // namespace sooner
