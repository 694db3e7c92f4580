// What the matchers in matchers.hpp share, and the operators that combine them.
#pragma once

#include <sooner/sooner.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace sooner::detail::matching {

/// The base of sooner's matchers. It makes argument-dependent lookup find the operators below.
struct Matcher {};

/// Returns `value` as a failure message shows it.
std::string format_text(ErasedValue value);
/// Returns lines that list the differences of two ranges, which are compared as `shape`.
std::string explain_elements(ErasedValue actual, ErasedValue expected, Shape shape);
/// Returns whether `are_equal`, which takes two objects, pairs each of `left` with another one of `right`.
bool have_same_elements(const std::vector<ErasedValue>& left, const std::vector<ErasedValue>& right,
                        bool (*are_equal)(const void*, const void*));

template <class T>
concept text = string_class<RemoveCvRef<T>> || c_string<RemoveCvRef<T>>;

template <class T>
bool is_null(const T& value) {
  if constexpr (is_char_pointer<RemoveCvRef<T>>) {
    return value == nullptr;
  } else {
    return false;
  }
}

template <class T>
auto view_text(const T& value) {
  if constexpr (character<T>) {
    return std::basic_string_view<T>(&value, 1);
  } else if constexpr (string_class<T>) {
    return std::basic_string_view(value.data(), value.size());
  } else if constexpr (is_array<T>) {
    const std::basic_string_view units(+value, std::extent_v<T>);
    return units.substr(0, units.find(std::remove_extent_t<T>()));
  } else {
    return std::basic_string_view(value);
  }
}

template <class T>
std::size_t count_elements(T& elements) {
  if constexpr (text<T>) {
    return matching::view_text(elements).size();
  } else if constexpr (requires { elements.size(); }) {
    return static_cast<std::size_t>(elements.size());
  } else {
    std::size_t count = 0;
    for (auto element = detail::get_begin(elements); element != detail::get_end(elements); ++element) ++count;
    return count;
  }
}

/// Returns a copy of `value` that owns its characters or elements.
template <class T>
auto store(T&& value) {
  if constexpr (is_char_array<RemoveCvRef<T>> && std::is_const_v<RemoveReference<T>>) {
    // A literal may have a NUL before its end.
    std::basic_string units(+value, array_size<RemoveCvRef<T>>);
    units.erase(units.find_last_not_of(Element<RemoveReference<T>>()) + 1);
    return units;
  } else if constexpr (text<T>) {
    if (matching::is_null(value)) SOONER_TEST_ERROR("The argument of a matcher is a null string.");
    return std::basic_string(matching::view_text(value));
  } else if constexpr (is_array<RemoveCvRef<T>> || (mutable_view<RemoveCvRef<T>> && !range<RemoveCvRef<T>>)) {
    std::vector<Element<RemoveReference<T>>> elements;
    for (const auto& element : value) elements.push_back(element);
    return elements;
  } else {
    return std::decay_t<T>(SOONER_FORWARD_(value));
  }
}

/// As `store`, but a string in `elements` is copied too, and a buffer of characters has all its elements.
template <class Range>
auto store_elements(Range&& elements) {
  using Value = RemoveCvRef<Range>;
  if constexpr (is_array<Value> && !std::is_const_v<RemoveReference<Range>>) {
    return std::vector(std::begin(elements), std::end(elements));
  } else if constexpr (requires {
                         requires std::is_same_v<Value, std::initializer_list<typename Value::value_type>>;
                       }) {
    std::vector<decltype(matching::store(*elements.begin()))> copies;
    for (const auto& element : elements) copies.push_back(matching::store(element));
    return copies;
  } else {
    return matching::store(SOONER_FORWARD_(elements));
  }
}

template <template <class> class Kind, class T>
auto make_matcher(T&& argument) {
  return Kind<decltype(matching::store(SOONER_FORWARD_(argument)))>{
      {}, matching::store(SOONER_FORWARD_(argument))};
}

template <class T>
concept describable = requires(const T& matcher) { std::string(matcher.describe()); };

/// Whether a `T` is compared with, and is neither a matcher nor a predicate. A lambda has no ==, or converts
/// to a function pointer.
template <class T>
concept is_value = !describable<T> && !std::is_function_v<std::remove_pointer_t<T>> &&
                   (!class_type<T> || requires(StringifySink sink, const T& value) {
                     AbslStringify(sink, value);
                   } || (requires(const T& value) { value == value; } && !requires { &T::operator(); }));

/// Returns whether `expected` accepts `value` as a matcher, or else equals it.
template <class T, class Expected>
bool accepts(const T& value, const Expected& expected) {
  if constexpr (matcher_for<const T, const Expected>) {
    return detail::apply_matcher(value, expected);
  } else {
    return detail::evaluate_comparison<Op::eq>(value, expected);
  }
}

template <class T>
std::string describe_operand(const T& operand) {
  if constexpr (describable<T>) {
    return '(' + std::string(operand.describe()) + ')';
  } else if constexpr (is_value<T> || range<T>) {
    return format_text(detail::make_erased_value(operand));
  } else {
    return "(satisfies the predicate)";
  }
}

template <class T, class Operand>
std::string explain_operand(T& value, const Operand& operand) {
  if constexpr (requires { operand.sooner_explain(value); }) {
    return operand.sooner_explain(value);
  } else {
    return "";
  }
}

/// The elements of a range at stable addresses. It copies those that the range computes.
template <class Range>
class StoredElements {
 public:
  explicit StoredElements(Range& range) {
    for (auto&& element : range) {
      if constexpr (is_addressable) {
        elements_.push_back({__builtin_addressof(element)});
      } else {
        elements_.push_back({element});
      }
    }
  }

  [[nodiscard]] std::vector<ErasedValue> erase_types() const {
    std::vector<ErasedValue> values;
    for (const Slot& slot : elements_) {
      if constexpr (is_addressable) {
        values.push_back(detail::make_erased_value(*slot.element));
      } else {
        values.push_back(detail::make_erased_value(slot.element));
      }
    }
    return values;
  }

 private:
  static constexpr bool is_addressable =
      std::is_lvalue_reference_v<decltype(*detail::get_begin(detail::declval<Range&>()))> &&
      !single_pass_range<Range>;
  struct Slot {
    std::conditional_t<is_addressable, const Element<Range>*, Element<Range>> element;
  };
  std::vector<Slot> elements_;
};

template <class Left, class Right>
struct Both : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    return detail::apply_matcher(value, left) && detail::apply_matcher(value, right);
  }
  [[nodiscard]] std::string describe() const {
    return matching::describe_operand(left) + " and " + matching::describe_operand(right);
  }
  template <class T>
  [[nodiscard]] std::string sooner_explain(T& value) const {
    if (!detail::apply_matcher(value, left))
      return "\n  unmet: " + matching::describe_operand(left) + matching::explain_operand(value, left);
    return "\n  unmet: " + matching::describe_operand(right) + matching::explain_operand(value, right);
  }

  Left left;
  Right right;
};

template <class Left, class Right>
struct Either : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    return detail::apply_matcher(value, left) || detail::apply_matcher(value, right);
  }
  [[nodiscard]] std::string describe() const {
    return matching::describe_operand(left) + " or " + matching::describe_operand(right);
  }

  Left left;
  Right right;
};

template <class Operand>
struct Negation : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    return !detail::apply_matcher(value, operand);
  }
  [[nodiscard]] std::string describe() const { return "not " + matching::describe_operand(operand); }

  Operand operand;
};

template <class T>
concept own_matcher = std::is_base_of_v<Matcher, T>;

template <class Left, class Right>
  requires own_matcher<Left> || own_matcher<Right>
Both<Left, Right> operator&&(Left left, Right right) {
  return {{}, SOONER_FORWARD_(left), SOONER_FORWARD_(right)};
}

template <class Left, class Right>
  requires own_matcher<Left> || own_matcher<Right>
Either<Left, Right> operator||(Left left, Right right) {
  return {{}, SOONER_FORWARD_(left), SOONER_FORWARD_(right)};
}

template <own_matcher Operand>
Negation<Operand> operator!(Operand operand) {
  return {{}, SOONER_FORWARD_(operand)};
}

}  // namespace sooner::detail::matching

/// A matcher may read a range several times, so the elements of a single-pass range are copied first.
template <class Matcher>
  requires sooner::detail::class_type<Matcher> && sooner::detail::matching::own_matcher<Matcher>
struct sooner::detail::MatcherAdapter<Matcher> {
  template <single_pass_range Range>
  static void check(const OpenCheck& open_check, Range& range, const Matcher& matcher) {
    std::vector<Element<Range>> elements;
    for (auto&& element : range) elements.push_back(SOONER_FORWARD_(element));
    open_check.check_match(elements, matcher);
  }
};
