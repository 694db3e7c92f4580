#include "lib/weave/code_index.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

#include "lib/runtime/text.hpp"

namespace sooner::weave {
namespace {

/// Returns whether the hooks model the synchronisation of the system library `name`. The test frameworks are
/// not under test.
bool is_runtime_library(std::string_view name) {
  return starts_with_any(name, {"linux-", "ld-linux", "libc.so", "libm.so", "libpthread.", "libdl.", "librt.",
                                "libstdc++.", "libgcc_s.", "libatomic.", "libgtest", "libgmock"});
}

bool is_atomic_instruction(const FullInstruction& instruction) {
  // A non-temporal store bypasses both the instrumentation and the processor's ordering of stores.
  constexpr std::array ordering_mnemonics{ZYDIS_MNEMONIC_MFENCE, ZYDIS_MNEMONIC_MOVNTI,
                                          ZYDIS_MNEMONIC_MOVNTDQ, ZYDIS_MNEMONIC_VMOVNTDQ};
  const bool has_memory_operand = std::ranges::contains(
      instruction.visible_operands(), ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
  return (instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
         std::ranges::contains(ordering_mnemonics, instruction.mnemonic) ||
         (instruction.mnemonic == ZYDIS_MNEMONIC_XCHG && has_memory_operand);
}

}  // namespace

Image::Image(const Module& loaded)
    : module(loaded),
      is_system_library(is_system_library_path(loaded.path)),
      file(loaded.path),
      functions(file.read_symbols(is_system_library ? SHT_DYNSYM : SHT_SYMTAB)) {
  std::erase_if(functions, [&](const ElfFile::Symbol& symbol) {
    return symbol.type != STT_FUNC || symbol.size == 0 ||
           (symbol.binding == STB_LOCAL &&
            is_sooner_code(reinterpret_cast<const void*>(module.base + symbol.address)));
  });
  std::ranges::sort(functions, {}, &ElfFile::Symbol::address);
  for (const ElfFile::Relocation& relocation : file.read_relocations()) {
    if (!relocation.symbol.empty()) imports[relocation.address] = relocation.symbol;
  }
}

const ElfFile::Symbol* Image::find_symbol(Address address) const {
  const auto after = std::ranges::upper_bound(functions, address, {}, &ElfFile::Symbol::address);
  return after != functions.begin() && address - after[-1].address < after[-1].size ? &after[-1] : nullptr;
}

DebugInfo* Image::get_debug_info() {
  if (!debug_info) debug_info = DebugInfo::open(module.path);
  return debug_info->get();
}

/// Fills the FunctionInfo of one function, in a single pass over its instructions.
class CodeIndex::Inspector {
 public:
  Inspector(CodeIndex& index, Function function, FunctionInfo& info)
      : index_(index),
        function_(function),
        image_(*function.image),
        info_(info),
        bytes_(image_.file.get_bytes_at(
            function.address, function.symbol != nullptr ? function.symbol->size : max_unknown_size)),
        has_frame_pointer_(contains(bytes_.substr(0, 16), frame_pointer_setup_bytes)) {}

  void run() {
    FullInstruction decoded;
    Address last_branch_target = 0;
    for (std::size_t offset = 0; index_.decoder_.decode(bytes_.substr(offset), decoded);
         offset += decoded.length) {
      const Address address = function_.address + offset;
      const Address next = address + decoded.length;
      const bool is_relative = decoded.raw.imm[0].is_relative != 0;
      const bool is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
      const bool ends_block =
          decoded.mnemonic == ZYDIS_MNEMONIC_RET || decoded.mnemonic == ZYDIS_MNEMONIC_JMP;
      if (!is_relative && !is_call && !ends_block) {
        visit_instruction(decoded, address);
        continue;
      }
      Branch& branch = info_.branches[address];
      branch.may_fall_through = !ends_block;
      const Address target = next + decoded.raw.imm[0].value.s;
      const ElfFile::Symbol* const symbol = is_relative ? image_.find_symbol(target) : nullptr;
      if (is_relative && !is_call && target - function_.address < bytes_.size()) {
        branch.target = target;
        last_branch_target = std::max(last_branch_target, target);
      } else if (symbol != nullptr && (symbol->address != target || symbol->name.contains(".cold"))) {
        branch.target = target;
      } else if (is_relative) {
        resolve_direct_call(target, branch);
      } else if (decoded.all_operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 decoded.all_operands[0].mem.base == ZYDIS_REGISTER_RIP) {
        resolve_import(next + decoded.raw.disp.value, branch);
      } else if (decoded.mnemonic == ZYDIS_MNEMONIC_JMP) {
        // The cases of a switch follow its indirect jump.
        branch.may_fall_through = true;
      }
      if (branch.callee) info_.callees.push_back(*branch.callee);
      if (is_call) visit_call(branch.callee_name, next);
      // What follows a call that never returns belongs to another path.
      if (starts_with_any(branch.callee_name, {"_Unwind_Resume", "__stack_chk_fail"}) ||
          (branch.callee_name.starts_with("_ZSt") && branch.callee_name.contains("__throw_")))
        branch.may_fall_through = false;
      if (function_.symbol == nullptr && ends_block && next > last_branch_target) return;
    }
  }

 private:
  /// A function with no symbol ends at the first return or jump that no branch leads past, or at this size.
  static constexpr std::size_t max_unknown_size = 4096;

  // These two set the callee of `branch`.
  void resolve_direct_call(Address address, Branch& branch) {
    if (const ElfFile::Symbol* symbol = image_.find_symbol(address)) {
      branch.callee = {&image_, address, symbol};
      branch.callee_name = symbol->name;
    } else if (const auto got_entry = image_.file.find_got_entry(address)) {
      resolve_import(*got_entry, branch);
    } else if (image_.is_system_library) {
      branch.callee = {&image_, address, nullptr};
    }
    info_.is_instrumented |= branch.callee_name.starts_with("__tsan_");
  }

  void resolve_import(Address got_entry, Branch& branch) {
    const auto import = image_.imports.find(got_entry);
    if (import == image_.imports.end()) return;
    branch.callee = index_.resolve_import(import->second);
    branch.callee_name = import->second;
    info_.is_instrumented |= branch.callee_name.starts_with("__tsan_");
  }

  void visit_call(std::string_view name, Address return_address) {
    const bool is_hook = name.starts_with("__tsan_");
    const bool is_write_hook = is_hook && (name.contains("write") || name.contains("vptr_update"));
    const int access_count = name.ends_with("range") ? INT_MAX : name.ends_with("16") ? 2 : 1;

    if (is_write_hook && has_unhooked_read_) info_.updating_hooks.insert(return_address);
    if (is_write_hook) hooked_write_count_ = access_count;
    if (is_hook && name.contains("read")) hooked_read_count_ = access_count;
    if (is_hook) return;
    has_unhooked_read_ = false;
    hooked_read_count_ = 0;
    hooked_write_count_ = 0;
  }

  void visit_instruction(const FullInstruction& instruction, Address address) {
    if (!info_.atomic_instruction && is_atomic_instruction(instruction)) info_.atomic_instruction = address;
    for (const ZydisDecodedOperand& operand : instruction.visible_operands()) {
      const auto& memory = operand.mem;
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || memory.type != ZYDIS_MEMOP_TYPE_MEM ||
          memory.base == ZYDIS_REGISTER_RSP || (memory.base == ZYDIS_REGISTER_RBP && has_frame_pointer_) ||
          memory.segment == ZYDIS_REGISTER_FS || instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        continue;
      // Instrumented code reads constants without a hook.
      const bool is_static = memory.base == ZYDIS_REGISTER_RIP;
      if (is_static && !is_written(operand) && !is_variable(address + instruction.length + memory.disp.value))
        continue;
      info_.uses_memory |= is_written(operand) || is_static;
      if (is_read(operand)) has_unhooked_read_ |= !use_hook(hooked_read_count_);
      if (is_written(operand) && !use_hook(hooked_write_count_)) info_.unhooked_writes.push_back(address);
    }
  }

  [[nodiscard]] bool is_variable(Address address) const {
    const ElfFile::Section* section = image_.file.find_section_by_address(address);
    return section != nullptr && (section->name == ".data" || section->name == ".bss");
  }

  static bool use_hook(int& hooked_count) {
    if (hooked_count == 0) return false;
    --hooked_count;
    return true;
  }

  CodeIndex& index_;
  Function function_;
  Image& image_;
  FunctionInfo& info_;
  std::string_view bytes_;
  bool has_frame_pointer_;
  // The numbers of further accesses that the last hooks account for.
  int hooked_read_count_ = 0;
  int hooked_write_count_ = 0;
  /// Since the last call of a function that is not a hook.
  bool has_unhooked_read_ = false;
};

CodeIndex& CodeIndex::get() {
  static CodeIndex& index = *new CodeIndex;
  return index;
}

CodeIndex::CodeIndex() {
  if (!can_read_debug_info()) throw std::runtime_error("libdw must be installed (Debian: libdw1)");
  for (const Module& module : list_loaded_modules()) {
    if (is_system_library_path(module.path)) {
      if (!is_runtime_library(module.name)) unread_modules_.push_back(module);
      continue;
    }
    Image& image = images_.emplace_back(module);
    for (const ElfFile::Symbol& symbol : image.file.read_symbols(SHT_DYNSYM)) {
      const ElfFile::Symbol* function = image.find_symbol(symbol.address);
      if (symbol.type == STT_FUNC && function != nullptr)
        exports_.try_emplace(symbol.name, Function{&image, function->address, function});
    }
  }
}

std::optional<Function> CodeIndex::resolve_import(std::string_view name) {
  const auto [entry, is_new] = exports_.try_emplace(name);
  if (!is_new) return entry->second;
  void* const code = dlsym(RTLD_DEFAULT, std::string(name).c_str());
  dl_find_object object{};
  if (code == nullptr || _dl_find_object(code, &object) != 0) return std::nullopt;
  const std::uintptr_t base = object.dlfo_link_map->l_addr;
  if (const auto module = std::ranges::find(unread_modules_, base, &Module::base);
      module != unread_modules_.end()) {
    images_.emplace_back(*module);
    unread_modules_.erase(module);
  }
  const Address address = reinterpret_cast<Address>(code) - base;
  for (Image& image : images_) {
    if (image.is_system_library && image.module.base == base)
      entry->second = Function{&image, address, image.find_symbol(address)};
  }
  return entry->second;
}

std::optional<Function> CodeIndex::find_function(const void* code) {
  for (Image& image : images_) {
    if (const ElfFile::Symbol* symbol =
            image.find_symbol(reinterpret_cast<Address>(code) - image.module.base))
      return Function{&image, symbol->address, symbol};
  }
  return std::nullopt;
}

const FunctionInfo& CodeIndex::inspect(Function function) {
  const auto [entry, is_new] = function_infos_.try_emplace({function.image, function.address});
  if (is_new) Inspector(*this, function, entry->second).run();
  return entry->second;
}

bool CodeIndex::is_in_instrumented_file(Function function) {
  Image& image = *function.image;
  const DebugInfo* const debug_info = image.get_debug_info();
  if (debug_info == nullptr) return false;
  for (const auto& [begin, end] : debug_info->find_unit_ranges(function.address)) {
    for (auto symbol = std::ranges::lower_bound(image.functions, begin, {}, &ElfFile::Symbol::address);
         symbol != image.functions.end() && symbol->address < end; ++symbol) {
      if (inspect({&image, symbol->address, &*symbol}).is_instrumented) return true;
    }
  }
  return false;
}

bool may_read_before_write(const void* return_address) {
  static auto& cache = *new absl::flat_hash_map<const void*, bool>;
  const auto [entry, is_new] = cache.try_emplace(return_address, true);
  if (!is_new) return entry->second;
  try {
    CodeIndex& index = CodeIndex::get();
    if (const std::optional<Function> function = index.find_function(return_address))
      entry->second = index.inspect(*function).updating_hooks.contains(
          reinterpret_cast<Address>(return_address) - function->image->module.base);
  } catch (const std::runtime_error&) {
    // check_instrumentation reports the error.
    return true;
  }
  return entry->second;
}

}  // namespace sooner::weave
