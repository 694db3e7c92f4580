#pragma once

#include "lib/sources/path_source.hpp"

namespace sooner {

/// The tests of all the paths of `sooner run`, in the order of the paths.
class CombinedSource final : public Source {
 public:
  /// Gives each of `paths` to the first of `sources` that claims it. Throws UsageError if none does.
  CombinedSource(std::vector<std::unique_ptr<PathSource>> sources, std::span<const std::string> paths);

  void list_tests(TestCatalog& catalog) override;
  std::unique_ptr<WorkerPool> make_pool(const PoolOptions& options) override {
    return make_path_pool(options);
  }
  [[nodiscard]] std::string get_build_identity() const override;
  std::vector<RunFailed> take_startup_failures() override;

 private:
  std::vector<NameClaim> assign_to_source(const PathArgument& argument);

  std::deque<PathArgument> arguments_;
  std::vector<std::unique_ptr<PathSource>> sources_;
};

}  // namespace sooner
