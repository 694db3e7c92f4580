#include "lib/symbols/modules.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <fstream>

#include "lib/symbols/bytes.hpp"
#include "lib/symbols/elf_file.hpp"
#include "lib/symbols/segments.hpp"

namespace sooner {
namespace {

std::string_view find_build_id(const dl_phdr_info& module) {
  for (const Segment& segment : get_segments(module)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto align_up = [&](std::size_t size) {
      return segment.p_align == 8 ? (size + 7) / 8 * 8 : (size + 3) / 4 * 4;
    };
    const auto* start = reinterpret_cast<const char*>(module.dlpi_addr + segment.p_vaddr);
    for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(start + offset);
      const std::size_t descriptor_offset = offset + align_up(sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) return {start + descriptor_offset, note.n_descsz};
      offset = descriptor_offset + align_up(note.n_descsz);
    }
  }
  return {};
}

std::string compute_module_identity(const char* path, std::string_view build_id) {
  struct stat file{};
  stat(path, &file);
  // With a build id, a copy or an identical rebuild is still the same program.
  return build_id.empty() ? fmt::format("{} {} {};", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec)
                          : fmt::format("{} {};", file.st_size, build_id);
}

}  // namespace

std::vector<Module> list_loaded_modules() {
  std::vector<Module> modules;
  for_each_module([&](const dl_phdr_info& module) {
    const std::string_view loaded_path = module.dlpi_name;
    // The vDSO has no file, and a kernel update is not a change to the program.
    if (loaded_path.starts_with("linux-")) return;
    const char* path = loaded_path.empty() ? "/proc/self/exe" : module.dlpi_name;
    const std::string_view build_id = find_build_id(module);
    modules.push_back({get_basename(loaded_path), path, module.dlpi_addr, build_id,
                       compute_module_identity(path, build_id)});
  });
  return modules;
}

bool is_system_library_path(std::string_view path) {
  return starts_with_any(path, {"/lib", "/usr/lib"}) ||
         starts_with_any(get_basename(path),
                         {"linux-", "ld-linux", "libc.so", "libm.so", "libpthread.", "libdl.", "librt.",
                          "libstdc++.", "libc++", "libgcc_s.", "libatomic.", "libgomp.", "libasan.",
                          "liblsan.", "libtsan.", "libubsan.", "libclang_rt."});
}

std::uint64_t hash_build(const std::string& path) try {
  const ElfFile file(path);
  const ElfFile::Section* note = file.find_section_by_name(".note.gnu.build-id");
  const std::string_view bytes = note != nullptr ? note->bytes : file.bytes();
  return XXH3_64bits(bytes.data(), bytes.size());
} catch (const std::runtime_error&) {
  const std::string bytes(std::istreambuf_iterator<char>(std::ifstream(path).rdbuf()), {});
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string compute_program_identity() {
  std::string text;
  for (const Module& module : list_loaded_modules()) text += module.identity;
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

}  // namespace sooner
