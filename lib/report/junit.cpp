// JUnit's XML, with the attributes that GoogleTest adds to it.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <pugixml.hpp>

#include "lib/report/document.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

/// Returns `text` with escapes for what XML forbids: invalid UTF-8, control characters, U+FFFE and U+FFFF.
std::string escape_forbidden_characters(std::string_view text) {
  return absl::StrReplaceAll(escape_control_characters(text),
                             {{"\xef\xbf\xbe", "\\ufffe"}, {"\xef\xbf\xbf", "\\uffff"}});
}

void set_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = escape_forbidden_characters(value).c_str();
}

void set_time(pugi::xml_node node, Duration duration) {
  set_attribute(node, "time", fmt::format("{:.6f}", std::chrono::duration<double>(duration).count()));
}

template <class Pairs>
void add_properties(pugi::xml_node parent, const Pairs& properties) {
  if (properties.empty()) return;
  pugi::xml_node list = parent.append_child("properties");
  for (const auto& [key, value] : properties) {
    const pugi::xml_node property = list.append_child("property");
    set_attribute(property, "name", key);
    set_attribute(property, "value", value);
  }
}

pugi::xml_node add_group(pugi::xml_node parent, const char* element, std::string_view name,
                         const Totals& totals, std::string_view timestamp) {
  pugi::xml_node group = parent.append_child(element);
  set_attribute(group, "name", name);
  group.append_attribute("tests") = totals.test_count;
  group.append_attribute("failures") = totals.failure_count;
  group.append_attribute("errors") = totals.error_count;
  group.append_attribute("skipped") = totals.skipped_count;
  group.append_attribute("disabled") = totals.disabled_count;
  set_time(group, totals.duration);
  set_attribute(group, "timestamp", timestamp);
  add_properties(group, totals.properties);
  return group;
}

pugi::xml_node add_outcome(pugi::xml_node test_case, const char* element, std::string_view message) {
  constexpr std::size_t max_attribute_size = 1000;
  const pugi::xml_node outcome = test_case.append_child(element);
  set_attribute(outcome, "message", message.substr(0, find_character_start(message, max_attribute_size)));
  return outcome;
}

const char* get_outcome_element(Verdict verdict) {
  switch (verdict) {
    case Verdict::failed: return "failure";
    case Verdict::error: return "error";
    default: return "skipped";
  }
}

void add_case(pugi::xml_node suite_node, std::string_view suite_name, const CaseReport& test_case) {
  pugi::xml_node node = suite_node.append_child("testcase");
  set_attribute(node, "name", test_case.name);
  set_attribute(node, "classname", suite_name);
  for (const auto& [name, value] : test_case.attributes) set_attribute(node, name.c_str(), value);
  if (!test_case.location.file.empty()) {
    set_attribute(node, "file", test_case.location.file);
    node.append_attribute("line") = test_case.location.line;
  }
  set_attribute(node, "status",
                test_case.is_disabled || test_case.verdict == Verdict::not_run ? "notrun" : "run");
  set_attribute(node, "result", get_gtest_result(test_case));
  set_time(node, test_case.duration);
  add_properties(node, test_case.properties);
  if (test_case.verdict != Verdict::passed)
    add_outcome(node, get_outcome_element(test_case.verdict), test_case.message).text() =
        escape_forbidden_characters(test_case.message).c_str();
  // Maven Surefire defines flakyFailure, flakyError, rerunFailure and rerunError.
  for (const FailedAttempt& attempt : test_case.failed_attempts) {
    const std::string element = fmt::format("{}{}", test_case.verdict == Verdict::passed ? "flaky" : "rerun",
                                            attempt.verdict == Verdict::failed ? "Failure" : "Error");
    pugi::xml_node outcome = add_outcome(node, element.c_str(), attempt.message);
    set_attribute(outcome, "type", get_verdict_name(attempt.verdict));
    outcome.append_child("stackTrace").text() = escape_forbidden_characters(attempt.message).c_str();
    if (!attempt.output.empty())
      outcome.append_child("system-out").text() = escape_forbidden_characters(attempt.output).c_str();
  }
  if (!test_case.output.empty())
    node.append_child("system-out").text() = escape_forbidden_characters(test_case.output).c_str();
}

struct XmlWriter final : pugi::xml_writer {
  explicit XmlWriter(OutputStream& stream) : out(stream) {}
  void write(const void* bytes, std::size_t size) override {
    out.write({static_cast<const char*>(bytes), size});
  }
  OutputStream& out;
};

void write_xml(const RunReport& report, OutputStream& out) {
  const std::string timestamp = format_timestamp(report);
  pugi::xml_document xml;
  const pugi::xml_node root = add_group(xml, "testsuites", "AllTests", report.totals, timestamp);
  for (const SuiteReport& suite : report.suites) {
    const pugi::xml_node suite_node = add_group(root, "testsuite", suite.name, suite.totals, timestamp);
    for (const CaseReport& test_case : suite.cases) add_case(suite_node, suite.name, test_case);
  }
  XmlWriter writer(out);
  xml.save(writer, "  ");
}

}  // namespace

std::unique_ptr<Listener> make_junit(OutputStream out, const Selection& tests,
                                     const ReportSettings& /*settings*/) {
  return make_document_report(std::move(out), tests, write_xml);
}

}  // namespace sooner
