#include "lib/impact/patches.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "lib/symbols/bytes.hpp"
#include "lib/symbols/decoder.hpp"
#include "lib/symbols/segments.hpp"

extern "C" {
[[gnu::visibility("hidden")]] std::uint8_t* sooner_flags = nullptr;
[[gnu::visibility("hidden")]] std::uint8_t sooner_mark = 0;
[[gnu::visibility("hidden")]] void sooner_stub();
}

// A patch calls its Thunk, which calls this stub. The stub must preserve every register, because a caller may
// rely on those that its callee does not clobber. The flag is set before the bytes are restored, so that no
// thread executes the function unrecorded.
#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .type sooner_stub, @function
  .hidden sooner_stub
sooner_stub:
  push %rax
  push %rcx
  push %rdx
  mov 24(%rsp), %rax            # The rest of the thunk
  mov (%rax), %ecx
  add sooner_flags(%rip), %rcx
  movzbl sooner_mark(%rip), %edx
  mov %dl, (%rcx)
  subq $5, 32(%rsp)             # Return to the patch, not past it
  mov 32(%rsp), %rcx
  and $-8, %rcx
  mov 4(%rax), %rdx
  mov %rdx, (%rcx)
  pop %rdx
  pop %rcx
  pop %rax
  add $8, %rsp
  ret
  .size sooner_stub, . - sooner_stub
  .popsection
)");
#else
void sooner_stub() {}
#endif

namespace sooner::impact {
namespace {

using Word = std::uint64_t;

struct [[gnu::packed]] Thunk {
  /// An indirect call through the stub's address, which is stored before the first thunk.
  std::array<std::uint8_t, 2> call{0xff, 0x15};
  std::int32_t distance = 0;
  SymbolId symbol_id = 0;
  Word original = 0;
};

/// Maps `size` executable bytes within the 2 GB range of a call from `address`. Returns null on failure.
char* allocate_near(std::uintptr_t address, std::size_t size) {
  constexpr std::uintptr_t step = 16 << 20;
  constexpr std::uintptr_t step_count = 64;
  for (std::uintptr_t attempt = 1; attempt < 2 * step_count; ++attempt) {
    const std::uintptr_t candidate =
        attempt < step_count ? address - size - attempt * step : address + (2 * step_count - attempt) * step;
    void* memory =
        mmap(reinterpret_cast<void*>(align_down_to_page(candidate)), size, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (memory != MAP_FAILED) return static_cast<char*>(memory);
  }
  return nullptr;
}

bool make_code_writable(const dl_phdr_info& module) {
  return std::ranges::all_of(get_segments(module), [&](const Segment& segment) {
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    return segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 ||
           mprotect(reinterpret_cast<void*>(align_down_to_page(start)), segment.p_memsz + start % page_size,
                    PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
  });
}

bool patch_module(const dl_phdr_info& module, std::span<const Trace::Patch> patches, AppliedPatch* applied) {
  if (patches.empty()) return true;
  char* const thunks = allocate_near(module.dlpi_addr + patches.front().address,
                                     sizeof(Word) + patches.size() * sizeof(Thunk));
  if (thunks == nullptr || !make_code_writable(module)) return false;
  *reinterpret_cast<void (**)()>(thunks) = sooner_stub;
  char* next = thunks + sizeof(Word);
  for (const Trace::Patch& patch : patches) {
    const std::uintptr_t address = module.dlpi_addr + patch.address;
    Word& word = *reinterpret_cast<Word*>(address - address % sizeof(Word));
    const auto distance =
        static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(next) - address - patch_size);
    if (distance != static_cast<std::int32_t>(distance)) return false;
    new (next) Thunk{.distance = static_cast<std::int32_t>(thunks - next - offsetof(Thunk, symbol_id)),
                     .symbol_id = patch.symbol_id,
                     .original = word};
    next += sizeof(Thunk);
    const Word call = 0xe8 | static_cast<Word>(distance) << 8;
    std::memcpy(reinterpret_cast<void*>(address), &call, patch_size);
    if (applied != nullptr) applied[patch.symbol_id] = {&word, word};
  }
  return true;
}

}  // namespace

std::optional<std::uint8_t> find_patch_offset(std::uint64_t address, std::string_view available_bytes) {
  // The patch may follow these instructions: none branches, or stores to where the call pushes its return
  // address.
  constexpr std::array<std::string_view, 3> prologue{"\xf3\x0f\x1e\xfa", "\x55", frame_pointer_setup_bytes};
  std::size_t offset = 0;
  // Restoring the bytes is atomic only within one aligned word.
  for (const std::string_view instruction : prologue) {
    const bool fits = (address + offset) % sizeof(Word) + patch_size <= sizeof(Word);
    if (!fits && available_bytes.substr(offset).starts_with(instruction)) offset += instruction.size();
  }
  const bool fits = (address + offset) % sizeof(Word) + patch_size <= sizeof(Word) &&
                    offset + patch_size <= available_bytes.size();
  return fits && address <= INT32_MAX ? std::optional<std::uint8_t>(offset) : std::nullopt;
}

bool patch_functions(Trace& trace, Trace::Mark mark) {
  set_mark(mark);
  return patch_functions(trace.modules.data(), trace.patches, trace.executed.data(), nullptr);
}

bool patch_functions(const Trace::Patches* modules, std::span<const Trace::Patch> patches,
                     std::uint8_t* flags, AppliedPatch* applied) {
  sooner_flags = flags;
  const Trace::Patches* next = modules;
  std::span<const Trace::Patch> remaining_patches = patches;
  bool has_succeeded = true;
  for_each_module([&](const dl_phdr_info& module) {
    if (!has_succeeded || next->module_name != hash(get_basename(module.dlpi_name))) return;
    has_succeeded = patch_module(module, remaining_patches.first(next->count), applied);
    remaining_patches = remaining_patches.subspan(next->count);
    ++next;
  });
  return has_succeeded && next->module_name == 0;
}

void set_mark(Trace::Mark mark) { sooner_mark = mark; }

}  // namespace sooner::impact
