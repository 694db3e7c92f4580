// Direct tests of lib/symbols, on this executable and on ELF files that the tests construct.
#include <sys/auxv.h>

#include <csignal>
#include <fstream>
#include <random>
#include <sooner/sooner.hpp>

#include "lib/symbols/backtrace.hpp"
#include "lib/symbols/decoder.hpp"
#include "lib/symbols/elf_file.hpp"
#include "lib/symbols/exception_tables.hpp"
#include "lib/symbols/modules.hpp"

extern "C" [[gnu::noinline]] int symbols_test_catch_int(void (*function)()) {
  try {
    function();
  } catch (const int& value) {
    return value;
  }
  return 0;
}

extern "C" [[gnu::noinline]] int symbols_test_raise_signal() { return std::raise(SIGUSR1) + 1; }

namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;
using sooner::Address;
using sooner::ElfFile;

struct SectionSpec {
  std::string name;
  Address address = 0;
  std::string bytes;
  std::uint32_t type = SHT_PROGBITS;
  std::uint64_t flags = SHF_ALLOC;
};

template <class T>
std::string to_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Returns an ELF image with the header, the contents of `sections`, their names, and the section headers.
std::string make_elf(const std::vector<SectionSpec>& sections) {
  std::string contents;
  std::string names(1, '\0');
  std::string table = to_bytes(Elf64_Shdr{});
  const auto add_section = [&](const SectionSpec& section, std::size_t name_offset) {
    Elf64_Shdr entry{};
    entry.sh_name = static_cast<Elf64_Word>(name_offset);
    entry.sh_type = section.type;
    entry.sh_flags = section.flags;
    entry.sh_addr = section.address;
    entry.sh_offset = sizeof(Elf64_Ehdr) + contents.size();
    entry.sh_size = section.bytes.size();
    table += to_bytes(entry);
    contents += section.bytes;
  };
  for (const SectionSpec& section : sections) {
    add_section(section, names.size());
    names += section.name + '\0';
  }
  add_section({"", 0, names, SHT_STRTAB, 0}, 0);

  Elf64_Ehdr header{};
  std::ranges::copy(std::string_view(ELFMAG), header.e_ident);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_shoff = sizeof header + contents.size();
  header.e_shnum = static_cast<Elf64_Half>(sections.size() + 2);
  header.e_shstrndx = static_cast<Elf64_Half>(sections.size() + 1);
  return to_bytes(header) + contents + table;
}

std::string write_file(std::string_view bytes, const std::string& name = "file") {
  const std::string path = sooner::temp_dir() + "/"s + name;
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// Returns the address in the executable's file of the loaded `function`.
Address get_file_address(auto* function) {
  return reinterpret_cast<std::uintptr_t>(function) - sooner::list_loaded_modules().front().base;
}

std::array<char, 8192> backtrace_buffer;
std::string_view captured_backtrace;

}  // namespace

TEST(Bytes, read_unaligned_reads_at_an_odd_offset_and_zero_fills_missing_bytes) {
  CHECK(sooner::read_unaligned<std::uint32_t>("\x01\x02\x03\x04\x05\x06"sv.substr(1)) == 0x05040302U);
  CHECK(sooner::read_unaligned<std::uint32_t>("\x01\x02\x03"sv.substr(0, 2)) == 0x0201U);
  CHECK(sooner::read_unaligned<std::uint64_t>({}) == 0U);
}

TEST(Bytes, get_basename_returns_the_text_after_the_last_slash) {
  CHECK(sooner::get_basename("/usr/lib/libc.so.6") == "libc.so.6");
  CHECK(sooner::get_basename("name") == "name");
  CHECK(sooner::get_basename("directory/").empty());
  CHECK(sooner::get_basename("").empty());
}

TEST(ElfFile, finds_a_function_of_this_executable_with_its_address_and_code) {
  const ElfFile file("/proc/self/exe");
  const auto symbols = file.read_symbols(SHT_SYMTAB);
  const auto symbol = std::ranges::find(symbols, "symbols_test_catch_int", &ElfFile::Symbol::name);
  REQUIRE(symbol != symbols.end());
  CHECK(symbol->address == get_file_address(symbols_test_catch_int));
  CHECK(symbol->type == STT_FUNC);
  CHECK(file.get_bytes_at(symbol->address, symbol->size) ==
        std::string_view(reinterpret_cast<const char*>(symbols_test_catch_int), symbol->size));
}

TEST(ElfFile, an_address_matches_only_inside_a_loaded_section_that_is_not_thread_local) {
  const ElfFile file(write_file(make_elf({{".data", 0x100, "abcd"},
                                          {".tdata", 0x200, "tls", SHT_PROGBITS, SHF_ALLOC | SHF_TLS},
                                          {".comment", 0x300, "text", SHT_PROGBITS, 0}})));
  const ElfFile::Section* data = file.find_section_by_name(".data");
  REQUIRE(data != nullptr);
  for (const Address address : {0x100, 0x103}) CHECK(file.find_section_by_address(address) == data);
  for (const Address address : {0xff, 0x104, 0x200, 0x300})
    CHECK(file.find_section_by_address(address) == nullptr);
}

TEST(ElfFile, get_bytes_at_stops_at_the_end_of_the_stored_section) {
  const ElfFile file(write_file(
      make_elf({{".a", 0x100, "abcd"}, {".b", 0x104, "efgh"}, {".bss", 0x108, "xxxx", SHT_NOBITS}})));
  CHECK(file.get_bytes_at(0x101, 2) == "bc");
  CHECK(file.get_bytes_at(0x102, 100) == "cd");
  CHECK(file.get_bytes_at(0x109).empty());
}

TEST(ElfFile, rejects_missing_empty_garbage_and_32_bit_files) {
  CHECK_THROWS_WITH(ElfFile(sooner::temp_dir() + "/missing"s), "missing");
  CHECK_THROWS_AS(ElfFile(write_file("")), std::runtime_error);
  CHECK_THROWS_WITH(ElfFile(write_file(std::string(500, 'x'))), "is not a valid 64-bit ELF file");
  std::string image = make_elf({});
  image[EI_CLASS] = ELFCLASS32;
  CHECK_THROWS_WITH(ElfFile(write_file(image)), "is not a valid 64-bit ELF file");
}

TEST(ElfFile, rejects_every_truncation_of_a_valid_file) {
  const std::string image = make_elf({{".data", 0x100, "abcd"}});
  CHECK_NOTHROW(ElfFile(write_file(image)));
  for (std::size_t size = 0; size < image.size(); ++size) {
    INFO("size ", size);
    REQUIRE_THROWS_AS(ElfFile(write_file(image.substr(0, size))), std::runtime_error);
  }
}

TEST(ElfFile, find_got_entry_follows_the_jump_of_a_plt_stub_only) {
  // endbr64, then jmp *0x20(%rip), which ends at offset 10.
  const std::string stub = "\xf3\x0f\x1e\xfa\xff\x25\x20\0\0\0"s;
  const ElfFile file(write_file(make_elf({{".plt.sec", 0x1000, stub}, {".text", 0x2000, stub}})));
  CHECK(file.find_got_entry(0x1000) == Address{0x102a});
  CHECK(!file.find_got_entry(0x2000));
  CHECK(!file.find_got_entry(0x3000));
}

TEST(ElfFile, expands_random_packed_relocation_bitmaps) {
  constexpr std::uint32_t relr_section_type = 19;
  std::mt19937_64 random(1);
  std::string words = to_bytes(Address{0x1000});
  std::vector<Address> expected{0x1000};
  for (Address bitmap_index = 0; bitmap_index < 20; ++bitmap_index) {
    std::uint64_t bitmap = 1;
    for (Address index = 0; index < 63; ++index) {
      if (random() % 2 == 0) continue;
      bitmap |= std::uint64_t{2} << index;
      expected.push_back(0x1008 + 8 * (63 * bitmap_index + index));
    }
    words += to_bytes(bitmap);
  }
  const ElfFile file(write_file(make_elf({{".relr.dyn", 0x100, words, relr_section_type}})));
  std::vector<Address> actual;
  for (const ElfFile::Relocation& relocation : file.read_relocations()) actual.push_back(relocation.address);
  CHECK(actual == expected);
}

TEST(Modules, the_executable_is_first_and_its_base_locates_the_entry_point) {
  const std::vector<sooner::Module> modules = sooner::list_loaded_modules();
  REQUIRE(!modules.empty());
  CHECK(modules.front().name.empty());
  const ElfFile file(modules.front().path);
  CHECK(modules.front().base + sooner::read_unaligned<Elf64_Ehdr>(file.bytes()).e_entry ==
        getauxval(AT_ENTRY));
}

TEST(Modules, system_libraries_are_recognized_by_directory_or_by_name) {
  CHECK(sooner::is_system_library_path("/usr/lib/x86_64-linux-gnu/libz.so.1"));
  CHECK(sooner::is_system_library_path("/opt/gcc/lib64/libstdc++.so.6"));
  CHECK(!sooner::is_system_library_path("/home/user/lib/libcore.so"));
  CHECK(!sooner::is_system_library_path(""));
}

TEST(Modules, hash_build_uses_the_build_id_or_else_the_content) {
  const auto hash_elf = [](const std::string& build_id, const std::string& data) {
    return sooner::hash_build(
        write_file(make_elf({{".note.gnu.build-id", 0x100, build_id}, {".data", 0x200, data}})));
  };
  CHECK(hash_elf("id1", "a") == hash_elf("id1", "b"));
  CHECK(hash_elf("id1", "a") != hash_elf("id2", "a"));
  CHECK(sooner::hash_build(write_file("script", "a")) == sooner::hash_build(write_file("script", "copy")));
  CHECK(sooner::hash_build(write_file("script", "a")) != sooner::hash_build(write_file("edited", "b")));
}

TEST(Decoder, decodes_the_mnemonic_length_and_operands) {
  const sooner::Decoder decoder;
  sooner::FullInstruction instruction{};
  // mov %esi, %eax, then ret
  REQUIRE(decoder.decode("\x89\xf0\xc3", instruction));
  CHECK(instruction.mnemonic == ZYDIS_MNEMONIC_MOV);
  CHECK(instruction.length == 2);
  const auto operands = instruction.visible_operands();
  REQUIRE(operands.size() == 2);
  CHECK(decoder.get_enclosing_register(operands[0].reg.value) == ZYDIS_REGISTER_RAX);
  CHECK(sooner::is_written(operands[0]) && !sooner::is_read(operands[0]));
  CHECK(operands[1].reg.value == ZYDIS_REGISTER_ESI);
  CHECK(sooner::is_read(operands[1]) && !sooner::is_written(operands[1]));
}

TEST(Decoder, rejects_empty_truncated_and_invalid_instructions) {
  const sooner::Decoder decoder;
  sooner::Instruction instruction{};
  CHECK(decoder.decode("\xe8\x01\x02\x03\x04", instruction));
  // Opcode 06, push %es, is invalid in 64-bit mode.
  for (const std::string_view bytes : {"", "\xe8\x01\x02\x03", "\x06"})
    CHECK(!decoder.decode(bytes, instruction));
}

TEST(ExceptionTables, finds_the_catch_clause_of_a_function_in_this_executable) {
  const ElfFile file("/proc/self/exe");
  const auto tables = sooner::find_exception_tables(file);
  const auto table = tables.find(get_file_address(symbols_test_catch_int));
  REQUIRE(table != tables.end());
  std::vector<Address> types = sooner::read_exception_table(file, table->second).types;
  std::erase(types, 0);
  REQUIRE(types.size() == 1);
  // Position-independent code refers to the type_info through a pointer.
  const auto* type = reinterpret_cast<const void*>(sooner::list_loaded_modules().front().base + types[0]);
  CHECK(type == &typeid(int) || *static_cast<const void* const*>(type) == &typeid(int));
}

TEST(ExceptionTables, reads_a_complete_table_and_rejects_each_truncation) {
  // The header has 4-byte absolute types that end 16 bytes after its third byte, and LEB128 call sites.
  const std::string header = "\xff\x03\x10\x01\x04";
  // One call site, whose action catches type 2.
  const std::string actions = "\x00\x05\x09\x01\x02\x00"s;
  const std::string table = header + actions + to_bytes(0x5000) + to_bytes(0);
  const ElfFile file(write_file(make_elf({{".gcc_except_table", 0x100, table}})));
  const sooner::ExceptionTable parsed = sooner::read_exception_table(file, 0x100);
  CHECK(parsed.actions == actions);
  CHECK(parsed.types == std::vector<Address>{0x5000, 0});
  for (std::size_t size = 0; size < table.size(); ++size) {
    INFO("size ", size);
    const ElfFile truncated(
        write_file(make_elf({{".gcc_except_table", 0x100, table.substr(0, size)}}), "truncated"));
    CHECK_THROWS_AS(sooner::read_exception_table(truncated, 0x100), std::runtime_error);
  }
}

TEST(Symbolization, an_address_gives_its_function_or_one_empty_frame) {
  const auto frames = sooner::symbolize_address(reinterpret_cast<std::uintptr_t>(symbols_test_catch_int) + 1);
  REQUIRE(!frames.empty());
  CHECK(frames.back().function == "symbols_test_catch_int");
  CHECK(sooner::symbolize_address(0) == std::vector<sooner::Frame>(1));
}

TEST(Symbolization, an_unreadable_module_gives_its_offset_and_a_malformed_line_ends_the_backtrace) {
  const std::string path = sooner::temp_dir() + "/libmissing.so"s;
  CHECK(sooner::symbolize_backtrace("255 " + path + "\ngarbage\n16 " + path + "\n") ==
        std::vector<sooner::Frame>{{"", "libmissing.so+0xff"}});
}

TEST(Symbolization, a_backtrace_from_a_signal_handler_contains_the_interrupted_function) {
  CHECK(sooner::capture_backtrace(backtrace_buffer).empty());
  const auto previous_handler =
      std::signal(SIGUSR1, [](int) { captured_backtrace = sooner::capture_backtrace(backtrace_buffer); });
  symbols_test_raise_signal();
  std::signal(SIGUSR1, previous_handler);
  CHECK(std::ranges::contains(sooner::symbolize_backtrace(captured_backtrace), "symbols_test_raise_signal",
                              &sooner::Frame::function));
}
