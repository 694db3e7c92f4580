// Decodes a function's machine code into a position-independent hash and a list of the addresses that it
// references.
#pragma once

#include "lib/impact/program_image.hpp"
#include "lib/symbols/decoder.hpp"

namespace sooner::impact {

struct Reference {
  enum class Use : std::uint8_t {
    /// The instruction calls the target or jumps to it.
    branch,
    /// The instruction reads or writes only the bytes at the target.
    access,
    /// The function computes other addresses from this one.
    address,
    /// Like `address`, but this instruction adds an index register. With a large bias the target may be any
    /// object.
    indexed,
    /// Like `address`, where the target is a table of 32-bit offsets from the table's start.
    relative_table,
  };
  Target target;
  /// The offset of the instruction within its function.
  std::uint32_t offset;
  Use use;
  /// The size in bytes of an access to unnamed data, and otherwise 0.
  std::uint16_t size = 0;
};

/// The maximum constant, in bytes, that is assumed to be folded into an indexed address, as in `table[year -
/// 1970]`.
constexpr Address max_index_bias = 1 << 17;

struct FunctionCode {
  /// The hash of the function's bytes, with addresses and line numbers zeroed.
  Hash hash = 0;
  std::vector<Reference> references;
  /// The base addresses of indexed operands that lie outside all data.
  std::vector<Address> unmapped_index_bases;
  bool uses_thread_locals = false;
  bool makes_system_calls = false;
  /// Whether the function adds 64-bit offsets to the GOT's address, which makes `references` incomplete.
  bool uses_got_offsets = false;
  /// Whether some of the function's bytes are not valid instructions.
  bool contains_data = false;
  /// The lowest offset after the first byte to which a branch or a return leads.
  std::uint32_t first_label_offset = UINT32_MAX;

  void add_label(std::uint64_t offset) {
    if (offset > 0 && offset < first_label_offset) first_label_offset = static_cast<std::uint32_t>(offset);
  }
};

FunctionCode decode_function(const ProgramImage& program, const ModuleImage& image, const Symbol& function,
                             const Decoder& decoder);

/// Returns whether `address` is a possible destination of a jump table of `function`.
bool is_function_label(const ModuleImage& image, const Symbol& function, Address address);

}  // namespace sooner::impact
