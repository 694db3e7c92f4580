// Decides whether to call a type's operator<<. An operator that is declared but does not compile would break
// the check, so a template is used only where its body is likely to be valid.
#pragma once

#include <sooner/detail/printer.hpp>

/// Converts to a stream only for operators that are no templates over the stream. That excludes the operator
/// for char, to which an unscoped enum converts. As an argument, it makes argument-dependent lookup search
/// the global namespace, where a test may define an operator for a type of another namespace.
struct SoonerGlobalStream {
  struct AnyValue {
    template <class T>
    AnyValue(const T&);
  };
  /// This is ambiguous with an operator that would convert the value to another class.
  friend void operator<<(std::ostream&, AnyValue) = delete;

  operator std::ostream&() const { return stream; }
  std::ostream& stream;
};

namespace sooner::detail {

namespace archive {
struct Archive {};
template <class T>
int operator<<(Archive&, const T&);
}  // namespace archive

/// Satisfied if an operator<< of `T` takes any left operand, as one for serialization does. The ambiguity
/// with the operator above shows that without instantiating the body of either.
template <class T>
concept has_generic_stream_operator =
    !requires(archive::Archive& left, const T& value) { operator<<(left, value) + 1; };

template <class Stream, class T>
concept streams_to = requires(Stream& stream, const T& value) { operator<<(stream, value); };

/// The braces prevent deduction from the stream, so only an operator that names std::ostream is viable.
template <class T>
concept has_plain_stream_operator =
    requires(std::ostream& stream, const T& value) { operator<<({stream}, value); };

template <class T>
concept has_global_stream_operator =
    !has_generic_stream_operator<T> &&
    requires(std::ostream& stream, const T& value) { operator<<(SoonerGlobalStream{stream}, value); };

// The standard library's operators are templates over the character type, and their bodies do not compile
// unless the file has included <ostream>.
template <class T, class Stream = std::ostream>
concept has_stream_operator_template =
    !has_generic_stream_operator<T> && streams_to<Stream, T> &&
    (!streams_to<std::wostream, T> || requires(Stream& stream, T*) { stream.flush(); });

/// Whether the operator<< of a class template can pass a `T` on to the stream. A tag is assumed not to be.
template <class T>
constexpr bool is_streamable_argument();

template <class T>
inline constexpr bool has_streamable_arguments = true;
template <template <class...> class Template, class... Arguments>
inline constexpr bool has_streamable_arguments<Template<Arguments...>> =
    (detail::is_streamable_argument<RemoveCvRef<Arguments>>() && ...);
template <template <class, auto, auto...> class Template, class Element, auto first, auto... rest>
inline constexpr bool has_streamable_arguments<Template<Element, first, rest...>> =
    detail::is_streamable_argument<RemoveCvRef<Element>>();

template <class T>
concept streamable =
    (has_plain_stream_operator<T> || has_stream_operator_template<T>) && has_streamable_arguments<T>;

template <class T>
constexpr bool is_streamable_argument() {
  if constexpr (__is_enum(T)) {
    return requires { +T(); } || has_plain_stream_operator<T>;
  } else if constexpr (!class_type<T> || !complete<T> || string_class<T>) {
    return true;
  } else {
    return __is_empty(T) || streamable<T>;
  }
}

template <class T>
void print_by_operator(Printer& out, const T& value) {
  print_streamed(out, __builtin_addressof(value), [](std::ostream& stream, const void* object) {
    const T& operand = *static_cast<const T*>(object);
    if constexpr (has_plain_stream_operator<T>) {
      operator<<({stream}, operand);
    } else if constexpr (has_global_stream_operator<T>) {
      operator<<(SoonerGlobalStream{stream}, operand);
    } else {
      operator<<(stream, operand);
    }
  });
}

}  // namespace sooner::detail
