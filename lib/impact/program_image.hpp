// The project's modules, read from their ELF files: the symbol at each address, and the target of each
// pointer.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>

#include "lib/impact/hash.hpp"
#include "lib/symbols/elf_file.hpp"
#include "lib/symbols/modules.hpp"

namespace sooner::impact {

/// A function or an object in a module.
struct Symbol {
  enum class Kind : std::uint8_t {
    function,
    /// Code that is not entered like a function, or whose name is unstable between builds. It is not traced.
    fragment,
    /// A compiler-generated function that runs a file's static initialisers.
    initialiser,
    object,
    /// A constant whose name is a compiler-generated sequence number.
    literal,
    /// A symbol of sooner or the C runtime. Only its name is hashed.
    runtime,
  };
  Address address;
  std::uint64_t size;
  std::string_view name;
  /// Identifies the symbol across builds.
  Hash key;
  Kind kind;

  [[nodiscard]] Address end() const { return address + size; }
  [[nodiscard]] bool is_code() const { return kind <= Kind::initialiser; }
};

using KeySet = absl::flat_hash_set<Hash>;

class ModuleImage {
 public:
  using Pointer = ElfFile::Relocation;

  /// Reads the file of `loaded`. Of several names for one address, one whose key is in `previous_keys` is
  /// preferred. Throws std::runtime_error if the module cannot be analysed.
  ModuleImage(const Module& loaded, std::uint32_t first_symbol_index, const KeySet& previous_keys);

  /// Returns the symbols that end after `address`.
  [[nodiscard]] std::span<const Symbol> get_symbols_from(Address address) const;
  /// Returns the symbol that contains `address`, or null.
  [[nodiscard]] const Symbol* find_symbol_at(Address address) const;
  /// Returns whether `number` could be an address in this module. With fixed addresses, an integer may be in
  /// range by coincidence.
  [[nodiscard]] bool may_be_address(std::uint64_t number) const;
  [[nodiscard]] std::span<const Pointer> get_pointers_in(Address begin, Address end) const;
  [[nodiscard]] std::string_view get_bytes(const Symbol& symbol) const {
    return file.get_bytes_at(symbol.address, symbol.size);
  }
  /// Returns the index of `symbol` among the symbols of all images.
  [[nodiscard]] std::uint32_t get_index(const Symbol& symbol) const {
    return first_index + static_cast<std::uint32_t>(&symbol - symbols.data());
  }

  Module module;
  ElfFile file;
  std::uint32_t first_index;
  // `symbols` and `pointers` are sorted by address.
  std::vector<Symbol> symbols;
  std::vector<Pointer> pointers;
  absl::flat_hash_map<Address, Address> exception_tables;
  /// The name of a marker symbol, which changes whenever sooner's own code does.
  std::string_view sooner_build;
  /// The address of _GLOBAL_OFFSET_TABLE_, or 0.
  Address got_base = 0;

 private:
  void read_symbols(const KeySet& previous_keys);
  void index_symbols();
  void read_pointers();

  /// For each block of addresses from `min_address_`, the index of the first symbol that ends after the
  /// block's start.
  std::vector<std::uint32_t> blocks_{0};
  Address min_address_ = 0;
  Address block_size_ = 1;
};

/// Throws the std::runtime_error that reports that `image` computes addresses in an unsupported way.
[[noreturn]] void throw_unsupported_code_model(const ModuleImage& image);

/// The target of an address, after PLT and GOT indirections have been resolved.
struct Target {
  /// Null if the target is outside the project.
  const ModuleImage* image = nullptr;
  /// Null if the target is outside the project or is unnamed data.
  const Symbol* symbol = nullptr;
  Address address = 0;
  std::string_view name = {};
  bool is_thread_local = false;
};

class ProgramImage {
 public:
  /// Reads `modules`. Throws std::runtime_error with the reason if one of them cannot be analysed.
  ProgramImage(const std::vector<Module>& modules, const KeySet& previous_keys);

  [[nodiscard]] Target resolve(const ModuleImage& image, Address address) const;
  [[nodiscard]] Target resolve_pointer(const ModuleImage& image, const ModuleImage::Pointer& pointer) const;

  std::deque<ModuleImage> images;
  /// The libraries that are fingerprinted as a whole and not by symbol.
  std::vector<Module> system_libraries;
  std::uint32_t symbol_count = 0;

 private:
  absl::flat_hash_map<std::string_view, Target> exports_;
  /// The definitions in shared libraries, which the executable may duplicate by copy relocations.
  absl::flat_hash_map<std::string_view, Target> originals_;
};

}  // namespace sooner::impact
