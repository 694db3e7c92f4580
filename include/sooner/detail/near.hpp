// Compares numbers, complex numbers and ranges of them within a tolerance, for CHECK_NEAR and approx.
#pragma once

#include <sooner/detail/compare.hpp>

namespace sooner::detail {

/// Two numbers are near if they differ by at most `absolute`, or by `relative` times the expected one.
struct Tolerance {
  long double absolute = 0;
  long double relative = 0;
  /// A further absolute tolerance, if the expected number is 0.
  long double at_zero = 0;
};

struct ComplexNumber {
  long double real;
  long double imaginary;
};

bool is_near(const ComplexNumber& actual, const ComplexNumber& expected, const Tolerance& tolerance);
/// Adds `tolerance` to the operands that were last recorded on this thread.
void record_tolerance(const Tolerance& tolerance);

// These describe, innermost first, the elements at which the comparison that has just failed found a
// mismatch.
void record_mismatch(ErasedValue actual, ErasedValue expected);
void record_size_mismatch(bool is_actual_longer);
void record_mismatch_index(SizeType index);

template <class T>
concept real_number = !class_type<T> && !__is_enum(T) && requires(T value) {
  static_cast<long double>(value);
  value * value < value;
};

template <class T>
concept complex_number = requires(const T& value) {
  requires real_number<RemoveCvRef<decltype(value.real())>> &&
               real_number<RemoveCvRef<decltype(value.imag())>>;
};

template <class T>
concept numeric_scalar = real_number<T> || complex_number<T>;

/// Whether `A` and `B` are numbers, or ranges that are equally deep and end in numbers.
template <class A, class B, int max_depth = 8>
constexpr bool are_numeric() {
  if constexpr (numeric_scalar<A> && numeric_scalar<B>) {
    return true;
  } else if constexpr (range<A> && range<B> && max_depth > 0) {
    return detail::are_numeric<Element<const A>, Element<const B>, max_depth - 1>();
  } else {
    return false;
  }
}

template <class T>
ComplexNumber convert_to_complex(const T& value) {
  if constexpr (real_number<T>) {
    return {static_cast<long double>(value), 0};
  } else {
    return {static_cast<long double>(value.real()), static_cast<long double>(value.imag())};
  }
}

/// If `records_mismatch`, a pair of ranges that are not near records where.
template <class A, class B>
bool are_near(const A& actual, const B& expected, const Tolerance& tolerance, bool records_mismatch = false) {
  if constexpr (numeric_scalar<A>) {
    return is_near(detail::convert_to_complex(actual), detail::convert_to_complex(expected), tolerance);
  } else {
    auto left = detail::get_begin(actual);
    auto right = detail::get_begin(expected);
    for (SizeType index = 0;; ++index) {
      const bool has_left = left != detail::get_end(actual);
      const bool has_right = right != detail::get_end(expected);
      if (!has_left && !has_right) return true;
      if (!has_left || !has_right || !detail::are_near(*left, *right, tolerance, records_mismatch)) {
        if (!records_mismatch) return false;
        if (has_left != has_right) {
          record_size_mismatch(has_left);
        } else if constexpr (numeric_scalar<Element<const A>>) {
          record_mismatch(detail::make_erased_value(*left), detail::make_erased_value(*right));
        }
        record_mismatch_index(index);
        return false;
      }
      ++left;
      ++right;
    }
  }
}

/// Whether `T` has at most the precision of a float.
template <class T>
constexpr bool has_single_precision() {
  if constexpr (real_number<T>) {
    return !integer<T> && sizeof(T) <= sizeof(float);
  } else if constexpr (complex_number<T>) {
    return sizeof(detail::declval<T>().real()) <= sizeof(float);
  } else {
    return detail::has_single_precision<Element<const T>>();
  }
}

/// The result of sooner::approx. `Expected` is a value, or a reference to an array.
template <class Expected>
class Approximation {
 public:
  explicit Approximation(Expected expected) : expected_(SOONER_FORWARD_(expected)) {}

  // Either of these two replaces the default tolerance.
  [[nodiscard]] Approximation rel(long double tolerance) const {
    Approximation result = *this;
    result.tolerance_.relative = tolerance;
    result.has_tolerance_ = true;
    return result;
  }
  [[nodiscard]] Approximation abs(long double tolerance) const {
    Approximation result = *this;
    result.tolerance_.absolute = tolerance;
    result.has_tolerance_ = true;
    return result;
  }

  template <class Actual>
    requires(detail::are_numeric<RemoveCvRef<Actual>, RemoveCvRef<Expected>>())
  bool operator==(const Actual& actual) const {
    return detail::are_near(actual, expected_, get_tolerance<Actual>());
  }

  /// For CHECK_THAT.
  template <class Actual>
  [[nodiscard]] bool matches(const Actual& actual) const {
    return *this == actual;
  }

  template <class Actual>
    requires(detail::are_numeric<RemoveCvRef<Actual>, RemoveCvRef<Expected>>())
  void sooner_record_mismatch(const Actual& actual) const {
    record_tolerance(get_tolerance<Actual>());
    detail::are_near(actual, expected_, get_tolerance<Actual>(), true);
  }

  friend void AbslStringify(StringifySink& sink, const Approximation& approximation) {
    sink.Append("approx(");
    detail::print(*sink.printer, approximation.expected_);
    sink.Append(")");
  }

 private:
  template <class Actual>
  [[nodiscard]] Tolerance get_tolerance() const {
    if (has_tolerance_) return tolerance_;
    constexpr bool is_single = detail::has_single_precision<RemoveCvRef<Actual>>() ||
                               detail::has_single_precision<RemoveCvRef<Expected>>();
    return is_single ? Tolerance{0, 1e-5L, 1e-6L} : Tolerance{0, 1e-9L, 1e-12L};
  }

  Expected expected_;
  Tolerance tolerance_ = {};
  bool has_tolerance_ = false;
};

}  // namespace sooner::detail

namespace sooner {

/// Returns an object that equals every value near `expected`: a number, a std::complex, or a range of them.
template <class T>
[[nodiscard]] auto approx(const T& expected) {
  using Expected = detail::RemoveCvRef<T>;
  static_assert(detail::are_numeric<Expected, Expected>(),
                "sooner::approx takes a number, a std::complex, or a range of them.");
  if constexpr (detail::is_array<Expected>) {
    return detail::Approximation<const T&>(expected);
  } else {
    return detail::Approximation<Expected>(expected);
  }
}

/// The result refers to the elements of `expected`, so it must be used in the same statement.
template <class T>
[[nodiscard]] auto approx(std::initializer_list<T>&& expected) {
  return detail::Approximation<std::initializer_list<T>>(expected);
}

}  // namespace sooner
