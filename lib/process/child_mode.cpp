// The value of SOONER_CHILD is seven decimal fields, separated by spaces: the mode, the parent's process id,
// the four descriptors and the trace descriptor. The last field is blank after it has been erased.
#include "lib/process/child_mode.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <utility>

namespace sooner {
namespace {

constexpr const char* variable_name = "SOONER_CHILD";
constexpr std::string_view entry_prefix = "SOONER_CHILD=";

struct ParsedValue {
  ChildRequest request;
  pid_t parent_id = 0;
  /// The offset of the trace descriptor's field in the value.
  std::size_t trace_offset = 0;
};

/// Parses a value of SOONER_CHILD, with no allocation or locale. Returns nothing if `text` is malformed.
std::optional<ParsedValue> parse_value(std::string_view text) {
  const char* position = text.data();
  const char* const end = text.data() + text.size();
  std::array<int, 6> fields{};
  for (int& field : fields) {
    const auto [field_end, error] = std::from_chars(position, end, field);
    if (error != std::errc() || field_end == end || *field_end != ' ') return std::nullopt;
    position = field_end + 1;
  }
  if (fields[0] < 0 || fields[0] > std::to_underlying(ChildMode::startup_probe)) return std::nullopt;

  ParsedValue value{{static_cast<ChildMode>(fields[0]), {fields[2], fields[3], fields[4], fields[5]}},
                    fields[1],
                    static_cast<std::size_t>(position - text.data())};
  const bool is_trace_erased = text.find_first_not_of(' ', value.trace_offset) == std::string_view::npos;
  if (is_trace_erased) return value;
  const auto [field_end, error] = std::from_chars(position, end, value.request.trace_descriptor);
  if (error != std::errc() || field_end != end) return std::nullopt;
  return value;
}

void set_descriptor_flags(int descriptor, int flags) {
  if (descriptor >= 0) fcntl(descriptor, F_SETFD, flags);
}

}  // namespace

void export_child_request(const ChildRequest& request) {
  for (const int descriptor : request.descriptors) set_descriptor_flags(descriptor, 0);
  set_descriptor_flags(request.trace_descriptor, 0);
  const std::string value = fmt::format("{} {} {} {}", std::to_underlying(request.mode), getppid(),
                                        fmt::join(request.descriptors, " "), request.trace_descriptor);
  setenv(variable_name, value.c_str(), 1);
}

ChildRequest take_child_request() {
  const char* text = std::getenv(variable_name);
  if (text == nullptr) return {};
  const std::optional<ParsedValue> value = parse_value(text);
  unsetenv(variable_name);
  if (!value) return {};
  if (value->request.mode == ChildMode::test_server && value->parent_id != getppid()) return {};
  for (const int descriptor : value->request.descriptors) set_descriptor_flags(descriptor, FD_CLOEXEC);
  return value->request;
}

int take_trace_descriptor(char** environment) {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(entry_prefix)) continue;
    char* text = *entry + entry_prefix.size();
    const std::optional<ParsedValue> value = parse_value(text);
    if (!value) return -1;
    // A NUL would split the entry in two in /proc/self/environ.
    for (char* character = text + value->trace_offset; *character != '\0'; ++character) *character = ' ';
    return value->request.trace_descriptor;
  }
  return -1;
}

}  // namespace sooner
