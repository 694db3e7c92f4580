// A history that sooner 0.3.0 wrote is read completely. data/README.md says how it was made.

// The library's own copy of xxHash is sealed in.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>

#include "lib/history/history_snapshot.hpp"
#include "lib/history/history_store.hpp"
#include "lib/history/inventory.hpp"
#include "lib/history/run_record.hpp"
#include "lib/impact/serialization.hpp"
#include "lib/impact/test_dependencies.hpp"
#include "selftest/harness.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace {

using sooner::Verdict;
namespace impact = sooner::impact;

TEST_FIXTURE(StoredHistory) {
  SET_UP() { std::filesystem::copy_file(SOURCE_DIRECTORY "/selftest/data/history-0.3.0.db", path); }

  const std::string path = sooner::temp_dir() + std::string("/history.db");
  const FakeCatalog tree{
      {"Old.passes", "Old.fails", "Old.is_flaky", "Old.records", "Old.skips", "Rig.is_slow"}};
};

TEST(StoredHistory, has_its_results_signatures_and_set_up_times) {
  sooner::Database database = sooner::open_to_read(path).value();
  const sooner::HistorySnapshot snapshot = sooner::load_history(database, tree.selection);
  CHECK_EQ(snapshot.last_run, 3);
  std::vector<std::array<std::uint64_t, 4>> summaries;
  for (const sooner::Past& past : snapshot.pasts)
    summaries.push_back({past.runs, past.last_run, past.failures, past.flaky_runs});
  CHECK_EQ(summaries,
           decltype(summaries){
               {3, 3, 0, 0}, {3, 3, 0b11, 0}, {2, 2, 0, 0b11}, {2, 2, 0, 0}, {0, 0, 0, 0}, {2, 2, 0, 0}});
  CHECK_EQ(snapshot.pasts[1].failed_in, std::array<std::uint32_t, 2>{3, 2});
  CHECK_NEAR(snapshot.pasts[5].seconds, 0.05015, 0.00001);
  CHECK_EQ(snapshot.is_up_to_date, std::vector{true, false, false, false, false, false});
  CHECK_EQ(snapshot.recorded_items, decltype(snapshot.recorded_items){{3, "codec\tzstd\n"}});
  CHECK_EQ(snapshot.set_up_durations,
           decltype(snapshot.set_up_durations){{"Rig", sooner::Duration(20'431'266)}});
  CHECK_EQ(sooner::find_predecessors(database, tree.selection, 1), std::vector<sooner::TestId>{0});
}

TEST(StoredHistory, resumes_its_unfinished_run) {
  sooner::Database database = sooner::open_to_write(path);
  const sooner::HistorySnapshot snapshot = sooner::load_history(database, tree.selection);
  const sooner::RunRecord record =
      sooner::begin_run_record(database, {tree.selection, snapshot.pasts, 6, "76b6f327992f27a2 x1", true});
  CHECK_EQ(record.run_id, 3);
  REQUIRE_EQ(record.results.size(), 2);
  CHECK_EQ(record.results[0].verdict, Verdict::passed);
  CHECK_EQ(record.results[1].verdict, Verdict::failed);
  CHECK_THAT(record.results[1].message, ContainsInOrder{"history-0.3.0.cpp:13 … FIXED … right: nullptr"});
  CHECK_EQ(record.results[1].output, "output of the failure\n");
  CHECK(record.failures.empty());
}

TEST(StoredHistory, has_its_impact_records) {
  sooner::Database database = sooner::open_to_read(path).value();
  sooner::HistoryStore store(&database, false);
  const auto header =
      impact::deserialize<impact::AnalysisState>(store.get(impact::program_namespace, "header")).value();
  CHECK_EQ(header.identity, "76b6f327992f27a2");
  const auto impact_snapshot =
      impact::deserialize<impact::Snapshot>(store.get(impact::program_namespace, "snapshot")).value();
  CHECK(!impact_snapshot.entries.empty());

  std::map<std::string, Lines> inputs;
  store.for_each(impact::dependencies_namespace, [&](std::string_view name, std::string_view bytes) {
    const auto impact_record = impact::deserialize<impact::TestDependencies>(bytes).value();
    CHECK_EQ(impact_record.epoch, header.epoch);
    Lines& names = inputs[std::string(name)];
    for (const impact::Input& input : impact_record.inputs)
      names.push_back(std::filesystem::path(input.name).filename());
  });
  // The empty name is that of the working directory. A flaky test gets no record.
  CHECK_EQ(inputs, decltype(inputs){{"Old.passes", {"input.txt", ""}},
                                    {"Old.fails", {"FIXED"}},
                                    {"Old.records", {}},
                                    {"Old.skips", {}},
                                    {"Rig.is_slow", {}}});
  for (const auto& [name, unused] : inputs)
    CHECK(!impact::deserialize<impact::SymbolSet>(store.get(impact::symbol_sets_namespace, name))
               .value()
               .get_ids()
               .empty());
}

TEST(StoredHistory, reports_missing_tests) {
  sooner::Database database = sooner::open_to_write(path);
  const sooner::Inventory inventory{"t", "/t", "", std::span(tree.tests).first(5)};
  CHECK_EQ(sooner::update_inventories(database, {&inventory, 1}), Lines{"Rig.is_slow"});
}

TEST(StoredHistory, works_with_the_commands_and_accepts_new_runs) {
  CHECK_THAT(run_shell("sooner replay history.db"), ExitsWith{0, "3 runs of 6 tests, 2 with a failure"});
  CHECK_THAT(
      run_shell("sooner stats history.db"),
      ExitsWith{0, "3 runs of 5 tests … 2 of 2  Old.is_flaky … 2 of 3  Old.fails … 50ms  Rig.is_slow"});
  CHECK_THAT(run_shell("scripted Plain.fails").output, DoesNotContain{"history"});
  CHECK_THAT(run_shell("sooner merge history.db --history merged.db && sooner stats merged.db"),
             ExitsWith{0, "4 runs of 6 tests"});
  CHECK_EQ(run_shell("sqlite3 history.db 'PRAGMA user_version'").output, "1\n");
}

}  // namespace
