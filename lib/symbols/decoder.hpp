// Decodes x86-64 instructions with Zydis, which is loaded on demand.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <span>
#include <string_view>

namespace sooner {

/// The mnemonic, the length and the raw fields of an instruction, without its operands.
using Instruction = ZydisDecodedInstruction;

struct FullInstruction : Instruction {
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all_operands;

  /// Returns all operands. Implicit operands come last.
  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return {all_operands.data(), operand_count};
  }
  [[nodiscard]] std::span<const ZydisDecodedOperand> visible_operands() const {
    return operands().first(operand_count_visible);
  }
};

inline bool is_read(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
}
inline bool is_written(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}
inline bool is_call_or_jump(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP;
}

/// The encoding of `mov %rsp, %rbp`.
constexpr std::string_view frame_pointer_setup_bytes = "\x48\x89\xe5";

class Decoder {
 public:
  /// Throws std::runtime_error if Zydis is not installed, or its version differs from that of the build.
  Decoder();

  // Decodes the start of `bytes` into `instruction`. Returns false if `bytes` does not start with a complete,
  // valid instruction. The overload that decodes operands is much slower.
  bool decode(std::string_view bytes, Instruction& instruction) const;
  bool decode(std::string_view bytes, FullInstruction& instruction) const;

  /// Returns the largest register that contains `part`, such as RAX for EAX.
  [[nodiscard]] ZydisRegister get_enclosing_register(ZydisRegister part) const {
    return get_enclosing_register_(ZYDIS_MACHINE_MODE_LONG_64, part);
  }

 private:
  ZydisDecoder minimal_decoder_{};
  ZydisDecoder full_decoder_{};
  decltype(&ZydisDecoderDecodeInstruction) decode_;
  decltype(&ZydisDecoderDecodeFull) decode_full_;
  decltype(&ZydisRegisterGetLargestEnclosing) get_enclosing_register_;
};

}  // namespace sooner
