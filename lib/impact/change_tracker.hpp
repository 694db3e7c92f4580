// Determines which tests execute changed code, from the records of a FunctionRecorder, and keeps those
// records up to date.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <expected>

#include "lib/impact/function_recorder.hpp"
#include "lib/impact/order_records.hpp"
#include "lib/process/subprocess.hpp"

namespace sooner::impact {

class ChangeTracker {
 public:
  /// `catalog` lists `tree`, and `tests` are those to record. All three must outlive the tracker, which must
  /// exist before the workers' fork servers. Throws std::system_error if no memory can be mapped.
  ChangeTracker(const TestTree& tree, const TestCatalog& catalog, const Selection& tests)
      : tree_(tree), catalog_(catalog), tests_(tests) {}

  ExecutionRecorder& get_recorder() { return recorder_; }

  /// Reads the records. If the program has changed, starts the analysis in a child process. The workers start
  /// to record once that has finished. Unless `retries_analysis`, a program for which it has failed is
  /// skipped.
  void start(KeyValueStore& store, bool retries_analysis);
  /// Returns whether `finish_analysis` would block.
  bool is_analyzing() { return analysis_ && !analysis_->has_finished(); }
  /// Returns whether an earlier run has recorded any test.
  [[nodiscard]] bool has_records() const { return !index_.recorded_tests.empty() || !index_.impacts.empty(); }
  /// Waits for any analysis, and returns the impacts on `tests`, or why there can be none. Their reasons
  /// refer to this object.
  std::expected<std::vector<ChangeImpact>, std::string> finish_analysis();

  /// Notes that `test` has run, which ends the impact on it.
  void add_finished_test(const TestInfo& test) { finished_tests_.insert(test.index_in_program); }
  /// Stores a finished analysis and the workers' records. Records that another run has stored meanwhile are
  /// kept if they are of the same build.
  void save(KeyValueStore& store);

 private:
  /// The serialized values that are too large to read in every run.
  struct Blobs {
    std::string snapshot;
    std::string sets;
  };
  struct AnalysisResult {
    OrderIndex index;
    Blobs blobs;

    auto fields() { return std::tie(index, blobs.snapshot, blobs.sets); }
  };

  std::string analyze(const Blobs& previous);
  [[nodiscard]] std::vector<std::uint32_t> list_unrecorded_tests(const OrderIndex& index) const;
  void add_entry_points(const Snapshot& snapshot, std::span<const Hash> test_names,
                        std::vector<ExecutedFunctions>& sets) const;
  void collect_analysis();
  void merge_records(std::span<const FunctionRecorder::Record> records, OrderIndex& index,
                     std::string& sets_blob) const;

  const TestTree& tree_;
  const TestCatalog& catalog_;
  const Selection& tests_;
  FunctionRecorder recorder_;
  std::string identity_;
  OrderIndex index_;
  std::optional<BackgroundCall> analysis_;
  /// Set if this run's analysis has succeeded.
  std::optional<Blobs> new_blobs_;
  /// Set if it has failed.
  std::optional<std::string> analysis_error_;
  /// By TestInfo::index_in_program.
  absl::flat_hash_set<std::uint32_t> finished_tests_;
};

}  // namespace sooner::impact
