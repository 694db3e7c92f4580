// Classifies addresses as user code or data: in the program or its libraries, but not in system libraries or
// sooner.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/symbols/modules.hpp"

namespace sooner::weave {

struct UserAddressRanges {
  struct Range {
    std::uintptr_t start;
    std::uintptr_t size;

    [[nodiscard]] bool has(std::uintptr_t address) const { return address - start < size; }
  };

  static bool has(const std::vector<Range>& ranges, std::uintptr_t address) {
    for (const Range& range : ranges) {
      if (range.has(address)) return true;
    }
    return false;
  }

  std::vector<Range> code;
  std::vector<Range> variables;
  /// The memory of all modules that is read-only once they are loaded.
  std::vector<Range> constants;
  /// The part of the scanning thread's stack that certainly holds the variables of a test.
  Range host_stack;
};

/// The ranges of the last scan, or null before the first scenario.
extern constinit UserAddressRanges* user_address_ranges;
/// Rebuilds `user_address_ranges` from the modules that are currently loaded.
void scan_user_address_ranges();

inline bool is_user_code(const void* code) {
  return UserAddressRanges::has(user_address_ranges->code, reinterpret_cast<std::uintptr_t>(code)) &&
         !is_sooner_code(code);
}

/// Returns whether `address` is in a writable segment of a user module, which persists across schedules.
inline bool is_user_static_data(std::uintptr_t address) {
  return UserAddressRanges::has(user_address_ranges->variables, address);
}

}  // namespace sooner::weave
