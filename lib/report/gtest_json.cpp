// The document that --gtest_output=json asks for. The format has no error verdict, so errors count as
// failures.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/report/document.hpp"

namespace sooner {
namespace {

using Json = nlohmann::ordered_json;

std::string format_seconds(Duration duration) {
  return fmt::format("{:.3f}s", std::chrono::duration<double>(duration).count());
}

Json make_group(std::string_view name, const Totals& totals, const std::string& timestamp) {
  Json group{{"name", name},
             {"tests", totals.test_count},
             {"failures", totals.failure_count + totals.error_count},
             {"disabled", totals.disabled_count},
             {"errors", 0},
             {"timestamp", timestamp + 'Z'},
             {"time", format_seconds(totals.duration)}};
  for (const auto& [key, value] : totals.properties) group.emplace(key, value);
  return group;
}

Json make_case(const RunReport& report, std::string_view suite_name, const CaseReport& test_case) {
  Json entry{{"name", test_case.name},
             {"file", test_case.location.file},
             {"line", test_case.location.line},
             {"status", test_case.is_disabled ? "NOTRUN" : "RUN"},
             {"result", absl::AsciiStrToUpper(std::string(get_gtest_result(test_case)))},
             {"timestamp", format_timestamp(report, test_case.start_time) + 'Z'},
             {"time", format_seconds(test_case.duration)},
             {"classname", suite_name}};
  for (const auto& [key, value] : test_case.attributes) entry.emplace(key, value);
  for (const auto& [key, value] : test_case.properties) entry.emplace(key, value);
  for (const std::string& failure : test_case.failures)
    entry["failures"].push_back({{"failure", failure}, {"type", ""}});
  if (test_case.is_skipped_or_not_run() && !test_case.is_disabled)
    entry["skipped"].push_back({{"message", fmt::format("{}:{}\n{}\n", test_case.location.file,
                                                        test_case.location.line, test_case.message)}});
  return entry;
}

void write_json(const RunReport& report, OutputStream& out) {
  const std::string timestamp = format_timestamp(report);
  Json root = make_group("AllTests", report.totals, timestamp);
  root["testsuites"] = Json::array();
  for (const SuiteReport& suite : report.suites) {
    Json group = make_group(suite.name, suite.totals, timestamp);
    group["testsuite"] = Json::array();
    for (const CaseReport& test_case : suite.cases)
      group["testsuite"].push_back(make_case(report, suite.name, test_case));
    root["testsuites"].push_back(std::move(group));
  }
  out.write(root.dump(2, ' ', false, Json::error_handler_t::replace));
  out.write("\n");
}

}  // namespace

std::unique_ptr<Listener> make_gtest_json(OutputStream out, const Selection& tests,
                                          const ReportSettings& /*settings*/) {
  return make_document_report(std::move(out), tests, write_json);
}

}  // namespace sooner
