// Axes whose values are types.
//
// The preprocessor cannot tell `(T, sooner::types<int, long>)` from `(T, 1, 2)`, so a matrix that may have an
// axis of types expands to code that is valid for both, and name lookup decides how it is parsed:
//
// - `Syntax::open<Syntax::collect(arguments)>(call)` calls a function template with a function type, or else
//   applies the operators < and > to the result of a function call.
// - The body is a member of a class template that has a parameter for each axis. For an axis of values, a
//   base class has a variable of the same name, which hides the parameter.
#pragma once

#include <sooner/detail/axis.hpp>

namespace sooner {

/// A list of types, for TEST_TYPES or for an axis of TEST_MATRIX. A list inside a list is expanded.
template <class... Types>
struct types {};

}  // namespace sooner

namespace sooner::detail {

/// Adds a type to the last axis of the builder.
void add_axis_type(MetadataBuilder&, const char* type_signature);
/// Adds the invoker for the next combination of types. The last axis of types varies fastest.
void add_type_invoker(MetadataBuilder&, TestInvoker invoker);

template <class Result, class... Rest>
struct Flatten {
  using type = Result;
};
template <class... Done, class First, class... Rest>
struct Flatten<types<Done...>, First, Rest...> : Flatten<types<Done..., First>, Rest...> {};
template <class... Done, class... Inner, class... Rest>
struct Flatten<types<Done...>, types<Inner...>, Rest...> : Flatten<types<Done...>, Inner..., Rest...> {};

template <class... Types>
types<Types...>* add_axis_with_types(MetadataBuilder& builder, const char* id, types<Types...>) {
  add_axis(builder, id);
  (add_axis_type(builder, get_type_signature<Types>()), ...);
  return nullptr;
}

/// Adds an invoker of `Test` for each way to extend `Chosen` by one type from each of the remaining lists.
template <template <class...> class Test, class... Chosen>
void add_type_invokers(MetadataBuilder& builder, types<Chosen...>) {
  add_type_invoker(builder, invoke_test<typename Test<Chosen...>::SoonerTest>);
}
template <template <class...> class Test, class... Chosen, class... Types, class... Lists>
void add_type_invokers(MetadataBuilder& builder, types<Chosen...>, types<Types...>,
                       [[maybe_unused]] Lists... lists) {
  (add_type_invokers<Test>(builder, types<Chosen..., Types>(), lists...), ...);
}

/// The MetadataFunction of TEST_TYPES.
template <template <class> class Test, class... Types>
void add_types(MetadataBuilder& builder) {
  [&]<class... Flat>(types<Flat...> list) {
    detail::add_axis_with_types(builder, "T", list);
    (add_type_invoker(builder, invoke_test<Test<Flat>>), ...);
  }(typename Flatten<types<>, Types...>::type());
}

/// `Pointer` is the result of the function that adds the axis.
template <class Pointer>
struct AxisKind {
  using List = types<void>;
  template <class Variables>
  using Scope = Variables;
};
template <class... Types>
struct AxisKind<types<Types...>*> {
  using List = types<Types...>;
  template <class Variables>
  using Scope = Sequence<Variables*>;
};

template <class File, class... Types>
class AxisVariable<File, types<Types...>*> {
 public:
  template <class Target>
  void assign(Target&, SizeType) {}
  char variable;
};

struct AxisCall {
  MetadataBuilder& builder;
  const char* id;
};

template <class Function>
struct CollectedValues {
  auto* operator>(AxisCall call) const { return add(call); }
  Function add;
};

struct ValueOpener {
  template <class Function>
  CollectedValues<Function> operator<(CollectedValues<Function> values) const {
    return values;
  }
};

template <class Function>
struct FunctionParameter;
template <class Parameter>
struct FunctionParameter<void(Parameter)> : Flatten<types<>, Parameter> {};

/// `Arguments` is the result of typeof for the arguments of the axis.
template <class Arguments>
struct AxisSyntax {
  static constexpr ValueOpener open{};
  template <class... Values>
  static auto collect(Values... values) {
    const auto add = [... values = SOONER_FORWARD_(values)](AxisCall call) {
      return detail::add_axis_with_values(call.builder, call.id, values...);
    };
    return CollectedValues<decltype(add)>{add};
  }
};
template <class... Types>
struct AxisSyntax<types<Types...>> {
  using collect = void;
  template <class Function>
  static auto* open(AxisCall call) {
    return detail::add_axis_with_types(call.builder, call.id, typename FunctionParameter<Function>::type());
  }
};

}  // namespace sooner::detail

// SOONER_IF_MAY_BE_TYPES_(then, otherwise, id, arguments...) expands to `then` if `id` is one capital letter,
// or if there is only one argument, which may be an alias.
#define SOONER_IF_MAY_BE_TYPES_(then, otherwise, id, first, ...) \
  SOONER_IF_EMPTY_(then, SOONER_IF_EMPTY_(then, otherwise, SOONER_CAPITAL_##id), __VA_ARGS__)
#define SOONER_IF_EMPTY_(then, otherwise, ...) SOONER_EXPANDED_SECOND_(, __VA_OPT__(otherwise, ) then, )

#define SOONER_CAPITAL_A
#define SOONER_CAPITAL_B
#define SOONER_CAPITAL_C
#define SOONER_CAPITAL_D
#define SOONER_CAPITAL_E
#define SOONER_CAPITAL_F
#define SOONER_CAPITAL_G
#define SOONER_CAPITAL_H
#define SOONER_CAPITAL_I
#define SOONER_CAPITAL_J
#define SOONER_CAPITAL_K
#define SOONER_CAPITAL_L
#define SOONER_CAPITAL_M
#define SOONER_CAPITAL_N
#define SOONER_CAPITAL_O
#define SOONER_CAPITAL_P
#define SOONER_CAPITAL_Q
#define SOONER_CAPITAL_R
#define SOONER_CAPITAL_S
#define SOONER_CAPITAL_T
#define SOONER_CAPITAL_U
#define SOONER_CAPITAL_V
#define SOONER_CAPITAL_W
#define SOONER_CAPITAL_X
#define SOONER_CAPITAL_Y
#define SOONER_CAPITAL_Z
