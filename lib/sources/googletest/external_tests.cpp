#include "lib/sources/googletest/external_tests.hpp"

#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

bool has_metadata(const source::Test& test) {
  return !test.parameters.empty() || !test.attributes.empty() || !test.summary.empty() ||
         !test.disabled.empty() || !test.shared_name.empty();
}

void copy_metadata(const source::Test& test, TestMetadata& metadata) {
  for (const auto& [id, value] : test.parameters)
    metadata.parameters.push_back({escape_to_single_line(id), escape_to_single_line(value)});
  for (const auto& [name, value] : test.attributes) metadata.attributes.push_back({name, value});
  metadata.summary = test.summary;
  if (!test.disabled.empty()) metadata.disabled = test.disabled;
  if (!test.shared_name.empty()) metadata.family = {test.shared_suite, test.shared_name, true};
}

}  // namespace

ExternalRegistry& get_external_registry() {
  static auto& registry = *new ExternalRegistry;
  return registry;
}

void append_external_tests(const ExternalRegistry& registry, TestTree& tree) {
  tree.worker_hooks.insert_range(tree.worker_hooks.begin(), registry.worker_hooks);
  std::map<const source::Fixture*, const Fixture*> fixtures;
  for (const source::Fixture& fixture : registry.fixtures) {
    fixtures[&fixture] =
        &tree.fixtures.emplace_back(Fixture{.name = fixture.name,
                                            .one_time_hooks = {{nullptr, fixture.set_up, fixture.tear_down}},
                                            .code_addresses = fixture.origins});
  }
  const BoundMetadata& empty_metadata = tree.metadata.emplace_back();
  for (const source::Test& test : registry.tests) {
    const std::string suite_name = escape_to_single_line(test.suite);
    const TestDeclaration declaration{
        copy_to_arena(concat(suite_name, '.', escape_to_single_line(test.name))), parse_location(test.place),
        suite_name.size()};
    if (has_metadata(test)) copy_metadata(test, tree.metadata.emplace_back());
    tree.add_work_items(tree.test_cases.emplace_back(declaration, FunctionBody{&test.body, test.origin}),
                        fixtures[test.fixture], has_metadata(test) ? tree.metadata.back() : empty_metadata);
  }
}

namespace source {

const Fixture* add_fixture(Fixture fixture) {
  return &get_external_registry().fixtures.emplace_back(std::move(fixture));
}

void add_test(Test test) {
  if (check_registry_is_open(concat(test.suite, '.', test.name)))
    get_external_registry().tests.push_back(std::move(test));
}

void add_worker_set_up(std::function<void()> set_up) {
  Hooks& hooks = get_external_registry().worker_hooks;
  hooks.insert(hooks.begin(), {.set_up = std::move(set_up)});
}

void fail_at(const std::string& file, int line, const std::string& message) {
  get_external_registry().has_reported_failure = true;
  if (count_failed_check()) record_event(ProblemFound{ProblemKind::external_check, message, {file, line}});
}

void fail(const std::string& message) { fail_at("", 0, message); }

void skip(const std::string& reason) {
  // Outside a test or a set-up there is nothing to skip.
  if (belongs_to_test(get_current_phase())) record_event(TestSkipped{reason});
}

void add_property(Scope scope, const std::string& key, const std::string& value) {
  constexpr std::array scopes{PropertyScope::test, PropertyScope::suite, PropertyScope::run};
  record_event(PropertySet{scopes[std::to_underlying(scope)], key, value});
}

}  // namespace source
}  // namespace sooner
