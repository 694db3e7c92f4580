#include "lib/symbols/backtrace.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "lib/symbols/modules.hpp"
#include "lib/symbols/symbolizer.hpp"

// A captured frame is one line: its offset in decimal, a space, and the path of its module, which is empty
// for the executable.
namespace sooner {
namespace {

struct UnwindState {
  std::span<char> free_space;
  int remaining_frame_count = 64;
  bool is_past_handler = false;
};

/// Returns null if no loaded module contains `address`.
const link_map* find_module(std::uintptr_t address) {
  dl_find_object object;
  return _dl_find_object(reinterpret_cast<void*>(address), &object) == 0 ? object.dlfo_link_map : nullptr;
}

_Unwind_Reason_Code capture_frame(_Unwind_Context* context, void* data) {
  UnwindState& state = *static_cast<UnwindState*>(data);
  int is_interrupted = 0;
  std::uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
  state.is_past_handler |= is_interrupted != 0;
  if (!state.is_past_handler) return _URC_NO_REASON;
  // A return address belongs to the instruction after the call.
  if (is_interrupted == 0) --address;

  const link_map* module = find_module(address);
  if (module == nullptr) return _URC_END_OF_STACK;
  constexpr std::size_t max_number_length = 22;
  const std::string_view path = module->l_name;
  if (state.remaining_frame_count == 0 || state.free_space.size() < path.size() + max_number_length)
    return _URC_END_OF_STACK;
  --state.remaining_frame_count;
  char* end = std::to_chars(state.free_space.data(), state.free_space.data() + max_number_length,
                            address - module->l_addr)
                  .ptr;
  *end++ = ' ';
  end = std::copy(path.begin(), path.end(), end);
  *end++ = '\n';
  state.free_space = state.free_space.subspan(end - state.free_space.data());
  return _URC_NO_REASON;
}

/// Returns the cached symbolizer of the module at `path`, which is empty for the executable.
Symbolizer& get_symbolizer(const std::string& path) {
  // The map is never destroyed, since a crash may be reported while the process exits.
  static auto& symbolizers = *new std::map<std::string, Symbolizer>;
  if (const auto found = symbolizers.find(path); found != symbolizers.end()) return found->second;
  const std::string file = path.empty() ? "/proc/self/exe" : path;
  const std::vector<Module> modules = list_loaded_modules();
  const auto module = std::ranges::find(modules, file, &Module::path);
  return symbolizers.try_emplace(path, file, module != modules.end() ? module->build_id : "").first->second;
}

}  // namespace

std::vector<Frame> symbolize_address(std::uintptr_t address) {
  const link_map* module = find_module(address);
  if (module == nullptr) return {Frame()};
  return get_symbolizer(module->l_name).find_frames(address - module->l_addr);
}

std::string_view capture_backtrace(std::span<char> buffer, bool is_in_handler) {
  UnwindState state{.free_space = buffer, .is_past_handler = !is_in_handler};
  _Unwind_Backtrace(capture_frame, &state);
  return {buffer.data(), buffer.size() - state.free_space.size()};
}

std::vector<Frame> symbolize_backtrace(std::string_view backtrace, bool (*is_last)(const Frame&)) {
  std::vector<Frame> frames;
  std::istringstream lines{std::string(backtrace)};
  lines.imbue(std::locale::classic());
  std::uintptr_t offset = 0;
  for (std::string path; lines >> offset && lines.get() == ' ' && std::getline(lines, path);) {
    frames.append_range(get_symbolizer(path).find_frames(offset));
    if (is_last != nullptr && is_last(frames.back())) break;
    if (!frames.back().location.empty()) continue;
    frames.back().location =
        fmt::format("{}+{:#x}", path.empty() ? program_invocation_short_name : get_basename(path), offset);
  }
  return frames;
}

}  // namespace sooner
