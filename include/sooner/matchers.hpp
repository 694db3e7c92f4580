// Matchers for CHECK_THAT. They combine with &&, || and !, also with a predicate or a matcher of your own.
#pragma once

#if !defined(SOONER_DEVELOPMENT) && defined(__GNUC__)
#pragma GCC system_header
#endif

#include <sooner/detail/matcher_base.hpp>

namespace sooner::detail::matching {

template <class Expected>
struct Contains : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    if constexpr (text<T> && (text<Expected> || character<Expected>)) {
      return !matching::is_null(value) &&
             matching::view_text(value).find(matching::view_text(expected)) != std::string::npos;
    } else {
      for (auto&& element : value) {
        if constexpr (requires {
                        typename RemoveCvRef<T>::mapped_type;
                        requires !tuple<Expected> || tuple<typename RemoveCvRef<T>::key_type>;
                      }) {
          if (matching::accepts(element.first, expected)) return true;
        } else if (matching::accepts(element, expected)) {
          return true;
        }
      }
      return false;
    }
  }
  [[nodiscard]] std::string describe() const { return "contains " + matching::describe_operand(expected); }

  Expected expected;
};

enum class End { front, back };

template <End end, class Expected>
struct HasAffix : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    if constexpr (text<T> && (text<Expected> || character<Expected>)) {
      if (matching::is_null(value)) return false;
      const auto affix = matching::view_text(expected);
      return end == End::front ? matching::view_text(value).starts_with(affix)
                               : matching::view_text(value).ends_with(affix);
    } else {
      const std::size_t affix_size = matching::count_elements(expected);
      auto element = detail::get_begin(value);
      if constexpr (end == End::back) {
        for (std::size_t size = matching::count_elements(value); size > affix_size; --size) ++element;
      }
      for (const auto& expected_element : expected) {
        if (element == detail::get_end(value) || !matching::accepts(*element, expected_element)) return false;
        ++element;
      }
      return true;
    }
  }
  [[nodiscard]] std::string describe() const {
    return (end == End::front ? "starts with " : "ends with ") + matching::describe_operand(expected);
  }

  Expected expected;
};

/// Returns whether all of `text` matches the ECMAScript `pattern`. Throws std::regex_error.
bool match_regex(std::string_view text, const std::string& pattern);

struct MatchesRegex : Matcher {
  template <text T>
  [[nodiscard]] bool matches(const T& value) const {
    return !matching::is_null(value) && match_regex(matching::view_text(value), pattern);
  }
  [[nodiscard]] std::string describe() const { return "matches the regex /" + pattern + '/'; }

  std::string pattern;
};

template <class Expected>
struct HasSize : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    if (matching::is_null(value)) return false;
    const std::size_t size = matching::count_elements(value);
    return matching::accepts(size, expected);
  }
  [[nodiscard]] std::string describe() const { return "has size " + matching::describe_operand(expected); }
  template <class T>
  [[nodiscard]] std::string sooner_explain(T& value) const {
    return matching::is_null(value) ? ""
                                    : "\n  its size is " + std::to_string(matching::count_elements(value));
  }

  Expected expected;
};

template <class Expected>
struct Each : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    for (auto&& element : value) {
      if (!matching::accepts(element, expected)) return false;
    }
    return true;
  }
  [[nodiscard]] std::string describe() const {
    return "each element " + std::string(is_value<Expected> ? "equals " : "") +
           matching::describe_operand(expected);
  }
  template <class T>
  [[nodiscard]] std::string sooner_explain(T& value) const {
    std::size_t index = 0;
    for (auto&& element : value) {
      if (!matching::accepts(element, expected))
        return "\n  but [" + std::to_string(index) + "] is " +
               format_text(detail::make_erased_value(element));
      ++index;
    }
    return "";
  }

  Expected expected;
};

template <class Expected>
struct EqualsRange : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    auto element = detail::get_begin(value);
    for (const auto& expected_element : expected) {
      if (element == detail::get_end(value) || !matching::accepts(*element, expected_element)) return false;
      ++element;
    }
    return element == detail::get_end(value);
  }
  [[nodiscard]] std::string describe() const { return "equals " + matching::describe_operand(expected); }
  template <class T>
  [[nodiscard]] std::string sooner_explain(T& value) const {
    return explain_elements(detail::make_erased_value(value), detail::make_erased_value(expected),
                            Shape::sequence);
  }

  Expected expected;
};

template <class Expected>
struct SameElements : Matcher {
  template <class T>
  [[nodiscard]] bool matches(T&& value) const {
    static_assert(!describable<Element<const Expected>>,
                  "same_elements takes values. For matchers, join several contains() with &&.");
    const StoredElements<RemoveReference<T>> left(value);
    const StoredElements<const Expected> right(expected);
    return have_same_elements(left.erase_types(), right.erase_types(), [](const void* a, const void* b) {
      return detail::evaluate_comparison<Op::eq>(*static_cast<const Element<RemoveReference<T>>*>(a),
                                                 *static_cast<const Element<const Expected>*>(b));
    });
  }
  [[nodiscard]] std::string describe() const {
    return "has the elements " + matching::describe_operand(expected) + " in any order";
  }
  template <class T>
  [[nodiscard]] std::string sooner_explain(T& value) const {
    return explain_elements(detail::make_erased_value(value), detail::make_erased_value(expected),
                            Shape::set);
  }

  Expected expected;
};

}  // namespace sooner::detail::matching

// A matcher owns a copy of its argument. Where an argument stands for an element or a size, it may be a
// matcher or a predicate too.
namespace sooner {

/// Matches a string with the substring `expected`, a map with that key, or another range with that element.
template <class T>
auto contains(T&& expected) {
  return detail::matching::make_matcher<detail::matching::Contains>(SOONER_FORWARD_(expected));
}

/// Matches a string or a range whose first elements are those of `prefix`.
template <class T>
auto starts_with(T&& prefix) {
  auto stored = detail::matching::store(SOONER_FORWARD_(prefix));
  return detail::matching::HasAffix<detail::matching::End::front, decltype(stored)>{{},
                                                                                    SOONER_FORWARD_(stored)};
}
template <class T>
auto starts_with(std::initializer_list<T>&& prefix) {
  return sooner::starts_with(detail::matching::store_elements(prefix));
}

/// Matches a string or a range whose last elements are those of `suffix`.
template <class T>
auto ends_with(T&& suffix) {
  auto stored = detail::matching::store(SOONER_FORWARD_(suffix));
  return detail::matching::HasAffix<detail::matching::End::back, decltype(stored)>{{},
                                                                                   SOONER_FORWARD_(stored)};
}
template <class T>
auto ends_with(std::initializer_list<T>&& suffix) {
  return sooner::ends_with(detail::matching::store_elements(suffix));
}

/// Matches a string if all of it matches `pattern`, in the ECMAScript syntax of std::regex.
inline auto matches_regex(std::string_view pattern) {
  return detail::matching::MatchesRegex{{}, std::string(pattern)};
}

/// Matches a string or a range with `size` elements.
template <class T>
auto has_size(T&& size) {
  return detail::matching::make_matcher<detail::matching::HasSize>(SOONER_FORWARD_(size));
}

/// Matches a range whose every element equals or matches `expected`.
template <class T>
auto each(T&& expected) {
  return detail::matching::make_matcher<detail::matching::Each>(SOONER_FORWARD_(expected));
}

/// Matches a range of any type that has the elements of `expected`, in their order.
template <class T>
auto equals_range(T&& expected) {
  return detail::matching::make_matcher<detail::matching::EqualsRange>(
      detail::matching::store_elements(SOONER_FORWARD_(expected)));
}
template <class T>
auto equals_range(std::initializer_list<T>&& expected) {
  return sooner::equals_range(detail::matching::store_elements(expected));
}

/// Matches a range of any type that has the elements of `expected`, each as often, in any order.
template <class T>
auto same_elements(T&& expected) {
  return detail::matching::make_matcher<detail::matching::SameElements>(
      detail::matching::store_elements(SOONER_FORWARD_(expected)));
}
template <class T>
auto same_elements(std::initializer_list<T>&& expected) {
  return sooner::same_elements(detail::matching::store_elements(expected));
}

}  // namespace sooner
