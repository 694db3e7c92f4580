// Where the tests of a run come from. The runner knows a source only through this interface.
#pragma once

#include "lib/runner/test_catalog.hpp"
#include "lib/runner/worker.hpp"

namespace sooner {

class Source {
 public:
  virtual ~Source() = default;

  /// Adds the tests to `catalog`, in declared order. It is called once, before any other member. The tests
  /// may point into the source, which outlives the run. Throws UsageError if they are invalid.
  virtual void list_tests(TestCatalog& catalog) = 0;
  /// Returns workers that can run the listed tests. Only one pool may exist at a time.
  virtual std::unique_ptr<WorkerPool> make_pool(const PoolOptions& options) = 0;

  /// Returns a text that changes whenever the code of the tests does. --resume compares it.
  [[nodiscard]] virtual std::string get_build_identity() const = 0;
  /// Removes from `tests` those that a filter of the source's own excludes.
  virtual void filter_tests(Selection& /*tests*/) {}
  /// Returns and clears the failures from before the first test, such as a check in a static initializer.
  virtual std::vector<RunFailed> take_startup_failures() { return {}; }
};

}  // namespace sooner
