// Reads the sections, symbols and relocations of a linked 64-bit ELF file.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lib/symbols/bytes.hpp"

namespace sooner {

/// A virtual address as stored in the file, without the load bias.
using Address = std::uint64_t;

/// A read-only mapping of an ELF file. The views that it returns are valid for its lifetime.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    Address address;
    std::uint64_t size;
    /// The contents. Empty for a zero-initialized section, which occupies no space in the file.
    std::string_view bytes;
    std::uint32_t type;
    std::uint64_t flags;
    std::uint32_t link;

    [[nodiscard]] Address end() const { return address + size; }
    [[nodiscard]] bool is_code() const { return (flags & SHF_EXECINSTR) != 0; }
    [[nodiscard]] bool is_plt() const { return name.starts_with(".plt") || name == ".iplt"; }
  };

  struct Symbol {
    /// The name without its version suffix.
    std::string_view name;
    /// The source file of a local symbol. Empty for other symbols.
    std::string_view file;
    Address address;
    std::uint64_t size;
    std::uint8_t type;
    std::uint8_t binding;
  };

  /// A word at `address` that the dynamic loader writes.
  struct Relocation {
    Address address;
    std::uint32_t type;
    std::int64_t addend;
    std::string_view symbol;
  };

  /// Throws std::runtime_error if `path` cannot be read or is not a valid 64-bit ELF file.
  explicit ElfFile(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] bool has_fixed_addresses() const {
    return read_unaligned<Elf64_Ehdr>(bytes_).e_type == ET_EXEC;
  }
  [[nodiscard]] std::span<const Section> sections() const { return sections_; }
  // These two return null if no section matches. No address matches a thread-local section.
  [[nodiscard]] const Section* find_section_by_name(std::string_view name) const;
  [[nodiscard]] const Section* find_section_by_address(Address address) const;
  /// Returns up to `size` bytes at `address`, truncated at the end of the section. The result is empty if the
  /// file stores no bytes for `address`.
  [[nodiscard]] std::string_view get_bytes_at(Address address,
                                              std::size_t size = std::string_view::npos) const;

  /// Returns the address of the GOT entry through which the PLT stub at `address` jumps, or nullopt if there
  /// is no stub at `address`.
  [[nodiscard]] std::optional<Address> find_got_entry(Address address) const;

  /// Returns the symbols that the file defines in the table of `table_type`, SHT_SYMTAB or SHT_DYNSYM.
  [[nodiscard]] std::vector<Symbol> read_symbols(std::uint32_t table_type) const;
  /// Returns the dynamic relocations, including packed relative ones.
  [[nodiscard]] std::vector<Relocation> read_relocations() const;

 private:
  void read_sections();
  [[nodiscard]] std::string_view get_string(std::uint32_t section, std::uint32_t offset) const;

  std::string_view bytes_;
  std::vector<Section> sections_;
  std::vector<const Section*> sections_by_address_;
};

}  // namespace sooner
