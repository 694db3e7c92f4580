// Compares integers by mathematical value and strings by content, and passes the operands of a failed
// comparison to the library.
#pragma once

#include <sooner/detail/print.hpp>

/// Converts to the object that it refers to. As an operand, it makes argument-dependent lookup search the
/// global namespace, where a test may define an operator for a type of another namespace.
template <class T>
struct SoonerGlobalOperand {
  operator T&() const { return object; }
  T& object;
};

namespace sooner::detail {

enum class Op { eq, ne, lt, le, gt, ge };

namespace outcome {
/// The result of a comparison. It is a distinct type so that a check knows that operands were recorded, and
/// converts to bool so that `&&`, `||` and `?:` retain their meaning.
enum Outcome : bool { does_not_hold, holds };
}  // namespace outcome
using outcome::does_not_hold;
using outcome::holds;
using outcome::Outcome;

/// Returns whether the innermost open check fails if its expression is `result`.
bool should_record_operands(bool result);

/// Returns the first index at which the elements of the containers `left` and `right` are unequal.
using MismatchFinder = SizeType (*)(const void* left, const void* right);

// These functions describe the operands of a comparison on this thread, for the enclosing check.
void record_operand(ErasedValue value);
void record_operands(Op op, ErasedValue left, ErasedValue right, MismatchFinder find_mismatch = nullptr);
void record_near_operands(ErasedValue left, ErasedValue right, ErasedValue tolerance);

struct CString {
  const void* units;
  /// The length of the array in code units, or 0 if the string is a pointer.
  SizeType capacity;
  SizeType unit_size;
};
/// Compares `left` and `right` as strcmp does, with null less than every string. If both are arrays, the code
/// units after a NUL are compared too, except in the excess capacity of the longer array.
int compare_c_strings(CString left, CString right);
void record_c_strings(Op op, CString left, CString right);

// A literal such as the 3 in `v.size() == 3` is a variable here, so it would cause these warnings.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-equal"
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic ignored "-Waddress"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"

template <Op op>
struct Comparator;

#define SOONER_FOR_EACH_OP_(each) each(eq, ==) each(ne, !=) each(lt, <) each(le, <=) each(gt, >) each(ge, >=)

/// Satisfied if passing a `Reference` to a by-value parameter leaves the object unchanged, and so printable.
template <class Reference>
concept unchanged_by_move =
    !__is_same(Reference, RemoveCvRef<Reference>&&) || __is_trivially_copyable(RemoveCvRef<Reference>);

// Pointers and the results of <=> compare with the literal 0, but not with an int that holds 0. Against
// any other number the check fails.
#define SOONER_APPLY_(name, symbol)                                                   \
  template <>                                                                         \
  struct Comparator<Op::name> {                                                       \
    template <class A, class B>                                                       \
    static bool apply(A&& a, B&& b) {                                                 \
      if constexpr (requires {                                                        \
                      requires !(unchanged_by_move<A &&> && unchanged_by_move<B &&>); \
                      a symbol b;                                                     \
                    })                                                                \
        return static_cast<bool>(a symbol b);                                         \
      else if constexpr (requires { SOONER_FORWARD_(a) symbol SOONER_FORWARD_(b); })  \
        return static_cast<bool>(SOONER_FORWARD_(a) symbol SOONER_FORWARD_(b));       \
      else if constexpr (requires {                                                   \
                           requires integer<RemoveCvRef<B>>;                          \
                           a symbol 0;                                                \
                         })                                                           \
        return b == 0 && static_cast<bool>(a symbol 0);                               \
      else if constexpr (requires {                                                   \
                           requires integer<RemoveCvRef<A>>;                          \
                           0 symbol b;                                                \
                         })                                                           \
        return a == 0 && static_cast<bool>(0 symbol b);                               \
      else if constexpr (requires { SoonerGlobalOperand<A>{a} symbol b; })            \
        return static_cast<bool>(SoonerGlobalOperand<A>{a} symbol b);                 \
      else /* This does not compile, and the error names the two types. */            \
        return static_cast<bool>(a symbol b);                                         \
    }                                                                                 \
  };
SOONER_FOR_EACH_OP_(SOONER_APPLY_)  // NOLINT(bugprone-branch-clone)
#undef SOONER_APPLY_

template <class T>
concept c_string = is_char_pointer<T> || is_char_array<T>;

template <class A, class B>
concept compare_as_text = c_string<A> && c_string<B> && (is_array<A> || is_array<B>);

template <class T>
CString make_c_string(const T& text) {
  if constexpr (is_array<T>)
    return {detail::erase_pointer(+text), sizeof text / sizeof *text, sizeof *text};
  else
    return {detail::erase_pointer(text), 0, sizeof *text};
}

template <class T>
concept number = integer<T> || floating<T>;

/// Returns the result of `a op b`, and records nothing.
template <Op op, class First, class Second, class A = RemoveCvRef<First>, class B = RemoveCvRef<Second>>
bool evaluate_comparison(First&& a, Second&& b) {
  if constexpr (integer<A> && integer<B>) {
    // An operand may be volatile, so each is read once.
    const auto left = +a;
    const auto right = +b;
    return (left < 0) == (right < 0) ? Comparator<op>::apply(left, right)
                                     : Comparator<op>::apply(right < 0, left < 0);
  } else if constexpr (number<A> && number<B>) {
    return Comparator<op>::apply(static_cast<long double>(a), static_cast<long double>(b));
  } else if constexpr (compare_as_text<A, B>) {
    return Comparator<op>::apply(compare_c_strings(detail::make_c_string(a), detail::make_c_string(b)), 0);
  } else if constexpr (is_char_pointer<A> && string_class<B>) {
    return a == nullptr ? Comparator<op>::apply(0, 1) : Comparator<op>::apply(a, b);
  } else if constexpr (string_class<A> && is_char_pointer<B>) {
    return b == nullptr ? Comparator<op>::apply(1, 0) : Comparator<op>::apply(a, b);
  } else if constexpr (is_array<A> && is_array<B>) {
    static_assert(op == Op::eq || op == Op::ne, "Arrays have no order. Compare std::span or std::array.");
    bool is_equal = sizeof a / sizeof a[0] == sizeof b / sizeof b[0];
    for (SizeType i = 0; is_equal && i < sizeof a / sizeof a[0]; ++i)
      is_equal = detail::evaluate_comparison<Op::eq>(a[i], b[i]);
    return is_equal == (op == Op::eq);
  } else {
    return Comparator<op>::apply(SOONER_FORWARD_(a), SOONER_FORWARD_(b));
  }
}

/// Matches a standard sequence of objects that may print alike whatever their values.
template <class T>
concept sequence_of_opaque_objects =
    type_argument_count<T> == 2 && class_type<typename T::allocator_type> &&
    class_type<typename T::value_type> && !string_class<typename T::value_type> &&
    !__is_aggregate(typename T::value_type) &&
    requires(const T& elements) { static_cast<bool>(*elements.begin() == *elements.begin()); };

template <class T>
SizeType find_mismatch(const void* first, const void* second) {
  const T& a = *static_cast<const T*>(first);
  const T& b = *static_cast<const T*>(second);
  SizeType index = 0;
  auto left = a.begin();
  for (auto right = b.begin(); left != a.end() && right != b.end() && *left == *right; ++right) {
    ++left;
    ++index;
  }
  return index;
}

#pragma GCC diagnostic pop

/// Returns the result of `a op b`. If that fails the enclosing check, records the operands for it.
template <Op op, class First, class Second, class A = RemoveCvRef<First>, class B = RemoveCvRef<Second>>
[[gnu::noinline]] Outcome compare(First&& a, Second&& b) {
  const bool result = detail::evaluate_comparison<op>(SOONER_FORWARD_(a), SOONER_FORWARD_(b));
  if (!should_record_operands(result)) return static_cast<Outcome>(result);
  if constexpr (compare_as_text<A, B>) {
    record_c_strings(op, detail::make_c_string(a), detail::make_c_string(b));
  } else if constexpr (is_char_pointer<A> && !class_type<B> && !is_array<B>) {
    // Addresses were compared, so addresses are printed. They may not point to a string.
    detail::compare<op>(detail::erase_pointer(a), b);
  } else if constexpr (is_char_pointer<B> && !class_type<A> && !is_array<A>) {
    detail::compare<op>(a, detail::erase_pointer(b));
  } else if constexpr (op == Op::eq && __is_same(A, B) && sequence_of_opaque_objects<A>) {
    record_operands(op, detail::make_erased_value(a), detail::make_erased_value(b), find_mismatch<A>);
  } else {
    record_operands(op, detail::make_erased_value(a), detail::make_erased_value(b));
    if constexpr (requires { b.sooner_record_mismatch(a); }) b.sooner_record_mismatch(a);
    if constexpr (requires { a.sooner_record_mismatch(b); }) a.sooner_record_mismatch(b);
  }
  return static_cast<Outcome>(result);
}

}  // namespace sooner::detail
