// A managed thread is a fiber, so a context switch takes nanoseconds and needs no system call.
//
// Each fiber still needs its own errno, exception state, thread_local variables and pthread_t. An OS thread
// is therefore started once on the fiber's stack, and exits by a raw system call that bypasses the C library.
// The fiber takes over its thread-local storage through the FS register.
#pragma once

#include <pthread.h>

#include <cstdint>
#include <span>
#include <vector>

#include "lib/weave/thread_set.hpp"

namespace sooner::weave {

/// The saved state from which a fiber, or the OS thread that hosts the fibers, resumes.
struct Context {
  void* stack_pointer = nullptr;
  std::uintptr_t thread_pointer = 0;
};

/// Returns a context with the calling thread's thread pointer, for use as `from` in `switch_context`.
Context get_current_context();
/// Saves the caller's state in `from` and resumes `to`.
void switch_context(Context& from, const Context& to);

class Fiber {
 public:
  /// Creates a fiber, which must never be destroyed. Fibers with the same `index` have the same addresses in
  /// every process, where possible.
  explicit Fiber(std::size_t index);

  /// Reinitialises the thread_local variables, and makes the next switch to this fiber call `entry`, which
  /// must not return.
  void reset(void (*entry)());

  [[nodiscard]] pthread_t get_id() const { return id_; }
  [[nodiscard]] const char* get_stack_top() const { return top_; }
  [[nodiscard]] bool is_on_stack(std::uintptr_t address) const {
    return reinterpret_cast<std::uintptr_t>(top_) - address < stack_size;
  }

  /// Returns whether `address` is in the stack or thread-local storage of any fiber that was mapped at its
  /// preferred address.
  static bool is_in_any_fiber(std::uintptr_t address) {
    return address - first_address < 2 * max_threads * stack_size;
  }

  Context context;

 private:
  /// The address is fixed because a program's behaviour may depend on addresses, and a replay must be
  /// identical.
  static constexpr std::uintptr_t first_address = 0x2000'0000'0000;
  static constexpr std::size_t stack_size = 8 << 20;

  struct TlsBlock {
    std::span<char> block;
    std::span<const char> initial;
  };

  static void* donate_thread_storage(void* fiber);

  pthread_t id_{};
  char* top_ = nullptr;
  std::vector<TlsBlock> tls_blocks_;
  void* exceptions_ = nullptr;
};

}  // namespace sooner::weave
