#include "lib/weave/user_address_ranges.hpp"

#include "lib/symbols/segments.hpp"

namespace sooner::weave {

constinit UserAddressRanges* user_address_ranges = nullptr;

void scan_user_address_ranges() {
  if (user_address_ranges == nullptr) user_address_ranges = new UserAddressRanges;
  user_address_ranges->code.clear();
  user_address_ranges->variables.clear();
  user_address_ranges->constants.clear();
  user_address_ranges->host_stack = {reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), page_size};
  for_each_module([](const dl_phdr_info& module) {
    for (const Segment& segment : get_segments(module)) {
      if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0))
        user_address_ranges->constants.push_back({module.dlpi_addr + segment.p_vaddr, segment.p_memsz});
    }
    if (is_system_library_path(module.dlpi_name)) return;
    for (const Segment& segment : get_segments(module)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) == 0) continue;
      auto& ranges =
          (segment.p_flags & PF_X) != 0 ? user_address_ranges->code : user_address_ranges->variables;
      ranges.push_back({module.dlpi_addr + segment.p_vaddr, segment.p_memsz});
    }
  });
}

}  // namespace sooner::weave
