#include "lib/runtime/test_tree.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/tree_checks.hpp"
#include "lib/runtime/usage_error.hpp"

namespace sooner {
namespace {

/// Returns the tests from macros by file and line, and then those from add_test in the order of the calls.
std::vector<const TestCase*> sort_in_declared_order(const Registry& registry) {
  const auto is_earlier = [](const TestCase* a, const TestCase* b) {
    if (!std::holds_alternative<MacroBody>(a->body)) return false;
    return !std::holds_alternative<MacroBody>(b->body) || a->location < b->location;
  };
  std::vector<const TestCase*> tests;
  tests.reserve(registry.tests.size());
  for (const TestCase& test : registry.tests) tests.push_back(&test);
  if (!std::ranges::is_sorted(tests, is_earlier)) std::ranges::stable_sort(tests, is_earlier);
  return tests;
}

class TreeBuilder {
 public:
  explicit TreeBuilder(TestTree& tree) : tree_(tree), empty_metadata_(tree.metadata.emplace_back()) {}

  void add_fixture(const RegisteredFixture& registered) {
    Fixture& fixture = tree_.fixtures.emplace_back(
        Fixture{get_site_text(registered.site), get_site_location(registered.site), registered.invoker});
    if (registered.metadata_function != nullptr)
      evaluate_metadata(registered.metadata_function, fixture.metadata);
    fixtures_by_key_[registered.key] = &fixture;
    fixtures_by_name_[fixture.name].push_back(&fixture);
  }

  void add_one_time_hooks(std::vector<RegisteredHook> hooks) {
    // A base class has fewer hooks than a class derived from it, so this sorts the bases first.
    std::unordered_map<const void*, std::size_t> hook_counts;
    for (const RegisteredHook& hook : hooks) ++hook_counts[hook.fixture_key];
    std::ranges::stable_sort(hooks, {}, [&](const RegisteredHook& hook) {
      return std::pair(hook_counts[*hook.owner], hook.line);
    });
    for (const RegisteredHook& hook : hooks) {
      if (const auto found = fixtures_by_key_.find(hook.fixture_key); found != fixtures_by_key_.end())
        add_hook(found->second->one_time_hooks, *hook.owner, hook.kind, hook.call);
    }
  }

  void add_test(const TestCase& test) {
    const Fixture* const fixture = find_fixture(test);
    const BoundMetadata& inherited = fixture != nullptr ? fixture->metadata : empty_metadata_;
    tree_.add_work_items(test, fixture, build_metadata(test, &inherited));
  }

 private:
  const Fixture* find_fixture(const TestCase& test) {
    const auto* const macro = std::get_if<MacroBody>(&test.body);
    if (macro != nullptr && macro->fixture_key != nullptr) return fixtures_by_key_.at(macro->fixture_key);
    const auto found = fixtures_by_name_.find(test.get_suite_name());
    if (found == fixtures_by_name_.end()) return nullptr;

    const Fixture* const first = found->second.front();
    if (macro != nullptr) {
      throw_usage_error(
          concat(format_location(test.location), ": ", test.name, " cannot see the fixture ", first->name,
                 " at ", format_location(first->location),
                 ", and would run without it. A fixture serves the tests below it in its own file "
                 "and namespace. Move it to a header, or give one of them another name."));
    }
    for (const Fixture* const other : found->second) {
      if (other->location == first->location) continue;
      throw_usage_error(concat("add_test cannot tell which fixture ", test.name, " belongs to: the one at ",
                               format_location(first->location), " or at ", format_location(other->location),
                               '.'));
    }
    return first;
  }

  const BoundMetadata& build_metadata(const TestCase& test, const BoundMetadata* inherited) {
    if (const auto* const macro = std::get_if<MacroBody>(&test.body)) {
      if (macro->metadata_function == nullptr) return *inherited;
      evaluate_metadata(macro->metadata_function, tree_.metadata.emplace_back(*inherited));
      return tree_.metadata.back();
    }
    const std::vector<Annotation>* const annotations = std::get<CallableBody>(test.body).annotations;
    if (annotations == nullptr) return *inherited;
    BoundMetadata& metadata = tree_.metadata.emplace_back(*inherited);
    for (const Annotation& annotation : *annotations) apply_annotation(annotation, metadata);
    return metadata;
  }

  TestTree& tree_;
  const BoundMetadata& empty_metadata_;
  std::unordered_map<const void*, Fixture*> fixtures_by_key_;
  std::unordered_map<std::string_view, std::vector<const Fixture*>> fixtures_by_name_;
};

}  // namespace

detail::TestInvoker WorkItem::get_invoker() const {
  if (const auto* const macro = std::get_if<MacroBody>(&test_case->body)) {
    if (macro->invoker != nullptr) return macro->invoker;
    std::size_t index = 0;
    for (std::size_t axis = 0; metadata->has_rows() && axis < metadata->axes.size(); ++axis) {
      if (metadata->axis_objects[axis].empty())
        index = index * metadata->axes[axis].labels.size() + metadata->get_value_index(row, axis);
    }
    if (metadata->has_rows()) return metadata->type_invokers[index];
  }
  return fixture != nullptr ? fixture->invoker : nullptr;
}

void TestTree::add_work_items(const TestCase& test_case, const Fixture* fixture, const BoundMetadata& bound) {
  const std::uint32_t row_count = count_rows(test_case, bound, work_items.size());
  for (std::uint32_t row = 0; row < row_count; ++row)
    work_items.push_back({&test_case, fixture, &bound, row});
}

void build_tree(const Registry& registry, TestTree& tree) {
  TreeBuilder builder(tree);
  for (const RegisteredFixture& fixture : registry.fixtures) builder.add_fixture(fixture);
  builder.add_one_time_hooks(registry.fixture_hooks);
  tree.work_items.reserve(registry.tests.size());
  for (const TestCase* const test : sort_in_declared_order(registry)) builder.add_test(*test);
  tree.worker_hooks = registry.worker_hooks;
  check_tree(registry, tree);
}

}  // namespace sooner
