#include "lib/impact/recording_conditions.hpp"

#include "lib/impact/impact_analysis.hpp"
#include "lib/symbols/segments.hpp"

extern "C" {
// Every sanitizer's runtime defines the first, and weave defines the second.
// NOLINTNEXTLINE(readability-redundant-declaration)
[[gnu::weak]] void __sanitizer_set_report_path(const char* path);
[[gnu::weak]] void __tsan_init();
}

namespace sooner::impact {
namespace {

using namespace std::chrono_literals;

/// A patch changes its return address, which a shadow stack forbids.
bool has_shadow_stack() {
  std::uint64_t pointer = 0;
#ifdef __x86_64__
  // Without a shadow stack this instruction does nothing.
  asm volatile("rdsspq %0" : "+r"(pointer));
#endif
  return pointer != 0;
}

}  // namespace

std::optional<std::string> find_recording_obstacle() {
  if (has_shadow_stack()) return "code cannot be patched with a shadow stack";
  return find_unsupported_reason();
}

bool is_instrumented() { return __sanitizer_set_report_path != nullptr || __tsan_init != nullptr; }

Duration estimate_analysis_time() {
  constexpr Duration fixed_time = 4ms;
  constexpr Duration time_per_byte = 20ns;
  // sooner's own code is not analyzed.
  std::int64_t code_size = &__start_sooner_text[0] - &__stop_sooner_text[0];
  for_each_module([&](const dl_phdr_info& module) {
    if (is_system_library_path(module.dlpi_name)) return;
    for (const Segment& segment : get_segments(module)) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        code_size += static_cast<std::int64_t>(segment.p_memsz);
    }
  });
  return fixed_time + code_size * time_per_byte;
}

}  // namespace sooner::impact
