#include "lib/impact/fingerprints.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "lib/impact/adjacent_duplicates.hpp"
#include "lib/impact/hooks.hpp"
#include "lib/impact/registration.hpp"
#include "lib/impact/symbol_names.hpp"
#include "lib/process/current_process.hpp"
#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace {

using Kind = Symbol::Kind;

template <class Visitor>
void for_each_symbol_in_parallel(const ProgramImage& program, const Visitor& visit) {
  constexpr std::uint32_t chunk_size = 32;
  std::atomic<std::uint32_t> next = 0;
  const auto process_chunks = [&] {
    auto image = program.images.begin();
    for (std::uint32_t first = next.fetch_add(chunk_size); first < program.symbol_count;
         first = next.fetch_add(chunk_size)) {
      for (std::uint32_t index = first; index < std::min(first + chunk_size, program.symbol_count); ++index) {
        while (index - image->first_index >= image->symbols.size()) ++image;
        visit(*image, image->symbols[index - image->first_index], index);
      }
    }
  };
  std::vector<std::future<void>> futures(count_available_cores() - 1);
  for (auto& future : futures) future = std::async(std::launch::async, process_chunks);
  process_chunks();
  for (auto& future : futures) future.get();
}

void throw_if_unnamed_code(const Target& target) {
  const ModuleImage& image = *target.image;
  const ElfFile::Section* section = image.file.find_section_by_address(target.address);
  if (section == nullptr || !section->is_code()) return;
  // An unreachable case may have its label in the padding after a function.
  constexpr std::string_view padding_first_bytes = "\x90\x66\x0f\xcc";
  if (padding_first_bytes.find(image.file.get_bytes_at(target.address).front()) != std::string_view::npos &&
      image.find_symbol_at(target.address - 1) != nullptr) {
    return;
  }
  throw std::runtime_error(fmt::format("{} has code without a symbol, as if it were partly stripped",
                                       image.module.name.empty() ? "the binary" : image.module.name));
}

ProgramScan scan_program(const ProgramImage& program, const Decoder& decoder) {
  ProgramScan scan{program, decoder};
  scan.codes.resize(program.symbol_count);
  for_each_symbol_in_parallel(program,
                              [&](const ModuleImage& image, const Symbol& symbol, std::uint32_t index) {
                                if (symbol.is_code())
                                  scan.codes[index] = decode_function(program, image, symbol, decoder);
                                if (scan.codes[index].uses_got_offsets) throw_unsupported_code_model(image);
                              });

  scan.is_referenced.resize(program.symbol_count);
  for (const ModuleImage& image : program.images) scan.literals.emplace(&image, image);
  const auto add_reference = [&](const Target& target, Reference::Use use) {
    if (target.symbol != nullptr)
      scan.codes[target.image->get_index(*target.symbol)].add_label(target.address - target.symbol->address);
    if (target.symbol != nullptr && target.address == target.symbol->address) {
      scan.is_referenced[target.image->get_index(*target.symbol)] = true;
    } else if (target.symbol == nullptr && target.image != nullptr) {
      throw_if_unnamed_code(target);
      scan.literals.at(target.image).add_reference(target.address, use);
      if (const Symbol* table = find_table_after_padding(target))
        scan.is_referenced[target.image->get_index(*table)] = true;
    }
  };
  for (const FunctionCode& code : scan.codes) {
    for (const Reference& reference : code.references) add_reference(reference.target, reference.use);
  }
  for (const ModuleImage& image : program.images) {
    for (const ModuleImage::Pointer& pointer : image.pointers)
      add_reference(program.resolve_pointer(image, pointer), Reference::Use::address);
  }
  for (auto& [image, literals] : scan.literals) {
    literals.sort_references();
    std::vector<Address> destinations;
    for (const Symbol& symbol : image->symbols) {
      for (const Reference& reference : scan.codes[image->get_index(symbol)].references) {
        if (reference.use == Reference::Use::relative_table)
          std::ranges::copy(literals.get_destinations(reference.target, symbol),
                            std::back_inserter(destinations));
      }
    }
    for (const Address address : destinations)
      add_reference(program.resolve(*image, address), Reference::Use::address);
    literals.sort_references();
  }
  return scan;
}

/// Returns whether `symbol` only passes the list of one file's globals to AddressSanitizer. That list changes
/// with every literal, and each global in it has its own fingerprint.
bool is_asan_registration(const ProgramScan& scan, const ModuleImage& image, const Symbol& symbol) {
  if (!starts_with_any(symbol.name, {"_sub_I_00099_", "_sub_D_00099_", "asan.module_"})) return false;
  bool calls_asan = false;
  for (const Reference& reference : scan.codes[image.get_index(symbol)].references) {
    if (reference.use != Reference::Use::branch) continue;
    if (!reference.target.name.starts_with("__asan_")) return false;
    calls_asan = true;
  }
  return calls_asan;
}

Fingerprint compute_fingerprint(const ProgramScan& scan, const ModuleImage& image, const Symbol& symbol) {
  Fingerprint result{symbol.key};
  FingerprintBuilder builder(scan, result);
  if (is_asan_registration(scan, image, symbol)) return result;
  if (symbol.kind == Kind::object || symbol.kind == Kind::literal) {
    builder.add(symbol.size);
    builder.add_data(image, symbol.address, image.get_bytes(symbol));
    // The program's copy of a library's variable has no bytes of its own.
    for (const ModuleImage::Pointer& pointer : image.get_pointers_in(symbol.address, symbol.address + 1)) {
      if (pointer.type == R_X86_64_COPY) builder.add(scan.program.resolve_pointer(image, pointer));
    }
  } else if (symbol.kind == Kind::function || symbol.kind == Kind::fragment) {
    if (is_registrar(symbol.name)) {
      add_initialiser(scan, image, symbol, builder);
    } else {
      builder.add_function(image, symbol);
    }
    result.is_opaque |= is_hooked(symbol.name);
    result.contains_data = scan.codes[image.get_index(symbol)].contains_data;
    result.first_label_offset = scan.codes[image.get_index(symbol)].first_label_offset;
  }
  std::ranges::sort(result.edges);
  erase_adjacent_duplicates(result.edges);
  return result;
}

Fingerprint compute_thread_locals_fingerprint(const ProgramScan& scan) {
  Fingerprint result{.key = hash("thread-locals"), .display_name = "the initial value of a thread_local"};
  FingerprintBuilder builder(scan, result);
  for (const ModuleImage& image : scan.program.images) {
    for (const ElfFile::Section& section : image.file.sections()) {
      if ((section.flags & SHF_TLS) != 0) builder.add_data(image, section.address, section.bytes);
    }
  }
  return result;
}

/// Adds the functions that the dynamic loader calls for `image`.
void add_loader_calls(const ProgramScan& scan, const ModuleImage& image, FingerprintBuilder& builder) {
  for (const ElfFile::Section& section : image.file.sections()) {
    if (section.type != SHT_INIT_ARRAY && section.type != SHT_FINI_ARRAY && section.type != SHT_PREINIT_ARRAY)
      continue;
    for (const ModuleImage::Pointer& pointer : image.get_pointers_in(section.address, section.end())) {
      const Target target = scan.program.resolve_pointer(image, pointer);
      if (target.symbol == nullptr) continue;
      if (is_asan_registration(scan, *target.image, *target.symbol)) {
        builder.add("a file with AddressSanitizer");
      } else if (target.symbol->kind == Kind::initialiser) {
        add_initialiser(scan, *target.image, *target.symbol, builder);
      } else {
        builder.add(target);
        builder.add_edge(target.image->get_index(*target.symbol), DependencyEdge::Kind::uses);
      }
    }
  }
}

/// Adds the names of the system libraries' functions that `image` interposes. A new `malloc` or `operator
/// new` takes effect although no caller has changed.
void add_interposed_functions(const ProgramImage& program, const ModuleImage& image,
                              FingerprintBuilder& builder) {
  std::vector<void*> handles;
  for (const Module& library : program.system_libraries) {
    if (void* handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD)) handles.push_back(handle);
  }
  Hash unordered_hash = 0;
  for (const ElfFile::Symbol& symbol : image.file.read_symbols(SHT_DYNSYM)) {
    // Weak symbols are copies of inline functions, and variables are copy relocations.
    if (symbol.binding != STB_GLOBAL || symbol.type != STT_FUNC) continue;
    const std::string name(symbol.name);
    if (std::ranges::any_of(handles, [&](void* handle) { return dlsym(handle, name.c_str()) != nullptr; }))
      unordered_hash += hash(symbol.name);
  }
  builder.add(unordered_hash);
}

}  // namespace

Fingerprints compute_fingerprints(const ProgramImage& program) {
  const Decoder decoder;
  const ProgramScan scan = scan_program(program, decoder);
  Fingerprints fingerprints;
  fingerprints.resize(program.symbol_count);
  for_each_symbol_in_parallel(program,
                              [&](const ModuleImage& image, const Symbol& symbol, std::uint32_t index) {
                                fingerprints[index] = compute_fingerprint(scan, image, symbol);
                              });
  fingerprints.push_back(compute_thread_locals_fingerprint(scan));

  Fingerprint startup_fingerprint{.key = hash("start-up"),
                                  .display_name = "a static initialiser or the set of libraries"};
  FingerprintBuilder builder(scan, startup_fingerprint);
  fingerprints.emplace_back();
  const auto add_component = [&](const std::string& display_name, std::string_view identity) {
    builder.add(display_name);
    builder.add_edge(static_cast<std::uint32_t>(fingerprints.size()), DependencyEdge::Kind::uses);
    fingerprints.push_back({.key = hash(display_name), .hash = hash(identity), .display_name = display_name});
  };
  add_component("sooner itself", program.images.front().sooner_build);
  for (const Module& library : program.system_libraries)
    add_component(std::string(library.name), library.identity);
  for (const ModuleImage& image : program.images) {
    add_loader_calls(scan, image, builder);
    add_interposed_functions(program, image, builder);
  }
  fingerprints[Fingerprints::get_startup_index(program)] = std::move(startup_fingerprint);
  return fingerprints;
}

}  // namespace sooner::impact
