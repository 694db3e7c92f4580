#include "lib/impact/program_image.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/impact/adjacent_duplicates.hpp"
#include "lib/impact/symbol_names.hpp"
#include "lib/symbols/exception_tables.hpp"

namespace sooner::impact {
namespace {

using Kind = Symbol::Kind;
using Section = ElfFile::Section;
using ElfSymbol = ElfFile::Symbol;

bool is_sealed(const Section& section) { return section.name.starts_with("sooner_"); }

bool is_got(const Section& section) { return section.name.starts_with(".got"); }

/// Returns whether `section` is a linker set. Code can iterate over all of such a section, so it is treated
/// as one object.
bool is_linker_set(const Section& section) {
  return (section.flags & (SHF_ALLOC | SHF_TLS | SHF_EXECINSTR)) == SHF_ALLOC && section.size > 0 &&
         !section.name.starts_with('.') && !is_sealed(section);
}

Kind classify_symbol(const ElfSymbol& elf_symbol, const Section& section) {
  if (is_sealed(section) || is_from_c_runtime(elf_symbol.name)) return Kind::runtime;
  if (!section.is_code()) {
    const bool is_constant = (section.flags & SHF_WRITE) == 0 || section.name.starts_with(".data.rel.ro");
    return is_constant && is_numbered(elf_symbol.name) ? Kind::literal : Kind::object;
  }
  if (is_initialiser(elf_symbol.name)) return Kind::initialiser;
  return elf_symbol.type != STT_FUNC || elf_symbol.size == 0 || is_fragment(elf_symbol.name) ? Kind::fragment
                                                                                             : Kind::function;
}

bool is_large(const Section& section) {
  constexpr std::uint64_t shf_x86_64_large = 0x10000000;
  return (section.flags & shf_x86_64_large) != 0 && section.size > 0;
}

bool is_system_library(const Module& module) {
  return !module.name.empty() && (is_system_library_path(module.path) ||
                                  ElfFile(module.path).find_section_by_name(".symtab") == nullptr);
}

}  // namespace

void throw_unsupported_code_model(const ModuleImage& image) {
  throw std::runtime_error(fmt::format("{} has an unsupported code model (-mcmodel=medium or -mcmodel=large)",
                                       image.module.name.empty() ? "the binary" : image.module.name));
}

ModuleImage::ModuleImage(const Module& loaded, std::uint32_t first_symbol_index, const KeySet& previous_keys)
    : module(loaded),
      file(loaded.path),
      first_index(first_symbol_index),
      exception_tables(find_exception_tables(file)) {
  if (const Section* note = file.find_section_by_name(".note.gnu.build-id");
      note != nullptr && !contains(note->bytes, module.build_id)) {
    throw std::runtime_error(fmt::format("{} has been replaced since it was loaded", module.path));
  }
  if (file.find_section_by_name(".symtab") == nullptr) throw std::runtime_error("the binary is stripped");
  if (file.find_section_by_name(".dynamic") == nullptr ||
      (module.name.empty() && !file.find_section_by_name(".interp")))
    throw std::runtime_error("the binary is linked statically, so its calls to the C library cannot be seen");
  if (!file.has_fixed_addresses() && std::ranges::any_of(file.sections(), is_large))
    throw_unsupported_code_model(*this);
  read_symbols(previous_keys);
  index_symbols();
  read_pointers();
}

void ModuleImage::read_symbols(const KeySet& previous_keys) {
  std::vector<ElfSymbol> elf_symbols = file.read_symbols(SHT_SYMTAB);
  std::erase_if(elf_symbols, [&](const ElfSymbol& elf_symbol) {
    if (elf_symbol.name.starts_with("sooner_build_")) sooner_build = elf_symbol.name;
    if (elf_symbol.name == "_GLOBAL_OFFSET_TABLE_") got_base = elf_symbol.address;
    const Section* section = file.find_section_by_address(elf_symbol.address);
    return section == nullptr || elf_symbol.type == STT_TLS || is_linker_set(*section) || section->is_plt() ||
           is_got(*section) || (elf_symbol.size == 0 && !section->is_code()) ||
           (is_sealed(*section) && elf_symbol.binding == STB_LOCAL);
  });
  for (const Section& section : file.sections()) {
    if (is_linker_set(section))
      elf_symbols.push_back({section.name, "", section.address, section.size, STT_OBJECT, 0});
  }
  // Of several names for one address, the first in this order is used, unless the previous snapshot used
  // another.
  std::ranges::sort(elf_symbols, [](const ElfSymbol& a, const ElfSymbol& b) {
    return std::tie(a.address, b.size, b.type, a.name) < std::tie(b.address, a.size, a.type, b.name);
  });

  KeySet keys(elf_symbols.size());
  const Hash module_key = hash(module.name);
  for (auto elf_symbol = elf_symbols.begin(); elf_symbol != elf_symbols.end(); ++elf_symbol) {
    Hash key = hash(elf_symbol->name, hash(elf_symbol->file, module_key));
    if (!symbols.empty() && elf_symbol->address < symbols.back().end()) {
      Symbol& symbol = symbols.back();
      if (elf_symbol->address == symbol.address && !previous_keys.contains(symbol.key) &&
          previous_keys.contains(key) && keys.insert(key).second) {
        symbol.name = elf_symbol->name;
        symbol.key = key;
      }
      continue;
    }
    const Section& section = *file.find_section_by_address(elf_symbol->address);
    Address end = elf_symbol->address + elf_symbol->size;
    if (elf_symbol->size == 0) {
      const auto next = std::ranges::upper_bound(elf_symbol, elf_symbols.end(), end, {}, &ElfSymbol::address);
      end = next != elf_symbols.end() ? next->address : section.end();
    }
    while (!keys.insert(key).second) ++key;
    symbols.push_back({elf_symbol->address, std::min(end, section.end()) - elf_symbol->address,
                       elf_symbol->name, key, classify_symbol(*elf_symbol, section)});
  }
}

void ModuleImage::index_symbols() {
  if (symbols.empty()) return;
  min_address_ = symbols.front().address;
  block_size_ = (symbols.back().end() - min_address_) / symbols.size() + 1;
  for (std::uint32_t index = 0; index < symbols.size(); ++index) {
    while (min_address_ + blocks_.size() * block_size_ < symbols[index].end()) blocks_.push_back(index);
  }
}

void ModuleImage::read_pointers() {
  pointers = file.read_relocations();
  std::erase_if(pointers, [&](const Pointer& pointer) {
    const Section* section = file.find_section_by_address(pointer.address);
    return section != nullptr && is_sealed(*section);
  });
  // With fixed addresses, pointers have no relocations, so each word that could be a pointer is treated as
  // one.
  for (const Section& section : file.has_fixed_addresses() ? file.sections() : std::span<const Section>()) {
    const bool is_data = (section.flags & SHF_ALLOC) != 0 && !section.is_code() && !is_sealed(section) &&
                         (section.type == SHT_PROGBITS || section.name.ends_with("_array")) &&
                         section.name != ".got.plt" && !section.name.starts_with(".eh_frame");
    for (std::size_t offset = -section.address % 8; is_data && offset + 8 <= section.bytes.size();
         offset += 8) {
      const auto word = read_unaligned<Address>(section.bytes.substr(offset));
      // The last three characters of a string and the padding after them can also look like a pointer.
      const bool ends_text =
          offset > 0 && std::ranges::all_of(section.bytes.substr(offset - 1, 4), absl::ascii_isprint);
      const Symbol* symbol = file.find_section_by_address(word) != nullptr ? find_symbol_at(word) : nullptr;
      const bool is_label =
          symbol != nullptr && symbol->is_code() && find_symbol_at(section.address + offset) == nullptr;
      if ((symbol != nullptr && symbol->address == word) ||
          (!ends_text && (is_label || may_be_address(word))))
        pointers.push_back(
            {section.address + offset, R_X86_64_RELATIVE, static_cast<std::int64_t>(word), {}});
    }
  }
  std::ranges::stable_sort(pointers, {}, &Pointer::address);
  erase_adjacent_duplicates(pointers, &Pointer::address);
}

std::span<const Symbol> ModuleImage::get_symbols_from(Address address) const {
  const std::size_t block =
      std::min<std::size_t>((address - std::min(address, min_address_)) / block_size_, blocks_.size() - 1);
  const auto last = block + 1 < blocks_.size() ? symbols.begin() + blocks_[block + 1] : symbols.end();
  const auto is_before = [&](const Symbol& symbol) { return symbol.end() <= address; };
  return {std::partition_point(symbols.begin() + blocks_[block], last, is_before), symbols.end()};
}

const Symbol* ModuleImage::find_symbol_at(Address address) const {
  const std::span<const Symbol> following = get_symbols_from(address);
  return !following.empty() && following.front().address <= address ? &following.front() : nullptr;
}

bool ModuleImage::may_be_address(std::uint64_t number) const {
  // `number` may also point just past the end of a section's last object.
  const Section* section = file.find_section_by_address(number) != nullptr
                               ? file.find_section_by_address(number)
                               : file.find_section_by_address(number - 1);
  if (section == nullptr) return false;
  if (section->is_plt()) return number % 8 == 0;
  if (!section->is_code() && !is_sealed(*section))
    return section->type == SHT_PROGBITS || section->type == SHT_NOBITS;
  const Symbol* symbol = find_symbol_at(number);
  return symbol != nullptr && (symbol->address == number || !section->is_code());
}

std::span<const ModuleImage::Pointer> ModuleImage::get_pointers_in(Address begin, Address end) const {
  const auto from = std::ranges::lower_bound(pointers, begin, {}, &Pointer::address);
  return {from,
          std::find_if(from, pointers.end(), [&](const Pointer& pointer) { return pointer.address >= end; })};
}

ProgramImage::ProgramImage(const std::vector<Module>& modules, const KeySet& previous_keys) {
  for (const Module& module : modules) {
    if (is_system_library(module)) {
      system_libraries.push_back(module);
      continue;
    }
    const ModuleImage& image = images.emplace_back(module, symbol_count, previous_keys);
    symbol_count += static_cast<std::uint32_t>(image.symbols.size());
    for (const ElfSymbol& elf_symbol : image.file.read_symbols(SHT_DYNSYM)) {
      const Symbol* symbol = elf_symbol.type != STT_TLS ? image.find_symbol_at(elf_symbol.address) : nullptr;
      if (symbol == nullptr) continue;
      const Target target{&image, symbol, elf_symbol.address, elf_symbol.name};
      exports_.try_emplace(elf_symbol.name, target);
      if (!module.name.empty()) originals_.try_emplace(elf_symbol.name, target);
    }
  }
}

Target ProgramImage::resolve(const ModuleImage& image, Address address) const {
  if (const Symbol* symbol = image.find_symbol_at(address)) return {&image, symbol, address, symbol->name};
  const Section* section = image.file.find_section_by_address(address);
  if (section != nullptr && section->is_plt()) {
    if (const auto word = image.file.find_got_entry(address)) return resolve(image, *word);
  } else if (section != nullptr && is_got(*section)) {
    const auto pointer = image.get_pointers_in(address, address + 1);
    // The only GOT entry without a relocation is the offset of a thread-local variable.
    return pointer.empty() ? Target{.is_thread_local = true} : resolve_pointer(image, pointer.front());
  }
  return section != nullptr && is_sealed(*section) ? Target() : Target{&image, nullptr, address};
}

Target ProgramImage::resolve_pointer(const ModuleImage& image, const ModuleImage::Pointer& pointer) const {
  constexpr std::array thread_local_types{R_X86_64_DTPMOD64, R_X86_64_DTPOFF64, R_X86_64_TPOFF64,
                                          R_X86_64_TLSDESC};
  if (std::ranges::count(thread_local_types, pointer.type) > 0)
    return {.name = pointer.symbol, .is_thread_local = true};
  if (pointer.symbol.empty()) {
    const Section* section = image.file.find_section_by_address(pointer.addend);
    return section != nullptr && is_got(*section) ? Target() : resolve(image, pointer.addend);
  }
  const auto& definitions = pointer.type == R_X86_64_COPY ? originals_ : exports_;
  const auto found = definitions.find(pointer.symbol);
  Target target = found != definitions.end() ? found->second : Target{.name = pointer.symbol};
  target.address += pointer.addend;
  return target;
}

}  // namespace sooner::impact
