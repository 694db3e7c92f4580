#include "lib/app/stats_command.hpp"

#include <algorithm>
#include <filesystem>

#include "lib/app/flags.hpp"
#include "lib/history/schema.hpp"
#include "lib/history/statistics.hpp"
#include "lib/report/output_stream.hpp"

namespace sooner {
namespace {

struct Request {
  std::string history;
  std::size_t limit = 10;
};

/// Returns nothing if it has printed the help.
std::optional<Request> parse_request(std::span<const std::string> arguments) {
  Request request;
  CLI::App app("Lists the flakiest, most failing and slowest tests of past runs.", "sooner stats");
  app.get_formatter()->column_width(26);
  app.add_option("HISTORY", request.history, "A history database, such as .sooner/NAME.db")
      ->required()
      ->option_text(" ");
  add_number_option(app, "--limit", request.limit, 1, UINT32_MAX, "The most tests in each list. Default: 10");
  const auto extra_arguments = parse_flags(app, arguments);
  if (!extra_arguments) {
    std::fputs(extra_arguments.error().text.c_str(), stdout);
    return std::nullopt;
  }
  if (!extra_arguments->empty())
    throw UsageError(fmt::format("stats takes one history, but '{}' is a second.", extra_arguments->front()));
  return request;
}

Statistics load_statistics(const std::string& path) {
  try {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
      throw HistoryError("there is no such file");
    std::optional<Database> database = open_to_read(path);
    return database ? read_statistics(*database) : Statistics();
  } catch (const HistoryError& error) {
    throw UsageError(fmt::format("cannot read the history {}: {}.", path, error.what()));
  }
}

double compute_mean_seconds(const TestStatistics& test) {
  return test.total_seconds / static_cast<double>(test.run_count);
}

/// Returns the `limit` tests with the highest score above 0. Ties are sorted by ascending run count, then by
/// name.
template <class Score>
std::vector<const TestStatistics*> rank_tests(const Statistics& statistics, std::size_t limit,
                                              const Score& score) {
  std::vector<const TestStatistics*> ranked;
  for (const TestStatistics& test : statistics.tests) {
    if (std::invoke(score, test) > 0) ranked.push_back(&test);
  }
  std::ranges::sort(ranked, {}, [&](const TestStatistics* test) {
    return std::tuple(-static_cast<double>(std::invoke(score, *test)), test->run_count,
                      std::string_view(test->name));
  });
  ranked.resize(std::min(ranked.size(), limit));
  return ranked;
}

std::string format_heading(std::string_view title, bool is_empty) {
  return fmt::format("\n{}:{}\n", title, is_empty ? " none" : "");
}

std::string format_count_row(std::size_t count, const TestStatistics& test) {
  return fmt::format("  {:>12}  {}\n", fmt::format("{} of {}", count, test.run_count),
                     escape_to_single_line(test.name));
}

std::string format_statistics(const Statistics& statistics, std::size_t limit) {
  std::string text = fmt::format("{} of {}\n", format_count(statistics.run_count, "run"),
                                 format_count(statistics.tests.size(), "test"));

  const auto flakiest = rank_tests(statistics, limit, &TestStatistics::flaky_count);
  text += format_heading("Flakiest (runs that passed only on a retry)", flakiest.empty());
  for (const TestStatistics* test : flakiest) {
    text += format_count_row(test->flaky_count, *test);
    if (!test->flaky_message.empty())
      text += indent_lines(escape_control_characters(test->flaky_message), std::string(18, ' '));
  }

  const auto most_failing = rank_tests(statistics, limit, &TestStatistics::failure_count);
  text += format_heading("Most failing (runs with a failure or an error)", most_failing.empty());
  for (const TestStatistics* test : most_failing) text += format_count_row(test->failure_count, *test);

  const auto slowest = rank_tests(statistics, limit, compute_mean_seconds);
  text += format_heading("Slowest (mean duration)", slowest.empty());
  for (const TestStatistics* test : slowest) {
    const auto mean =
        std::chrono::round<Duration>(std::chrono::duration<double>(compute_mean_seconds(*test)));
    text += fmt::format("  {:>12}  {}\n", format_duration(mean), escape_to_single_line(test->name));
  }
  return text;
}

}  // namespace

int execute_stats_command(std::span<const std::string> arguments) {
  const std::optional<Request> request = parse_request(arguments);
  if (!request) return 0;
  const Statistics statistics = load_statistics(request->history);
  OutputStream output = OutputStream::share_stdout();
  output.write(format_statistics(statistics, request->limit));
  output.flush();
  return 0;
}

}  // namespace sooner
