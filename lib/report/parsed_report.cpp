#include "lib/report/parsed_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uintmax_t max_file_size = std::uintmax_t{4} << 30;
constexpr std::size_t max_line_size = 256 << 20;
constexpr int max_depth = 16;
/// An object that keeps its keys in order takes time quadratic in their number.
constexpr std::size_t max_value_count = 10'000;

/// As std::getline, but stops after more than max_line_size bytes.
bool read_line(std::istream& file, std::string& line) {
  line.clear();
  std::array<char, 1024> chunk{};
  while (line.size() <= max_line_size) {
    file.getline(chunk.data(), chunk.size());
    const bool has_newline = file.good();
    line.append(chunk.data(), file.gcount() - (has_newline ? 1 : 0));
    if (has_newline) return true;
    if (file.eof() || file.bad()) return !line.empty();
    file.clear();
  }
  return true;
}

Json parse_event(const std::string& line) {
  if (line.size() > max_line_size)
    throw std::runtime_error(fmt::format("a line may have at most {} MB", max_line_size >> 20));
  std::size_t value_count = 0;
  return Json::parse(line, [&](int depth, Json::parse_event_t event, const Json& /*value*/) {
    using enum Json::parse_event_t;
    if (event == value || event == object_start || event == array_start) ++value_count;
    if (depth > max_depth)
      throw std::runtime_error(fmt::format("a line may nest at most {} deep", max_depth));
    if (value_count > max_value_count)
      throw std::runtime_error(fmt::format("a line may have at most {} values", max_value_count));
    return true;
  });
}

/// Calls `visit` for each event of the report at `path`. Throws UsageError if the report is unreadable,
/// invalid or incomplete, or if `visit` throws.
void for_each_event(const std::string& path,
                    const std::function<void(const std::string& kind, const Json& event)>& visit) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw UsageError(fmt::format("cannot read the report {}: {}.", path, std::strerror(errno)));
  const auto check_size = [&](std::uintmax_t size) {
    if (size > max_file_size)
      throw UsageError(
          fmt::format("the report {} is larger than the limit of {} GB.", path, max_file_size >> 30));
  };
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    check_size(std::filesystem::file_size(path));

  std::string kind;
  std::size_t line_number = 0;
  std::uintmax_t byte_count = 0;
  for (std::string line; read_line(file, line);) {
    ++line_number;
    byte_count += line.size() + 1;
    check_size(byte_count);
    if (line.find_first_not_of(" \t\r\xef\xbb\xbf") == std::string::npos) continue;
    try {
      const Json event = parse_event(line);
      const std::string previous_kind = std::exchange(kind, event.at("event"));
      if (previous_kind.empty() != (kind == "start") || previous_kind == "summary")
        throw std::runtime_error(
            "the first event must be the only start, and the last event the only summary");
      visit(kind, event);
    } catch (const std::exception& error) {
      // The parser's message quotes its last token, which may be as long as the line.
      throw UsageError(fmt::format("{}:{}: invalid jsonl report: {}", path, line_number,
                                   std::string_view(error.what()).substr(0, 300)));
    }
  }
  if (file.bad()) throw UsageError(fmt::format("cannot read the report {}: {}.", path, std::strerror(errno)));
  if (kind != "summary")
    throw UsageError(
        fmt::format("{} ends without a summary. Its run was killed, or is still running.", path));
}

Duration read_duration(const Json& event, const char* key) {
  constexpr double max_milliseconds = 3e12;  // About 100 years.
  const double milliseconds = event.value(key, 0.0);
  if (milliseconds < 0 || milliseconds > max_milliseconds)
    throw std::runtime_error(fmt::format("{} is out of range", key));
  return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>(milliseconds));
}

Verdict read_verdict(const Json& event) {
  const auto* const found =
      std::ranges::find(all_verdicts, event.at("verdict").get<std::string>(), get_verdict_name);
  if (found == all_verdicts.end()) throw std::runtime_error("unknown verdict " + event.at("verdict").dump());
  return *found;
}

TestInfo read_test(const Json& event, TestCatalog& catalog) {
  static const ProgramInfo program;
  static const TestOrigin origin{.program = &program};
  TestMetadata& metadata = catalog.metadata.emplace_back();
  metadata.summary = copy_to_arena(event.value("summary", ""));
  for (const Json& tag : event.value("tags", Json()))
    metadata.tags.push_back(copy_to_arena(tag.get<std::string>()));
  for (const Json& bug : event.value("bugs", Json()))
    metadata.bugs.push_back(copy_to_arena(bug.get<std::string>()));
  const Json parameters = event.value("parameters", Json::object());
  for (const auto& parameter : parameters.items())
    metadata.parameters.push_back({parameter.key(), parameter.value()});
  if (event.contains("disabled")) metadata.disabled = "";

  TestDeclaration& declaration = catalog.declarations.emplace_back(
      copy_to_arena(escape_to_single_line(event.at("name").get<std::string>())),
      parse_location(copy_to_arena(event.value("location", ""))));
  const std::string fixture = event.value("fixture", "");
  if (!fixture.empty() && fixture.size() < declaration.name.size())
    declaration.suite_name_size = fixture.size();
  const std::string_view name = declaration.get_name_in_suite();
  metadata.family = {declaration.get_suite_name(), name.substr(0, name.find('/')), name.contains('/')};
  return {.name = declaration.name,
          .declaration = &declaration,
          .metadata = &metadata,
          .origin = &origin,
          .number = event.value("number", 0U)};
}

TestFinished read_result(const Json& event) {
  TestFinished result;
  result.verdict = read_verdict(event);
  result.duration = read_duration(event, "duration_ms");
  result.start_time = read_duration(event, "started_ms");
  result.worker = event.value("worker", 0U);
  result.message = event.at("message");
  result.output = event.at("output");
  result.reason = event.value("reason", "");
  result.note = event.value("note", "");
  result.restart_reason = event.value("worker_cost", "");
  result.attempt_count = event.value("attempts", 1U);
  result.is_flaky = event.value("flaky", false);
  result.is_order_dependent = event.value("order_dependent", false);
  result.is_interrupted = event.value("interrupted", false);
  if (const std::string location = event.value("failure_location", ""); !location.empty())
    result.problems = {copy_problem({.message = "", .location = parse_location(location)})};
  result.last_output = event.value("last_output", "");
  for (const Json& attempt : event.value("failed_attempts", Json()))
    result.failed_attempts.push_back(
        {attempt.at("number"), read_verdict(attempt), attempt.at("message"), attempt.at("output")});
  const Json properties = event.value("properties", Json::object());
  for (const auto& property : properties.items())
    result.properties.push_back({PropertyScope::test, property.key(), property.value()});
  return result;
}

}  // namespace

ParsedReport parse_report(const std::string& path, TestCatalog& catalog, std::deque<TestInfo>& tests) {
  ParsedReport report;
  report.path = path;
  for_each_event(path, [&](const std::string& kind, const Json& event) {
    if (kind == "start") {
      report.start = {
          event.at("tests"), event.at("workers"), copy_to_arena(event.at("policy").get<std::string>()), {}};
      if (event.contains("shard"))
        report.start.shard = {event["shard"], event.at("shards"), event.at("split")};
    } else if (kind == "test") {
      TestFinished& result = report.results.emplace_back(read_result(event));
      result.test = &tests.emplace_back(read_test(event, catalog));
    } else if (kind == "run_failure") {
      report.failures.push_back({event.at("where"), event.at("message"), event.at("output")});
    } else if (kind == "note") {
      report.notes.push_back({event.at("message")});
    } else if (kind == "summary") {
      report.finish.elapsed = read_duration(event, "duration_ms");
      report.finish.stopped_by = event.value("stopped_by", "");
      report.finish.exit_code = event.at("exit_code");
      if (report.results.size() != report.start.test_count)
        throw std::runtime_error(fmt::format("expected {}, found {}",
                                             format_count(report.start.test_count, "test event"),
                                             report.results.size()));
    }
  });
  return report;
}

std::map<std::string, Duration, std::less<>> read_durations(const std::string& path) {
  std::map<std::string, Duration, std::less<>> durations;
  for_each_event(path, [&](const std::string& kind, const Json& event) {
    if (kind == "test" && read_verdict(event) != Verdict::not_run)
      durations[event.at("name")] = read_duration(event, "duration_ms");
  });
  return durations;
}

}  // namespace sooner
