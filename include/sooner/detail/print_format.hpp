// Calls a user's std::formatter without including <format>.
#pragma once

#include <sooner/detail/printer.hpp>

// NOLINTBEGIN
#ifdef _LIBCPP_VERSION
_LIBCPP_BEGIN_NAMESPACE_STD
template <class, class>
struct formatter;
_LIBCPP_END_NAMESPACE_STD
#else
namespace std {
template <class, class>
struct formatter;
}
#endif
// NOLINTEND

namespace sooner::detail {

/// As an argument, it makes argument-dependent lookup search namespace std.
template <class T, class Text = std::string>
struct StandardText {
  using type = Text;
};

template <template <class...> class Store, class Context, class... Arguments>
Context& get_standard_context(const Store<Context, Arguments...>&);

/// The formatter of a class template usually formats its arguments, and does not compile without that.
template <class T>
inline constexpr bool has_formattable_arguments = true;

template <class T>
concept std_formattable =
    complete<std::formatter<T, char>> && __is_constructible(std::formatter<T, char>) &&
    has_formattable_arguments<T> &&
    requires(StandardText<T>::type text, const std::formatter<T, char> formatter, const T& value) {
      formatter.format(value, detail::get_standard_context(make_format_args(text)));
    };

template <class T>
concept formattable_argument =
    !(class_type<T> || __is_enum(T)) || !complete<T> || __is_empty(T) || std_formattable<T>;

template <template <class...> class Template, class... Arguments>
inline constexpr bool has_formattable_arguments<Template<Arguments...>> =
    (formattable_argument<RemoveCvRef<Arguments>> && ...);

template <class T>
void print_by_std_format(Printer& out, const T& value) {
  const typename StandardText<T>::type pattern = "{}";
  print_raw(out, vformat(pattern, make_format_args(value, pattern)));
}

}  // namespace sooner::detail
