// The subset of <type_traits>, <utility> and <string_view> that the other headers need.
#pragma once

#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#error "sooner needs C++20. Compile with -std=c++20."
// A missing include is fatal, whereas the compiler would continue after #error with many more errors.
#include <sooner needs -std=c++20>
#endif

#include <initializer_list>
#include <iosfwd>
#include <sooner/detail/msvc.hpp>

#define SOONER_STRING_(...) #__VA_ARGS__
#define SOONER_EXPANDED_STRING_(...) SOONER_STRING_(__VA_ARGS__)
#define SOONER_PASTE_(a, b) a##b
#define SOONER_EXPANDED_PASTE_(a, b) SOONER_PASTE_(a, b)

// A CheckSite is one string literal: a marker byte, `text`, a NUL and "file:line". One literal is the
// cheapest argument to compile, and the marker lets impact analysis find the bytes that are only a source
// location.
#define SOONER_SITE_(text) "\037" text "\0" __FILE__ ":" SOONER_EXPANDED_STRING_(__LINE__)

#define SOONER_PRAGMA_(text) _Pragma(#text)
#define SOONER_IGNORE_WARNING_(flag) SOONER_PRAGMA_(GCC diagnostic ignored flag)
#define SOONER_PUSH_WARNINGS_ SOONER_PRAGMA_(GCC diagnostic push)
#define SOONER_POP_WARNINGS_ SOONER_PRAGMA_(GCC diagnostic pop)

// Clang 22 and later warn that __COUNTER__ is an extension. The members that a hook adds may hide those of a
// base class, or only be looked up.
#if defined(__clang__) && __clang_major__ >= 22
#define SOONER_ALLOW_COUNTER_ \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")
#define SOONER_ALLOW_HOOK_MEMBERS_                               \
  SOONER_PUSH_WARNINGS_ SOONER_IGNORE_WARNING_("-Wshadow-field") \
      SOONER_IGNORE_WARNING_("-Wunused-member-function") SOONER_IGNORE_WARNING_("-Wunused-template")
#define SOONER_RESTORE_WARNINGS_ _Pragma("clang diagnostic pop")
#else
#define SOONER_ALLOW_HOOK_MEMBERS_
#define SOONER_ALLOW_COUNTER_
#define SOONER_RESTORE_WARNINGS_
#endif

namespace sooner::detail {

using SizeType = decltype(sizeof 0);
using CheckSite = const char*;

template <class T>
T&& declval();

/// Equivalent to std::forward, but instantiates no function.
#define SOONER_FORWARD_(name) static_cast<decltype(name)&&>(name)

template <class T>
struct RemoveCvRefImpl {
  using type = T;
};
template <class T>
struct RemoveCvRefImpl<const T> : RemoveCvRefImpl<T> {};
template <class T>
struct RemoveCvRefImpl<volatile T> : RemoveCvRefImpl<T> {};
template <class T>
struct RemoveCvRefImpl<const volatile T> : RemoveCvRefImpl<T> {};
template <class T>
struct RemoveCvRefImpl<T&> : RemoveCvRefImpl<T> {};
template <class T>
struct RemoveCvRefImpl<T&&> : RemoveCvRefImpl<T> {};
template <class T>
using RemoveCvRef = RemoveCvRefImpl<T>::type;

template <class T>
struct RemoveReferenceImpl {
  using type = T;
};
template <class T>
struct RemoveReferenceImpl<T&> {
  using type = T;
};
template <class T>
using RemoveReference = RemoveReferenceImpl<T>::type;

template <class T, class... Types>
concept one_of = (__is_same(const volatile T, const volatile Types) || ...);

template <class T>
concept complete = requires { sizeof(T); };

template <class T>
concept class_type = __is_class(T) || __is_union(T);

template <class T>
concept floating = one_of<T, float, double, long double>;

template <class T>
concept integer = !class_type<T> && !__is_enum(T) && requires(T value) { static_cast<bool>(value % 2); };

template <class T>
concept character = one_of<T, char, wchar_t, char8_t, char16_t, char32_t>;

template <class T>
inline constexpr SizeType array_size = 0;
template <class T, SizeType n>
inline constexpr SizeType array_size<T[n]> = n;

template <class T>
concept is_array = array_size<T> > 0;

template <class T>
inline constexpr bool is_char_array = false;
template <character Char, SizeType n>
inline constexpr bool is_char_array<Char[n]> = true;

template <class T>
inline constexpr bool is_char_pointer = false;
template <character Char>
inline constexpr bool is_char_pointer<Char*> = true;

/// Matches std::string, std::string_view and similar classes, of any character type.
template <class T>
concept string_class = requires(const T& text) {
  requires character<typename T::traits_type::char_type>;
  requires character<RemoveCvRef<decltype(text.data()[text.size()])>>;
};

template <class T, T... values>
struct Sequence {};
template <class T, T count>
#if defined(__clang__) || defined(_MSC_VER)
using MakeSequence = __make_integer_seq<Sequence, T, count>;
#else
using MakeSequence = Sequence<T, __integer_pack(count)...>;
#endif

/// Returns the compiler's signature of this function, from which the library extracts the name of the type.
/// The library searches the signature for the parameter name `Spelled`.
template <class Spelled>
constexpr const char* get_type_signature() {
  return SOONER_FUNCTION_SIGNATURE_;
}
/// The equivalent of get_type_signature for a list of constants.
template <auto... Spelled>
struct ValueSignature {
  static constexpr const char* get() { return SOONER_FUNCTION_SIGNATURE_; }
};

/// A non-owning reference to any kind of narrow string. A null pointer is an empty string.
struct StringRef {
  StringRef(const char* text) : data(text), size(text != nullptr ? __builtin_strlen(text) : 0) {}
  StringRef(const char* text, SizeType length) : data(text), size(length) {}
  template <string_class T>
    requires one_of<typename T::traits_type::char_type, char>
  StringRef(const T& text) : data(text.data()), size(text.size()) {}

  const char* data;
  SizeType size;
};

}  // namespace sooner::detail
