#include "lib/sources/local/tree_source.hpp"

#include <filesystem>

#include "lib/runner/errors.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/sources/local/local_pools.hpp"
#include "lib/symbols/modules.hpp"
#include "lib/worker/sanitizers.hpp"

namespace sooner {

void TreeSource::list_tests(TestCatalog& catalog) {
  if (tree_.work_items.empty()) {
    throw UsageError(
        "this binary has no tests. If they are in a static library, the linker has dropped them: link it "
        "with "
        "-Wl,--whole-archive, Meson's link_whole or CMake's OBJECT libraries.");
  }
  std::error_code ignored;
  const TestOrigin& origin = catalog.origins.emplace_back(
      TestOrigin{.program = &program_,
                 .path = std::filesystem::read_symlink("/proc/self/exe", ignored),
                 .has_complete_listing = true});

  std::map<const Fixture*, const SharedFixture*> shared_fixtures{{nullptr, nullptr}};
  catalog.tests.reserve(catalog.tests.size() + tree_.work_items.size());
  for (std::uint32_t index = 0; index < tree_.work_items.size(); ++index) {
    const WorkItem& item = tree_.work_items[index];
    if (item.row > 0) continue;
    const auto [entry, is_new] = shared_fixtures.try_emplace(item.get_shared_fixture());
    if (is_new) entry->second = &catalog.shared_fixtures.emplace_back(item.fixture->name);
    catalog.add_rows({.declaration = item.test_case,
                      .metadata = item.metadata,
                      .origin = &origin,
                      .shared_fixture = entry->second,
                      .index_in_program = index});
  }
}

std::unique_ptr<WorkerPool> TreeSource::make_pool(const PoolOptions& options) {
  return options.is_in_process ? make_in_process_pool(tree_, options) : make_process_pool(tree_, options);
}

std::string TreeSource::get_build_identity() const { return compute_program_identity(); }

std::vector<RunFailed> TreeSource::take_startup_failures() {
  std::vector<RunFailed> failures;
  for (std::string& message : take_failures_outside_tests())
    failures.push_back({"outside any test", std::move(message)});
  if (has_sanitizer_reported_early())
    failures.push_back(
        {"outside any test", "A sanitizer reported a fault before the first test. See stderr."});
  return failures;
}

}  // namespace sooner
