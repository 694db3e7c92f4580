// These definitions replace the C library's, since `_exit` runs no handler that a program can register.
#include "lib/process/raw_exit.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace sooner {
namespace {

void (*raw_exit_handler)() = nullptr;
/// The next definition of `_exit`, which may be a sanitizer's. It is null in a static program, and before
/// static initializers have run.
const auto next_exit = reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, "_exit"));

}  // namespace

void set_raw_exit_handler(void (*handler)()) { raw_exit_handler = handler; }

}  // namespace sooner

extern "C" [[gnu::weak]] void _exit(int exit_code) {
  if (sooner::raw_exit_handler != nullptr) sooner::raw_exit_handler();
  if (sooner::next_exit != nullptr) sooner::next_exit(exit_code);
  for (;;) syscall(SYS_exit_group, exit_code);
}

extern "C" [[gnu::weak]] void _Exit(int exit_code) noexcept { _exit(exit_code); }

// A sanitizer's static runtime has an `_exit` that the linker prefers. It calls the second of these
// functions, which is meant to be replaced, and the first is what that would have done.
extern "C" [[gnu::weak]] void ___interceptor__exit(int exit_code);

extern "C" void __interceptor__exit(int exit_code) {
  if (sooner::raw_exit_handler != nullptr) sooner::raw_exit_handler();
  if (___interceptor__exit != nullptr) ___interceptor__exit(exit_code);
  for (;;) syscall(SYS_exit_group, exit_code);
}
