// Detects a fixture member that has the name of a GoogleTest hook, and that no sooner hook can call.
#pragma once

#include <sooner/detail/type_traits.hpp>

namespace sooner::detail {

/// Each member is ambiguous in a Probe if the fixture has a member of that name, whatever its access.
struct HookNames {
  char SetUp, TearDown, SetUpTestSuite, TearDownTestSuite, SetUpTestCase, TearDownTestCase;
  char sooner_set_up_hook_owner, sooner_tear_down_hook_owner;
  char sooner_one_time_set_up_hook_owner, sooner_one_time_tear_down_hook_owner;
};
template <class Fixture>
struct Probe : Fixture, HookNames {};

template <class Member, class Class>
Class* get_member_class(Member Class::*);

// A class with a hook befriends that hook's accessor, which finds the most derived class that has the hook.
#define SOONER_HOOK_ACCESS_(hook)                                            \
  struct hook##_access {                                                     \
    template <class Fixture>                                                 \
    static auto get_owner() {                                                \
      if constexpr (requires { &Fixture::hook##_owner; }) {                  \
        return decltype(detail::get_member_class(&Fixture::hook##_owner))(); \
      }                                                                      \
    }                                                                        \
  };
SOONER_HOOK_ACCESS_(sooner_set_up_hook)
SOONER_HOOK_ACCESS_(sooner_tear_down_hook)
SOONER_HOOK_ACCESS_(sooner_one_time_set_up_hook)
SOONER_HOOK_ACCESS_(sooner_one_time_tear_down_hook)
#undef SOONER_HOOK_ACCESS_

#define SOONER_HAS_(Class, name) (!requires { &Probe<Class>::name; })

// A hook can call `name` only if the hook's class has that member, or a virtual one that it overrides. If
// several bases have the hook, none of them can call a non-virtual member of the fixture itself.
#define SOONER_IS_UNCALLED_(name, hook)                                                                      \
  template <class Fixture>                                                                                   \
  constexpr bool is_##name##_uncalled() {                                                                    \
    if constexpr (!SOONER_HAS_(Fixture, name)) {                                                             \
      return false;                                                                                          \
    } else if constexpr (!SOONER_HAS_(Fixture, hook##_owner)) {                                              \
      return true;                                                                                           \
    } else if constexpr (__is_same(decltype(hook##_access::get_owner<Fixture>()), void)) {                   \
      return !__is_polymorphic(Fixture) &&                                                                   \
             requires { requires __is_same(decltype(detail::get_member_class(&Fixture::name)), Fixture*); }; \
    } else {                                                                                                 \
      using Owner = RemoveCvRef<decltype(*hook##_access::get_owner<Fixture>())>;                             \
      constexpr bool may_be_virtual =                                                                        \
          __is_polymorphic(Owner) && requires { detail::get_member_class(&Owner::name); };                   \
      constexpr bool differs =                                                                               \
          requires { requires !__is_same(ValueSignature<&Fixture::name>, ValueSignature<&Owner::name>); };   \
      return !SOONER_HAS_(Owner, name) || (differs && !may_be_virtual);                                      \
    }                                                                                                        \
  }
SOONER_IS_UNCALLED_(SetUp, sooner_set_up_hook)
SOONER_IS_UNCALLED_(TearDown, sooner_tear_down_hook)
SOONER_IS_UNCALLED_(SetUpTestSuite, sooner_one_time_set_up_hook)
SOONER_IS_UNCALLED_(SetUpTestCase, sooner_one_time_set_up_hook)
SOONER_IS_UNCALLED_(TearDownTestSuite, sooner_one_time_tear_down_hook)
SOONER_IS_UNCALLED_(TearDownTestCase, sooner_one_time_tear_down_hook)
#undef SOONER_IS_UNCALLED_
#undef SOONER_HAS_

template <class Fixture>
constexpr bool has_uncalled_hook() {
  return is_SetUp_uncalled<Fixture>() || is_TearDown_uncalled<Fixture>() ||
         is_SetUpTestSuite_uncalled<Fixture>() || is_SetUpTestCase_uncalled<Fixture>() ||
         is_TearDownTestSuite_uncalled<Fixture>() || is_TearDownTestCase_uncalled<Fixture>();
}

}  // namespace sooner::detail
