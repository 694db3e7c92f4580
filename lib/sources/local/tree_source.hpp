#pragma once

#include "lib/runner/source.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner {

/// The tests of a TestTree in this process. As a source of the registry's tree, this is "this binary".
class TreeSource : public Source {
 public:
  /// `tree` must outlive the source.
  explicit TreeSource(const TestTree& tree) : tree_(tree) {}

  /// Throws UsageError if the tree is empty. TestInfo::index_in_program is an index into its work items.
  void list_tests(TestCatalog& catalog) override;
  std::unique_ptr<WorkerPool> make_pool(const PoolOptions& options) override;
  [[nodiscard]] std::string get_build_identity() const override;
  std::vector<RunFailed> take_startup_failures() override;

 protected:
  const TestTree& tree_;
  ProgramInfo program_;
};

}  // namespace sooner
