// The test tree: fixtures, the test cases in them, and a work item for each row of a test case.
#pragma once

#include "lib/runtime/metadata_builder.hpp"
#include "lib/runtime/registry.hpp"

namespace sooner {

struct Fixture {
  /// A fixture in a header is registered by each file that includes it. All those have one identity.
  using Identity = std::pair<std::string_view, SourceLocation>;

  std::string_view name;
  SourceLocation location = {};
  /// Constructs and destroys an object of the fixture, for a CallableBody.
  detail::TestInvoker invoker = nullptr;
  Hooks one_time_hooks = {};
  BoundMetadata metadata = {};
  /// As FunctionBody::code_address, for the one-time hooks.
  std::vector<const void*> code_addresses = {};

  [[nodiscard]] Identity get_identity() const {
    return {name, {location.file.substr(location.file.rfind('/') + 1), location.line}};
  }
};

/// One runnable test.
struct WorkItem {
  const TestCase* test_case;
  /// Null if the test has none.
  const Fixture* fixture;
  /// The test's own annotations, on top of its fixture's.
  const BoundMetadata* metadata;
  std::uint32_t row;

  [[nodiscard]] std::string format_name() const { return format_row_name(*test_case, *metadata, row); }
  /// Returns the function that constructs and destroys the test's object, or null if it has no object.
  [[nodiscard]] detail::TestInvoker get_invoker() const;
  /// Returns `fixture` if it has one-time hooks, and otherwise null.
  [[nodiscard]] const Fixture* get_shared_fixture() const {
    return fixture != nullptr && !fixture->one_time_hooks.empty() ? fixture : nullptr;
  }
};

struct TestTree {
  /// Adds a work item for each row of `test_case`. Throws UsageError past max_test_count.
  void add_work_items(const TestCase& test_case, const Fixture* fixture, const BoundMetadata& bound);

  /// In declared order.
  std::vector<WorkItem> work_items;
  Hooks worker_hooks;
  /// If set, it is called after each test body and hook, and may record events for it.
  std::function<void()> after_user_code;

  // These own what the work items point to, other than the test cases in a Registry.
  std::deque<TestCase> test_cases;
  std::deque<Fixture> fixtures;
  std::deque<BoundMetadata> metadata;
};

/// Evaluates every annotation and row of `registry`, and adds the tests to the empty `tree`. Throws
/// UsageError if the declarations are inconsistent.
void build_tree(const Registry& registry, TestTree& tree);

}  // namespace sooner
