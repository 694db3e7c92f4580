#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/history/csv.hpp"
#include "lib/history/recordings.hpp"
#include "lib/runner/events.hpp"

namespace sooner {
namespace {

using IdMap = absl::flat_hash_map<std::string, std::uint32_t>;

/// Builds a Recording from CSV rows. The first row is the header. `add_row` throws std::invalid_argument if a
/// row is malformed.
class RecordingBuilder {
 public:
  void add_row(const std::vector<std::string>& row, char delimiter) {
    if (header_.empty()) {
      read_header(row);
      return;
    }
    // A spreadsheet may omit an empty last field.
    const bool lacks_only_signature = row.size() + 1 == header_.size() && signature_column_ == row.size();
    if (row.size() != header_.size() && !lacks_only_signature) {
      throw std::invalid_argument(
          fmt::format("the header has {} fields, but this row has {}", header_.size(), row.size()));
    }
    std::uint64_t run_number = 0;
    if (!absl::SimpleAtoi(row[run_column_], &run_number))
      throw std::invalid_argument(
          fmt::format("the run '{}' is not a non-negative integer", row[run_column_]));
    const ReplayDataset::Execution execution{
        intern_test(row[test_column_]),
        intern_signature(signature_column_ < row.size() ? row[signature_column_] : ""),
        parse_duration(row[duration_column_], delimiter), parse_verdict(row[verdict_column_])};
    if (!seen_executions_.emplace(run_number, execution.test).second) {
      throw std::invalid_argument(
          fmt::format("run {} has the test '{}' twice", run_number, row[test_column_]));
    }
    if (execution.verdict == Verdict::skipped || execution.verdict == Verdict::not_run) return;
    ReplayDataset::Run& run = runs_[run_number];
    if (run.executions.empty()) run.label = row[run_column_];
    run.executions.push_back(execution);
  }

  ReplayDataset take_recording() {
    for (auto& [run_number, run] : runs_) recording_.runs.push_back(std::move(run));
    return std::move(recording_);
  }

 private:
  void read_header(const std::vector<std::string>& row) {
    for (const std::string& name : row) header_.push_back(absl::AsciiStrToLower(name));
    const auto find_column = [&](const char* name, bool is_required) {
      const auto count = std::ranges::count(header_, name);
      if (count > 1 || (count == 0 && is_required)) {
        throw std::invalid_argument(fmt::format(
            "the header has {} column '{}'. The expected header is run,test,duration_ms,verdict[,signature]",
            count == 0 ? "no" : "more than one", name));
      }
      return std::ranges::find(header_, name) - header_.begin();
    };
    run_column_ = find_column("run", true);
    test_column_ = find_column("test", true);
    duration_column_ = find_column("duration_ms", true);
    verdict_column_ = find_column("verdict", true);
    signature_column_ = find_column("signature", false);
  }

  std::uint32_t intern_test(const std::string& name) {
    if (name.empty()) throw std::invalid_argument("the test has no name");
    const auto [entry, is_new] = test_ids_.try_emplace(name, test_ids_.size());
    if (is_new) recording_.names.push_back(name);
    return entry->second;
  }

  std::uint32_t intern_signature(const std::string& text) {
    const auto [entry, is_new] = signature_ids_.try_emplace(text, signature_ids_.size());
    if (!is_new) return entry->second;
    std::vector<ItemId> items;
    for (const auto item : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
      items.push_back(item_ids_.try_emplace(std::string(item), item_ids_.size()).first->second);
    }
    recording_.signatures.add(items);
    return entry->second;
  }

  /// Returns `text` with a decimal point. Throws std::invalid_argument if `text` may have a thousands
  /// separator, or differs from earlier durations in its decimal separator.
  std::string normalize_decimal_separator(std::string text, char delimiter) {
    const std::size_t index = text.find_first_of(".,");
    if (index == std::string::npos) return text;
    const char separator = text[index];
    const bool may_group_thousands = index >= 1 && index <= 3 && text[0] != '0' && text.size() == index + 4;
    // Spreadsheets use semicolons exactly where the comma is the decimal separator.
    const bool is_ambiguous =
        separator == ',' && may_group_thousands && delimiter != ';' && decimal_separator_ != ',';
    if (is_ambiguous || text.find_last_of(".,") != index) {
      throw std::invalid_argument(fmt::format(
          "the duration '{}' may have a thousands separator. Write it without one, and with a decimal point",
          text));
    }
    if (decimal_separator_ != '\0' && decimal_separator_ != separator) {
      throw std::invalid_argument(fmt::format(
          "the duration '{}' has a '{}', but an earlier one has a '{}'. Use one decimal separator, and no "
          "thousands separator",
          text, separator, decimal_separator_));
    }
    decimal_separator_ = separator;
    text[index] = '.';
    return text;
  }

  Duration parse_duration(const std::string& text, char delimiter) {
    constexpr double max_milliseconds = 3e10;  // About one year.
    double milliseconds = 0;
    if (!absl::SimpleAtod(normalize_decimal_separator(text, delimiter), &milliseconds) ||
        !(milliseconds >= 0 && milliseconds <= max_milliseconds)) {
      throw std::invalid_argument(
          fmt::format("the duration '{}' is not a number of milliseconds, such as 12 or 0.5", text));
    }
    // A clock that counts whole milliseconds gives 0 for anything less than one.
    return std::chrono::ceil<Duration>(
        std::chrono::duration<double, std::milli>(milliseconds > 0 ? milliseconds : 1));
  }

  static Verdict parse_verdict(const std::string& text) {
    const std::string name = absl::AsciiStrToLower(text);
    for (const Verdict verdict : all_verdicts) {
      if (name == get_verdict_name(verdict)) return verdict;
    }
    throw std::invalid_argument(
        fmt::format("the verdict '{}' is not passed, failed, error, skipped or not_run", text));
  }

  std::vector<std::string> header_;
  std::size_t run_column_ = 0;
  std::size_t test_column_ = 0;
  std::size_t duration_column_ = 0;
  std::size_t verdict_column_ = 0;
  std::size_t signature_column_ = 0;
  /// The decimal separator of the durations parsed so far, or NUL if none had a separator.
  char decimal_separator_ = '\0';
  IdMap test_ids_;
  IdMap signature_ids_;
  IdMap item_ids_;
  absl::flat_hash_set<std::pair<std::uint64_t, std::uint32_t>> seen_executions_;
  std::map<std::uint64_t, ReplayDataset::Run> runs_;
  ReplayDataset recording_;
};

}  // namespace

ReplayDataset read_csv_recording(const std::string& path) {
  RecordingBuilder builder;
  for_each_csv_row(
      path, [&](const std::vector<std::string>& row, char delimiter) { builder.add_row(row, delimiter); });
  return builder.take_recording();
}

}  // namespace sooner
