// Calls a user's fmt::formatter without including fmt, which takes longer to compile than all of sooner. It
// uses format_to_n, since fmt/base.h and fmt/core.h do not declare fmt::format.
#pragma once

#include <sooner/detail/type_traits.hpp>

#ifdef FMT_VERSION

namespace sooner::detail {

template <class T>
concept fmt_formattable = ::fmt::is_formattable<T>::value;

template <class T>
SizeType format_with_fmt(char* buffer, SizeType capacity, const T& value) {
  return ::fmt::format_to_n(buffer, capacity, "{}", value).size;
}

}  // namespace sooner::detail

#elif defined(SOONER_NO_FMT)

namespace sooner::detail {

template <class T>
concept fmt_formattable = false;

template <class T>
SizeType format_with_fmt(char* buffer, SizeType capacity, const T& value);

}  // namespace sooner::detail

#else

// fmt may still be included later. An argument from its namespace lets argument-dependent lookup find its
// functions then, and the type that make_format_args returns leads to its formatters.
namespace fmt {
enum class SoonerTag {};
inline int format_as(SoonerTag) { return 0; }
}  // namespace fmt

namespace sooner::detail {

template <template <class...> class Store, class Context, class... Rest>
Context get_format_context(const Store<Context, Rest...>&);
template <template <class, auto...> class Store, class Context, auto first, auto... rest>
Context get_format_context(const Store<Context, first, rest...>&);

template <class T, class Tag = ::fmt::SoonerTag>
concept fmt_formattable = requires(char* buffer, const T& value, Tag tag) {
  requires __is_constructible(
      typename decltype(detail::get_format_context(make_format_args(tag)))::template formatter_type<T>);
  format_to_n(buffer, SizeType(), "{}", value, tag);
};

template <class T>
SizeType format_with_fmt(char* buffer, SizeType capacity, const T& value) {
  return format_to_n(buffer, capacity, "{}", value, ::fmt::SoonerTag()).size;
}

}  // namespace sooner::detail

#endif
