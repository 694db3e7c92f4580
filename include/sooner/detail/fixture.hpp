// Fixtures and their hooks. A hook may be declared in any base class, so each hook registers itself.
#pragma once

#include <sooner/detail/declare.hpp>
#include <sooner/detail/uncalled_hooks.hpp>

namespace sooner::detail {

enum class HookKind { set_up, tear_down };

/// Registers the fixture whose name is the text of `site`, and returns true. `key` is the type_id of its tag.
bool register_fixture(CheckSite site, const void* key, TestInvoker invoker,
                      MetadataFunction metadata_function = nullptr);
bool register_worker_hook(HookKind kind, void (*call)());
/// Registers `call` as a one-time hook of `fixture`, and returns true. `position` is the hook's line number.
/// `*owner` holds the type_id of the hook's class by the time that main starts.
bool register_fixture_hook(const void* fixture, int position, const void* const* owner, HookKind kind,
                           void (*call)());
/// Records that the class `owner` has a hook, so that the library can reject a hook that no fixture would
/// call. The text of `site` is the hook's macro, and `type_signature` is the get_type_signature of the class.
bool register_hook_owner(CheckSite site, const void* owner, const char* type_signature);
/// Registers `call(object)` as a per-test hook of the fixture that is being constructed.
void register_hook(const void* owner, HookKind kind, void* object, void (*call)(void*));

/// SET_UP and TEAR_DOWN add a member of this type to their class. Constructing the fixture then registers its
/// hooks, those of base classes first.
template <class Hook>
struct HookRegistrar {
  template <class Owner>
  explicit HookRegistrar(Owner* self) {
    register_hook(&type_id<Owner*>, Hook::kind, self,
                  [](void* object) { Hook::call(static_cast<Owner*>(object)); });
  }
};

// One-time hooks must be registered before any object exists. Each declares a friend, `sooner_find_hooks`.
// Looking that name up on a fixture visits the friends of all its bases, and forming their signatures
// instantiates a FixtureHookRegistration, whose initializer registers the hook. Using a variable's address in
// a type forces the instantiation of its initializer.
template <const bool*>
struct ForceInitialization {};

template <class Hook>
inline const void* hook_owner_id = nullptr;

/// Registers the class that owns `Hook`, to which `Self` is a pointer. For a one-time hook, this also looks
/// up the hooks that the class declares or inherits, so that a class has more registered hooks than its base.
template <class Hook, class Self>
bool record_hook_owner() {
  if constexpr (requires { Hook::position; }) {
    static_assert(!requires(Self self) { sooner_find_hooks(self, &self); });
    hook_owner_id<Hook> = &type_id<Self>;
  }
  return register_hook_owner(Hook::site, &type_id<Self>,
                             get_type_signature<RemoveCvRef<decltype(*Self())>>());
}

template <class Hook, class Self>
struct HookOwnerRegistration {
  static inline const bool is_registered = record_hook_owner<Hook, Self>();
  using type = ForceInitialization<&is_registered>;
};

template <class Tag, class Hook>
struct FixtureHookRegistration {
  static inline const bool is_registered =
      register_fixture_hook(&type_id<Tag>, Hook::position, &hook_owner_id<Hook>, Hook::kind, &Hook::call);
  using type = ForceInitialization<&is_registered>;
};

/// The TestInvoker of the fixture with an empty body, for tests added at run time. Function templates are
/// instantiated at the end of the file, where the fixture is complete, so this also looks up its hooks.
template <class Tag>
void* invoke_fixture(InvocationStep step, void* object) {
  struct EmptyTest final : Tag::type {
    void sooner_body() {}
  };
  static_assert(!requires(Tag::type* fixture, Tag* tag) { sooner_find_hooks(fixture, tag); });
  static_assert(
      !has_uncalled_hook<typename Tag::type>(),
      "Nothing would call this fixture's SetUp, TearDown, SetUpTestSuite or TearDownTestSuite. Write "
      "SET_UP(), TEAR_DOWN(), FIXTURE_SET_UP() or FIXTURE_TEAR_DOWN().");
  return invoke_test<EmptyTest>(step, object);
}

}  // namespace sooner::detail

// The static_assert detects an earlier TEST: it instantiated FixtureTraits for an incomplete tag, and the
// compiler reuses that instantiation.
#define SOONER_FIXTURE_(tag, text, ...)                                            \
  namespace {                                                                      \
  struct tag {                                                                     \
    struct type;                                                                   \
  };                                                                               \
  static_assert(__is_same(::sooner::detail::FixtureTraits<tag>::type, tag::type),  \
                "TEST_FIXTURE(" text ") must come before its tests.");             \
  __VA_OPT__(SOONER_METADATA_FUNCTION_(tag##_describe, __VA_ARGS__))               \
  [[maybe_unused]] const bool tag##_declared = ::sooner::detail::register_fixture( \
      SOONER_SITE_(text), &::sooner::detail::type_id<tag>,                         \
      ::sooner::detail::invoke_fixture<tag> __VA_OPT__(, tag##_describe));         \
  }                                                                                \
  struct tag::type

#define SOONER_TEST_FIXTURE(name, ...) SOONER_FIXTURE_(sooner_fixture_##name, #name, __VA_ARGS__)

// The type of `this` is the only way for a macro to name the class that encloses it.
#define SOONER_HOOK_OWNER_(hook)                                                                        \
  friend struct ::sooner::detail::hook##_access;                                                        \
  auto hook##_owner() -> typename ::sooner::detail::HookOwnerRegistration<hook, decltype(this)>::type { \
    return {};                                                                                          \
  }

#define SOONER_HOOK_(hook_kind, hook, text)                                    \
  struct hook {                                                                \
    static constexpr auto kind = ::sooner::detail::HookKind::hook_kind;        \
    static constexpr ::sooner::detail::CheckSite site = SOONER_SITE_(text);    \
    static void call(auto* sooner_self) { sooner_self->sooner_##hook_kind(); } \
  };                                                                           \
  SOONER_ALLOW_HOOK_MEMBERS_ SOONER_HOOK_OWNER_(hook)                          \
      [[no_unique_address]] ::sooner::detail::HookRegistrar<hook>              \
          sooner_##hook_kind##_registrar{this};                                \
  SOONER_RESTORE_WARNINGS_                                                     \
  void sooner_##hook_kind()

#define SOONER_ONE_TIME_HOOK_(hook_kind, hook, text)                                                        \
  struct hook {                                                                                             \
    static constexpr auto kind = ::sooner::detail::HookKind::hook_kind;                                     \
    static constexpr ::sooner::detail::CheckSite site = SOONER_SITE_(text);                                 \
    static constexpr int position = __LINE__;                                                               \
    static void call() { sooner_one_time_##hook_kind(); }                                                   \
  };                                                                                                        \
  SOONER_ALLOW_HOOK_MEMBERS_ SOONER_HOOK_OWNER_(                                                            \
      hook) template <class SoonerTag,                                                                      \
                      class =                                                                               \
                          typename ::sooner::detail::FixtureHookRegistration<SoonerTag, hook>::type::never> \
  friend void sooner_find_hooks(const void*, SoonerTag*, hook* = nullptr) {}                                \
  SOONER_RESTORE_WARNINGS_                                                                                  \
  static void sooner_one_time_##hook_kind()

// The counter lets a unity build join files that each have a hook.
#define SOONER_WORKER_HOOK_(hook_kind, prefix)                  \
  SOONER_ALLOW_COUNTER_ SOONER_NUMBERED_WORKER_HOOK_(hook_kind, \
                                                     SOONER_EXPANDED_PASTE_(prefix##_, __COUNTER__))
#define SOONER_NUMBERED_WORKER_HOOK_(hook_kind, function)                                      \
  SOONER_RESTORE_WARNINGS_ static void function();                                             \
  [[maybe_unused]] static const bool SOONER_EXPANDED_PASTE_(function, _declared) =             \
      ::sooner::detail::register_worker_hook(::sooner::detail::HookKind::hook_kind, function); \
  static void function()

#define SOONER_SET_UP() SOONER_HOOK_(set_up, sooner_set_up_hook, "SET_UP")
#define SOONER_TEAR_DOWN() SOONER_HOOK_(tear_down, sooner_tear_down_hook, "TEAR_DOWN")
#define SOONER_FIXTURE_SET_UP() SOONER_ONE_TIME_HOOK_(set_up, sooner_one_time_set_up_hook, "FIXTURE_SET_UP")
#define SOONER_FIXTURE_TEAR_DOWN() \
  SOONER_ONE_TIME_HOOK_(tear_down, sooner_one_time_tear_down_hook, "FIXTURE_TEAR_DOWN")
#define SOONER_WORKER_SET_UP() SOONER_WORKER_HOOK_(set_up, sooner_worker_set_up)
#define SOONER_WORKER_TEAR_DOWN() SOONER_WORKER_HOOK_(tear_down, sooner_worker_tear_down)
