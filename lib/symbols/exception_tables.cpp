#include "lib/symbols/exception_tables.hpp"

#include <algorithm>

namespace sooner {
namespace {

// A pointer's encoding is one byte. The low nibble gives the format, and the high nibble the base address.
constexpr std::uint8_t omitted_encoding = 0xff;
constexpr std::uint8_t pc_relative_encoding = 0x10;

[[noreturn]] void throw_unsupported_table() {
  throw std::runtime_error("an exception table is truncated or has an unsupported encoding");
}

/// Reads consecutive DWARF-encoded values. Each function throws std::runtime_error at the end of the section.
class Reader {
 public:
  Reader(const ElfFile& file, Address start) : bytes_(file.get_bytes_at(start)), address_(start) {}

  [[nodiscard]] Address get_address() const { return address_; }
  std::string_view read_bytes(std::uint64_t size) {
    if (size > bytes_.size()) throw_unsupported_table();
    const std::string_view bytes = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    address_ += size;
    return bytes;
  }
  template <class T>
  T read_fixed() {
    return read_unaligned<T>(read_bytes(sizeof(T)));
  }
  std::string_view read_string() { return read_bytes(bytes_.find('\0') + 1); }

  std::int64_t read_leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 63; shift += 7) {
      const auto byte = read_fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte >= 0x80) continue;
      return static_cast<std::int64_t>(is_signed && byte >= 0x40 ? value | ~std::uint64_t{0x7f} << shift
                                                                 : value);
    }
    throw_unsupported_table();
  }

  Address read_pointer(std::uint8_t encoding) {
    const Address base = (encoding & 0x70) == pc_relative_encoding ? address_ : 0;
    const std::int64_t value = read_number(encoding);
    return value == 0 ? 0 : base + value;
  }

 private:
  std::int64_t read_number(std::uint8_t encoding) {
    switch (encoding & 0x0f) {
      case 0x01: return read_leb128();
      case 0x03: return read_fixed<std::uint32_t>();
      case 0x0b: return read_fixed<std::int32_t>();
      case 0x00:
      case 0x04:
      case 0x0c: return read_fixed<std::int64_t>();
      default: throw_unsupported_table();
    }
  }

  std::string_view bytes_;
  Address address_;
};

struct Encodings {
  std::uint8_t function_encoding = 0;
  std::uint8_t table_encoding = omitted_encoding;
};

/// Parses a common information entry (CIE). `entry` is positioned at its version byte.
Encodings read_cie(Reader entry) {
  Encodings encodings;
  entry.read_bytes(1);
  const std::string_view augmentation = entry.read_string();
  if (!augmentation.starts_with('z')) return encodings;
  // Skip the code and data alignment factors, the return address register and the augmentation length.
  for (int skipped = 0; skipped < 4; ++skipped) entry.read_leb128();
  for (const char letter : augmentation) {
    if (letter == 'P') entry.read_pointer(entry.read_fixed<std::uint8_t>());
    if (letter == 'R') encodings.function_encoding = entry.read_fixed<std::uint8_t>();
    if (letter == 'L') encodings.table_encoding = entry.read_fixed<std::uint8_t>();
  }
  return encodings;
}

}  // namespace

absl::flat_hash_map<Address, Address> find_exception_tables(const ElfFile& file) {
  absl::flat_hash_map<Address, Address> tables;
  const ElfFile::Section* section = file.find_section_by_name(".eh_frame");
  if (section == nullptr) return tables;
  absl::flat_hash_map<Address, Encodings> encodings_by_cie;
  for (Reader reader(file, section->address); reader.get_address() < section->end();) {
    const Address start = reader.get_address();
    const auto size = reader.read_fixed<std::uint32_t>();
    Reader entry = reader;
    if (reader.read_bytes(size).empty()) continue;
    const auto cie_offset = entry.read_fixed<std::uint32_t>();
    if (cie_offset == 0) {
      encodings_by_cie[start] = read_cie(entry);
    } else if (const Encodings encodings = encodings_by_cie[start + sizeof size - cie_offset];
               encodings.table_encoding != omitted_encoding) {
      const Address function = entry.read_pointer(encodings.function_encoding);
      entry.read_pointer(encodings.function_encoding);
      entry.read_leb128();
      if (const Address table = entry.read_pointer(encodings.table_encoding)) tables[function] = table;
    }
  }
  return tables;
}

ExceptionTable read_exception_table(const ElfFile& file, Address address) {
  Reader reader(file, address);
  if (reader.read_fixed<std::uint8_t>() != omitted_encoding) throw_unsupported_table();
  const auto type_encoding = reader.read_fixed<std::uint8_t>();
  Address end_of_types = type_encoding != omitted_encoding ? reader.read_leb128() : 0;
  end_of_types += reader.get_address();
  const auto site_encoding = reader.read_fixed<std::uint8_t>();
  const std::int64_t size_of_sites = reader.read_leb128();
  const Address sites = reader.get_address();
  const Address actions = sites + size_of_sites;

  // The format stores neither the size of the action table nor the number of types, so both are derived.
  Address last_action = 0;
  while (reader.get_address() < actions) {
    for (int skipped = 0; skipped < 3; ++skipped) reader.read_pointer(site_encoding);
    if (const std::int64_t action = reader.read_leb128())
      last_action = std::max(last_action, actions + action - 1);
  }
  std::int64_t type_count = 0;
  while (reader.get_address() <= last_action) {
    const std::int64_t filter = reader.read_leb128(true);
    type_count = std::max(type_count, filter);
    if (filter < 0) {
      Reader exception_specification(file, end_of_types - filter - 1);
      while (const std::int64_t type = exception_specification.read_leb128())
        type_count = std::max(type_count, type);
    }
    reader.read_leb128(true);
  }

  ExceptionTable table{file.get_bytes_at(sites, reader.get_address() - sites), {}};
  const int type_size = (type_encoding & 0x07) == 0x03 ? 4 : 8;
  Reader types(file, end_of_types - type_count * type_size);
  while (std::ssize(table.types) < type_count) table.types.push_back(types.read_pointer(type_encoding));
  return table;
}

}  // namespace sooner
