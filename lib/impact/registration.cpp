// Instructions are read in order, and are pending until they can be attributed. A user statement ends in a
// reference to a user symbol, which commits the pending instructions to the fingerprint. A registration ends
// in a reference to a known function or variable, which discards them.
#include "lib/impact/registration.hpp"

#include <algorithm>

#include "lib/impact/symbol_names.hpp"

namespace sooner::impact {
namespace {

using Use = Reference::Use;

bool targets_initialiser(const Reference& reference) {
  return reference.target.symbol != nullptr && reference.target.symbol->kind == Symbol::Kind::initialiser;
}

bool is_variable(const Target& target) {
  return target.symbol != nullptr ? target.symbol->kind == Symbol::Kind::object : target.image == nullptr;
}

bool is_callee_saved(ZydisRegister full_register) {
  return full_register == ZYDIS_REGISTER_RBX || full_register == ZYDIS_REGISTER_RBP ||
         (full_register >= ZYDIS_REGISTER_R12 && full_register <= ZYDIS_REGISTER_R15);
}

bool is_user_variable(const Reference& reference) {
  const Target& target = reference.target;
  return reference.use != Use::branch && is_variable(target) &&
         get_registration_role(target.name) == RegistrationRole::user_code;
}

/// Returns whether `references` takes the address of registration functions but calls none directly. The
/// large code model makes every call through a register, which RegistrationFilter cannot attribute.
bool registers_only_indirectly(std::span<const Reference> references) {
  bool takes_address = false;
  for (const Reference& reference : references) {
    const Target& target = reference.target;
    const bool is_data = target.symbol != nullptr && target.symbol->kind == Symbol::Kind::object;
    if (is_data || (!targets_initialiser(reference) &&
                    get_registration_role(target.name) != RegistrationRole::registers))
      continue;
    if (reference.use == Use::branch) return false;
    takes_address = true;
  }
  return takes_address;
}

class RegistrationFilter {
 public:
  RegistrationFilter(const ProgramScan& scan, const ModuleImage& image, const Symbol& function,
                     FingerprintBuilder& builder)
      : scan_(scan),
        image_(image),
        function_(function),
        builder_(builder),
        bytes_(image.get_bytes(function)) {}

  void filter_instructions(std::span<const Reference> references) {
    Instruction instruction;
    for (std::uint32_t offset = 0;
         offset < bytes_.size() && scan_.decoder.decode(bytes_.substr(offset), instruction);
         offset += instruction.length) {
      std::size_t count = 0;
      while (count < references.size() && references[count].offset == offset) ++count;
      pending_.push_back({offset, references.first(count)});
      references = references.subspan(count);
      process_instruction(instruction);
    }
  }

 private:
  struct PendingInstruction {
    std::uint32_t offset;
    std::span<const Reference> references;
  };

  void process_instruction(const Instruction& instruction) {
    const PendingInstruction current = pending_.back();
    const std::string_view bytes = bytes_.substr(current.offset);
    has_frame_pointer_ |= current.offset < 8 && bytes.starts_with(frame_pointer_setup_bytes);
    if (propagate_taint(current, std::ranges::any_of(current.references, is_user_variable))) {
      commit_pending();
      awaits_call_ = true;
    }
    if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
      absl::erase_if(tainted_registers_, std::not_fn(is_callee_saved));
    if (current.references.empty()) {
      // An indirect call is user code only if the pointer derives from a user symbol.
      if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL && is_in_user_statement_) commit_pending_call();
      if (follows_user_instruction_ && writes_to_heap(current)) commit_pending();
      return;
    }
    for (const Reference& reference : current.references) {
      if (reference.use == Use::branch) {
        process_call(reference);
      } else {
        process_data_reference(reference);
      }
    }
  }

  void process_call(const Reference& call) {
    if (targets_initialiser(call)) {
      discard_pending();
      if (call.target.symbol != &function_)
        add_initialiser(scan_, *call.target.image, *call.target.symbol, builder_);
      return;
    }

    const RegistrationRole role = get_registration_role(call.target.name);
    // sooner registers a test with one call, so any before it are the user's.
    if (role == RegistrationRole::registers && is_in_user_statement_ &&
        call.target.name.starts_with("_ZN6sooner")) {
      pending_.resize(size_at_last_call_);
      commit_pending();
    }
    const bool registers_destructor = call.target.name == "__cxa_atexit" && awaits_atexit_;
    if (registers_destructor) awaits_atexit_ = false;
    if (role == RegistrationRole::registers || registers_destructor) {
      discard_pending();
      return;
    }
    if (role == RegistrationRole::cleanup) {
      awaits_call_ = false;
      pending_.resize(size_at_last_call_);
    } else if (role == RegistrationRole::user_code || awaits_call_) {
      commit_pending_call();
      if (call.target.name == "__cxa_atexit") discard_pending();
      return;
    }
    size_at_last_call_ = pending_.size();
    follows_user_instruction_ = false;
  }

  void process_data_reference(const Reference& reference) {
    const Target& target = reference.target;
    if (!is_variable(target)) return;
    const RegistrationRole role = get_registration_role(target.name);
    if (role == RegistrationRole::registers && reference.use == Use::access) discard_pending();
    awaits_atexit_ |= role == RegistrationRole::registers && reference.use == Use::address;
    if (role != RegistrationRole::user_code) return;
    commit_pending();
    awaits_call_ |= reference.use == Use::address;
  }

  void commit_pending_call() {
    commit_pending();
    awaits_call_ = false;
  }

  void commit_pending() {
    for (const PendingInstruction& pending : pending_) add(pending);
    pending_.clear();
    size_at_last_call_ = 0;
    is_in_user_statement_ = true;
    follows_user_instruction_ = true;
    awaits_atexit_ = false;
  }

  void discard_pending() {
    aliases_.clear();
    pending_.clear();
    size_at_last_call_ = 0;
    is_in_user_statement_ = false;
    follows_user_instruction_ = false;
    awaits_call_ = false;
  }

  [[nodiscard]] bool is_stack(ZydisRegister base) const {
    return base == ZYDIS_REGISTER_RSP || (base == ZYDIS_REGISTER_RBP && has_frame_pointer_);
  }

  [[nodiscard]] bool writes_to_heap(const PendingInstruction& pending) const {
    FullInstruction full;
    return scan_.decoder.decode(bytes_.substr(pending.offset), full) &&
           std::ranges::any_of(full.operands(), [&](const ZydisDecodedOperand& operand) {
             return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && !is_stack(operand.mem.base) &&
                    is_written(operand);
           });
  }

  /// Propagates user values through the registers of `pending`. Returns whether the instruction reads such a
  /// value.
  bool propagate_taint(const PendingInstruction& pending, bool is_user_value) {
    FullInstruction full;
    if ((tainted_registers_.empty() && !is_user_value) ||
        !scan_.decoder.decode(bytes_.substr(pending.offset), full) || is_bookkeeping(full))
      return false;
    bool reads = false;
    for (const ZydisDecodedOperand& operand : full.visible_operands()) {
      const bool reads_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is_read(operand) &&
                                  full.mnemonic != ZYDIS_MNEMONIC_XOR;
      reads |=
          reads_register
              ? tainted_registers_.contains(scan_.decoder.get_enclosing_register(operand.reg.value))
              : operand.type == ZYDIS_OPERAND_TYPE_MEMORY && tainted_registers_.contains(operand.mem.base);
    }
    for (const ZydisDecodedOperand& operand : full.visible_operands()) {
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
      const ZydisRegister full_register = scan_.decoder.get_enclosing_register(operand.reg.value);
      if (is_user_value || (reads && is_written(operand))) {
        tainted_registers_.insert(full_register);
      } else if (is_written(operand)) {
        tainted_registers_.erase(full_register);
      }
    }
    return reads;
  }

  /// Returns a stable number for the register `name` or the stack slot at `offset`. The allocation of
  /// callee-saved registers and stack slots depends on the rest of the function, so they are numbered in
  /// order of first use.
  std::uint64_t get_alias(ZydisRegister name, std::int64_t offset = 0) {
    const ZydisRegister full_register = scan_.decoder.get_enclosing_register(name);
    if (!is_stack(full_register) && !is_callee_saved(full_register)) return name;
    return ~aliases_.try_emplace(std::pair(full_register, offset), aliases_.size()).first->second;
  }

  void add(const PendingInstruction& pending) {
    if (!pending.references.empty() && pending.references.front().target.name == "__dso_handle") return;
    for (const Reference& reference : pending.references) builder_.add(reference, image_, function_);
    FullInstruction full;
    if (!scan_.decoder.decode(bytes_.substr(pending.offset), full) || is_bookkeeping(full)) return;
    builder_.add(full.mnemonic);
    for (const ZydisDecodedOperand& operand : full.visible_operands()) {
      builder_.add(operand.size);
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) builder_.add(get_alias(operand.reg.value));
      if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand.imm.is_relative &&
          !is_address(pending, operand.imm.value.u))
        builder_.add(operand.imm.value.u);
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
      const auto& memory = operand.mem;
      builder_.add(hash(get_alias(memory.base, is_stack(memory.base) ? memory.disp.value : 0),
                        get_alias(memory.index) + memory.scale));
      if (!is_stack(memory.base) && memory.base != ZYDIS_REGISTER_RIP &&
          !is_address(pending, memory.disp.value))
        builder_.add(memory.disp.value);
    }
  }

  [[nodiscard]] bool is_address(const PendingInstruction& pending, std::uint64_t number) const {
    return !pending.references.empty() && image_.file.has_fixed_addresses() && image_.may_be_address(number);
  }

  [[nodiscard]] bool is_bookkeeping(const FullInstruction& full) const {
    constexpr std::array categories{ZYDIS_CATEGORY_NOP, ZYDIS_CATEGORY_WIDENOP, ZYDIS_CATEGORY_UNCOND_BR,
                                    ZYDIS_CATEGORY_RET, ZYDIS_CATEGORY_CET,     ZYDIS_CATEGORY_POP};
    const ZydisDecodedOperand& first = full.all_operands[0];
    const bool is_on_register = full.operand_count_visible > 0 && first.type == ZYDIS_OPERAND_TYPE_REGISTER;
    return std::ranges::count(categories, full.meta.category) > 0 ||
           (is_on_register &&
            (first.reg.value == ZYDIS_REGISTER_RSP || full.mnemonic == ZYDIS_MNEMONIC_PUSH));
  }

  const ProgramScan& scan_;
  const ModuleImage& image_;
  const Symbol& function_;
  FingerprintBuilder& builder_;
  std::string_view bytes_;
  std::vector<PendingInstruction> pending_;
  std::size_t size_at_last_call_ = 0;
  absl::flat_hash_set<ZydisRegister> tainted_registers_;
  absl::flat_hash_map<std::pair<ZydisRegister, std::int64_t>, std::uint64_t> aliases_;
  bool has_frame_pointer_ = false;
  bool is_in_user_statement_ = false;
  /// Whether there has been no call since the last user instruction.
  bool follows_user_instruction_ = false;
  /// Whether the address of a user variable has been taken, possibly as an argument of the next call.
  bool awaits_call_ = false;
  /// Whether the address of a framework variable has been taken, whose destructor may be registered next.
  bool awaits_atexit_ = false;
};

}  // namespace

void add_initialiser(const ProgramScan& scan, const ModuleImage& image, const Symbol& function,
                     FingerprintBuilder& builder) {
  const std::vector<Reference>& references = scan.codes[image.get_index(function)].references;
  const bool is_mixed = std::ranges::any_of(references, [](const Reference& reference) {
    return targets_initialiser(reference) ||
           get_registration_role(reference.target.name) == RegistrationRole::registers;
  });
  if (is_mixed && registers_only_indirectly(references)) throw_unsupported_code_model(image);
  if (is_mixed) {
    RegistrationFilter(scan, image, function, builder).filter_instructions(references);
  } else {
    builder.add_function(image, function);
  }
}

}  // namespace sooner::impact
