#include "lib/sources/frameworks/xml_parser.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace sooner {
namespace {

using Kind = FrameworkEvent::Kind;

constexpr std::size_t max_element_size = 1 << 20;

/// Returns the message for an element that reports a failure, or else nothing.
std::optional<std::string> describe_failure(pugi::xml_node node) {
  const std::string_view tag = node.name();
  const std::string_view type = node.attribute("type").value();
  if (tag == "Exception") {
    return (node.attribute("crash").as_bool() ? "" : "Uncaught exception: ") + get_trimmed_text(node);
  }
  if (tag == "Failure" || tag == "FatalErrorCondition") return get_trimmed_text(node);
  if (tag == "Message" && type != "WARNING") return get_trimmed_text(node.child("Text"));
  if (tag != "Expression" || node.attribute("success").as_bool() || type.starts_with("WARN"))
    return std::nullopt;

  std::string message = fmt::format("{}({}) failed", type, get_trimmed_text(node.child("Original")));
  for (const pugi::xml_node child : node.children()) {
    const std::string_view name = child.name();
    if (name == "FatalErrorCondition") return get_trimmed_text(child);
    if (name == "Original") continue;
    const std::string_view label = name == "Expanded" ? "value" : name == "Info" ? "with" : name;
    message += fmt::format("\n  {}: {}", label, get_trimmed_text(child));
  }
  return message;
}

/// Adds the failures below `parent`, each with `context`, the names of the sections around it.
void collect_problems(pugi::xml_node parent, const std::string& context, int depth,
                      std::vector<Problem>& problems) {
  constexpr int max_depth = 100;
  std::string info;
  for (const pugi::xml_node node : parent.children()) {
    const std::string_view tag = node.name();
    if (problems.size() >= max_problem_count) return;
    if (tag == "Info") {
      info += "\n  with: " + get_trimmed_text(node);
    } else if ((tag == "Section" || tag == "SubCase") && depth < max_depth) {
      collect_problems(node, concat(context, "\n  in: ", node.attribute("name").value()), depth + 1,
                       problems);
    } else if (const std::optional<std::string> message = describe_failure(node)) {
      problems.push_back({ProblemKind::failed_check, concat(*message, info, context),
                          node.attribute("filename").value(), node.attribute("line").as_int()});
      info.clear();
    }
  }
}

Verdict get_verdict(pugi::xml_node result) {
  // The first attribute is Catch2's and the second doctest's, whose older releases have neither.
  const bool has_passed = result.attribute("success").as_bool(
      result.attribute("test_case_success").as_bool(result.attribute("failures").as_int(1) == 0));
  if (!has_passed) return Verdict::failed;
  return result.attribute("skips").as_int() > 0 ? Verdict::skipped : Verdict::passed;
}

}  // namespace

std::string get_trimmed_text(pugi::xml_node node) {
  return std::string(absl::StripAsciiWhitespace(node.text().get()));
}

std::string XmlParser::make_key(std::string_view name, int line) {
  std::string key(name);
  // An XML parser turns these into spaces inside an attribute.
  std::ranges::replace_if(key, absl::ascii_isspace, ' ');
  absl::StripAsciiWhitespace(&key);
  return concat(key, ':', line);
}

void XmlParser::parse_line(std::string_view line, std::vector<FrameworkEvent>& events) {
  const std::string_view text = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  if (!std::exchange(has_started_, true)) events.push_back({Kind::run_started});
  if (text.starts_with("<TestCase ") || !start_tag_.empty()) {
    append_bounded(start_tag_, line);
    if (text.ends_with('>') && std::ranges::count(start_tag_, '"') % 2 == 0) start_test_case(events);
  } else if (!test_) {
    if (text.starts_with("<OverallResultsCases ") || text.starts_with("<OverallResultsTestCases "))
      events.push_back({Kind::run_ended});
  } else if (text.starts_with("</TestCase>")) {
    events.push_back(end_test_case());
  } else {
    if (text.starts_with("<OverallResult ") || text.starts_with("<OverallResultsAsserts "))
      result_tag_ = text;
    if (element_.size() < max_element_size) element_.append(line).push_back('\n');
  }
}

void XmlParser::start_test_case(std::vector<FrameworkEvent>& events) {
  element_ = std::exchange(start_tag_, {});
  // doctest reports a test that it does not run as an empty element.
  if (element_.ends_with("/>\n")) return;
  pugi::xml_document document;
  document.load_buffer(element_.data(), element_.size());
  const pugi::xml_node node = document.first_child();
  const std::string name = node.attribute("name").value();
  test_ = start_test(make_key(name, node.attribute("line").as_int()), name);
  result_tag_.clear();
  events.push_back(*test_);
}

FrameworkEvent XmlParser::end_test_case() {
  FrameworkEvent event = *std::exchange(test_, std::nullopt);
  event.kind = Kind::test_ended;
  // pugixml keeps what it has parsed of a document that ends early.
  pugi::xml_document result_document;
  result_document.load_buffer(result_tag_.data(), result_tag_.size());
  const pugi::xml_node result = result_document.first_child();
  event.verdict = get_verdict(result);
  if (const double seconds =
          result.attribute("durationInSeconds").as_double(result.attribute("duration").as_double(-1));
      seconds >= 0)
    event.duration = std::chrono::round<Duration>(std::chrono::duration<double>(std::min(seconds, 1e9)));

  pugi::xml_document document;
  document.load_buffer(element_.data(), element_.size());
  const pugi::xml_node node = document.first_child();
  if (event.verdict == Verdict::failed) collect_problems(node, "", 0, event.problems);
  if (const pugi::xml_node skip = node.child("Skip"); skip && event.verdict == Verdict::skipped)
    event.problems.push_back({.message = get_trimmed_text(skip)});
  for (const pugi::xml_node stream : node.child("OverallResult").children())
    append_bounded(event.output, get_trimmed_text(stream));
  return event;
}

std::optional<FrameworkEvent> XmlParser::take_unfinished_test() {
  if (!test_) return std::nullopt;
  return end_test_case();
}

}  // namespace sooner
