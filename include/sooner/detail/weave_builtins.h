/* The flags of sooner-weave include this header first in every file, which may be C or C++. It exposes what
 * each compiler would hide from the instrumentation. */
#if !defined(SOONER_WEAVE_BUILTINS_H_) && !defined(__ASSEMBLER__)
#define SOONER_WEAVE_BUILTINS_H_
#pragma GCC system_header

/* The fortified string functions are builtins, whatever the flags. */
#undef _FORTIFY_SOURCE

#ifdef __clang__
/* Clang calls one hook for weak and strong compare-exchanges, and derives the result from the old value. Two
 * functions tell weave that the next one is weak, and the caller that it has failed spuriously. They are
 * declared where they are called, because nothing may precede the first declaration of a module. */
#define SOONER_WEAVE_CALL_(function, argument)                                                    \
  __extension__({                                                                                 \
    extern __attribute__((nothrow)) int function(int) __asm__(#function);                         \
    function;                                                                                     \
  })(argument)
#define SOONER_WEAVE_BEGIN_(is_weak) SOONER_WEAVE_CALL_(sooner_weave_begin_comparison, is_weak)
#define SOONER_WEAVE_END_(...) (SOONER_WEAVE_CALL_(sooner_weave_end_comparison, (__VA_ARGS__)) != 0)

/* More than six arguments mean commas in template arguments. That call stays as it is, and counts as strong. */
#define SOONER_WEAVE_MARKED_(builtin, atomic, expected, desired, is_weak, ...) \
  SOONER_WEAVE_END_(builtin(atomic, expected, desired, SOONER_WEAVE_BEGIN_(is_weak), __VA_ARGS__))
#define SOONER_WEAVE_PLAIN_(builtin, ...) builtin(__VA_ARGS__)
#define SOONER_WEAVE_PICK_(a, b, c, d, e, f, g, h, i, j, k, l, macro, ...) macro
#define SOONER_WEAVE_COMPARE_(builtin, ...)                                                              \
  SOONER_WEAVE_PICK_(__VA_ARGS__, SOONER_WEAVE_PLAIN_, SOONER_WEAVE_PLAIN_, SOONER_WEAVE_PLAIN_,         \
                     SOONER_WEAVE_PLAIN_, SOONER_WEAVE_PLAIN_, SOONER_WEAVE_PLAIN_, SOONER_WEAVE_MARKED_, ) \
  (builtin, __VA_ARGS__)
#define __atomic_compare_exchange(...) SOONER_WEAVE_COMPARE_(__atomic_compare_exchange, __VA_ARGS__)
#define __atomic_compare_exchange_n(...) SOONER_WEAVE_COMPARE_(__atomic_compare_exchange_n, __VA_ARGS__)
#define __c11_atomic_compare_exchange_weak(...) \
  (SOONER_WEAVE_BEGIN_(1), SOONER_WEAVE_END_(__c11_atomic_compare_exchange_weak(__VA_ARGS__)))

#else
/* GCC expands these functions inline, with no instrumentation, if it knows the size. The flags disable the
 * builtins of the plain names, and these macros hide the size from those that the standard library uses. */
#ifdef __cplusplus
#define SOONER_WEAVE_ZERO_ (__builtin_is_constant_evaluated() ? 0U : *(const volatile unsigned char*)"")
#else
#define SOONER_WEAVE_ZERO_ (*(const volatile unsigned char*)"")
#endif
#define __builtin_memcpy(...) __builtin_memcpy(__VA_ARGS__ + SOONER_WEAVE_ZERO_)
#define __builtin_memmove(...) __builtin_memmove(__VA_ARGS__ + SOONER_WEAVE_ZERO_)
#define __builtin_memset(...) __builtin_memset(__VA_ARGS__ + SOONER_WEAVE_ZERO_)
#define __builtin_memcmp(...) __builtin_memcmp(__VA_ARGS__ + SOONER_WEAVE_ZERO_)
#endif

#endif
