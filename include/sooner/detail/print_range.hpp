// Detects and prints ranges and tuples.
#pragma once

#include <sooner/detail/printer.hpp>

namespace sooner::detail {

/// Matches std::optional, std::expected and similar types.
template <class T>
concept optional = requires(const T& value) {
  static_cast<bool>(value.has_value());
  *value;
};

template <class T>
concept has_member_iterators = requires(T& elements, decltype(elements.begin()) iterator) {
  requires __is_constructible(RemoveCvRef<decltype(iterator)>, decltype(iterator));
  static_cast<bool>(iterator != elements.end());
  ++iterator;
  detail::make_erased_value(*iterator);
};

/// Matches std::valarray. Without `size`, the object may be an iterator that reading would advance.
template <class T>
concept has_free_iterators = requires(T& elements) {
  elements.size();
  static_cast<bool>(begin(elements) != end(elements));
  detail::make_erased_value(*++detail::declval<decltype(begin(elements))&>());
};

/// Excludes std::optional, which has begin() and end() since C++26.
template <class T>
concept range = is_array<RemoveCvRef<T>> ||
                ((has_member_iterators<const T> || has_free_iterators<const T>) && !optional<T>);

/// Matches a view such as std::views::filter, which only a copy can iterate over without a side effect.
template <class T>
concept mutable_view = has_member_iterators<T> && __is_constructible(T, const T&) &&
                       requires(T& view) { *view.begin().operator++(0); };

template <class T>
auto get_begin(T& elements) {
  if constexpr (is_array<RemoveCvRef<T>>) {
    return +elements;
  } else if constexpr (requires { elements.begin(); }) {
    return elements.begin();
  } else {
    return begin(elements);
  }
}

template <class T>
auto get_end(T& elements) {
  if constexpr (is_array<RemoveCvRef<T>>) {
    return elements + sizeof elements / sizeof *elements;
  } else if constexpr (requires { elements.begin(); }) {
    return elements.end();
  } else {
    return end(elements);
  }
}

template <class T>
using Element = RemoveCvRef<decltype(*detail::get_begin(detail::declval<T&>()))>;

template <class T>
void print_range(Printer& out, T& elements) {
  constexpr Shape shape = !requires { typename T::key_type; }     ? Shape::sequence
                          : requires { typename T::mapped_type; } ? Shape::map
                                                                  : Shape::set;
  SizeType omitted_count = begin_compound(out, shape);
  auto iterator = detail::get_begin(elements);
  auto end = detail::get_end(elements);
  for (; omitted_count > 0 && static_cast<bool>(iterator != end); --omitted_count) ++iterator;
  while (static_cast<bool>(iterator != end) && print_child(out, detail::make_erased_value(*iterator)))
    ++iterator;
  if constexpr (is_array<RemoveCvRef<T>>) {
    end_compound(out, sizeof elements / sizeof *elements);
  } else if constexpr (requires { requires integer<decltype(elements.size())>; }) {
    end_compound(out, static_cast<SizeType>(elements.size()));
  } else {
    end_compound(out);
  }
}

/// Prints a SIMD vector, which has operator[] and no iterators.
template <class T>
void print_indexed(Printer& out, const T& elements, SizeType size) {
  SizeType index = begin_compound(out, Shape::sequence);
  while (index < size && print_child(out, detail::make_erased_value(elements[index]))) ++index;
  end_compound(out, size);
}

/// Reaches the protected container of a std::stack, std::queue or std::priority_queue.
template <class T>
struct AdaptorAccess : T {
  template <class Self = AdaptorAccess>
  static auto get_container(const T& adaptor) -> decltype(adaptor.*&Self::c) {
    return adaptor.*&Self::c;
  }
};

template <class T>
concept container_adaptor = requires { typename T::container_type; } && !__is_final(T) &&
                            requires(const T& adaptor) { AdaptorAccess<T>::get_container(adaptor); };

template <class T>
inline constexpr SizeType type_argument_count = 0;
template <template <class...> class Template, class... Arguments>
inline constexpr SizeType type_argument_count<Template<Arguments...>> = sizeof...(Arguments);

template <class T, SizeType... index>
auto get_all_elements(const T& tuple, Sequence<SizeType, index...>)
    -> decltype((void(detail::make_erased_value(get<index>(tuple))), ...));

template <class T>
concept tuple = type_argument_count<T> > 0 && requires(const T& value) {
  detail::get_all_elements(value, MakeSequence<SizeType, type_argument_count<T>>());
};

template <class T, SizeType... index>
void print_tuple(Printer& out, const T& tuple, Sequence<SizeType, index...>) {
  constexpr bool is_pair = requires { typename T::second_type; };
  begin_compound(out, Shape::tuple);
  static_cast<void>((print_child(out, detail::make_erased_value(get<index>(tuple)),
                                 !is_pair     ? nullptr
                                 : index == 0 ? "first"
                                              : "second") &&
                     ...));
  end_compound(out);
}

}  // namespace sooner::detail
