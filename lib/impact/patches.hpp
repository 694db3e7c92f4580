// Traces which functions execute. Five bytes at the start of each function are replaced by a call to a stub,
// which sets the function's flag, restores the bytes and executes them. A function therefore has overhead
// only on its first call in a process.
#pragma once

#include <optional>
#include <span>

#include "lib/impact/trace.hpp"

namespace sooner::impact {

constexpr std::size_t patch_size = 5;

/// A patch that has been applied. Storing `value` to `word` applies it again.
struct AppliedPatch {
  std::uint64_t* word;
  std::uint64_t value;
};

/// Returns the offset at which the function at `address` can be patched, or nullopt if there is none.
/// `available_bytes` is the function's code and the padding after it.
std::optional<std::uint8_t> find_patch_offset(std::uint64_t address, std::string_view available_bytes);

/// Applies the patches in `trace` to this process, and returns whether that succeeded. An executed function's
/// flag is set to `mark`. No other thread may be running. It may be called before static initialisers have
/// run.
bool patch_functions(Trace& trace, Trace::Mark mark);
/// As above, for `modules` and `patches` as in a Trace. `flags` and `applied` are indexed by the patches'
/// IDs. `applied` receives each patch, unless it is null.
bool patch_functions(const Trace::Patches* modules, std::span<const Trace::Patch> patches,
                     std::uint8_t* flags, AppliedPatch* applied);
void set_mark(Trace::Mark mark);

}  // namespace sooner::impact
