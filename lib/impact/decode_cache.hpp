// An instruction's leading bytes determine everything but its displacement and immediate. A program has
// millions of instructions but only thousands of such prefixes, so each prefix is decoded once.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/symbols/bytes.hpp"
#include "lib/symbols/decoder.hpp"

namespace sooner::impact {

/// An instruction, without the values of its displacement and its immediate.
struct InstructionLayout {
  struct Field {
    // `offset` and `size` are in bytes. `size` is 0 if the instruction has no such field.
    std::uint8_t offset;
    std::uint8_t size;
    bool is_signed;

    [[nodiscard]] std::int64_t read_value(std::string_view instruction) const;
  };

  explicit InstructionLayout(const Instruction& instruction);

  ZydisMnemonic mnemonic;
  std::uint8_t length;
  /// The operand width in bits.
  std::uint8_t operand_width;
  Field displacement;
  Field immediate;
  /// Whether the immediate is a relative branch offset.
  bool is_relative;
  bool uses_thread_segment;
  /// Whether the instruction can contain no address and is irrelevant to the analysis of its function.
  bool is_trivial;
  decltype(Instruction::raw.modrm) modrm;
  decltype(Instruction::raw.sib) sib;
};

class DecodeCache {
 public:
  /// Returns the layout of the instruction that `bytes` starts with, or null if it is invalid. The pointer is
  /// valid until the next call.
  const InstructionLayout* find(std::string_view bytes, const Decoder& decoder) {
    std::int16_t transition = 0;
    for (const unsigned char byte : bytes) {
      transition = nodes_[transition][byte];
      if (transition <= 0) break;
    }
    const bool is_known = transition < 0 && layouts_[~transition].length <= bytes.size();
    return is_known ? &layouts_[~transition] : add(bytes, decoder);
  }

 private:
  const InstructionLayout* add(std::string_view bytes, const Decoder& decoder);

  /// A trie. Each byte maps to the index of a node, to the complement of the index of a layout, or to 0 if it
  /// is not cached.
  std::vector<std::array<std::int16_t, 256>> nodes_{1};
  std::vector<InstructionLayout> layouts_;
};

}  // namespace sooner::impact
