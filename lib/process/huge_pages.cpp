#include "lib/process/huge_pages.hpp"

#include <absl/strings/str_split.h>
#include <linux/mman.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <utility>

#include "lib/process/proc_files.hpp"

namespace sooner {

void collapse_to_huge_pages() {
  constexpr std::uintptr_t huge_page_size = 2 << 20;
  constexpr std::uintptr_t page_size = 4096;
  const std::vector<std::string> mappings = absl::StrSplit(read_proc_file("/proc/self/maps"), '\n');
  for (const std::string& mapping : mappings) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    if (!mapping.contains(" rw-p 00000000 00:00 0 ") ||
        std::sscanf(mapping.c_str(), "%" SCNxPTR "-%" SCNxPTR, &begin, &end) != 2)
      continue;
    // A sanitizer reserves terabytes, of which it uses little.
    if (end - begin > std::uintptr_t{16} << 30) continue;
    std::array<unsigned char, huge_page_size / page_size> is_resident{};
    for (std::uintptr_t start = (begin + huge_page_size - 1) / huge_page_size * huge_page_size;
         start + huge_page_size <= end; start += huge_page_size) {
      void* const address = reinterpret_cast<void*>(start);
      if (mincore(address, huge_page_size, is_resident.data()) == 0 &&
          std::cmp_greater(std::ranges::count(is_resident, 1), is_resident.size() / 2))
        madvise(address, huge_page_size, MADV_COLLAPSE);
    }
  }
}

}  // namespace sooner
