// Decomposes `a == b` into its operands. CHECK expands to `Decomposer() <=> a == b`: the <=> binds tighter
// than any comparison and looser than arithmetic, so it captures just the left operand, and unlike <= or <<
// it causes no warning about parentheses.
//
// Operands of the most common types are passed by value to functions in the library, which compiles several
// times faster than a template. Those overloads cannot narrow a value: for any other pair of types the
// template is the better match.
//
// The user's own operator templates, and those of std::optional, also accept a Decomposer or a LeftOperand.
// Overload resolution prefers ours, because they bind that operand as an rvalue reference and take the other
// one by an exact match.
//
// Decomposer, LeftOperand and Outcome each have a namespace, so that argument-dependent lookup finds only the
// operators of the operand's type.
#pragma once

#include <sooner/detail/compare.hpp>

namespace sooner::detail {

namespace operand {

/// Holds the left operand of a check. `T` is a scalar, or a reference to a class or an array.
template <class T>
struct LeftOperand {
  explicit operator bool() { return static_cast<bool>(static_cast<T&&>(value)); }

  // These operators bind looser than <=>. They are evaluated without decomposition.
  template <class B>
  auto operator&(const B& b) const {
    if constexpr (integer<RemoveCvRef<T>> && integer<B>)
      return value & static_cast<decltype(value & b)>(b);
    else
      return value & b;
  }
  template <class B>
  auto operator|(const B& b) const {
    if constexpr (integer<RemoveCvRef<T>> && integer<B>)
      return value | static_cast<decltype(value | b)>(b);
    else
      return value | b;
  }
  template <class B>
  auto operator^(const B& b) const {
    if constexpr (integer<RemoveCvRef<T>> && integer<B>)
      return value ^ static_cast<decltype(value ^ b)>(b);
    else
      return value ^ b;
  }

  T value;
};

// A scalar is passed by value, since it may be a bit-field, or a static constant with no definition.
#define SOONER_OVERLOADS_(Result, symbol, function)                  \
  template <class A, class B>                                        \
    requires class_type<RemoveCvRef<B>>                              \
  Result operator symbol(LeftOperand<A>&& a, B&& b) {                \
    return function(static_cast<A&&>(a.value), static_cast<B&&>(b)); \
  }                                                                  \
  template <class A, class B>                                        \
    requires(!class_type<B>)                                         \
  Result operator symbol(LeftOperand<A>&& a, B b) {                  \
    return function(static_cast<A&&>(a.value), static_cast<B&&>(b)); \
  }

#define SOONER_OPERATOR_(name, symbol)                              \
  SOONER_OVERLOADS_(Outcome, symbol, detail::compare<Op::name>)     \
  template <class A, class B, SizeType n>                           \
  Outcome operator symbol(LeftOperand<A>&& a, B(&b)[n]) {           \
    return detail::compare<Op::name>(static_cast<A&&>(a.value), b); \
  }                                                                 \
  template <class A, class B, SizeType n>                           \
  Outcome operator symbol(LeftOperand<A>&& a, B(&&b)[n]) {          \
    return detail::compare<Op::name>(static_cast<A&&>(a.value), b); \
  }                                                                 \
  Outcome operator symbol(LeftOperand<int> a, int b);               \
  Outcome operator symbol(LeftOperand<SizeType> a, int b);
SOONER_FOR_EACH_OP_(SOONER_OPERATOR_)
#undef SOONER_OPERATOR_

/// In `a <=> b < 0`, the ordering of `a` and `b` is the left operand.
template <class A, class B>
auto compare_three_way(A&& a, B&& b) {
  return LeftOperand<decltype(SOONER_FORWARD_(a) <=> SOONER_FORWARD_(b))>{SOONER_FORWARD_(a) <=>
                                                                          SOONER_FORWARD_(b)};
}
SOONER_OVERLOADS_(auto, <=>, operand::compare_three_way)
#undef SOONER_OVERLOADS_

}  // namespace operand
using operand::LeftOperand;

namespace probe {
enum class Decomposer {};
template <class A>
void operator<=>(Decomposer, A&&);
}  // namespace probe

/// Satisfied if no operator template of `A` is ambiguous with one that takes a Decomposer by value.
template <class A>
concept decomposes_by_value = requires { probe::Decomposer() <=> detail::declval<A>(); };

namespace decomposer {

enum class Decomposer {};

template <class A>
  requires class_type<RemoveCvRef<A>> && decomposes_by_value<A>
LeftOperand<A&&> operator<=>(Decomposer, A&& a) {
  return {SOONER_FORWARD_(a)};
}
// The temporary for this reference makes a check about 5% slower to compile, so only some classes use it.
template <class A>
  requires class_type<RemoveCvRef<A>> && (!decomposes_by_value<A>)
LeftOperand<A&&> operator<=>(Decomposer&&, A&& a) {
  return {SOONER_FORWARD_(a)};
}
template <class A>
  requires(!class_type<A>)
LeftOperand<A> operator<=>(Decomposer&&, A a) {
  return {a};
}
template <class A, SizeType n>
LeftOperand<A (&)[n]> operator<=>(Decomposer, A (&a)[n]) {
  return {a};
}
template <class A, SizeType n>
LeftOperand<A (&)[n]> operator<=>(Decomposer, A (&&a)[n]) {
  return {a};
}
LeftOperand<int> operator<=>(Decomposer, int a);
LeftOperand<SizeType> operator<=>(Decomposer, SizeType a);

}  // namespace decomposer
using decomposer::Decomposer;

namespace outcome {

#define SOONER_NO_CHAIN_(name, symbol)                                                         \
  template <class B>                                                                           \
  bool operator symbol(Outcome&&, const B&) {                                                  \
    static_assert(sizeof(B) == 0,                                                              \
                  "A chain like a == b == c compares a bool with c. Write a == b && b == c."); \
    return false;                                                                              \
  }
SOONER_FOR_EACH_OP_(SOONER_NO_CHAIN_)
#undef SOONER_NO_CHAIN_

}  // namespace outcome
}  // namespace sooner::detail
