#include "lib/impact/decode_cache.hpp"

#include <algorithm>

namespace sooner::impact {
namespace {

bool has_thread_prefix(const Instruction& instruction) {
  constexpr std::uint8_t fs = 0x64;
  return std::ranges::any_of(std::span(instruction.raw.prefixes, instruction.raw.prefix_count),
                             [](auto prefix) { return prefix.value == fs; });
}

InstructionLayout::Field make_field(const auto& raw, bool is_signed) {
  return {raw.offset, static_cast<std::uint8_t>(raw.size / 8), is_signed};
}

/// Returns the count of leading bytes that determine the layout of `instruction`.
std::size_t get_prefix_size(const Instruction& instruction) {
  const auto& raw = instruction.raw;
  // 3DNow! instructions have their opcode last.
  if (instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW) return instruction.length;
  return instruction.length - (raw.disp.size + raw.imm[0].size + raw.imm[1].size) / 8;
}

}  // namespace

std::int64_t InstructionLayout::Field::read_value(std::string_view instruction) const {
  if (size == 0) return 0;
  const int unused_bit_count = 64 - 8 * size;
  const std::uint64_t left_aligned = read_unaligned<std::uint64_t>(instruction.substr(offset))
                                     << unused_bit_count;
  return is_signed ? static_cast<std::int64_t>(left_aligned) >> unused_bit_count
                   : static_cast<std::int64_t>(left_aligned >> unused_bit_count);
}

InstructionLayout::InstructionLayout(const Instruction& instruction)
    : mnemonic(instruction.mnemonic),
      length(instruction.length),
      operand_width(instruction.operand_width),
      displacement(make_field(instruction.raw.disp, true)),
      immediate(make_field(instruction.raw.imm[0], instruction.raw.imm[0].is_signed)),
      is_relative(instruction.raw.imm[0].is_relative),
      uses_thread_segment(has_thread_prefix(instruction)),
      is_trivial(displacement.size < 4 && immediate.size < 4 && !is_relative && !uses_thread_segment &&
                 mnemonic != ZYDIS_MNEMONIC_SYSCALL && mnemonic != ZYDIS_MNEMONIC_JMP &&
                 mnemonic != ZYDIS_MNEMONIC_MOVSXD),
      modrm(instruction.raw.modrm),
      sib(instruction.raw.sib) {}

const InstructionLayout* DecodeCache::add(std::string_view bytes, const Decoder& decoder) {
  Instruction instruction;
  if (!decoder.decode(bytes, instruction)) return nullptr;
  const std::string_view prefix = bytes.substr(0, get_prefix_size(instruction));
  if (std::max(nodes_.size() + prefix.size(), layouts_.size()) >= INT16_MAX) *this = {};

  std::size_t node = 0;
  for (const unsigned char byte : prefix.substr(0, prefix.size() - 1)) {
    if (nodes_[node][byte] <= 0) {
      nodes_[node][byte] = static_cast<std::int16_t>(nodes_.size());
      nodes_.emplace_back();
    }
    node = nodes_[node][byte];
  }
  nodes_[node][static_cast<unsigned char>(prefix.back())] = static_cast<std::int16_t>(~layouts_.size());
  return &layouts_.emplace_back(instruction);
}

}  // namespace sooner::impact
