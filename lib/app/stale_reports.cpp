#include "lib/app/stale_reports.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "lib/app/toml_file.hpp"
#include "lib/runner/text.hpp"
#include "lib/runner/text_file.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

std::string read_prefix(const std::string& path) {
  std::string prefix(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(prefix.data(), std::ssize(prefix));
  prefix.resize(file.gcount());
  return prefix;
}

bool is_console_log(std::string_view prefix) {
  const std::string_view line = prefix.substr(0, prefix.find('\n'));
  if (line.starts_with("Running ") && line.contains(" worker") && line.contains(" order")) return true;
  // GoogleTest's banner may follow a colour code, a note or the line that gtest_main prints.
  const bool has_gtest_start = line.starts_with("[==========]") || line.starts_with('\033') ||
                               line.starts_with("Note: ") || line.starts_with("Running main() from ");
  return has_gtest_start && prefix.contains("[==========]");
}

bool is_github_log(std::string_view prefix) {
  if (prefix.starts_with("::error ") || prefix.starts_with("::warning ")) return prefix.contains("title=");
  const std::size_t digit_count = std::min(prefix.find_first_not_of("0123456789"), prefix.size());
  return digit_count > 0 && prefix.substr(digit_count).starts_with(" passed, ");
}

struct Request {
  Strings reports;
  std::string config_path;
  /// Every other argument. Any of them may name an input, such as a jsonl report for --timings or a merge.
  Strings input_paths;
  bool is_run = true;
};

Request scan_arguments(const Strings& arguments) {
  constexpr std::size_t max_edit_distance = 2;
  Request request;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    const std::string flag = argument.substr(0, argument.find('='));
    std::string value;
    if (flag != argument) {
      value = argument.substr(flag.size() + 1);
      request.input_paths.push_back(value);
    } else if (index + 1 < arguments.size()) {
      value = arguments[index + 1];
    }
    request.input_paths.push_back(argument);

    const bool is_mistyped_report = flag.starts_with('-') && value.contains(':') &&
                                    compute_edit_distance(flag, "--report") <= max_edit_distance;
    if (flag == "--report" || is_mistyped_report) request.reports.push_back(value);
    if (flag == "--config") request.config_path = value;
    if (flag == "--list" || flag == "--explain" || flag == "--list-policies" || flag == "--bisect")
      request.is_run = false;
  }
  return request;
}

void add_config_settings(const std::string& path, Request& request) {
  // A pipe cannot be read a second time.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return;
  const bool is_overridden = !request.reports.empty();
  std::string text;
  try {
    text = read_text_file(path, "config file");
  } catch (const std::runtime_error&) {
    // The file is too large or is not UTF-8, but its first settings may be readable.
    text = normalize_newlines(read_prefix(path));
  }
  for (const Setting& setting : recover_settings(text)) {
    if (setting.key == "report" && !is_overridden) request.reports.append_range(setting.values);
    if (setting.key == "timings") request.input_paths.append_range(setting.values);
  }
}

}  // namespace

bool is_sooner_report(std::string_view prefix) {
  if (prefix.starts_with("<?xml")) return prefix.contains("?>\n<testsuites name=\"AllTests\"");
  if (prefix.starts_with("<!DOCTYPE html>")) return prefix.contains("<title>sooner</title>");
  return prefix.starts_with(R"({"event":"start","tests":)") ||
         prefix.starts_with(R"({"event":"test_info")") || prefix.starts_with("{\n  \"name\": \"AllTests\"") ||
         prefix.starts_with("TAP version 1") || is_console_log(prefix) || is_github_log(prefix);
}

bool is_same_file(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code ignored;
  return fs::absolute(first).lexically_normal() == fs::absolute(second).lexically_normal() ||
         (fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored));
}

void remove_sooner_report(const std::string& path) {
  // Such a path refers to an open descriptor, whose file the caller may be appending to.
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/")) return;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || !is_sooner_report(read_prefix(path))) return;
  if (fs::is_symlink(path, ignored) || !fs::remove(path, ignored)) fs::resize_file(path, 0, ignored);
}

StaleReportGuard::StaleReportGuard(std::span<const std::string> arguments, Sources sources)
    : arguments_(std::from_range, arguments), exception_count_(std::uncaught_exceptions()) {
  if (sources == Sources::arguments) return;
  report_variable_ = get_environment_variable("SOONER_REPORT");
  config_variable_ = get_environment_variable("SOONER_CONFIG");
  timings_variable_ = get_environment_variable("SOONER_TIMINGS");
  bazel_report_path_ = get_environment_variable("XML_OUTPUT_FILE");
}

StaleReportGuard::~StaleReportGuard() {
  if (std::uncaught_exceptions() == exception_count_) return;
  try {
    remove_reports();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sooner: cannot remove the previous reports: %s\n",
                 escape_control_characters(error.what()).c_str());
  }
}

void StaleReportGuard::remove_reports() const {
  Request request = scan_arguments(arguments_);
  if (!request.is_run) return;
  request.input_paths.push_back(timings_variable_);
  if (request.reports.empty() && !report_variable_.empty()) request.reports.push_back(report_variable_);
  add_config_settings(request.config_path.empty() ? config_variable_ : request.config_path, request);
  request.reports.push_back("junit:" + bazel_report_path_);

  for (const std::string& report : request.reports) {
    const std::size_t colon = report.find(':');
    if (colon == std::string::npos) continue;
    const std::string path = report.substr(colon + 1);
    const auto is_report_path = [&](const std::string& input) { return is_same_file(path, input); };
    if (std::ranges::none_of(request.input_paths, is_report_path)) remove_sooner_report(path);
  }
}

}  // namespace sooner
