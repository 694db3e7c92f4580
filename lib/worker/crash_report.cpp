#include "lib/worker/crash_report.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/scoped_info.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/symbols/backtrace.hpp"
#include "lib/symbols/demangle.hpp"

namespace sooner {
namespace {

using namespace std::string_view_literals;

/// Returns the demangled `symbol`. A name that one of the macros has generated reads as the user wrote it.
std::string format_function_name(const std::string& symbol) {
  constexpr std::size_t max_size = 200;
  std::string name = symbol.starts_with("_Z") ? demangle_symbol(symbol.c_str()) : symbol;
  if (name.contains("sooner_")) {
    absl::StrReplaceAll({{"sooner_test_", ""},
                         {"_dot_", "."},
                         {"::SoonerTest", ""},
                         {"::sooner_body()", ""},
                         {"sooner_body", "the test body"},
                         {"sooner_fixture_", ""},
                         {"::type::", "::"},
                         {"sooner_set_up", "SET_UP"},
                         {"sooner_tear_down", "TEAR_DOWN"},
                         {"sooner_one_time_set_up", "FIXTURE_SET_UP"},
                         {"sooner_one_time_tear_down", "FIXTURE_TEAR_DOWN"}},
                        &name);
  }
  // The optimizer may have inlined the body into its invoker.
  if (constexpr std::string_view invoker = "void* sooner::detail::invoke_test<"; name.starts_with(invoker))
    name = name.substr(invoker.size(), name.rfind(">(") - invoker.size());
  absl::StrReplaceAll({{"(anonymous namespace)::", ""}}, &name);
  if (name.size() > max_size) name.replace(max_size, std::string::npos, "...");
  return name.empty() ? "?" : name;
}

/// Whether `frame` is one through which sooner or GoogleTest calls the user's code.
bool is_framework_frame(const Frame& frame) {
  // These are parts of mangled names, so they must change with the classes.
  constexpr std::array parts{"6sooner12TestExecutor", "6sooner13BatchExecutor", "6sooner10googletest",
                             "6sooner8platform13call_observed", "ExceptionsInMethodIfSupported"};
  return std::ranges::any_of(parts, [&](const char* part) { return frame.function.contains(part); });
}

/// Whether `frame` is in sooner's library or in one of its templates.
bool is_own_frame(const Frame& frame) {
  constexpr std::array prefixes{"_ZN6sooner", "_ZNK6sooner", "_ZZN6sooner"};
  constexpr std::array directories{"lib/runtime/checks", "lib/worker/crash_report", "lib/symbols/backtrace",
                                   "include/sooner/"};
  return std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return frame.function.starts_with(prefix); }) ||
         std::ranges::any_of(directories, [&](const char* path) { return frame.location.contains(path); });
}

/// Whether `frame` is the body of a test or of a hook, and no lambda in one.
bool is_body_frame(const Frame& frame) {
  constexpr std::array names{"sooner_body", "sooner_set_up", "sooner_tear_down", "sooner_one_time_",
                             "sooner_worker_"};
  return !frame.function.starts_with("_ZZ") &&
         std::ranges::any_of(names, [&](const char* name) { return frame.function.contains(name); });
}

/// Removes the frames above the code that threw or checked, and those below the test's body.
void trim_to_user_frames(const BacktraceCaptured& backtrace, std::vector<Frame>& frames) {
  if (backtrace.cause == BacktraceCaptured::Cause::exception) {
    const auto is_thrower = [](const Frame& frame) {
      return frame.function.contains("__cxa_throw") || frame.function.contains("__cxa_rethrow") ||
             frame.function.contains("rethrow_exception") || frame.function.contains("__throw_");
    };
    frames.erase(frames.begin(), std::ranges::find_if_not(std::ranges::find_if(frames, is_thrower),
                                                          frames.end(), is_thrower));
  } else {
    frames.erase(frames.begin(), std::ranges::find_if_not(frames, is_own_frame));
  }
  if (const auto body = std::ranges::find_if(frames, is_body_frame); body != frames.end())
    frames.erase(body + 1, frames.end());
  while (frames.size() > 1 && is_own_frame(frames.back()) && !frames.back().function.contains("invoke_test"))
    frames.pop_back();
}

std::string format_callers(const BacktraceCaptured& backtrace, std::span<const Frame> frames) {
  constexpr std::size_t max_caller_count = 6;
  // The helper itself has no frame if the check was its tail call, which only a line number can show.
  const std::string line_suffix = fmt::format(":{}", backtrace.location.line);
  if (!frames.empty() && (frames.front().location.ends_with(line_suffix) ||
                          !frames.front().location.contains(':') || !is_body_frame(frames.front())))
    frames = frames.subspan(1);
  std::string text;
  for (const Frame& frame : frames | std::views::take(max_caller_count))
    append_line(text,
                fmt::format("  called from {} at {}", format_function_name(frame.function), frame.location));
  if (!frames.empty() && !frames.front().location.contains(':'))
    text += " (compile with -g for line numbers)";
  return text;
}

void record_frames(BacktraceCaptured::Cause cause, SourceLocation location = {}) {
  std::array<char, 8192> buffer;
  const std::string_view frames = capture_backtrace(buffer, cause == BacktraceCaptured::Cause::signal);
  record_event(BacktraceCaptured{gettid() == getpid() ? 0 : gettid(), frames, cause, location});
}

}  // namespace

void record_open_scopes() {
  if (const detail::CheckSite check = get_open_check()) {
    std::array<char, 1024> buffer;
    std::size_t size = 0;
    const std::string_view text = get_site_text(check);
    for (const std::string_view part :
         {"  in "sv, text.substr(1, 500), " at "sv, std::string_view(text.end() + 1)})
      size += part.copy(buffer.data() + size, buffer.size() - size);
    record_event(BacktraceSymbolized{{buffer.data(), size}});
  }
  constexpr std::size_t max_scope_count = 50;
  if (const std::list<InfoScope>* const scopes = get_open_info()) {
    for (const InfoScope& scope : *scopes | std::views::take(max_scope_count))
      record_event(BacktraceSymbolized{std::string_view(scope.line).substr(1)});
  }
}

void record_backtrace() {
  record_open_scopes();
  record_frames(BacktraceCaptured::Cause::signal);
}

void record_throw_site() { record_frames(BacktraceCaptured::Cause::exception); }

void platform::record_callers(SourceLocation location) {
  record_frames(BacktraceCaptured::Cause::failed_check, location);
}

std::string format_backtrace(const BacktraceCaptured& backtrace) {
  std::vector<Frame> frames = symbolize_backtrace(backtrace.frames, is_framework_frame);
  const auto framework = std::ranges::find_if(frames, is_framework_frame);
  const bool is_complete = framework != frames.end();
  frames.erase(framework, frames.end());
  while (frames.size() > 1 && frames.back().location.contains("include/sooner/")) frames.pop_back();
  if (backtrace.cause != BacktraceCaptured::Cause::signal) {
    trim_to_user_frames(backtrace, frames);
    // A stripped binary has no names to show.
    if (!is_complete || frames.empty()) return "";
    if (backtrace.cause == BacktraceCaptured::Cause::failed_check) return format_callers(backtrace, frames);
  }
  std::string text = backtrace.cause == BacktraceCaptured::Cause::exception ? "Thrown at:"
                     : backtrace.thread_id == 0 ? "Backtrace:"
                                                : fmt::format("Backtrace of thread {}:", backtrace.thread_id);
  for (const auto repeats : frames | std::views::chunk_by(std::equal_to())) {
    text +=
        fmt::format("\n  {} at {}", format_function_name(repeats.front().function), repeats.front().location);
    if (repeats.size() > 1) text += fmt::format(" ({} times)", repeats.size());
  }
  if (!can_read_debug_info()) text += "\nInstall libdw (Debian: libdw1) to see files and lines.";
  return text;
}

}  // namespace sooner
