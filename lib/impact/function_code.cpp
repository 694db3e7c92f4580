#include "lib/impact/function_code.hpp"

#include <algorithm>

#include "lib/impact/decode_cache.hpp"
#include "lib/impact/symbol_names.hpp"

namespace sooner::impact {
namespace {

using Use = Reference::Use;

constexpr std::array argument_registers{ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDX,
                                        ZYDIS_REGISTER_RCX};
/// The encodings of `argument_registers` in an instruction.
constexpr std::array argument_register_encodings{7, 6, 2, 1};

/// The only offset in the thread segment that is not a thread-local variable.
constexpr std::int64_t stack_canary = 0x28;

class FunctionDecoder {
 public:
  FunctionDecoder(const ProgramImage& program, const ModuleImage& image, const Symbol& function,
                  const Decoder& decoder)
      : program_(program),
        image_(image),
        function_(function),
        decoder_(decoder),
        has_fixed_addresses_(image.file.has_fixed_addresses()),
        bytes_(image.get_bytes(function)),
        normalized_bytes_(bytes_) {}

  FunctionCode read(DecodeCache& decode_cache) {
    while (offset_ < bytes_.size()) {
      layout_ = decode_cache.find(bytes_.substr(offset_), decoder_);
      code_.contains_data |= layout_ == nullptr;
      if (layout_ != nullptr && !layout_->is_trivial) read_instruction();
      offset_ += layout_ != nullptr ? layout_->length : 1;
      if (layout_ != nullptr && layout_->mnemonic == ZYDIS_MNEMONIC_CALL) code_.add_label(offset_);
    }
    code_.uses_got_offsets |= takes_got_base_ && has_possible_got_offset_;
    for (const std::uint32_t offset : possible_lines_) zero_if_line_number(offset);
    for (Reference& reference : code_.references) {
      if (jumps_indirectly_ && is_jump_table(reference)) reference.use = Use::relative_table;
    }
    code_.hash = hash(normalized_bytes_);
    return std::move(code_);
  }

 private:
  void read_instruction() {
    if (layout_->is_relative) {
      const Address address = get_next_address() + get_field_value(layout_->immediate);
      code_.add_label(address - function_.address);
      if (address - function_.address >= function_.size)
        add_reference(address, Use::branch, layout_->immediate);
      return;
    }
    if (layout_->displacement.size == 4) read_displacement();
    if (layout_->displacement.size == 8) read_absolute_address();
    if (layout_->immediate.size == 8) check_for_got_offset();
    if (layout_->immediate.size >= 4) read_immediate();
    code_.uses_thread_locals |=
        layout_->uses_thread_segment && get_field_value(layout_->displacement) != stack_canary;
    code_.makes_system_calls |= layout_->mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    jumps_indirectly_ |= layout_->mnemonic == ZYDIS_MNEMONIC_JMP;
    if (layout_->mnemonic == ZYDIS_MNEMONIC_MOVSXD && layout_->modrm.rm == 4 && layout_->sib.scale == 2)
      detect_relative_table();
  }

  void read_displacement() {
    const std::int64_t value = get_field_value(layout_->displacement);
    if (layout_->modrm.mod == 0 && layout_->modrm.rm == 5) {
      const Address address = get_next_address() + value;
      takes_got_base_ |= layout_->mnemonic == ZYDIS_MNEMONIC_LEA && address == image_.got_base;
      Reference& reference = add_reference(address, Use::address, layout_->displacement);
      const bool is_direct = reference.target.address == address;
      if (is_call_or_jump(layout_->mnemonic) && !is_direct) reference.use = Use::branch;
      if (layout_->mnemonic != ZYDIS_MNEMONIC_LEA && is_direct) mark_as_access(reference);
    } else if (has_fixed_addresses_ && is_address(value)) {
      add_reference(value, layout_->modrm.mod == 0 && layout_->sib.index == 4 ? Use::address : Use::indexed,
                    layout_->displacement);
    } else if (has_fixed_addresses_ && value > 0 && value + max_index_bias > image_.symbols.front().address) {
      code_.unmapped_index_bases.push_back(value);
    }
  }

  /// Handles an operand such as that of `movabs variable, %eax`, which accesses large data at a fixed
  /// address.
  void read_absolute_address() {
    const Address address = get_field_value(layout_->displacement);
    if (has_fixed_addresses_ && is_address(address))
      add_reference(address, Use::address, layout_->displacement);
  }

  /// The medium code model takes the GOT's address with `lea`, and the large one adds a 64-bit distance to a
  /// label of the function. Both then add 64-bit offsets to that address.
  void check_for_got_offset() {
    if (image_.got_base == 0) return;
    const Address immediate = get_field_value(layout_->immediate);
    code_.uses_got_offsets |= image_.got_base - immediate - function_.address < function_.size;
    has_possible_got_offset_ |= image_.file.find_section_by_address(image_.got_base + immediate) != nullptr;
  }

  void mark_as_access(Reference& reference) {
    reference.use = Use::access;
    FullInstruction full;
    if (reference.target.symbol != nullptr || !decoder_.decode(bytes_.substr(offset_), full)) return;
    for (const ZydisDecodedOperand& operand : full.operands()) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
        reference.size = std::max<std::uint16_t>(reference.size, operand.size / 8);
    }
  }

  void read_immediate() {
    const InstructionLayout::Field immediate = layout_->immediate;
    if (has_fixed_addresses_ && is_address(get_field_value(immediate))) {
      add_reference(get_field_value(immediate), Use::address, immediate);
    } else if (layout_->mnemonic == ZYDIS_MNEMONIC_MOV && layout_->length == 5) {
      possible_lines_.push_back(offset_);
    } else if (layout_->mnemonic == ZYDIS_MNEMONIC_MOV && layout_->operand_width == 32 &&
               layout_->modrm.mod != 3) {
      stored_numbers_.push_back(offset_ + immediate.offset);
    }
  }

  [[nodiscard]] bool is_address(std::uint64_t number) const {
    return number - function_.address < function_.size || image_.may_be_address(number);
  }

  Reference& add_reference(Address address, Use use, InstructionLayout::Field field) {
    zero_bytes(offset_ + field.offset, field.size);
    return code_.references.emplace_back(Reference{program_.resolve(image_, address), offset_, use});
  }

  void zero_bytes(std::size_t offset, std::size_t size) {
    std::fill_n(&normalized_bytes_[offset], size, '\0');
  }
  [[nodiscard]] std::int64_t get_field_value(InstructionLayout::Field field) const {
    return field.read_value(bytes_.substr(offset_));
  }
  [[nodiscard]] Address get_next_address() const { return function_.address + offset_ + layout_->length; }

  [[nodiscard]] bool is_jump_table(const Reference& reference) const {
    const Target& table = reference.target;
    return reference.use == Use::address && table.image == &image_ && table.symbol == nullptr &&
           is_function_label(
               image_, function_,
               table.address + read_unaligned<std::int32_t>(image_.file.get_bytes_at(table.address)));
  }

  /// Marks a reference as `relative_table` if the code loads an entry from the table and adds the table's
  /// address. Clang converts tables of pointers into this form.
  void detect_relative_table() {
    FullInstruction load;
    FullInstruction other;
    if (!decoder_.decode(bytes_.substr(offset_), load)) return;
    const ZydisRegister base = load.all_operands[1].mem.base;
    const auto has_register = [&](std::size_t operand, ZydisRegister expected) {
      return other.all_operands[operand].type == ZYDIS_OPERAND_TYPE_REGISTER &&
             other.all_operands[operand].reg.value == expected;
    };
    const ZydisRegister entry = load.all_operands[0].reg.value;
    bool is_added = false;
    constexpr int max_lookahead = 4;
    std::size_t position = offset_ + load.length;
    for (int count = 0; count < max_lookahead && decoder_.decode(bytes_.substr(position), other); ++count) {
      position += other.length;
      is_added |=
          other.mnemonic == ZYDIS_MNEMONIC_ADD && ((has_register(0, entry) && has_register(1, base)) ||
                                                   (has_register(0, base) && has_register(1, entry)));
    }
    for (auto previous = code_.references.rbegin(); is_added && previous != code_.references.rend();
         ++previous) {
      if (previous->use == Use::address && previous->target.image == &image_ &&
          decoder_.decode(bytes_.substr(previous->offset), other) && has_register(0, base)) {
        previous->use = Use::relative_table;
        return;
      }
    }
  }

  /// Zeroes the immediate that the instruction at `offset` moves into a register, if only a call reads that
  /// register and the callee takes a line number in it.
  void zero_if_line_number(std::uint32_t offset) {
    const auto argument = std::ranges::find(argument_register_encodings, bytes_[offset] & 7) -
                          argument_register_encodings.begin();
    constexpr int min_line_argument = 2;
    if (argument < min_line_argument || argument == std::ssize(argument_register_encodings)) return;

    std::vector<std::size_t> intervening_offsets;
    Instruction instruction;
    std::size_t position = offset + 5;
    while (position < bytes_.size() && intervening_offsets.size() < 16 &&
           decoder_.decode(bytes_.substr(position), instruction) &&
           instruction.mnemonic != ZYDIS_MNEMONIC_CALL) {
      if (instruction.raw.imm[0].is_relative && instruction.mnemonic != ZYDIS_MNEMONIC_JMP) return;
      intervening_offsets.push_back(position);
      position +=
          instruction.length + (instruction.raw.imm[0].is_relative ? instruction.raw.imm[0].value.s : 0);
    }
    const auto call = std::ranges::lower_bound(code_.references, position, {}, &Reference::offset);
    if (call == code_.references.end() || call->offset != position || call->use != Use::branch ||
        find_line_argument(call->target.name) != argument ||
        std::ranges::any_of(intervening_offsets, [&](std::size_t other) {
          return uses_register(other, argument_registers[argument]);
        })) {
      return;
    }
    zero_bytes(offset + 1, 4);
    if (!has_stored_line(call->target.name)) return;
    for (const std::uint32_t stored : stored_numbers_) {
      if (bytes_.substr(stored, 4) == bytes_.substr(offset + 1, 4)) zero_bytes(stored, 4);
    }
  }

  [[nodiscard]] bool uses_register(std::size_t offset, ZydisRegister expected) const {
    FullInstruction full;
    return !decoder_.decode(bytes_.substr(offset), full) ||
           std::ranges::any_of(full.operands(), [&](const ZydisDecodedOperand& operand) {
             return operand.type == ZYDIS_OPERAND_TYPE_REGISTER
                        ? decoder_.get_enclosing_register(operand.reg.value) == expected
                        : operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
                              (operand.mem.base == expected || operand.mem.index == expected);
           });
  }

  const ProgramImage& program_;
  const ModuleImage& image_;
  const Symbol& function_;
  const Decoder& decoder_;
  bool has_fixed_addresses_;
  std::string_view bytes_;
  std::string normalized_bytes_;
  FunctionCode code_;
  std::uint32_t offset_ = 0;
  const InstructionLayout* layout_ = nullptr;
  std::vector<std::uint32_t> possible_lines_;
  std::vector<std::uint32_t> stored_numbers_;
  bool jumps_indirectly_ = false;
  bool takes_got_base_ = false;
  bool has_possible_got_offset_ = false;
};

}  // namespace

FunctionCode decode_function(const ProgramImage& program, const ModuleImage& image, const Symbol& function,
                             const Decoder& decoder) {
  thread_local DecodeCache decode_cache;
  return FunctionDecoder(program, image, function, decoder).read(decode_cache);
}

bool is_function_label(const ModuleImage& image, const Symbol& function, Address address) {
  if (address - function.address <= function.size) return true;
  const Symbol* symbol = image.find_symbol_at(address);
  // A function's cold blocks have the function's name with a suffix.
  return symbol != nullptr && symbol->is_code() &&
         (symbol->name.starts_with(function.name) || function.name.starts_with(symbol->name));
}

}  // namespace sooner::impact
