#include "lib/sources/test_files/diagnostics.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>

#include "lib/process/children.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/sources/test_files/arguments.hpp"

namespace sooner::filetests {
namespace {

struct Diagnostic {
  /// Whether the diagnostic refers to a source line, and not to the command line.
  bool has_line;
  /// The text, starting at "error:", "warning:", "note:" or "sorry,".
  std::string text;

  [[nodiscard]] bool is_error() const { return text.starts_with("error") || text.starts_with("fatal"); }
};

std::string strip_ansi_escapes(const std::string& text) {
  std::string plain;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t escape_offset = std::min(text.find("\033[", offset), text.size());
    plain.append(text, offset, escape_offset - offset);
    offset = std::min(text.find_first_of("mK", escape_offset), text.size()) + 1;
  }
  return plain;
}

/// GCC prints a note that belongs to another diagnostic as an indented bullet. Returns the text of such a
/// `line`.
std::optional<std::string> parse_nested_note(std::string_view line) {
  const std::size_t indentation = line.find_first_not_of(' ');
  if (indentation == 0 || indentation == std::string_view::npos) return std::nullopt;
  line.remove_prefix(indentation);
  for (const std::string_view bullet : {"• ", "* "}) {
    if (line.starts_with(bullet)) return std::string(line.substr(bullet.size()));
  }
  return std::nullopt;
}

std::vector<Diagnostic> parse_diagnostics(const std::string& output) {
  const Arguments lines = absl::StrSplit(strip_ansi_escapes(output), '\n');
  std::vector<Diagnostic> diagnostics;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string line = ": " + lines[i];
    // GCC indents a quoted source line, and Clang prints a caret below it.
    const bool is_above_caret = i + 1 < lines.size() && absl::StrContains(lines[i + 1], "^") &&
                                lines[i + 1].find_first_not_of(" ^~|") == std::string::npos;
    if (const auto note = parse_nested_note(lines[i]); note && !is_above_caret) {
      diagnostics.push_back({true, "note: " + *note});
      continue;
    }
    std::size_t offset = std::string::npos;
    for (const char* kind :
         {": error: ", ": fatal error: ", ": warning: ", ": note: ", ": sorry, unimplemented: "})
      offset = std::min(offset, line.find(kind));
    if (offset == std::string::npos || lines[i].starts_with(' ') || is_above_caret) continue;
    const std::size_t colon = line.find_last_not_of("0123456789", offset - 1);
    diagnostics.push_back(
        {offset > 0 && colon + 1 < offset && line[colon] == ':' && !lines[i].starts_with('<'),
         line.substr(offset + 2)});
  }
  return diagnostics;
}

std::string find_macro_value(const std::string& macro, const std::string& macros) {
  const std::string start = fmt::format("#define {} ", macro);
  const std::size_t offset = macros.find(start);
  return offset == std::string::npos
             ? ""
             : macros.substr(offset + start.size(), macros.find('\n', offset) - offset - start.size());
}

}  // namespace

std::optional<std::string> get_compiler_failure(int wait_status, const std::string& output,
                                                bool is_expected) {
  if (wait_status == 0) return std::nullopt;
  if (wait_status != W_EXITCODE(1, 0))
    return fmt::format("The compiler {}.", format_wait_status(wait_status));
  for (const char* crash_marker :
       {"internal compiler error", "PLEASE submit a bug report", "Please submit a full bug report"}) {
    if (absl::StrContains(output, crash_marker)) return "The compiler crashed.";
  }
  bool has_rejected = false;
  std::string message = "The compiler failed, but reported no source line.";
  for (const Diagnostic& diagnostic : parse_diagnostics(output)) {
    // An unimplemented compiler feature does not imply that the source is invalid.
    if (diagnostic.text.starts_with("sorry"))
      message = "The compiler could not check the file: " + diagnostic.text;
    if (!diagnostic.is_error() || absl::StrContains(diagnostic.text, "too many errors")) continue;
    const bool is_missing_file =
        diagnostic.text.starts_with("fatal") && (absl::StrContains(diagnostic.text, "No such file") ||
                                                 absl::StrContains(diagnostic.text, "file not found"));
    if (!diagnostic.has_line || (is_missing_file && !is_expected))
      return "The compiler could not check the file: " + diagnostic.text;
    has_rejected = true;
  }
  if (has_rejected) return std::nullopt;
  return message;
}

std::string extract_messages(const std::string& output) {
  std::string text;
  for (const Diagnostic& diagnostic : parse_diagnostics(output)) text += diagnostic.text + '\n';
  return text;
}

std::string get_compiler_property(PlatformProperty property, const std::string& macros) {
  const std::string clang = find_macro_value("__clang_major__", macros);
  if (property == PlatformProperty::compiler) return clang.empty() ? "gcc" : "clang";
  if (property == PlatformProperty::compiler_version)
    return clang.empty() ? find_macro_value("__GNUC__", macros) : clang;
  // For a draft standard, __cplusplus is some date after that of the previous standard.
  const long date = std::strtol(find_macro_value("__cplusplus", macros).c_str(), nullptr, 10);
  constexpr std::array<long, 6> standards{199711, 201103, 201402, 201703, 202002, 202302};
  constexpr std::array names{"98", "11", "14", "17", "20", "23", "26"};
  return names[std::ranges::lower_bound(standards, date) - standards.begin()];
}

}  // namespace sooner::filetests
