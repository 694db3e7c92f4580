#include "lib/app/replay_command.hpp"

#include <filesystem>

#include "lib/app/flags.hpp"
#include "lib/common/policy_choice.hpp"
#include "lib/history/csv.hpp"
#include "lib/history/recordings.hpp"
#include "lib/history/schema.hpp"
#include "lib/report/html.hpp"
#include "lib/report/output_stream.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

struct Request {
  std::string history;
  std::vector<std::string> policies;
  std::vector<std::string> tunings;
  bool no_history = false;
  std::uint64_t seed = 0;
  std::optional<std::string> order;
  std::optional<std::string> html;
};

std::optional<Request> parse_request(std::span<const std::string> arguments) {
  Request request;
  CLI::App app("Scores policies on past runs. Higher is better, except for the first failure.",
               "sooner replay");
  app.get_formatter()->column_width(26);
  app.add_option("HISTORY", request.history,
                 "A history database, or CSV with run,test,duration_ms,verdict[,signature]")
      ->required()
      ->option_text(" ");
  add_list_option(app, "--policy", request.policies, "NAME",
                  "A policy to score. Default: all, or adaptive with --order");
  add_list_option(app, "--tune", request.tunings, "KEY=VALUE", "Set a knob of each policy that has it");
  app.add_flag("--no-history", request.no_history, "Treat every run as a first run");
  add_number_option(app, "--seed", request.seed, 0, UINT64_MAX, "The seed of random orders. Default: 0");
  app.add_option_function<std::string>(
         "--order", [&](const std::string& path) { request.order = path; },
         "Write one policy's choices as CSV with run,test")
      ->option_text("FILE");
  app.add_option("--html", request.html, "Draw the failures found over time, as a page")->option_text("FILE");
  const auto extra_arguments = parse_flags(app, arguments);
  if (!extra_arguments) {
    std::fputs(extra_arguments.error().text.c_str(), stdout);
    return std::nullopt;
  }
  if (!extra_arguments->empty())
    throw UsageError(
        fmt::format("replay takes one history, but '{}' is a second.", extra_arguments->front()));
  if (request.order && request.policies.size() > 1)
    throw UsageError("--order writes the choices of one policy. Give only one.");
  for (const auto& output : {request.order, request.html}) {
    if (std::error_code ignored; output && std::filesystem::equivalent(*output, request.history, ignored))
      throw UsageError(fmt::format("{} would overwrite the history. Give it another file.",
                                   output == request.order ? "--order" : "--html"));
  }
  return request;
}

std::vector<const PolicyKind*> choose_policies(const Request& request) {
  std::vector<const PolicyKind*> policies;
  for (const std::string& name : request.policies) policies.push_back(&find_policy(name));
  for (const PolicyKind& kind : get_policy_kinds()) {
    if (request.policies.empty() && (!request.order || policies.empty()) && kind.name != "given")
      policies.push_back(&kind);
  }
  return policies;
}

/// Returns those `tunings` that name a knob of `policy`. A tuning that none of `policies` has is included
/// too, so that compute_knob_values rejects it.
std::vector<std::string> select_tunings(const PolicyKind& policy, std::span<const PolicyKind* const> policies,
                                        std::vector<std::string> tunings) {
  std::erase_if(tunings, [&](const std::string& tuning) {
    const auto has_knob = [key = tuning.substr(0, tuning.find('='))](const PolicyKind* kind) {
      return std::any_of(kind->knobs.begin(), kind->knobs.end(),
                         [&](const Knob& knob) { return knob.name == key; });
    };
    return !has_knob(&policy) && std::any_of(policies.begin(), policies.end(), has_knob);
  });
  return tunings;
}

ReplayDataset read_dataset(const std::string& path) {
  try {
    ReplayDataset dataset = is_database(path) ? read_history_recording(path) : read_csv_recording(path);
    if (dataset.runs.empty()) throw UsageError(fmt::format("{} contains no run.", path));
    return dataset;
  } catch (const HistoryError& error) {
    throw UsageError(fmt::format("cannot read the history {}: {}.", path, error.what()));
  }
}

std::string format_score_row(std::string_view name, const ReplayScores& scores) {
  if (scores.runs == 0) return "";
  return fmt::format("{:<14} {:>6.4f} {:>7.4f} {:>14.4f}\n", name, scores.apfdc, scores.apfd,
                     scores.first_failure);
}

DetectionCurve::Outcome get_outcome(const ReplayDataset::Execution& execution) {
  return {execution.duration, execution.verdict == Verdict::failed};
}

void write_html_report(std::vector<DetectionCurve> curves, const ReplayDataset& dataset,
                       const Request& request) {
  curves.emplace_back("the optimum");
  for (const ReplayDataset::Run& run : dataset.runs) {
    std::vector<DetectionCurve::Outcome> outcomes(run.executions.size());
    std::ranges::transform(run.executions, outcomes.begin(), get_outcome);
    curves.back().add_run_in_optimal_order(std::move(outcomes));
  }
  OutputStream page = OutputStream::open_atomic_file(*request.html);
  page.write(format_curves_page("The mean of the failing runs in " + request.history, curves));
  page.publish();
  page.flush();
}

}  // namespace

int execute_replay_command(std::span<const std::string> arguments) {
  const std::optional<Request> request = parse_request(arguments);
  if (!request) return 0;
  const auto policies = choose_policies(*request);
  std::vector<ReplaySettings> settings(policies.size());
  for (std::size_t index = 0; index < policies.size(); ++index) {
    settings[index].suite.knobs =
        compute_knob_values(*policies[index], select_tunings(*policies[index], policies, request->tunings));
    settings[index].suite.seed = request->seed;
    settings[index].uses_history = !request->no_history;
  }
  const ReplayDataset dataset = read_dataset(request->history);

  std::optional<OutputStream> order_file;
  if (request->order) {
    order_file.emplace(OutputStream::open_file(*request->order));
    order_file->write("run,test\n");
  }
  std::vector<DetectionCurve> curves;
  for (std::size_t index = 0; index < policies.size() && (request->order || request->html); ++index) {
    curves.emplace_back(policies[index]->name);
    settings[index].on_order = [&, index](const ReplayDataset::Run& run, std::span<const TestId> order) {
      std::vector<DetectionCurve::Outcome> outcomes;
      for (const TestId test : order) {
        outcomes.push_back(get_outcome(run.executions[test]));
        if (order_file)
          order_file->write(run.label + ',' + quote_csv_field(dataset.names[run.executions[test].test]) +
                            '\n');
      }
      curves[index].add_run(outcomes);
    };
  }

  OutputStream output = OutputStream::share_stdout();
  const ReplayScores optimal_scores = compute_optimal_scores(dataset);
  output.write(fmt::format("{} of {}, {} with a failure\n", format_count(dataset.runs.size(), "run"),
                           format_count(dataset.names.size(), "test"), optimal_scores.runs));
  output.write(optimal_scores.runs > 0 ? "policy          APFDc    APFD  first failure\n"
                                       : "Without a failure there is nothing to score.\n");
  for (std::size_t index = 0; index < policies.size(); ++index) {
    output.write(
        format_score_row(policies[index]->name, replay_policy(dataset, *policies[index], settings[index])));
    output.flush();
  }
  output.write(format_score_row("optimum", optimal_scores));
  output.flush();
  if (order_file) order_file->flush();
  if (request->html) write_html_report(std::move(curves), dataset, *request);
  return 0;
}

}  // namespace sooner
