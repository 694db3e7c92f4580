#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "lib/history/recordings.hpp"
#include "lib/history/schema.hpp"
#include "scheduler/signature_builder.hpp"

namespace sooner {
namespace {

void add_signature(std::string_view name, std::string_view traits, SignatureBuilder& builder) {
  const std::vector<std::string> fields = absl::StrSplit(std::string(traits), '\t');
  if (fields.size() < 2) throw HistoryError("the file is damaged: a test has no traits");
  std::vector<ItemId> parameters;
  std::vector<std::string_view> tags;
  for (const std::string_view field : std::span(fields).subspan(2)) {
    if (field.starts_with('#')) {
      tags.push_back(field.substr(1));
    } else {
      parameters.push_back(builder.intern_parameter(field, ""));
    }
  }
  const bool is_row = name.size() > fields[0].size() + 1 + fields[1].size();
  builder.add_test({fields[0], fields[1], is_row, parameters, tags});
}

}  // namespace

ReplayDataset read_history_recording(const std::string& path) {
  ReplayDataset recording;
  std::optional<Database> database = open_to_read(path);
  if (!database) return recording;

  SignatureBuilder builder;
  absl::flat_hash_map<std::string, std::uint32_t> test_ids;
  std::map<std::int64_t, std::vector<std::uint32_t>> test_lists;
  for (Statement row = database->prepare_statement("SELECT id, names, traits FROM rosters"); row.step();) {
    const auto names = split_terminated_lines(row.get_bytes(1));
    const auto traits = split_terminated_lines(row.get_bytes(2));
    if (names.size() != traits.size()) throw HistoryError("the file is damaged: a test list is truncated");
    for (std::size_t test_index = 0; test_index < names.size(); ++test_index) {
      const auto [entry, is_new] = test_ids.try_emplace(std::string(names[test_index]), test_ids.size());
      test_lists[row.get_integer(0)].push_back(entry->second);
      if (!is_new) continue;
      recording.names.emplace_back(names[test_index]);
      add_signature(names[test_index], traits[test_index], builder);
    }
  }
  recording.signatures = builder.take_signatures();

  for (Statement run = database->prepare_statement("SELECT id, roster FROM runs ORDER BY id"); run.step();) {
    const std::vector<std::uint32_t>& test_list = test_lists[run.get_integer(1)];
    // Executions are sorted into declared order, because execution order would leak the verdicts to the
    // policy.
    std::map<std::uint32_t, ReplayDataset::Execution> executions_by_index;
    for (Statement row =
             database->prepare_statement("SELECT packed FROM results WHERE run = ?", run.get_integer(0));
         row.step();) {
      for (const StoredResult& result : unpack_results(row.get_bytes(0), test_list.size())) {
        const std::uint32_t test = test_list[result.test_index];
        if (result.verdict != Verdict::skipped)
          executions_by_index[result.test_index] = {test, test, std::max(result.get_duration(), Duration(1)),
                                                    result.verdict};
      }
    }
    if (executions_by_index.empty()) continue;
    ReplayDataset::Run& recorded_run =
        recording.runs.emplace_back(ReplayDataset::Run{std::to_string(run.get_integer(0)), {}});
    for (const auto& [test_index, execution] : executions_by_index)
      recorded_run.executions.push_back(execution);
  }
  return recording;
}

}  // namespace sooner
