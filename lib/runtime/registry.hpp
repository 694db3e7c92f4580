// What the macros and add_test have registered, before any annotation is evaluated.
#pragma once

#include <deque>
#include <sooner/sooner.hpp>
#include <variant>

#include "lib/runtime/metadata.hpp"

namespace sooner {

/// The set-up and the teardown of one class. Either may be empty.
struct HookPair {
  const void* owner = nullptr;
  std::function<void()> set_up = {};
  std::function<void()> tear_down = {};
};

/// In the order in which the set-ups run. The teardowns run in reverse.
using Hooks = std::vector<HookPair>;

/// Adds `function` to the pair of the class `owner`, or to a new pair if that one has a hook of this `kind`.
void add_hook(Hooks& hooks, const void* owner, detail::HookKind kind, std::function<void()> function);

/// From TEST or one of its variants.
struct MacroBody {
  /// Null if the test may have an axis of types. BoundMetadata then has the invokers.
  detail::TestInvoker invoker;
  /// Null if the test has no annotation and no row.
  detail::MetadataFunction metadata_function;
  /// The RegisteredFixture::key, or null if the test has no fixture.
  const void* fixture_key;
};

/// From add_test. The fixture is the one with the suite's name, if there is one.
struct CallableBody {
  void* callable;
  void (*call)(void* callable);
  /// Null if there is none.
  const std::vector<Annotation>* annotations;
};

/// From a source of tests that adds them straight to a TestTree. No fixture object is constructed.
struct FunctionBody {
  const std::function<void()>* function;
  /// For impact analysis: a function or vtable that leads to the test's code. It may be null.
  const void* code_address;
};

struct TestCase : TestDeclaration {
  std::variant<MacroBody, CallableBody, FunctionBody> body;
};

struct RegisteredFixture {
  detail::CheckSite site;
  /// Identifies the fixture's class.
  const void* key;
  detail::TestInvoker invoker;
  detail::MetadataFunction metadata_function;
};

/// A FIXTURE_SET_UP or FIXTURE_TEAR_DOWN. It is registered for each class that has or inherits it.
struct RegisteredHook {
  const void* fixture_key;
  int line;
  /// By the start of `main`, it points to the key of the class that defines the hook.
  const void* const* owner;
  detail::HookKind kind;
  void (*call)();
};

/// A class that defines a hook. It has one entry for each hook.
struct HookOwner {
  /// The text is the name of the hook's macro.
  detail::CheckSite site;
  const void* key;
  const char* type_signature;
};

struct Registry {
  std::deque<TestCase> tests;
  std::vector<RegisteredFixture> fixtures;
  std::vector<RegisteredHook> fixture_hooks;
  std::vector<HookOwner> hook_owners;
  Hooks worker_hooks;
  /// The tree has been built, so a test that is added now would never run.
  bool is_closed = false;
};

Registry& get_registry();

/// Returns whether the registry is open. If it is not, records an error that names `test_name`.
bool check_registry_is_open(std::string_view test_name);

}  // namespace sooner
