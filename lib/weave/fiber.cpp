#include "lib/weave/fiber.hpp"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cxxabi.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "lib/process/unique_fd.hpp"
#include "lib/symbols/modules.hpp"
#include "lib/symbols/segments.hpp"

extern "C" [[gnu::visibility("hidden")]] void sooner_switch_stack(void** from, void* to);

asm(R"(
  .pushsection .text
  .hidden sooner_switch_stack
  .type sooner_switch_stack, @function
sooner_switch_stack:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
  .size sooner_switch_stack, . - sooner_switch_stack
  .popsection
)");

namespace sooner::weave {
namespace {

constexpr std::size_t saved_registers = 6;

/// True if the wrfsbase instruction is available, which Linux enables since 5.9.
bool may_write_fs = false;

}  // namespace

Context get_current_context() {
  Context context;
  asm("mov %%fs:0, %0" : "=r"(context.thread_pointer));
  return context;
}

[[gnu::noinline]] void switch_context(Context& from, const Context& to) {
  if (may_write_fs) {
    asm volatile("wrfsbase %0" : : "r"(to.thread_pointer) : "memory");
  } else {
    long call = SYS_arch_prctl;
    asm volatile("syscall" : "+a"(call) : "D"(ARCH_SET_FS), "S"(to.thread_pointer) : "rcx", "r11", "memory");
  }
  sooner_switch_stack(&from.stack_pointer, to.stack_pointer);
}

Fiber::Fiber(std::size_t index) {
  may_write_fs = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;

  void* memory = mmap(reinterpret_cast<void*>(first_address + 2 * index * stack_size), stack_size,
                      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  check_syscall(memory == MAP_FAILED ? -1 : mprotect(memory, page_size, PROT_NONE), "mmap");

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory, stack_size);
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_attr_setsigmask_np(&attributes, &all_signals);
  errno = pthread_create(&id_, &attributes, donate_thread_storage, this);
  check_syscall(-errno, "pthread_create");
  pthread_attr_destroy(&attributes);
  while (std::atomic_ref(top_).load() == nullptr) sched_yield();
}

void* Fiber::donate_thread_storage(void* fiber) {
  Fiber& self = *static_cast<Fiber*>(fiber);
  self.context = get_current_context();
  self.exceptions_ = abi::__cxa_get_globals();
  // The thread-local variables of system libraries, such as malloc's caches, must not be reset.
  for_each_module([&](const dl_phdr_info& module) {
    if (module.dlpi_tls_data == nullptr || is_system_library_path(module.dlpi_name)) return;
    for (const Segment& segment : get_segments(module)) {
      if (segment.p_type != PT_TLS) continue;
      self.tls_blocks_.push_back(
          {{static_cast<char*>(module.dlpi_tls_data), segment.p_memsz},
           {reinterpret_cast<const char*>(module.dlpi_addr + segment.p_vaddr), segment.p_filesz}});
    }
  });

  // The kernel would otherwise clear the thread ID, which the C library's internal locks depend on.
  syscall(SYS_set_tid_address, nullptr);
  constexpr std::uintptr_t exit_stack_reserve = 2 * page_size;
  const auto frame_address = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::atomic_ref(self.top_) =
      reinterpret_cast<char*>(align_down_to_page(frame_address - exit_stack_reserve));
  syscall(SYS_exit, 0);
  return nullptr;
}

void Fiber::reset(void (*entry)()) {
  for (const auto& [block, initial] : tls_blocks_) {
    std::fill(std::copy(initial.begin(), initial.end(), block.begin()), block.end(), '\0');
  }
  // The previous schedule may have been aborted while this fiber was handling an exception.
  std::memset(exceptions_, 0, sizeof(void*) + sizeof(unsigned));
  // The null return address ends backtraces.
  auto** words = reinterpret_cast<void**>(top_);
  words[-1] = nullptr;
  words[-2] = reinterpret_cast<void*>(entry);
  context.stack_pointer = words - 2 - saved_registers;
}

}  // namespace sooner::weave
