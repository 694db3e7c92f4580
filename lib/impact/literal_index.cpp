#include "lib/impact/literal_index.hpp"

#include <algorithm>

#include "lib/impact/adjacent_duplicates.hpp"

namespace sooner::impact {
namespace {

using Use = Reference::Use;
using namespace std::string_view_literals;

bool is_zero(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

/// Returns whether `offset` is inside a string in `bytes`. The linker merges a string with the tail of a
/// longer one, so a reference may point there.
bool is_within_string(std::string_view bytes, std::size_t offset) {
  if (bytes[offset - 1] != '\0') return true;
  for (const std::size_t width : {2, 4}) {
    const auto is_character = [&](std::size_t start) {
      const std::string_view character = bytes.substr(start, width);
      return !is_zero(character) && is_zero(character.substr(std::min(width / 2, character.size())));
    };
    // Two narrow strings of one letter look like a wide one.
    if (offset % width == 0 && offset >= 4 && is_character(0) && is_character(offset - width) &&
        is_character(offset))
      return true;
  }
  return false;
}

/// Returns the size of the text of the check site that `bytes` starts with, or 0 if there is none. A site is
/// \037, the text, NUL and FILE:LINE.
std::size_t get_check_site_size(std::string_view bytes) {
  const std::size_t size = bytes.find('\0');
  if (!bytes.starts_with('\037') || size == std::string_view::npos) return 0;
  std::string_view location = bytes.substr(size + 1);
  location = location.substr(0, location.find('\0'));
  const std::size_t colon = location.find_last_not_of("0123456789");
  return colon != std::string_view::npos && location[colon] == ':' && colon + 1 < location.size() ? size : 0;
}

}  // namespace

void LiteralIndex::sort_references() {
  std::ranges::sort(references_);
  erase_adjacent_duplicates(references_);
}

Address LiteralIndex::find_end(Address start, Use use) const {
  const std::string_view bytes = image_.file.get_bytes_at(start);
  const std::span<const Symbol> following = image_.get_symbols_from(start);
  const Address limit =
      std::min<Address>(start + bytes.size(), following.empty() ? UINT64_MAX : following.front().address);

  // Data that is copied in several loads has an access to each portion.
  bool is_copied = false;
  // A table of structs has a reference to each member of its first row.
  constexpr Address max_row_size = 256;
  bool is_indexed = false;
  const auto contains_label = [&](Address address) {
    const auto word = read_unaligned<Address>(image_.file.get_bytes_at(address));
    const Symbol* symbol = image_.find_symbol_at(word);
    return symbol != nullptr && symbol->is_code() && symbol->address != word;
  };
  for (auto reference = std::ranges::lower_bound(references_, start, {}, &DataReference::address);
       reference != references_.end() && reference->address < limit; ++reference) {
    if (reference->address == start) {
      is_copied |= reference->use == Use::access;
      is_indexed |= reference->use == Use::indexed;
    } else if (is_indexed && reference->use == Use::indexed && reference->address - start < max_row_size &&
               !contains_label(reference->address)) {
      continue;
    } else if (use == Use::relative_table || reference->use == Use::relative_table ||
               (!(is_copied && reference->use == Use::access) &&
                !is_within_string(bytes, reference->address - start))) {
      return reference->address;
    }
  }
  return limit;
}

std::vector<Address> LiteralIndex::get_destinations(const Target& table, const Symbol& function) const {
  const Address end =
      table.symbol != nullptr ? table.symbol->end() : find_end(table.address, Use::relative_table);
  std::string_view entries = image_.file.get_bytes_at(table.address, end - table.address);
  const bool is_jump_table =
      is_function_label(image_, function, table.address + read_unaligned<std::int32_t>(entries));
  std::vector<Address> destinations;
  for (; entries.size() >= 4; entries.remove_prefix(4)) {
    const Address address = table.address + read_unaligned<std::int32_t>(entries);
    const bool is_valid = is_jump_table ? is_function_label(image_, function, address)
                                        : image_.file.find_section_by_address(address) != nullptr;
    if (!is_valid || address == table.address) break;
    destinations.push_back(address);
  }
  return destinations;
}

std::string_view normalize_literal(std::string_view literal) {
  if (const std::size_t size = get_check_site_size(literal)) return literal.substr(0, size);
  // The check sites of a function that the linker has discarded remain in the section, unreferenced.
  constexpr std::string_view site_start = "\0\037"sv;
  for (std::size_t offset = literal.find(site_start); offset != std::string_view::npos;
       offset = literal.find(site_start, offset + 1)) {
    if (get_check_site_size(literal.substr(offset + 1)) > 0) literal = literal.substr(0, offset + 1);
  }
  return literal.substr(0, literal.find_last_not_of('\0') + 1);
}

}  // namespace sooner::impact
