// Hooks for the C library's memory and string functions, whose accesses no instrumentation sees. The _chk
// functions are what _FORTIFY_SOURCE calls instead.
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "lib/weave/hooks/hook.hpp"

extern "C" [[noreturn]] void __chk_fail();
extern "C" int __vsnprintf_chk(char* to, std::size_t size, int flags, std::size_t capacity,
                               const char* format, std::va_list arguments) noexcept;

namespace sooner::weave {
namespace {

[[gnu::always_inline]] inline bool is_observed(const void* caller) {
  return (running_thread != nullptr || has_guarded_variables) && is_user_code(caller);
}

/// A system library may order its accesses where weave cannot see it, so they are not checked for races. They
/// still change persistent state, such as the characters of a std::string.
void record_library_accesses(void* to, const void* from, std::size_t size, const void* caller) {
  if (is_sooner_code(caller)) return;
  if (const Hook self{caller}) {
    if (from != nullptr) record_persistent_access(*self, from, size, RaceDetector::atomic_read);
    if (to != nullptr) record_persistent_access(*self, to, size, RaceDetector::atomic_write);
  }
}

/// Records a read of `size` bytes at `from` and then a write at `to`. Either may be null.
[[gnu::always_inline]] inline void record_accesses(void* to, const void* from, std::size_t size,
                                                   const void* caller) {
  if (size == 0 || (running_thread == nullptr && !has_guarded_variables)) return;
  if (!is_user_code(caller)) {
    record_library_accesses(to, from, size, caller);
    return;
  }
  if (from != nullptr) record_range_access(from, size, RaceDetector::read, caller);
  if (to != nullptr) record_range_access(to, size, RaceDetector::write, caller);
}

/// Copies `size` bytes into the buffer `to` of `capacity` bytes, and returns the end of the copy.
[[gnu::always_inline]] inline char* copy_bytes(void* to, const void* from, std::size_t size,
                                               std::size_t capacity, const void* caller) {
  if (size > capacity) __chk_fail();
  record_accesses(to, from, size, caller);
  return static_cast<char*>(SOONER_REAL(memmove)(to, from, size)) + size;
}

[[gnu::always_inline]] inline void fill_bytes(void* to, int byte, std::size_t size, std::size_t capacity,
                                              const void* caller) {
  if (size > capacity) __chk_fail();
  record_accesses(to, nullptr, size, caller);
  SOONER_REAL(memset)(to, byte, size);
}

/// Returns the length of `text`, up to `max_length`.
std::size_t measure_text(const char* text, std::size_t max_length, const void* caller) {
  const std::size_t length =
      max_length == SIZE_MAX ? SOONER_REAL(strlen)(text) : SOONER_REAL(strnlen)(text, max_length);
  record_accesses(nullptr, text, std::min(length + 1, max_length), caller);
  return length;
}

/// Returns the address of the terminator of the copy.
char* copy_text(char* to, const char* from, std::size_t capacity, const void* caller) {
  return copy_bytes(to, from, SOONER_REAL(strlen)(from) + 1, capacity, caller) - 1;
}

void copy_and_pad(char* to, const char* from, std::size_t size, std::size_t capacity, const void* caller) {
  const std::size_t length = measure_text(from, size, caller);
  fill_bytes(copy_bytes(to, from, length, capacity, caller), 0, size - length, capacity - length, caller);
}

void append_text(char* to, const char* from, std::size_t max_length, std::size_t capacity,
                 const void* caller) {
  const std::size_t offset = measure_text(to, capacity, caller);
  const std::size_t length = measure_text(from, max_length, caller);
  fill_bytes(copy_bytes(to + offset, from, length, capacity - offset, caller), 0, 1,
             capacity - offset - length, caller);
}

void record_comparison(const char* a, const char* b, std::size_t max_length, const void* caller) {
  if (!is_observed(caller)) return;
  std::size_t length = 0;
  while (length < max_length && a[length] == b[length] && a[length] != '\0') ++length;
  for (const char* text : {a, b}) record_accesses(nullptr, text, std::min(length + 1, max_length), caller);
}

/// Formats into the buffer `to` of `capacity` bytes. The text is truncated to `size` bytes, or must fit if
/// `size` is SIZE_MAX. The strings that it reads are not recorded.
int print_text(char* to, std::size_t size, int flags, std::size_t capacity, const char* format,
               std::va_list arguments, const void* caller) {
  const std::size_t limit = size == SIZE_MAX ? std::min<std::size_t>(capacity, INT32_MAX) : size;
  const int length = __vsnprintf_chk(to, limit, flags, capacity, format, arguments);
  if (length < 0) return length;
  if (size == SIZE_MAX && std::cmp_greater_equal(length, capacity)) __chk_fail();
  record_accesses(to, nullptr, std::min(limit, static_cast<std::size_t>(length) + 1), caller);
  return length;
}

}  // namespace

#define SOONER_CALLER __builtin_return_address(0)
#define SOONER_UNPACK(...) __VA_ARGS__

// Defines the function `name` and its fortified variant. `statement` may use `capacity`.
#define SOONER_WRITER(Result, name, parameters, statement, result)                             \
  SOONER_HOOK Result name(SOONER_UNPACK parameters) noexcept {                                 \
    constexpr std::size_t capacity = SIZE_MAX;                                                 \
    statement;                                                                                 \
    return result;                                                                             \
  }                                                                                            \
  SOONER_HOOK Result __##name##_chk(SOONER_UNPACK parameters, std::size_t capacity) noexcept { \
    statement;                                                                                 \
    return result;                                                                             \
  }
#define SOONER_COPY(name, result)                                            \
  SOONER_WRITER(void*, name, (void* to, const void* from, std::size_t size), \
                copy_bytes(to, from, size, capacity, SOONER_CALLER), result)
SOONER_COPY(memcpy, to)
SOONER_COPY(memmove, to)
SOONER_COPY(mempcpy, static_cast<char*>(to) + size)
SOONER_WRITER(void*, memset, (void* to, int byte, std::size_t size),
              fill_bytes(to, byte, size, capacity, SOONER_CALLER), to)
SOONER_WRITER(char*, strcpy, (char* to, const char* from), copy_text(to, from, capacity, SOONER_CALLER), to)
SOONER_WRITER(char*, stpcpy, (char* to, const char* from), to = copy_text(to, from, capacity, SOONER_CALLER),
              to)
SOONER_WRITER(char*, strncpy, (char* to, const char* from, std::size_t size),
              copy_and_pad(to, from, size, capacity, SOONER_CALLER), to)
SOONER_WRITER(char*, strcat, (char* to, const char* from),
              append_text(to, from, SIZE_MAX, capacity, SOONER_CALLER), to)
SOONER_WRITER(char*, strncat, (char* to, const char* from, std::size_t size),
              append_text(to, from, size, capacity, SOONER_CALLER), to)

// Clang copies structs with these functions.
SOONER_HOOK void* __tsan_memcpy(void* to, const void* from, std::size_t size) noexcept {
  return copy_bytes(to, from, size, SIZE_MAX, SOONER_CALLER) - size;
}
SOONER_HOOK void* __tsan_memmove(void* to, const void* from, std::size_t size) noexcept {
  return copy_bytes(to, from, size, SIZE_MAX, SOONER_CALLER) - size;
}
SOONER_HOOK void* __tsan_memset(void* to, int byte, std::size_t size) noexcept {
  fill_bytes(to, byte, size, SIZE_MAX, SOONER_CALLER);
  return to;
}

#define SOONER_PRINTER(name, parameters, ...)                                         \
  SOONER_HOOK int name(SOONER_UNPACK parameters, const char* format, ...) noexcept {  \
    std::va_list arguments;                                                           \
    va_start(arguments, format);                                                      \
    const int length = print_text(to, __VA_ARGS__, format, arguments, SOONER_CALLER); \
    va_end(arguments);                                                                \
    return length;                                                                    \
  }
SOONER_PRINTER(sprintf, (char* to), SIZE_MAX, 0, SIZE_MAX)
SOONER_PRINTER(snprintf, (char* to, std::size_t size), size, 0, SIZE_MAX)
SOONER_PRINTER(__sprintf_chk, (char* to, int flags, std::size_t capacity), SIZE_MAX, flags, capacity)
SOONER_PRINTER(__snprintf_chk, (char* to, std::size_t size, int flags, std::size_t capacity), size, flags,
               capacity)

SOONER_HOOK int vsnprintf(char* to, std::size_t size, const char* format, std::va_list arguments) noexcept {
  return print_text(to, size, 0, SIZE_MAX, format, arguments, SOONER_CALLER);
}

// C++ declares overloads of these two names.
SOONER_HOOK const void* sooner_memchr(const void* bytes, int byte, std::size_t size) asm("memchr");
SOONER_HOOK const char* sooner_strchr(const char* text, int character) asm("strchr");

const void* sooner_memchr(const void* bytes, int byte, std::size_t size) {
  static constinit decltype(&sooner_memchr) real = nullptr;
  if (real == nullptr) real = reinterpret_cast<decltype(real)>(find_real_function("memchr"));
  const void* const found = real(bytes, byte, size);
  record_accesses(
      nullptr, bytes,
      found != nullptr ? static_cast<const char*>(found) - static_cast<const char*>(bytes) + 1 : size,
      SOONER_CALLER);
  return found;
}

const char* sooner_strchr(const char* text, int character) {
  const char* const end = strchrnul(text, character);
  record_accesses(nullptr, text, end - text + 1, SOONER_CALLER);
  return *end == static_cast<char>(character) ? end : nullptr;
}

#define SOONER_COMPARISON(name)                                                              \
  SOONER_HOOK int name(const void* a, const void* b, std::size_t size) noexcept {            \
    for (const void* memory : {a, b}) record_accesses(nullptr, memory, size, SOONER_CALLER); \
    return SOONER_REAL(memcmp)(a, b, size);                                                  \
  }
SOONER_COMPARISON(memcmp)
SOONER_COMPARISON(bcmp)

SOONER_HOOK std::size_t strlen(const char* text) noexcept {
  return measure_text(text, SIZE_MAX, SOONER_CALLER);
}
SOONER_HOOK std::size_t strnlen(const char* text, std::size_t size) noexcept {
  return measure_text(text, size, SOONER_CALLER);
}

SOONER_HOOK int strcmp(const char* a, const char* b) noexcept {
  record_comparison(a, b, SIZE_MAX, SOONER_CALLER);
  return SOONER_REAL(strcmp)(a, b);
}

SOONER_HOOK int strncmp(const char* a, const char* b, std::size_t size) noexcept {
  record_comparison(a, b, size, SOONER_CALLER);
  return SOONER_REAL(strncmp)(a, b, size);
}

}  // namespace sooner::weave
