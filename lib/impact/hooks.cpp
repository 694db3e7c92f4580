#include "lib/impact/hooks.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "lib/impact/library_calls.hpp"
#include "lib/symbols/segments.hpp"
#include "lib/worker/trace_sharing.hpp"

extern "C" {
[[gnu::visibility("hidden")]] extern const char sooner_hooks[];
}

// One hook for each function. A hook preserves all arguments, whatever their count, and tail-calls the
// function, which therefore sees its real caller.
#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .balign 16
  .hidden sooner_hooks
sooner_hooks:
  .set sooner_hook_number, 0
  .rept 160
  mov $sooner_hook_number, %r11d
  jmp 1f
  .balign 16
  .set sooner_hook_number, sooner_hook_number + 1
  .endr
1:
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  push %\register
  .endr
  mov %r11, %rdi
  mov %rsp, %rsi
  mov 56(%rsp), %rdx
  call sooner_observe_call
  mov %rax, %r11
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  pop %\register
  .endr
  jmp *%r11
  .popsection
)");
#else
const char sooner_hooks[1] = {};
#endif

namespace sooner::impact {
namespace {

constexpr std::size_t hook_size = 16;
static_assert(max_library_functions == 160);

Trace* current_trace = nullptr;
std::array<void*, max_library_functions> real_functions;
thread_local bool is_observing = false;

/// Returns the index of `name` in `get_library_functions()`, or nullopt if that function is not hooked.
std::optional<std::size_t> find_function_index(std::string_view name) {
  if (name.starts_with("_Z")) return std::nullopt;
  const auto functions = get_library_functions();
  const auto found = std::ranges::find_if(functions, [&](const LibraryFunction& function) {
    return name.starts_with(*function.name) && name == function.name;
  });
  if (found == functions.end()) return std::nullopt;
  return found - functions.begin();
}

class ImportTable {
 public:
  explicit ImportTable(const dl_phdr_info& module) : base_(module.dlpi_addr) {
    for (const Segment& segment : get_segments(module)) {
      if (segment.p_type == PT_DYNAMIC)
        entries_ = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment.p_vaddr);
    }
  }

  bool redirect() { return redirect(DT_JMPREL, DT_PLTRELSZ) && redirect(DT_RELA, DT_RELASZ); }

 private:
  [[nodiscard]] std::uintptr_t get_dynamic_value(int tag) const {
    const ElfW(Dyn)* entry = entries_;
    while (entry != nullptr && entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry != nullptr ? entry->d_un.d_val : 0;
  }

  /// Returns the table that the dynamic entry `tag` points to. The loader has relocated that address only if
  /// the dynamic section is writable.
  template <class T>
  [[nodiscard]] const T* get_table(int tag) const {
    const std::uintptr_t address = get_dynamic_value(tag);
    return reinterpret_cast<const T*>(address < base_ ? base_ + address : address);
  }

  bool redirect(int table_tag, int size_tag) {
    const auto* symbols = get_table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = get_table<char>(DT_STRTAB);
    for (const auto& entry :
         std::span(get_table<ElfW(Rela)>(table_tag), get_dynamic_value(size_tag) / sizeof(ElfW(Rela)))) {
      const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(entry.r_info)];
      if (symbol.st_shndx != SHN_UNDEF || symbol.st_name == 0) continue;
      const std::optional<std::size_t> index = find_function_index(names + symbol.st_name);
      if (!index || real_functions[*index] == nullptr) continue;
      const std::uintptr_t entry_address = base_ + entry.r_offset;
      auto& got_entry = *reinterpret_cast<const void**>(entry_address);
      // A variable that was initialised with the function's address may have been reassigned.
      if (ELF64_R_TYPE(entry.r_info) != R_X86_64_JUMP_SLOT && got_entry != real_functions[*index]) continue;
      if (mprotect(reinterpret_cast<void*>(align_down_to_page(entry_address)), page_size,
                   PROT_READ | PROT_WRITE) != 0)
        return false;
      got_entry = sooner_hooks + *index * hook_size;
    }
    return true;
  }

  std::uintptr_t base_;
  const ElfW(Dyn) * entries_ = nullptr;
};

}  // namespace

/// Records a call to the library function at `index`, and returns the address of the real function. The
/// assembly above calls this by name.
extern "C" [[gnu::visibility("hidden"), gnu::used]] void* sooner_observe_call(std::size_t index,
                                                                              const std::uintptr_t* arguments,
                                                                              const char* caller) {
  if (!is_observing && !is_tracing_paused.load(std::memory_order_relaxed)) {
    is_observing = true;
    const int saved_errno = errno;
    const LibraryFunction& function = get_library_functions()[index];
    function.observe({*current_trace, function.name, {arguments, 6}, is_sooner_code(caller)});
    errno = saved_errno;
    is_observing = false;
  }
  return real_functions[index];
}

bool is_hooked(std::string_view function) { return find_function_index(function).has_value(); }

bool hook_library_calls(Trace& trace) {
  current_trace = &trace;
  std::ranges::transform(
      get_library_functions(), real_functions.begin(), [](const LibraryFunction& function) {
        // The address must be that of a definition. A program with fixed addresses may export its PLT stub
        // instead.
        Dl_info module;
        const ElfW(Sym)* symbol = nullptr;
        void* first = dlsym(RTLD_DEFAULT, function.name);
        void* next = dlsym(RTLD_NEXT, function.name);
        const bool is_defined_here =
            first != next &&
            dladdr1(first, &module, const_cast<void**>(reinterpret_cast<const void**>(&symbol)),
                    RTLD_DL_SYMENT) != 0 &&
            symbol != nullptr && symbol->st_shndx != SHN_UNDEF;
        return is_defined_here ? first : next;
      });
  bool has_succeeded = true;
  for_each_module(
      [&](const dl_phdr_info& module) { has_succeeded = has_succeeded && ImportTable(module).redirect(); });
  return has_succeeded;
}

}  // namespace sooner::impact
