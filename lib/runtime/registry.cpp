#include "lib/runtime/registry.hpp"

#include <algorithm>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

void add_test_case(const TestCase& test) {
  if (check_registry_is_open(test.name)) get_registry().tests.push_back(test);
}

}  // namespace

Registry& get_registry() {
  static Registry& registry = *new Registry;
  return registry;
}

bool check_registry_is_open(std::string_view test_name) {
  if (!get_registry().is_closed) return true;
  record_event(ProblemFound{ProblemKind::error,
                            concat(test_name, " was added after sooner::run began, so it cannot run.")});
  return false;
}

void add_hook(Hooks& hooks, const void* owner, detail::HookKind kind, std::function<void()> function) {
  const auto member = kind == detail::HookKind::set_up ? &HookPair::set_up : &HookPair::tear_down;
  const auto last = std::ranges::find(hooks.rbegin(), hooks.rend(), owner, &HookPair::owner);
  HookPair& pair = last != hooks.rend() && !((*last).*member) ? *last : hooks.emplace_back();
  pair.owner = owner;
  pair.*member = std::move(function);
}

namespace detail {

bool register_test(CheckSite site, const void* fixture_key, TestInvoker invoker,
                   MetadataFunction metadata_function) {
  const std::string_view name = get_site_text(site);
  add_test_case(
      {{name, get_site_location(site), name.find('.')}, MacroBody{invoker, metadata_function, fixture_key}});
  return true;
}

bool register_test(CheckSite site, const void* fixture_key, TestInvoker invoker) {
  return register_test(site, fixture_key, invoker, nullptr);
}

void register_callable(StringRef fixture_name, StringRef name, void* callable, void (*call)(void*),
                       std::initializer_list<Annotation> annotations) {
  const std::string suite_name = escape_to_single_line(to_view(fixture_name));
  const std::string_view full_name =
      copy_to_arena(concat(suite_name, '.', escape_to_single_line(to_view(name))));
  const auto* const copy = annotations.size() == 0 ? nullptr : new std::vector<Annotation>(annotations);
  add_test_case({{full_name, {}, suite_name.size()}, CallableBody{callable, call, copy}});
}

bool register_fixture(CheckSite site, const void* key, TestInvoker invoker,
                      MetadataFunction metadata_function) {
  get_registry().fixtures.push_back({site, key, invoker, metadata_function});
  return true;
}

bool register_fixture_hook(const void* fixture_key, int line, const void* const* owner, HookKind kind,
                           void (*call)()) {
  get_registry().fixture_hooks.push_back({fixture_key, line, owner, kind, call});
  return true;
}

bool register_hook_owner(CheckSite site, const void* owner, const char* type_signature) {
  get_registry().hook_owners.push_back({site, owner, type_signature});
  return true;
}

bool register_worker_hook(HookKind kind, void (*call)()) {
  add_hook(get_registry().worker_hooks, nullptr, kind, call);
  return true;
}

}  // namespace detail
}  // namespace sooner
