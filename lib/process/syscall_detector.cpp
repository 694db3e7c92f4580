#include "lib/process/syscall_detector.hpp"

#include <linux/audit.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "lib/process/current_process.hpp"
#include "lib/process/signals.hpp"

namespace sooner {
namespace {

/// The kernel reads this at every system call.
std::atomic<char> selector = SYSCALL_DISPATCH_FILTER_ALLOW;
/// After this many exempt calls, the traps would cost more than the checks that they save.
constexpr int max_exempt_calls = 8;
int exempt_call_count = 0;
std::uint64_t written_byte_count = 0;
/// Whether the last exempt call was a write, and its result once it has returned.
bool is_last_call_write = false;
std::int64_t last_result = 0;

void count_last_write() {
  if (std::exchange(is_last_call_write, false) && last_result > 0) written_byte_count += last_result;
}

#ifdef __x86_64__
greg_t return_address = 0;

/// Returns whether the call changes none of the state that is checked after a test. A backtrace cannot unwind
/// through the trampoline, so calls that block are not exempt.
bool preserves_checked_state(const siginfo_t& info, greg_t first_argument) {
  if (info.si_arch != AUDIT_ARCH_X86_64) return false;
  switch (info.si_syscall) {
    case SYS_write:
    case SYS_writev: return first_argument == STDOUT_FILENO || first_argument == STDERR_FILENO;
    case SYS_brk:
    case SYS_mmap:
    case SYS_mremap:
    case SYS_munmap:
    case SYS_getpid:
    case SYS_gettid: return true;
    default: return false;
  }
}

/// Returns the address of code that makes a system call and then enables trapping again. The handler cannot
/// do that itself, because its own return is a system call.
greg_t get_trampoline_address() {
  greg_t address = 0;
  asm(R"(lea 1f(%%rip), %0
         jmp 2f
      1: syscall
         mov %%rax, %c4(%%rip)
         movb %1, %c2(%%rip)
         jmp *%c3(%%rip)
      2:)"
      : "=r"(address)
      : "i"(SYSCALL_DISPATCH_FILTER_BLOCK), "i"(&selector), "i"(&return_address), "i"(&last_result));
  return address;
}
#endif

bool enable_traps() {
#ifdef __x86_64__
  // A preloaded tool such as Valgrind makes calls of its own, and a debugger would stop at every trap.
  return std::getenv("LD_PRELOAD") == nullptr && !is_under_debugger() &&
         prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &selector) == 0;
#else
  return false;
#endif
}

}  // namespace

SyscallDetector::SyscallDetector()
    : is_enabled_(ProcessStats().count_threads() == 1 && has_only_crash_handlers() && enable_traps()) {}

void SyscallDetector::start() const {
  exempt_call_count = 0;
  is_last_call_write = false;
  written_byte_count = 0;
  if (is_enabled_) selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

bool SyscallDetector::stop() {
  return selector.exchange(SYSCALL_DISPATCH_FILTER_ALLOW) == SYSCALL_DISPATCH_FILTER_ALLOW;
}

std::uint64_t SyscallDetector::count_written_bytes() {
  count_last_write();
  return written_byte_count;
}

bool SyscallDetector::handle_trap(const siginfo_t& info, [[maybe_unused]] void* context) {
  constexpr int user_dispatch_code = 2;
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  if (info.si_signo != SIGSYS || info.si_code != user_dispatch_code) return false;
#ifdef __x86_64__
  constexpr int syscall_instruction_size = 2;
  auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  return_address = registers[REG_RIP];
  const bool is_exempt =
      preserves_checked_state(info, registers[REG_RDI]) && exempt_call_count < max_exempt_calls;
  if (is_exempt) ++exempt_call_count;
  count_last_write();
  is_last_call_write = is_exempt && (info.si_syscall == SYS_write || info.si_syscall == SYS_writev);
  registers[REG_RIP] = is_exempt ? get_trampoline_address() : return_address - syscall_instruction_size;
#endif
  return true;
}

}  // namespace sooner
