#pragma once

#include "lib/sources/googletest/external_tests.hpp"
#include "lib/sources/local/tree_source.hpp"

namespace sooner {

/// This binary, when it also has tests of GoogleTest or of another user of <sooner/source.hpp>. Both kinds of
/// test share their workers.
class GoogleTestSource final : public TreeSource {
 public:
  /// `tree` ends with the tests of `registry`. `host` is null unless the other framework's flags apply.
  GoogleTestSource(const TestTree& tree, const ExternalRegistry& registry, const source::Host* host)
      : TreeSource(tree), registry_(registry), host_(host) {}

  void list_tests(TestCatalog& catalog) override;
  /// Applies the host's filters and its shard.
  void filter_tests(Selection& tests) override;
  std::vector<RunFailed> take_startup_failures() override;

 private:
  const ExternalRegistry& registry_;
  const source::Host* host_;
  const TestCatalog* catalog_ = nullptr;
  bool has_enabled_test_ = false;
};

}  // namespace sooner
