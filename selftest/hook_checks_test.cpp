#include "lib/runtime/tree_checks.hpp"

#include "lib/runner/errors.hpp"
#include "selftest/harness.hpp"

namespace plain {
struct Database {};
}  // namespace plain

TEST_FIXTURE(UncalledHooks) {
  sooner::Registry registry;
  sooner::TestTree tree;
  const void* const owner = this;

  void add_hook(sooner::detail::CheckSite site) {
    registry.hook_owners.push_back({site, owner, sooner::detail::get_type_signature<plain::Database>()});
  }
  void add_test(std::string_view name, std::string_view location) {
    registry.tests.push_back({{name, sooner::parse_location(location), name.find('.')}, {}});
    tree.add_work_items(registry.tests.back(), nullptr, tree.metadata.emplace_back());
  }
  void add_fixture() { registry.fixtures.push_back({"\037Derived\0a.cpp:5", &registry, nullptr, nullptr}); }

  /// Returns the message of the refusal, or an empty string.
  std::string get_refusal() const {
    try {
      sooner::check_tree(registry, tree);
    } catch (const sooner::UsageError& misuse) {
      return misuse.what();
    }
    return "";
  }
};

TEST(UncalledHooks, of_a_class_named_like_a_test_are_refused) {
  add_hook("\037TEAR_DOWN\0database.hpp:3");
  add_test("Other.works", "a.cpp:8");
  CHECK_EQ(get_refusal(), "");
  add_test("Database.works", "a.cpp:9");
  CHECK_THAT(
      get_refusal(),
      ContainsInOrder{"database.hpp:3 … TEAR_DOWN of plain::Database … Database.works has no fixture"});
}

TEST(UncalledHooks, in_a_test_file_without_a_fixture_are_refused) {
  add_hook("\037SET_UP\0a.cpp:3");
  add_test("Other.works", "a.cpp:8");
  CHECK_THAT(get_refusal(), ContainsInOrder{"no fixture derives"});
  add_fixture();
  add_test("Database.of_another_file", "b.cpp:1");
  CHECK_EQ(get_refusal(), "");
}

TEST(UncalledHooks, that_run_once_need_a_derived_fixture) {
  add_hook("\037FIXTURE_SET_UP\0a.cpp:3");
  add_test("Other.works", "a.cpp:8");
  add_fixture();
  CHECK_THAT(get_refusal(), ContainsInOrder{"no fixture derives"});
  registry.fixture_hooks.push_back({&registry, 3, &owner, sooner::detail::HookKind::set_up, nullptr});
  CHECK_EQ(get_refusal(), "");
}
