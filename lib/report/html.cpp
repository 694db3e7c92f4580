// The html report: one self-contained file, which is page.html with the data of the run inserted as JSON.
#include "lib/report/html.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/report/reporters.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

using Json = nlohmann::json;

constexpr std::string_view page_template =
#include "lib/page.html.inc"
    ;

/// Returns `value` as JSON with each `<` escaped, so that no text from a test can close the script element.
std::string serialize_for_script(const Json& value) {
  return absl::StrReplaceAll(value.dump(-1, ' ', false, Json::error_handler_t::replace), {{"<", "\\u003c"}});
}

std::string fill_page(Json run, std::span<const DetectionCurve> curves, std::string_view tests) {
  run["curves"] = Json::array();
  for (const DetectionCurve& curve : curves) {
    std::vector<double> points = curve.compute_points();
    for (double& point : points) point = std::round(point * 1000) / 1000;
    if (!points.empty()) run["curves"].push_back({{"name", curve.name}, {"points", points}});
  }
  constexpr std::string_view placeholder = "{{DATA}}";
  const std::size_t offset = page_template.find(placeholder);
  return fmt::format("{}[{},[{}]]{}", page_template.substr(0, offset), serialize_for_script(run), tests,
                     page_template.substr(offset + placeholder.size()));
}

double to_milliseconds(Duration duration) {
  return std::round(static_cast<double>(duration.count()) / 1e3) / 1e3;
}

class HtmlReport final : public Listener {
 public:
  HtmlReport(OutputStream out, const Selection& tests)
      : out_(std::move(out)), outcomes_in_declared_order_(tests.size()) {}

  void on(const RunStarted& event) override { run_ = {{"policy", event.policy}, {"notes", Json::array()}}; }
  void on(const NoteEmitted& note) override { run_["notes"].push_back(note.message); }

  void on(const TestFinished& result) override {
    const DetectionCurve::Outcome outcome{result.duration, result.verdict == Verdict::failed};
    outcomes_in_declared_order_[result.id] = outcome;
    outcomes_in_run_order_.push_back(outcome);
    Json details = Json::object();
    const auto add_detail = [&](const char* key, std::string_view text) {
      if (!text.empty()) details[key] = truncate_to_budget(text, is_failure_or_error(result.verdict));
    };
    add_detail("reason", result.reason);
    add_detail("summary", result.test->metadata->summary);
    std::string attempts;
    for (const auto& [number, verdict, message, output] : result.failed_attempts)
      attempts += fmt::format("Attempt {}:\n{}\n{}", number, message, output);
    add_detail("message", attempts.empty() ? result.message : attempts);
    add_detail("note", result.note);
    add_detail("output", attempts.empty() ? result.output : result.last_output);
    if (result.is_flaky) details["flaky"] = true;
    if (const TestFamily family = result.test->get_family(); family.has_variants) {
      details["family"] = std::string(family.suite_name) + '.' + std::string(family.name);
      for (const auto& [id, value] : result.test->list_parameters())
        details["parameters"].push_back(Json::array({id, value}));
    }
    add_row({result.test->name, result.verdict, to_milliseconds(result.duration),
             to_milliseconds(result.start_time), result.worker, result.id, details});
  }

  void on(const RunFailed& failure) override {
    add_row({"A failure " + failure.where,
             Verdict::failed,
             0,
             0,
             0,
             -1,
             {{"message", failure.message}, {"output", failure.output}}});
  }

  void on(const RunFinished& event) override {
    run_["elapsed"] = to_milliseconds(event.elapsed);
    run_["exit_code"] = event.exit_code;
    if (!event.stopped_by.empty()) run_["notes"].push_back("Stopped by " + event.stopped_by + ".");
    std::array curves{DetectionCurve("this run"), DetectionCurve("declared order"),
                      DetectionCurve("the optimum")};
    curves[0].add_run(outcomes_in_run_order_);
    curves[1].add_run(outcomes_in_declared_order_);
    curves[2].add_run_in_optimal_order(outcomes_in_declared_order_);
    out_.write(fill_page(run_, curves, rows_));
    out_.publish();
  }

  void flush() override { out_.flush(); }

 private:
  /// Returns `text` escaped, and truncated if the page is already so large that a browser might not open it.
  /// The size limit is higher for a test that `has_failed`.
  [[nodiscard]] std::string truncate_to_budget(std::string_view text, bool has_failed) const {
    const std::size_t max_size = rows_.size() < (has_failed ? 64 << 20 : 16 << 20) ? text.size() : 200;
    return escape_control_characters(text.substr(0, find_character_start(text, max_size))) +
           (max_size < text.size() ? " [truncated]" : "");
  }

  void add_row(const Json& row) {
    if (!rows_.empty()) rows_ += ",\n";
    rows_ += serialize_for_script(row);
  }

  OutputStream out_;
  Json run_;
  std::string rows_;
  std::vector<DetectionCurve::Outcome> outcomes_in_run_order_;
  std::vector<DetectionCurve::Outcome> outcomes_in_declared_order_;
};

}  // namespace

std::string format_curves_page(std::string_view title, std::span<const DetectionCurve> curves) {
  return fill_page({{"title", title}}, curves, "");
}

std::unique_ptr<Listener> make_html(OutputStream out, const Selection& tests,
                                    const ReportSettings& /*settings*/) {
  return std::make_unique<HtmlReport>(std::move(out), tests);
}

}  // namespace sooner
