#include "lib/impact/fingerprint_builder.hpp"

#include <cctype>

#include "lib/impact/symbol_names.hpp"
#include "lib/symbols/exception_tables.hpp"

namespace sooner::impact {
namespace {

using Kind = Symbol::Kind;
using Use = Reference::Use;

bool may_be_table(const Symbol& symbol) {
  return (symbol.kind == Kind::object || symbol.kind == Kind::literal) && symbol.size >= 8 &&
         !is_compiler_table(symbol.name);
}

/// Returns whether a string, a check site or a table of pointers starts at `address`.
bool starts_literal(const ModuleImage& image, Address address) {
  const auto read_byte = [&](Address byte_address) {
    return read_unaligned<unsigned char>(image.file.get_bytes_at(byte_address));
  };
  const auto is_text = [&](Address byte_address) {
    return std::isprint(read_byte(byte_address)) != 0 || std::isspace(read_byte(byte_address)) != 0 ||
           read_byte(byte_address) == '\037';
  };
  if (!image.get_pointers_in(address, address + 1).empty()) return true;
  if (read_byte(address) == '\0') return is_text(address - 1) || is_text(address + 1);
  return is_text(address) && (read_byte(address - 1) == '\0' || image.find_symbol_at(address - 1) != nullptr);
}

}  // namespace

const Symbol* find_table_after_padding(const Target& target) {
  constexpr Address max_padding = 64;
  const ModuleImage& image = *target.image;
  if (target.symbol != nullptr) return nullptr;
  const std::span<const Symbol> following = image.get_symbols_from(target.address);
  if (following.empty() || !may_be_table(following.front())) return nullptr;
  const Address distance = following.front().address - target.address;
  const bool is_padding =
      distance <= max_padding && normalize_literal(image.file.get_bytes_at(target.address, distance)).empty();
  return is_padding ? &following.front() : nullptr;
}

void FingerprintBuilder::add(const Target& target) {
  if (target.is_thread_local)
    add_edge(Fingerprints::get_thread_locals_index(scan_.program), DependencyEdge::Kind::uses);
  result_.is_opaque |= is_environment_symbol(target.name);
  result_.calls_mprotect |= target.name == "mprotect";
  if (target.symbol != nullptr) {
    add_symbol(target);
    return;
  }
  if (target.image == nullptr) {
    add(hash(target.name, target.address));
    return;
  }

  const ElfFile::Section* section = target.image->file.find_section_by_address(target.address);
  if (section != nullptr && !section->is_code()) add_literal(*target.image, target.address);
}

void FingerprintBuilder::add_symbol(const Target& target) {
  const Symbol& symbol = *target.symbol;
  add(target.address - symbol.address);
  if (symbol.kind == Kind::runtime) {
    add(symbol.name);
    return;
  }
  if (symbol.kind == Kind::literal) {
    add_data(*target.image, symbol.address, target.image->get_bytes(symbol));
    return;
  }
  add(symbol.key);
  const bool is_entry = symbol.is_code() && target.address == symbol.address;
  add_edge(target.image->get_index(symbol),
           is_entry ? DependencyEdge::Kind::calls : DependencyEdge::Kind::uses);
}

void FingerprintBuilder::add_literal(const ModuleImage& image, Address start) {
  const Address end = scan_.literals.at(&image).find_end(start, Use::address);
  const std::string_view bytes = image.file.get_bytes_at(start, end - start);
  const auto pointers = image.get_pointers_in(start, end);
  const std::size_t min_size = pointers.empty() ? 0 : pointers.back().address + sizeof(Address) - start;
  add_data(image, start, bytes.substr(0, std::max(min_size, normalize_literal(bytes).size())));
}

void FingerprintBuilder::add_data(const ModuleImage& image, Address begin, std::string_view bytes) {
  const auto pointers = image.get_pointers_in(
      begin, begin + bytes.size() - std::min<std::size_t>(bytes.size(), sizeof(Address) - 1));
  if (pointers.empty()) {
    add(bytes);
    return;
  }
  if (!active_literals_.insert(begin).second) return;
  std::size_t hashed_size = 0;
  for (const ModuleImage::Pointer& pointer : pointers) {
    add(bytes.substr(hashed_size, pointer.address - begin - hashed_size));
    const Target target = scan_.program.resolve_pointer(image, pointer);
    add(target);
    add_edges_to_neighbours(target);
    hashed_size = std::min(pointer.address - begin + sizeof(Address), bytes.size());
  }
  add(bytes.substr(hashed_size));
  active_literals_.erase(begin);
}

void FingerprintBuilder::add(const Reference& reference, const ModuleImage& image, const Symbol& function) {
  const Target& target = reference.target;
  if (reference.use == Use::relative_table) {
    add_relative_table(target, function);
    return;
  }
  if (reference.use == Use::access && target.symbol == nullptr) {
    add_data(image, target.address, image.file.get_bytes_at(target.address, reference.size));
    return;
  }
  add(target);
  if (reference.use == Use::address || reference.use == Use::indexed) add_edges_to_neighbours(target);
  const bool is_at_start = target.symbol != nullptr
                               ? target.address == target.symbol->address
                               : !image.get_pointers_in(target.address, target.address + 1).empty();
  if (reference.use == Use::indexed && !is_at_start) add_edges_to_distant_tables(image, target.address);
}

void FingerprintBuilder::add_edges_to_distant_tables(const ModuleImage& image, Address address) {
  const Symbol* containing_symbol = image.find_symbol_at(address);
  const bool may_be_member = containing_symbol != nullptr && may_be_table(*containing_symbol);
  for (const Symbol& symbol : image.get_symbols_from(address)) {
    if (symbol.address > address + max_index_bias) break;
    const std::uint32_t index = image.get_index(symbol);
    if (may_be_table(symbol) && !(may_be_member && scan_.is_referenced[index]))
      add_edge(index, DependencyEdge::Kind::may_use);
  }
}

void FingerprintBuilder::add_relative_table(const Target& table, const Symbol& function) {
  for (const Address address : scan_.literals.at(table.image).get_destinations(table, function)) {
    if (address - function.address <= function.size) {
      add(address - function.address);
    } else {
      add(scan_.program.resolve(*table.image, address));
    }
  }
}

/// Adds `may_use` edges to the tables near `target`. A compiler folds the constant of `table[i - 1]` into the
/// address, which then points outside the table.
void FingerprintBuilder::add_edges_to_neighbours(const Target& target) {
  constexpr Address max_bias = 1024;
  if (target.image == nullptr || is_compiler_table(target.name) ||
      (target.symbol != nullptr && (target.symbol->is_code() || target.symbol->kind == Kind::runtime)))
    return;
  const ModuleImage& image = *target.image;
  const bool is_exact_reference = target.symbol != nullptr ? target.address == target.symbol->address
                                                           : starts_literal(image, target.address);
  const auto add_edge_if_candidate = [&](const Symbol& symbol) {
    const std::uint32_t index = image.get_index(symbol);
    if ((!is_exact_reference || !scan_.is_referenced[index]) && may_be_table(symbol))
      add_edge(index, DependencyEdge::Kind::may_use);
  };
  const std::span<const Symbol> following = image.get_symbols_from(target.address);
  const auto previous = std::span(image.symbols).first(image.symbols.size() - following.size());
  if (!previous.empty() && target.address - previous.back().end() < 16)
    add_edge_if_candidate(previous.back());
  for (const Symbol& symbol : following) {
    if (symbol.address > target.address + max_bias) break;
    if (&symbol != target.symbol) add_edge_if_candidate(symbol);
  }
  // In the padding before a table, only the distance to the table distinguishes one bias from another.
  if (const Symbol* table = find_table_after_padding(target)) add(table->address - target.address);
}

void FingerprintBuilder::add_function(const ModuleImage& image, const Symbol& function) {
  const FunctionCode& code = scan_.codes[image.get_index(function)];
  add(code.hash);
  for (const Reference& reference : code.references) add(reference, image, function);
  for (const Address address : code.unmapped_index_bases) add_edges_to_distant_tables(image, address);
  if (code.uses_thread_locals) add(Target{.is_thread_local = true});
  result_.is_opaque |= code.makes_system_calls;

  const auto address = image.exception_tables.find(function.address);
  if (address == image.exception_tables.end()) return;
  const ExceptionTable table = read_exception_table(image.file, address->second);
  add(table.actions);
  for (const Address type : table.types) {
    // The pointer to a type has no symbol, or one that is named after the type.
    const auto pointer = image.find_symbol_at(type) == nullptr ? image.get_pointers_in(type, type + 1)
                                                               : std::span<ModuleImage::Pointer>();
    add(pointer.empty() ? scan_.program.resolve(image, type)
                        : scan_.program.resolve_pointer(image, pointer.front()));
  }
}

}  // namespace sooner::impact
