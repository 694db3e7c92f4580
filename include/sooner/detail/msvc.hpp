// Stands in for the builtins of GCC and clang that MSVC lacks. sooner-lite has not been tested with MSVC.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)

#include <string_view>
#include <type_traits>

// These are for unknown pragmas and attributes.
#pragma warning(disable : 4068 5030)

#define SOONER_FUNCTION_SIGNATURE_ __FUNCSIG__
#define __is_same(...) ::std::is_same_v<__VA_ARGS__>
#define __builtin_strcmp(a, b) ::std::string_view(a).compare(b)
#define __builtin_strncmp(a, b, size) ::std::string_view(a).substr(0, size).compare(b)

#else

#define SOONER_FUNCTION_SIGNATURE_ __PRETTY_FUNCTION__

#endif
