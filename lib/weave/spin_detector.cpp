#include "lib/weave/spin_detector.hpp"

#include <unwind.h>

#include <bit>
#include <string_view>
#include <utility>

namespace sooner::weave {
namespace {

struct UnwindState {
  const void* code;
  const char* top;
  std::size_t state_hash = 0;
};

std::size_t hash_bytes(const void* bytes, std::size_t size) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), size});
}

_Unwind_Reason_Code hash_matching_frame(_Unwind_Context* frame, void* data) {
  UnwindState& unwind_state = *static_cast<UnwindState*>(data);
  if (_Unwind_GetIP(frame) != reinterpret_cast<std::uintptr_t>(unwind_state.code)) return _URC_NO_REASON;
  // These are the DWARF numbers of the callee-saved registers.
  std::array<_Unwind_Word, 6> registers{3, 6, 12, 13, 14, 15};
  for (_Unwind_Word& word : registers) word = _Unwind_GetGR(frame, static_cast<int>(word));
  const auto* stack = reinterpret_cast<const char*>(_Unwind_GetCFA(frame));
  constexpr std::ptrdiff_t max_stack_bytes = 64 << 10;
  if (unwind_state.top - stack <= max_stack_bytes)
    unwind_state.state_hash =
        hash_bytes(registers.data(), sizeof registers) ^ hash_bytes(stack, unwind_state.top - stack);
  return _URC_END_OF_STACK;
}

}  // namespace

void SpinDetector::record_repeat(Visit& visit, const void* code, WriteCounts write_counts, bool is_thorough,
                                 const char* top) {
  // Hashing the state takes microseconds. Most cycles appear within a few iterations, once stale stack
  // contents have been overwritten, and others once a backoff has reached its maximum.
  constexpr std::uint32_t max_thorough_iteration = 4096;
  const std::uint32_t iteration = ++visit.iteration_count;
  const bool is_hashed = std::has_single_bit(iteration) || std::has_single_bit(iteration + 1) ||
                         (is_thorough && iteration <= max_thorough_iteration);
  if (visit.write_counts.own_write_count != write_counts.own_write_count) {
    visit = {write_counts, iteration};
  } else if (is_hashed && !visit.is_cycle) {
    UnwindState unwind_state{code, top};
    _Unwind_Backtrace(hash_matching_frame, &unwind_state);
    std::size_t hash = unwind_state.state_hash;
    for (const std::uintptr_t address : tracked_words_) {
      if (hash != 0 && address != 0)
        hash = hash * 31 + hash_bytes(reinterpret_cast<const void*>(address), sizeof address);
    }
    visit.is_cycle = hash != 0 && (hash == visit.last_hash || hash == visit.anchor_hash);
    visit.last_hash = hash;
    if (std::has_single_bit(iteration)) visit.anchor_hash = hash;
  }
  is_in_cycle_ = visit.is_cycle;
  iteration_count_ = visit.iteration_count;
}

}  // namespace sooner::weave
