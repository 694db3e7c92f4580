#include "lib/app/merge_command.hpp"

#include <filesystem>
#include <set>

#include "lib/app/flags.hpp"
#include "lib/app/reports.hpp"
#include "lib/app/stale_reports.hpp"
#include "lib/history/merging.hpp"
#include "lib/history/schema.hpp"
#include "lib/report/parsed_report.hpp"
#include "lib/runner/result_aggregator.hpp"

namespace sooner {
namespace {

/// The path of a report or a history, and its shard if the run was sharded.
using ShardFile = std::pair<std::string, std::optional<Shard>>;

/// Throws UsageError unless `shard_files` contains each shard of one run exactly once. The message names
/// `kind`, which is "report" or "history".
void require_all_shards(const std::vector<ShardFile>& shard_files, std::string_view kind) {
  const auto& [first_path, first_shard] = shard_files.front();
  std::map<std::uint32_t, std::string> paths_by_index;
  for (const auto& [path, shard] : shard_files) {
    if (shard.has_value() != first_shard.has_value() ||
        (shard && std::tie(shard->count, shard->split) != std::tie(first_shard->count, first_shard->split))) {
      throw UsageError(
          fmt::format("{} and {} are not shards of one run. They differ in the build, the number of shards, "
                      "the tests or the timings.",
                      first_path, path));
    }
    const auto [entry, is_new] = paths_by_index.emplace(shard ? shard->index : 1, path);
    if (!is_new) {
      throw UsageError(
          shard ? fmt::format("shard {}/{} is given twice: in {} and in {}.", shard->index, shard->count,
                              entry->second, path)
                : fmt::format("{} and {} are each a whole run, not a shard.", entry->second, path));
    }
  }
  for (std::uint32_t index = 1; first_shard && index <= first_shard->count; ++index) {
    if (!paths_by_index.contains(index))
      throw UsageError(fmt::format("the {} of shard {}/{} is missing.", kind, index, first_shard->count));
  }
}

class MergedReports {
 public:
  explicit MergedReports(const std::vector<std::string>& paths) {
    std::vector<ShardFile> shard_files;
    shard_files.reserve(paths.size());
    for (const std::string& path : paths)
      shard_files.emplace_back(path, runs_.emplace_back(parse_report(path, catalog_, tests_)).start.shard);
    require_all_shards(shard_files, "report");
    std::ranges::sort(runs_, {},
                      [](const ParsedReport& run) { return run.start.shard ? run.start.shard->index : 0; });

    std::set<std::string_view> names;
    for (ParsedReport& run : runs_) {
      for (TestFinished& result : run.results) {
        if (!names.insert(result.test->name).second)
          throw UsageError(
              fmt::format("{} is in more than one report, such as {}.", result.test->name, run.path));
        result.worker += static_cast<std::uint32_t>(worker_count_);
        results_.push_back(&result);
      }
      worker_count_ += run.start.worker_count;
    }
    std::ranges::stable_sort(results_, {}, [](const TestFinished* result) { return result->test->number; });
    for (TestFinished* result : results_) {
      result->id = static_cast<TestId>(selection_.size());
      selection_.push_back(result->test);
    }
    // Tests that did not run have no time, and come last.
    std::ranges::stable_sort(results_, {}, [](const TestFinished* result) {
      return std::pair(result->verdict == Verdict::not_run, result->start_time + result->duration);
    });
  }

  /// Writes the reports that `requests` names, and returns the exit code of the merged run.
  [[nodiscard]] int write(const std::vector<std::string>& requests) const {
    ReportSettings settings;
    settings.quiet = true;
    const auto reports = open_reports(requests, selection_, settings);
    std::vector<Listener*> listeners(reports.size());
    std::ranges::transform(reports, listeners.begin(), &std::unique_ptr<Listener>::get);
    ResultAggregator aggregator(selection_.size(), listeners);
    aggregator.emit(RunStarted{selection_.size(), worker_count_, runs_.front().start.policy, {}});
    RunEnding ending{.elapsed = {}, .stopped_by = {}, .allows_unrun_tests = true};
    for (const ParsedReport& run : runs_) {
      for (const NoteEmitted& note : run.notes) aggregator.emit(note);
    }
    for (const TestFinished* result : results_) aggregator.emit(*result);
    for (const ParsedReport& run : runs_) {
      for (const RunFailed& failure : run.failures) aggregator.emit(failure);
      ending.elapsed = std::max(ending.elapsed, run.finish.elapsed);
      if (!run.finish.stopped_by.empty()) ending.stopped_by = run.finish.stopped_by;
      ending.has_failed |= run.finish.exit_code != 0;
    }
    return aggregator.finish(ending);
  }

 private:
  TestCatalog catalog_;
  std::deque<TestInfo> tests_;
  std::vector<ParsedReport> runs_;
  std::vector<TestFinished*> results_;
  Selection selection_;
  std::size_t worker_count_ = 0;
};

void merge_history_files(const std::vector<std::string>& paths, const std::string& target_path) {
  std::string current_path;
  try {
    std::vector<Database> sources;
    std::vector<ShardFile> shard_files;
    for (const std::string& path : paths) {
      if (std::error_code ignored; std::filesystem::equivalent(path, target_path, ignored))
        throw UsageError(fmt::format(
            "{} is both a shard's history and the merged history. Give --history another file.", path));
      current_path = path;
      std::optional<Database> source = open_to_read(path);
      if (!source) throw HistoryError("it is empty");
      shard_files.emplace_back(path, find_last_shard(sources.emplace_back(std::move(*source))));
    }
    if (std::ranges::any_of(shard_files,
                            [](const ShardFile& shard_file) { return shard_file.second.has_value(); }))
      require_all_shards(shard_files, "history");
    current_path = target_path;
    Database target = open_to_write(target_path);
    merge_histories(sources, target);
    enable_checkpoint_on_close(target, true);
  } catch (const HistoryError& error) {
    throw UsageError(fmt::format("cannot merge the history {}: {}.", current_path, error.what()));
  }
}

struct Request {
  std::vector<std::string> report_paths;
  std::vector<std::string> history_paths;
  /// The values of --report.
  std::vector<std::string> output_reports;
  std::string output_history;
};

/// Returns nothing if it has printed the help. Removes the earlier reports that the merge is to replace.
std::optional<Request> parse_request(std::span<const std::string> arguments) {
  const StaleReportGuard guard(arguments.subspan(1), StaleReportGuard::Sources::arguments);
  Request request;
  CLI::App app("Joins what the shards of a run have written. Each FILE is a jsonl report or a history.",
               "sooner merge FILE...");
  add_list_option(app, "--report", request.output_reports, "FORMAT[:FILE]",
                  fmt::format("One of {}", list_report_formats()));
  app.add_option("--history", request.output_history, "The history to which the shards' runs are added")
      ->option_text("FILE");
  const auto paths = parse_flags(app, arguments);
  if (!paths) {
    std::fputs(paths.error().text.c_str(), stdout);
    return std::nullopt;
  }
  for (const std::string& path : *paths) {
    auto& destination = is_database(path) ? request.history_paths : request.report_paths;
    destination.push_back(path);
  }
  if (paths->empty())
    throw UsageError("merge needs the jsonl reports of the shards, or their histories, or both.");
  if (request.history_paths.empty() != request.output_history.empty())
    throw UsageError("merging histories needs both the shards' histories and --history FILE.");
  if (request.report_paths.empty() && !request.output_reports.empty())
    throw UsageError("--report needs the shards' jsonl reports.");
  std::vector<std::string> protected_paths = *paths;
  protected_paths.push_back(request.output_history);
  remove_stale_reports(request.output_reports, protected_paths);
  return request;
}

}  // namespace

int execute_merge_command(std::span<const std::string> arguments) {
  const std::optional<Request> request = parse_request(arguments);
  if (!request) return 0;
  // Nothing is written until every input has been read.
  const auto merged_reports =
      request->report_paths.empty() ? nullptr : std::make_unique<MergedReports>(request->report_paths);
  if (!request->history_paths.empty()) merge_history_files(request->history_paths, request->output_history);
  return merged_reports ? merged_reports->write(request->output_reports) : 0;
}

}  // namespace sooner
