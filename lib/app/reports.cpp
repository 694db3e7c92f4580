#include "lib/app/reports.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "lib/app/stale_reports.hpp"
#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

struct Format {
  std::string_view name;
  decltype(&make_console) make;
  /// A log is human-readable and may share stdout with other text. A document is written atomically.
  enum Kind { log, stream, document } kind;
};

constexpr std::array formats{Format{"console", make_console, Format::log},
                             Format{"jsonl", make_jsonl, Format::stream},
                             Format{"junit", make_junit, Format::document},
                             Format{"tap", make_tap, Format::document},
                             Format{"github", make_github, Format::document},
                             Format{"html", make_html, Format::document},
                             Format{"gtest", make_gtest_console, Format::log},
                             Format{"gtest-json", make_gtest_json, Format::document}};

struct Request {
  const Format* format;
  /// Empty for stdout.
  std::string path;
};

Request parse_request(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string name = text.substr(0, colon);
  const auto* format = std::ranges::find(formats, name, &Format::name);
  if (format == formats.end()) {
    throw UsageError(
        fmt::format("there is no report format '{}'. The formats are: {}.", name, list_report_formats()));
  }
  if (text.ends_with(':')) throw UsageError(fmt::format("--report {} lacks a file after its colon.", text));
  return {format, colon == std::string::npos ? "" : text.substr(colon + 1)};
}

std::filesystem::path normalize_path(const std::string& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

/// Throws UsageError unless a report can be written to `path`. An existing file is not modified.
void check_writable(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  int error = 0;
  if (fs::is_directory(path, ignored)) {
    error = EISDIR;
  } else if (fs::exists(path, ignored)) {
    if (access(path.c_str(), W_OK) != 0) error = errno;
  } else {
    OutputStream::open_file(path);
    if (!fs::is_symlink(path, ignored)) fs::remove(path, ignored);
  }
  if (error != 0)
    throw UsageError(fmt::format("cannot write the report to {}: {}.", path, std::strerror(error)));
}

OutputStream open_stream(const Request& request) {
  const Format::Kind kind = request.format->kind;
  if (request.path.empty())
    return kind == Format::log ? OutputStream::share_stdout() : OutputStream::take_stdout();
  return kind == Format::document ? OutputStream::open_atomic_file(request.path)
                                  : OutputStream::open_file(request.path);
}

}  // namespace

std::string list_report_formats() {
  std::string names;
  for (const Format& format : formats) {
    if (!names.empty()) names += ", ";
    names += format.name;
  }
  return names;
}

bool needs_exclusive_stdout(std::string_view request) {
  return std::ranges::any_of(
      formats, [&](const Format& format) { return format.name == request && format.kind != Format::log; });
}

std::string_view get_stdout_format(const std::vector<std::string>& requests, const std::string& console) {
  const auto found =
      std::ranges::find_if(requests, [](const std::string& text) { return !text.contains(':'); });
  return found != requests.end() ? *found : console;
}

OutputStream open_report_stream(const std::string& request) { return open_stream(parse_request(request)); }

void check_report_request(const std::string& request) { parse_request(request); }

void remove_stale_reports(const std::vector<std::string>& request_texts,
                          const std::vector<std::string>& protected_paths) {
  for (const std::string& text : request_texts) {
    const std::string path = parse_request(text).path;
    if (std::ranges::any_of(protected_paths,
                            [&](const std::string& other) { return is_same_file(path, other); }))
      throw UsageError(fmt::format(
          "--report {} would overwrite the history, an input or the program. Give it another file.", text));
    remove_sooner_report(path);
  }
}

std::vector<std::unique_ptr<Listener>> open_reports(const std::vector<std::string>& request_texts,
                                                    const Selection& tests, const ReportSettings& settings) {
  std::vector<Request> requests;
  std::set<std::filesystem::path> used_paths;
  for (const std::string& text : request_texts) {
    const std::string& path = requests.emplace_back(parse_request(text)).path;
    if (!used_paths.insert(path.empty() ? "" : normalize_path(path)).second) {
      throw UsageError(fmt::format("two reports would go to {}. Give each its own file, as FORMAT:FILE.",
                                   path.empty() ? "stdout" : path));
    }
  }
  // Opening a report truncates its file, which a run that is rejected for a later report must not do.
  for (const Request& request : requests) {
    if (!request.path.empty()) check_writable(request.path);
  }
  if (!used_paths.contains("")) requests.push_back(parse_request(settings.console));

  std::vector<std::unique_ptr<Listener>> reports;
  reports.reserve(requests.size());
  for (const Request& request : requests)
    reports.push_back(request.format->make(open_stream(request), tests, settings));
  return reports;
}

}  // namespace sooner
