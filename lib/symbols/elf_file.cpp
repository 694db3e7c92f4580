#include "lib/symbols/elf_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace sooner {
namespace {

template <class Entry, class Visit>
void for_each_entry(std::string_view table, const Visit& visit) {
  for (; table.size() >= sizeof(Entry); table.remove_prefix(sizeof(Entry)))
    visit(read_unaligned<Entry>(table));
}

std::string_view map_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw std::system_error(errno, std::generic_category(), path);
  const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int error = errno;
  close(file);
  if (start == MAP_FAILED) throw std::system_error(error, std::generic_category(), path);
  return {static_cast<const char*>(start), size};
}

}  // namespace

ElfFile::ElfFile(const std::string& path) : bytes_(map_file(path)) {
  try {
    read_sections();
  } catch (const std::logic_error&) {
    munmap(const_cast<char*>(bytes_.data()), bytes_.size());
    throw std::runtime_error(path + " is not a valid 64-bit ELF file");
  }
}

ElfFile::~ElfFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

void ElfFile::read_sections() {
  const auto header = read_unaligned<Elf64_Ehdr>(bytes_);
  if (!bytes_.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
    throw std::logic_error("bad ELF header");
  const std::string_view table = bytes_.substr(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  if (bytes_.size() < sizeof header || table.size() < header.e_shnum * sizeof(Elf64_Shdr))
    throw std::logic_error("truncated ELF file");
  for_each_entry<Elf64_Shdr>(table, [&](const Elf64_Shdr& entry) {
    const std::string_view bytes =
        entry.sh_type == SHT_NOBITS ? std::string_view() : bytes_.substr(entry.sh_offset, entry.sh_size);
    sections_.push_back(
        {{}, entry.sh_addr, entry.sh_size, bytes, entry.sh_type, entry.sh_flags, entry.sh_link});
  });
  auto section = sections_.begin();
  for_each_entry<Elf64_Shdr>(table, [&](const Elf64_Shdr& entry) {
    section->name = get_string(header.e_shstrndx, entry.sh_name);
    if ((section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC && section->size > 0)
      sections_by_address_.push_back(&*section);
    ++section;
  });
  std::ranges::sort(sections_by_address_, {}, &Section::address);
}

std::string_view ElfFile::get_string(std::uint32_t section, std::uint32_t offset) const {
  const std::string_view rest = sections_.at(section).bytes.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

const ElfFile::Section* ElfFile::find_section_by_name(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() ? &*found : nullptr;
}

const ElfFile::Section* ElfFile::find_section_by_address(Address address) const {
  const auto after = std::ranges::upper_bound(sections_by_address_, address, {}, &Section::address);
  return after != sections_by_address_.begin() && address < after[-1]->end() ? after[-1] : nullptr;
}

std::string_view ElfFile::get_bytes_at(Address address, std::size_t size) const {
  const Section* section = find_section_by_address(address);
  if (section == nullptr || address - section->address >= section->bytes.size()) return {};
  return section->bytes.substr(address - section->address, size);
}

std::optional<Address> ElfFile::find_got_entry(Address address) const {
  const Section* section = find_section_by_address(address);
  const std::string_view stub = get_bytes_at(address, 16);
  const std::size_t jump = stub.find("\xff\x25");
  if (section == nullptr || !section->is_plt() || jump == std::string_view::npos) return std::nullopt;
  return address + jump + 6 + read_unaligned<std::int32_t>(stub.substr(jump + 2));
}

std::vector<ElfFile::Symbol> ElfFile::read_symbols(std::uint32_t table_type) const {
  std::vector<Symbol> symbols;
  const auto table = std::ranges::find(sections_, table_type, &Section::type);
  if (table == sections_.end()) return symbols;
  symbols.reserve(table->bytes.size() / sizeof(Elf64_Sym));
  std::string_view file;
  for_each_entry<Elf64_Sym>(table->bytes, [&](const Elf64_Sym& entry) {
    const std::string_view name = get_string(table->link, entry.st_name);
    const std::uint8_t type = ELF64_ST_TYPE(entry.st_info);
    const std::uint8_t binding = ELF64_ST_BIND(entry.st_info);
    if (type == STT_FILE) file = name;
    if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || name.empty()) return;
    symbols.push_back({name.substr(0, name.find('@')), binding == STB_LOCAL ? file : "", entry.st_value,
                       entry.st_size, type, binding});
  });
  return symbols;
}

std::vector<ElfFile::Relocation> ElfFile::read_relocations() const {
  constexpr std::uint32_t relr_section_type = 19;
  std::vector<Relocation> relocations;
  const auto add_relative = [&](Address address) {
    relocations.push_back(
        {address, R_X86_64_RELATIVE, read_unaligned<std::int64_t>(get_bytes_at(address)), {}});
  };
  for (const Section& section : sections_) {
    if (section.type == SHT_RELA && (section.flags & SHF_ALLOC) != 0) {
      const Section& table = sections_.at(section.link);
      for_each_entry<Elf64_Rela>(section.bytes, [&](const Elf64_Rela& entry) {
        const auto symbol =
            read_unaligned<Elf64_Sym>(table.bytes.substr(ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym)));
        relocations.push_back({entry.r_offset, static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)),
                               entry.r_addend,
                               symbol.st_name != 0 ? get_string(table.link, symbol.st_name) : ""});
      });
    } else if (section.type == relr_section_type) {
      // An even word is an address. An odd word is a bitmap of the next 63 words.
      Address next_address = 0;
      for_each_entry<std::uint64_t>(section.bytes, [&](std::uint64_t word) {
        if (word % 2 == 0) {
          add_relative(word);
          next_address = word + sizeof word;
          return;
        }
        for (int bit = 1; bit < 64; ++bit) {
          if ((word >> bit & 1) != 0) add_relative(next_address);
          next_address += sizeof word;
        }
      });
    }
  }
  return relocations;
}

}  // namespace sooner
