#include "lib/weave/hooks/hook.hpp"

#include <cstring>
#include <string_view>

#include "lib/runtime/test_context.hpp"
#include "lib/symbols/bytes.hpp"

namespace sooner::weave {

void* find_real_function(const char* name) {
  // Without a symbol version, older C libraries return the legacy pthread_cond functions. This function must
  // not call any hooked function.
  constexpr std::string_view prefix = "pthread_cond_";
  std::size_t common_length = 0;
  while (common_length < prefix.size() && name[common_length] == prefix[common_length]) ++common_length;
  const bool is_versioned = common_length == prefix.size() && name[common_length] != 'c';
  void* current = is_versioned ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : nullptr;
  return current != nullptr ? current : dlsym(RTLD_NEXT, name);
}

void abort_with_error(std::string_view reason) {
  record_event(ProblemFound{ProblemKind::error, reason});
  abort_test(true);
}

[[gnu::section(".sooner_gate"), gnu::noinline]] void call_user_function(void (*function)(void*),
                                                                        void* argument) {
  function(argument);
  // This prevents tail-call optimisation.
  asm volatile("");
}

[[gnu::section(".sooner_gate"), gnu::noinline]] void* call_user_function(void* (*function)(void*),
                                                                         void* argument) {
  void* result = function(argument);
  asm volatile("");
  return result;
}

[[gnu::noinline]] void Hook::clear_unused_stack() {
  std::array<char, 2048> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  explicit_bzero(bytes.data(), bytes.size());
}

/// Returns the user code address behind a call that came through a library, such as std::thread::join, or
/// `fallback` if none is found. Unwinding would take microseconds, so this scans the stack of `thread` for a
/// return address that follows a call from user code into a shared library.
const void* Hook::find_user_caller(const Thread& thread, const void* fallback) {
  constexpr int max_scanned_words = 128;
  const auto* word = static_cast<const char* const*>(__builtin_frame_address(0));
  const auto* const end =
      std::min(word + max_scanned_words, reinterpret_cast<const char* const*>(thread.fiber.get_stack_top()));
  for (word = std::find(word, end, fallback); word < end; ++word) {
    if (!is_user_code(*word) || !is_user_code(*word - 6)) continue;
    const std::string_view call(*word - 6, 6);
    const char* stub = *word + read_unaligned<std::int32_t>(call.substr(2));
    if (call.starts_with("\xff\x15") ||
        (call[1] == '\xe8' && is_user_code(stub) && contains({stub, 8}, "\xff\x25"))) {
      return *word;
    }
  }
  return fallback;
}

}  // namespace sooner::weave
