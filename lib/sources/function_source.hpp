#pragma once

#include "lib/runtime/test_tree.hpp"
#include "lib/sources/path_source.hpp"

namespace sooner {

/// A test that is a function of the `sooner` command.
struct FunctionTest {
  /// Unique in its PATH. The part before its last '/' is its suite. If it is empty, the test is named after
  /// its PATH.
  std::string name = {};
  /// The file that defines it.
  std::string path = {};
  /// Its line in `path`, or 0 for none.
  int line = 0;
  /// Its strings must outlive the run, as those from copy_to_arena do.
  TestMetadata metadata = {};
  /// It runs in a worker's process, with output capture, a timeout and recovery from crashes. It passes
  /// unless it throws, or calls record_event with a ProblemFound or a TestSkipped.
  std::function<void()> body = {};
};

/// The base of a source that has no binary to run. A fork of this process serves its tests.
class FunctionSource : public PathSource {
 public:
  /// `name` stands for the source in messages, as in "the test files".
  explicit FunctionSource(std::string name);

  std::vector<NameClaim> claim_path(const PathArgument& argument) final;
  void list_tests(TestCatalog& catalog) final;
  /// Returns the modification times of the tests' files.
  [[nodiscard]] std::string get_build_identity() const override;

 protected:
  /// Returns the tests at `path`, or an empty list if it is not of this source's kind. May throw UsageError.
  virtual std::vector<FunctionTest> find_tests(const std::string& path) = 0;

 private:
  [[noreturn]] void run_server(MessageSocket socket) const;
  void add_test(const PathArgument& argument, const FunctionTest& test, TestCatalog& catalog);

  std::vector<std::pair<const PathArgument*, std::vector<FunctionTest>>> tests_by_argument_;
  ServedProgram program_;
  TestTree tree_;
};

}  // namespace sooner
