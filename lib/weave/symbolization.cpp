#include "lib/weave/symbolization.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <map>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/text.hpp"
#include "lib/symbols/backtrace.hpp"
#include "lib/symbols/bytes.hpp"
#include "lib/symbols/demangle.hpp"
#include "lib/weave/user_address_ranges.hpp"

namespace sooner::weave {

const std::vector<SourceFrame>& symbolize_return_address(const void* return_address) {
  static auto& cache = *new std::map<const void*, std::vector<SourceFrame>>;
  const auto [entry, is_new] = cache.try_emplace(return_address);
  if (!is_new || !is_user_code(return_address)) return entry->second;
  for (const Frame& frame : symbolize_address(reinterpret_cast<std::uintptr_t>(return_address) - 1)) {
    const auto [file, line] = parse_location(frame.location);
    entry->second.push_back({simplify_symbol_name(frame.function), std::string(file), line});
  }
  return entry->second;
}

bool SourceFrame::is_library_frame() const {
  return line == 0 || contains(file, "include/c++/") || contains(file, "include/sooner/") ||
         file.starts_with("/usr/include/");
}

std::string simplify_symbol_name(const std::string& symbol) {
  std::string full_name =
      symbol.starts_with("_Z") ? demangle_symbol(symbol.c_str()) : symbol.substr(0, symbol.find('.'));
  absl::StrReplaceAll({{"(anonymous namespace)::", ""}, {"operator ", "operator\1"}, {") const", ")"}},
                      &full_name);
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < full_name.size(); ++i) {
    const char character = full_name[i];
    if (depth == 0 && name.ends_with("operator")) {
      // The brackets of an operator are part of its name.
      const std::size_t end =
          full_name.find_first_of(character == '(' || character == '<' ? "( " : "(<", i + 1);
      name += full_name.substr(i, end - i);
      i = std::min(end, full_name.size()) - 1;
    } else if (character == '<' || character == '(' || character == '[') {
      ++depth;
    } else if (character == '>' || character == ')' || character == ']') {
      --depth;
    } else if (depth == 0 && character == ' ' && i + 1 < full_name.size() &&
               std::isalpha(full_name[i + 1]) + (full_name[i + 1] == '_') > 0) {
      // The preceding text was the return type.
      name.clear();
    } else if (depth == 0 && character != ' ' && character != '&') {
      name += character;
    }
  }
  return absl::StrReplaceAll(name, {{"\1", " "}});
}

std::vector<const SourceFrame*> symbolize_location(const Execution& schedule, CodeLocation location) {
  std::vector<const SourceFrame*> frames;
  const auto add = [&](const void* return_address) {
    for (const SourceFrame& frame : symbolize_return_address(return_address)) frames.push_back(&frame);
  };
  add(location.code);
  for (std::uint32_t call = location.call; call != 0; call = schedule.calls[call].caller)
    add(schedule.calls[call].return_address);
  return frames;
}

const SourceFrame* find_accessing_frame(const Execution& schedule, CodeLocation location) {
  for (const SourceFrame* frame : symbolize_location(schedule, location)) {
    if (frame->line != 0 && !contains(frame->file, "include/c++/") &&
        !contains(frame->file, "include/sooner/"))
      return frame;
  }
  return nullptr;
}

std::string format_location(const Execution& schedule, CodeLocation location, bool includes_directory) {
  const std::vector<const SourceFrame*> frames = symbolize_location(schedule, location);
  auto frame = std::ranges::find_if_not(frames, &SourceFrame::is_library_frame);
  if (frame == frames.end()) frame = std::ranges::find_if(frames, &SourceFrame::line);
  if (frame == frames.end())
    return frames.empty() || frames.front()->function.empty() ? "?" : frames.front()->function;
  const std::string_view file = (*frame)->file;
  return fmt::format("{}:{}", includes_directory ? file : get_basename(file), (*frame)->line);
}

std::string find_variable_name(const void* address) {
  const auto address_value = reinterpret_cast<std::uintptr_t>(address);
  if (!is_user_static_data(address_value)) return {};
  const std::string symbol = symbolize_address(address_value).back().function;
  if (symbol.starts_with("_ZGV")) return {};
  const std::string name = simplify_symbol_name(symbol.substr(0, symbol.find('@')));
  // The symbol of a function-local static includes the name of the enclosing function.
  const bool is_local = symbol.starts_with("_ZZ") && !name.starts_with("std::");
  return is_local ? name.substr(name.rfind(':') + 1) : name;
}

}  // namespace sooner::weave
