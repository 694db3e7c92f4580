// TEST_MATRIX.
#pragma once

#include <sooner/detail/type_axis.hpp>

// SOONER_FOR_EACH_AXIS_(on_axis, on_rest, arguments...) applies on_axis to each leading argument in
// parentheses, and on_rest to all that follow. A macro cannot call itself, so each iteration is deferred to
// another rescan, and SOONER_SCAN_ provides enough rescans for 16 axes.
#define SOONER_SCAN_(...) SOONER_SCAN_4_(SOONER_SCAN_4_(SOONER_SCAN_4_(SOONER_SCAN_4_(__VA_ARGS__))))
#define SOONER_SCAN_4_(...) SOONER_SCAN_1_(SOONER_SCAN_1_(SOONER_SCAN_1_(__VA_ARGS__)))
#define SOONER_SCAN_1_(...) __VA_ARGS__
#define SOONER_DISCARD_(...)
#define SOONER_PARENTHESES_ ()
#define SOONER_SECOND_(a, b, ...) b
#define SOONER_EXPANDED_SECOND_(...) SOONER_SECOND_(__VA_ARGS__)
#define SOONER_PROBE_(...) , SOONER_ITERATE_AXIS_
#define SOONER_ITERATE_(on_axis, on_rest, first, ...) \
  SOONER_EXPANDED_SECOND_(SOONER_PROBE_ first, SOONER_ITERATE_REST_, )(on_axis, on_rest, first, __VA_ARGS__)
#define SOONER_ITERATE_REST_(on_axis, on_rest, first, ...) on_rest(first __VA_OPT__(, ) __VA_ARGS__)
#define SOONER_ITERATE_AXIS_(on_axis, on_rest, first, ...) \
  on_axis first __VA_OPT__(SOONER_DEFER_ITERATE_ SOONER_PARENTHESES_(on_axis, on_rest, __VA_ARGS__))
#define SOONER_DEFER_ITERATE_() SOONER_ITERATE_
#define SOONER_FOR_EACH_AXIS_(on_axis, on_rest, ...) \
  SOONER_SCAN_(SOONER_ITERATE_(on_axis, on_rest, __VA_ARGS__))

#define SOONER_AXIS_FUNCTION_(id, ...)                                                               \
  static auto* sooner_add_##id(::sooner::detail::MetadataBuilder& sooner_builder) {                  \
    SOONER_IF_MAY_BE_TYPES_(SOONER_ADD_ANY_, SOONER_ADD_VALUES_, id, __VA_ARGS__)(#id, __VA_ARGS__); \
  }
#define SOONER_ADD_VALUES_(name, ...)                                                         \
  static_assert(__builtin_strncmp(#__VA_ARGS__, "sooner::types<", 14) != 0,                   \
                "Name an axis of types with one capital letter, or give its list an alias."); \
  return ::sooner::detail::add_axis_with_values(sooner_builder, name, __VA_ARGS__)
// NOLINTBEGIN(bugprone-chained-comparison)
#define SOONER_ADD_ANY_(name, ...)                                                                    \
  static_assert(*#__VA_ARGS__ != '{', "Write the values of this axis without braces: (N, 1, 2, 3)."); \
  SOONER_PUSH_WARNINGS_ SOONER_IGNORE_WARNING_("-Wunused-value") using SoonerSyntax =                 \
      ::sooner::detail::AxisSyntax<__typeof__(__VA_ARGS__)>; /* NOLINT */                             \
  SOONER_POP_WARNINGS_                                                                                \
  return SoonerSyntax::open<SoonerSyntax::collect(__VA_ARGS__)>(                                      \
      ::sooner::detail::AxisCall{sooner_builder, name})
// NOLINTEND(bugprone-chained-comparison)

#define SOONER_AXIS_POINTER_(id) \
  decltype(SoonerValues::sooner_add_##id(::sooner::detail::declval<::sooner::detail::MetadataBuilder&>()))
#define SOONER_AXIS_VARIABLE_(id, ...)                                                                   \
  static inline ::sooner::detail::AxisVariable<SoonerValues, SOONER_AXIS_POINTER_(id)> sooner_axis_##id; \
  [[maybe_unused]] static inline auto& id = sooner_axis_##id.variable;
#define SOONER_AXIS_ADD_(id, ...) SoonerValues::sooner_add_##id(sooner_builder);
#define SOONER_AXIS_ASSIGN_(id, ...) sooner_axis_##id.assign(id, sooner_axis++);
#define SOONER_ANNOTATE_(...) ::sooner::detail::add_annotations(sooner_builder, {__VA_ARGS__});

// The axes are static members of a class that encloses the test, so a member of the fixture with the same
// name hides an axis, and is assigned instead.
#define SOONER_MATRIX_(id, text, tag, ...)                                                           \
  SOONER_ASSERT_MACROS_ARE_OURS_                                                                     \
  namespace {                                                                                        \
  struct id##_values {                                                                               \
    SOONER_FOR_EACH_AXIS_(SOONER_AXIS_FUNCTION_, SOONER_DISCARD_, __VA_ARGS__)                       \
  };                                                                                                 \
  using id##_fixture = ::sooner::detail::FixtureTraits<struct tag>;                                  \
  struct id {                                                                                        \
    using SoonerValues = id##_values;                                                                \
    SOONER_FOR_EACH_AXIS_(SOONER_AXIS_VARIABLE_, SOONER_DISCARD_, __VA_ARGS__)                       \
    static void sooner_describe(::sooner::detail::MetadataBuilder& sooner_builder) {                 \
      SOONER_FOR_EACH_AXIS_(SOONER_AXIS_ADD_, SOONER_ANNOTATE_, __VA_ARGS__)                         \
    }                                                                                                \
    struct SoonerTest : id##_fixture::type {                                                         \
      SoonerTest() : id##_fixture::type() {                                                          \
        ::sooner::detail::SizeType sooner_axis = 0;                                                  \
        SOONER_FOR_EACH_AXIS_(SOONER_AXIS_ASSIGN_, SOONER_DISCARD_, __VA_ARGS__)                     \
      }                                                                                              \
      [[maybe_unused]] void sooner_body();                                                           \
    };                                                                                               \
  };                                                                                                 \
  SOONER_IF_EMPTY_(SOONER_VALUE_MATRIX_, SOONER_TYPE_MATRIX_,                                        \
                   SOONER_FOR_EACH_AXIS_(SOONER_AXIS_MARK_, SOONER_DISCARD_, __VA_ARGS__))(id, text, \
                                                                                           __VA_ARGS__)
#define SOONER_AXIS_MARK_(...) SOONER_IF_MAY_BE_TYPES_(mark, , __VA_ARGS__)

// Both forms close the namespace that SOONER_MATRIX_ has opened.
#define SOONER_VALUE_MATRIX_(id, text, ...)                                                                \
  [[maybe_unused]] const bool id##_declared =                                                              \
      ::sooner::detail::register_test(SOONER_SITE_(text), id##_fixture::key,                               \
                                      ::sooner::detail::invoke_test<id::SoonerTest>, id::sooner_describe); \
  }                                                                                                        \
  void id::SoonerTest::sooner_body()

#define SOONER_AXIS_SCOPE_(id, ...)                             \
  struct SoonerVariable_##id {                                  \
    [[maybe_unused]] static inline auto& id = SoonerMatrix::id; \
  };                                                            \
  using SoonerKind_##id = ::sooner::detail::AxisKind<SOONER_AXIS_POINTER_(id)>;
#define SOONER_AXIS_PARAMETER_(id, ...) , class id
#define SOONER_AXIS_ARGUMENT_(id, ...) , id
#define SOONER_AXIS_BASE_(id, ...) , SoonerKind_##id::Scope<SoonerVariable_##id>
#define SOONER_AXIS_LIST_(id, ...) , SoonerKind_##id::List()

#define SOONER_TYPE_MATRIX_(id, text, ...)                                                                  \
  struct id##_types {                                                                                       \
    using SoonerMatrix = id;                                                                                \
    using SoonerValues = id##_values;                                                                       \
    SOONER_FOR_EACH_AXIS_(SOONER_AXIS_SCOPE_, SOONER_DISCARD_, __VA_ARGS__)                                 \
    template <class SoonerUnused SOONER_FOR_EACH_AXIS_(SOONER_AXIS_PARAMETER_, SOONER_DISCARD_,             \
                                                       __VA_ARGS__)>                                        \
    struct SoonerScope : ::sooner::types<> SOONER_FOR_EACH_AXIS_(SOONER_AXIS_BASE_, SOONER_DISCARD_,        \
                                                                 __VA_ARGS__) {                             \
      struct SoonerTest final : SoonerMatrix::SoonerTest {                                                  \
        void sooner_body();                                                                                 \
      };                                                                                                    \
    };                                                                                                      \
    static void sooner_describe(::sooner::detail::MetadataBuilder& sooner_builder) {                        \
      id::sooner_describe(sooner_builder);                                                                  \
      ::sooner::detail::add_type_invokers<SoonerScope>(                                                     \
          sooner_builder,                                                                                   \
          ::sooner::types<void>() SOONER_FOR_EACH_AXIS_(SOONER_AXIS_LIST_, SOONER_DISCARD_, __VA_ARGS__));  \
    }                                                                                                       \
  };                                                                                                        \
  [[maybe_unused]] const bool id##_declared = ::sooner::detail::register_test(                              \
      SOONER_SITE_(text), id##_fixture::key, nullptr, id##_types::sooner_describe);                         \
  }                                                                                                         \
  template <class SoonerUnused SOONER_FOR_EACH_AXIS_(SOONER_AXIS_PARAMETER_, SOONER_DISCARD_, __VA_ARGS__)> \
  void id##_types::SoonerScope<SoonerUnused SOONER_FOR_EACH_AXIS_(SOONER_AXIS_ARGUMENT_, SOONER_DISCARD_,   \
                                                                  __VA_ARGS__)>::SoonerTest::sooner_body()

#define SOONER_TEST_MATRIX(fixture, name, ...)                                                     \
  SOONER_MATRIX_(sooner_test_##fixture##_dot_##name, #fixture "." #name, sooner_fixture_##fixture, \
                 __VA_ARGS__)
