#include "lib/symbols/symbolizer.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <filesystem>

namespace sooner {
namespace {

namespace fs = std::filesystem;

bool has_checksum(const fs::path& path, std::uint32_t checksum) try {
  const ElfFile file(path);
  return crc32_z(0, reinterpret_cast<const Bytef*>(file.bytes().data()), file.bytes().size()) == checksum;
} catch (const std::runtime_error&) {
  return false;
}

/// Returns the path of the separate debug file of `module`, or an empty string. The locations are GDB's.
std::string find_debug_file(const ElfFile& module, const std::string& path, std::string_view build_id) {
  const fs::path system_directory = "/usr/lib/debug";
  std::error_code ignored;
  if (!build_id.empty()) {
    const std::string digits = fmt::format(
        "{:02x}",
        fmt::join(std::span(reinterpret_cast<const unsigned char*>(build_id.data()), build_id.size()), ""));
    const fs::path candidate =
        system_directory / fmt::format(".build-id/{}/{}.debug", digits.substr(0, 2), digits.substr(2));
    if (fs::exists(candidate, ignored)) return candidate;
  }

  // The section holds a NUL-terminated file name, and ends with that file's CRC-32.
  const ElfFile::Section* link = module.find_section_by_name(".gnu_debuglink");
  if (link == nullptr || link->bytes.size() < sizeof(std::uint32_t)) return {};
  const std::string_view name = link->bytes.substr(0, link->bytes.find('\0'));
  const auto checksum =
      read_unaligned<std::uint32_t>(link->bytes.substr(link->bytes.size() - sizeof(std::uint32_t)));
  const fs::path directory = fs::canonical(path, ignored).parent_path();
  for (const fs::path& parent :
       {directory, directory / ".debug", system_directory / directory.relative_path()}) {
    if (has_checksum(parent / name, checksum)) return parent / name;
  }
  return {};
}

}  // namespace

Symbolizer::Symbolizer(const std::string& path, std::string_view build_id) {
  const ElfFile* module = add_file(path);
  if (module != nullptr && !debug_info_) add_file(find_debug_file(*module, path, build_id));
  std::ranges::stable_sort(symbols_, {}, &ElfFile::Symbol::address);
}

const ElfFile* Symbolizer::add_file(const std::string& path) try {
  const ElfFile& file = *files_.emplace_back(std::make_unique<ElfFile>(path));
  // Of several symbols at one address the last is used, and an exported name is the best known.
  for (const std::uint32_t table : {SHT_SYMTAB, SHT_DYNSYM}) {
    auto symbols = file.read_symbols(table);
    std::erase_if(symbols, [](const ElfFile::Symbol& symbol) {
      return symbol.size == 0 || (symbol.type != STT_FUNC && symbol.type != STT_OBJECT);
    });
    symbols_.insert_range(table == SHT_SYMTAB ? symbols_.begin() : symbols_.end(), symbols);
  }
  debug_info_ = DebugInfo::open(path);
  return &file;
} catch (const std::exception&) {
  return nullptr;
}

std::string_view Symbolizer::find_symbol(Address address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &ElfFile::Symbol::address);
  return after != symbols_.begin() && address - after[-1].address < after[-1].size ? after[-1].name : "";
}

const std::vector<Frame>& Symbolizer::find_frames(Address address) {
  std::vector<Frame>& frames = cache_[address];
  if (!frames.empty()) return frames;
  if (debug_info_) frames = debug_info_->find_frames(address);
  if (frames.empty()) frames.emplace_back();
  // For a function of internal linkage, the symbol has the scope and parameters that the DWARF name lacks.
  if (const std::string_view symbol = find_symbol(address); !symbol.empty()) frames.back().function = symbol;
  return frames;
}

}  // namespace sooner
