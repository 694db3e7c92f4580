#include "lib/impact/sanitizer_settings.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "lib/runner/text.hpp"

// NOLINTBEGIN(readability-redundant-declaration): a sanitizer's own headers do not make them weak.
extern "C" {
// Every sanitizer's runtime defines this one.
[[gnu::weak]] void __sanitizer_set_report_path(const char* path);

[[gnu::weak]] const char* __asan_default_options();
[[gnu::weak]] const char* __hwasan_default_options();
[[gnu::weak]] const char* __lsan_default_options();
[[gnu::weak]] const char* __msan_default_options();
[[gnu::weak]] const char* __tsan_default_options();
[[gnu::weak]] const char* __ubsan_default_options();
[[gnu::weak]] const char* __asan_default_suppressions();
[[gnu::weak]] const char* __lsan_default_suppressions();
[[gnu::weak]] const char* __tsan_default_suppressions();
}
// NOLINTEND(readability-redundant-declaration)

namespace sooner::impact {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view separators = " ,:\n\t\r";

struct Option {
  std::string_view name;
  std::string_view value;
};

/// Removes the first `name=value` from `text` and returns it. The value may be quoted.
std::optional<Option> take_option(std::string_view& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  std::string_view name = text.substr(0, equals);
  name.remove_prefix(name.find_last_of(separators) + 1);
  text.remove_prefix(equals + 1);
  std::string_view terminators = separators;
  if (text.starts_with('"') || text.starts_with('\'')) {
    terminators = text.substr(0, 1);
    text.remove_prefix(1);
  }
  const std::string_view value = text.substr(0, text.find_first_of(terminators));
  text.remove_prefix(std::min(text.size(), value.size() + 1));
  return Option{name, value};
}

std::string read_regular_file(const std::string& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return {};
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void add_files(std::string_view options, const fs::path& executable, std::vector<std::string>& paths) {
  while (const std::optional<Option> option = take_option(options)) {
    if (option->value.empty()) continue;
    if (option->name == "suppressions") {
      paths.emplace_back(option->value);
      // The runtime also looks for a relative path beside the executable.
      if (!option->value.starts_with('/')) paths.push_back(executable.parent_path() / option->value);
    } else if (option->name == "include" || option->name == "include_if_exists") {
      const std::string path = absl::StrReplaceAll(
          std::string(option->value),
          {{"%b", executable.filename().string()}, {"%d", executable.parent_path().string()}});
      if (std::ranges::contains(paths, path)) continue;
      paths.push_back(path);
      add_files(read_regular_file(path), executable, paths);
    }
  }
}

}  // namespace

std::string get_sanitizer_defaults() {
  std::string text;
  for (const auto function :
       {__asan_default_options, __hwasan_default_options, __lsan_default_options, __msan_default_options,
        __tsan_default_options, __ubsan_default_options, __asan_default_suppressions,
        __lsan_default_suppressions, __tsan_default_suppressions}) {
    const char* result = function != nullptr ? function() : nullptr;
    if (result != nullptr) text += result;
    text += '\n';
  }
  return text;
}

std::vector<std::string> list_sanitizer_files(std::string_view options, const std::string& executable) {
  std::vector<std::string> paths;
  add_files(options, executable, paths);
  return paths;
}

std::vector<Input> list_sanitizer_inputs(InputTracker& input_tracker) {
  if (__sanitizer_set_report_path == nullptr) return {};
  std::vector<Input> inputs{input_tracker.capture_input(Access::Kind::sanitizer_defaults, "")};
  std::string options = get_sanitizer_defaults();
  for (const std::string sanitizer : {"ASAN", "HWASAN", "LSAN", "MSAN", "RTSAN", "TSAN", "TYSAN", "UBSAN"}) {
    const std::string options_variable = sanitizer + "_OPTIONS";
    inputs.push_back(input_tracker.capture_input(Access::Kind::variable, options_variable));
    // Suppressions match the names that the symbolizer gives.
    inputs.push_back(input_tracker.capture_input(Access::Kind::variable, sanitizer + "_SYMBOLIZER_PATH"));
    options += get_environment_variable(options_variable.c_str());
    options += '\n';
  }
  std::error_code ignored;
  const std::string executable = fs::read_symlink("/proc/self/exe", ignored);
  for (const std::string& path : list_sanitizer_files(options, executable))
    inputs.push_back(input_tracker.capture_input(Access::Kind::opened, path));
  return inputs;
}

}  // namespace sooner::impact
