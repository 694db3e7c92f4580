#include "lib/symbols/debug_info.hpp"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace sooner {
namespace {

/// Returns null if libdw is not installed. It is loaded on demand, because with its dependencies it would be
/// a quarter of every test binary.
void* load_libdw() {
  static void* const library = dlopen("libdw.so.1", RTLD_NOW);
  return library;
}

/// Evaluates to a pointer to `function` in libdw, which must be loaded.
#define SOONER_LIBDW(function)                                   \
  ([] {                                                          \
    static void* const address = dlsym(load_libdw(), #function); \
    return reinterpret_cast<decltype(&function)>(address);       \
  }())

std::vector<Dwarf_Die> list_children(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = SOONER_LIBDW(dwarf_child)(&parent, &child); status == 0;
       status = SOONER_LIBDW(dwarf_siblingof)(&child, &child))
    children.push_back(child);
  return children;
}

/// Returns null if neither `entry` nor its declaration has the attribute `name`.
const char* get_string(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  return SOONER_LIBDW(dwarf_formstring)(SOONER_LIBDW(dwarf_attr_integrate)(&entry, name, &attribute));
}

/// Returns 0 if `entry` lacks the attribute `name`.
Dwarf_Word get_number(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  SOONER_LIBDW(dwarf_formudata)(SOONER_LIBDW(dwarf_attr)(&entry, name, &attribute), &number);
  return number;
}

std::string get_function_name(Dwarf_Die function) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* name = get_string(function, attribute)) return name;
  }
  return {};
}

/// Returns "file:line", with `file` resolved against the directory in which `unit` was compiled. The result
/// is empty if `file` is null or `line` is 0.
std::string format_location(Dwarf_Die unit, const char* file, Dwarf_Word line) {
  if (file == nullptr || line == 0) return {};
  const char* directory = get_string(unit, DW_AT_comp_dir);
  return fmt::format("{}:{}", (std::filesystem::path(directory != nullptr ? directory : "") / file).string(),
                     line);
}

std::string get_call_site(Dwarf_Die unit, Dwarf_Die inlined_call) {
  Dwarf_Files* files = nullptr;
  if (SOONER_LIBDW(dwarf_getsrcfiles)(&unit, &files, nullptr) != 0) return {};
  return format_location(
      unit, SOONER_LIBDW(dwarf_filesrc)(files, get_number(inlined_call, DW_AT_call_file), nullptr, nullptr),
      get_number(inlined_call, DW_AT_call_line));
}

/// With -gsplit-dwarf, `unit` is a skeleton with the ranges and the line table, and the rest is in another
/// file.
Dwarf_Die get_full_unit(Dwarf_Die unit) {
  std::uint8_t type = 0;
  Dwarf_Die split_unit{};
  SOONER_LIBDW(dwarf_cu_info)(unit.cu, nullptr, &type, nullptr, &split_unit, nullptr, nullptr, nullptr);
  return type == DW_UT_skeleton && split_unit.addr != nullptr ? split_unit : unit;
}

/// Appends the inlined calls below `scope` that contain `address`, outermost first.
void add_inlined_calls(Dwarf_Die scope, Address address, std::vector<Dwarf_Die>& chain) {
  for (Dwarf_Die child : list_children(scope)) {
    if (SOONER_LIBDW(dwarf_haspc)(&child, address) != 1) continue;
    if (SOONER_LIBDW(dwarf_tag)(&child) == DW_TAG_inlined_subroutine) chain.push_back(child);
    add_inlined_calls(child, address, chain);
    return;
  }
}

}  // namespace

bool can_read_debug_info() { return load_libdw() != nullptr; }

void DebugInfo::Closer::operator()(Dwarf* dwarf) const { SOONER_LIBDW(dwarf_end)(dwarf); }

std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& path) {
  if (load_libdw() == nullptr) return nullptr;
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  auto info = std::make_unique<DebugInfo>();
  info->dwarf_.reset(SOONER_LIBDW(dwarf_begin)(descriptor, DWARF_C_READ));
  // Clang emits no .debug_aranges, so the units are indexed here.
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (SOONER_LIBDW(dwarf_get_units)(info->dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) ==
         0)
    add_ranges(entry, info->units_);
  // The file is mapped by now. A descriptor that stayed open would count as a test's leak.
  if (info->dwarf_) SOONER_LIBDW(elf_cntl)(SOONER_LIBDW(dwarf_getelf)(info->dwarf_.get()), ELF_C_FDREAD);
  close(descriptor);
  return info->units_.empty() ? nullptr : std::move(info);
}

void DebugInfo::add_ranges(Dwarf_Die entry, std::vector<Range>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t offset = SOONER_LIBDW(dwarf_ranges)(&entry, 0, &base, &begin, &end); offset > 0;
       offset = SOONER_LIBDW(dwarf_ranges)(&entry, offset, &base, &begin, &end)) {
    // The linker gives discarded code the address 0.
    if (begin != 0) ranges.push_back({begin, end, entry});
  }
}

void DebugInfo::add_functions(Dwarf_Die parent, std::vector<Range>& functions) {
  // A definition may be nested in a namespace, a class or, as for a lambda, another function.
  for (Dwarf_Die child : list_children(parent)) {
    if (SOONER_LIBDW(dwarf_tag)(&child) == DW_TAG_subprogram) add_ranges(child, functions);
    add_functions(child, functions);
  }
}

std::vector<Dwarf_Die> DebugInfo::find_call_chain(Dwarf_Die unit, Address address) {
  const auto [functions, is_new] = functions_.try_emplace(unit.addr);
  if (is_new) add_functions(get_full_unit(unit), functions->second);
  for (const Range& function : functions->second) {
    if (address < function.begin || address >= function.end) continue;
    std::vector chain{function.entry};
    add_inlined_calls(function.entry, address, chain);
    return chain;
  }
  return {};
}

std::vector<std::pair<Address, Address>> DebugInfo::find_unit_ranges(Address address) const {
  const auto containing = std::ranges::find_if(
      units_, [&](const Range& range) { return address >= range.begin && address < range.end; });
  std::vector<std::pair<Address, Address>> ranges;
  for (const Range& range : units_) {
    if (containing != units_.end() && range.entry.addr == containing->entry.addr)
      ranges.emplace_back(range.begin, range.end);
  }
  return ranges;
}

std::pair<DebugInfo::Range*, std::string> DebugInfo::find_line(Address address) {
  // Every unit that has a copy of an inline function may claim its address. The linker keeps the first copy.
  for (Range& unit : units_) {
    if (address < unit.begin || address >= unit.end) continue;
    Dwarf_Line* row = SOONER_LIBDW(dwarf_getsrc_die)(&unit.entry, address);
    int line = 0;
    if (SOONER_LIBDW(dwarf_lineno)(row, &line) == 0)
      return {&unit, format_location(unit.entry, SOONER_LIBDW(dwarf_linesrc)(row, nullptr, nullptr), line)};
  }
  return {};
}

std::string DebugInfo::find_location(Address address) { return find_line(address).second; }

std::vector<Frame> DebugInfo::find_frames(Address address) {
  const auto [unit, location] = find_line(address);
  if (unit == nullptr) return {};
  std::vector<Frame> frames{{"", location}};
  for (std::vector chain = find_call_chain(unit->entry, address); !chain.empty(); chain.pop_back()) {
    frames.back().function = get_function_name(chain.back());
    if (chain.size() > 1) frames.push_back({"", get_call_site(unit->entry, chain.back())});
  }
  return frames;
}

}  // namespace sooner
