// The segments of the loaded modules. No function here allocates, or depends on a static initializer.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>

namespace sooner {

constexpr std::uintptr_t page_size = 4096;
constexpr std::uintptr_t align_down_to_page(std::uintptr_t address) { return address - address % page_size; }

using Segment = ElfW(Phdr);

inline std::span<const Segment> get_segments(const dl_phdr_info& module) {
  return {module.dlpi_phdr, module.dlpi_phnum};
}

/// Calls `visit` with the dl_phdr_info of the executable, and then of each library in symbol lookup order.
template <class Visit>
void for_each_module(Visit visit) {
  const auto call = [](dl_phdr_info* module, std::size_t /*size*/, void* erased) {
    (*static_cast<Visit*>(erased))(*module);
    return 0;
  };
  dl_iterate_phdr(call, &visit);
}

}  // namespace sooner
