// Records which functions each test executes, in a process that runs many tests. A function's patch removes
// itself on the first call, so before each test the removed patches are applied again.
//
// The records are incomplete: a test that hits a cache does not execute what filled it. They may order tests,
// and must never select them.
#pragma once

#include "lib/impact/patches.hpp"
#include "lib/process/shared_memory.hpp"
#include "lib/worker/execution_recorder.hpp"

namespace sooner::impact {

class FunctionRecorder final : public ExecutionRecorder {
 public:
  /// Only work items below this index are recorded.
  static constexpr std::uint32_t max_test_count = 1 << 20;

  struct Record {
    std::uint32_t work_item;
    std::span<const SymbolId> symbol_ids;
  };

  /// Makes the workers record each of `work_items` that starts from now on. `snapshot` must describe this
  /// program, with TracingScope::repatchable_functions. One call is allowed, in any process that was forked
  /// after the constructor.
  void publish_plan(const Snapshot& snapshot, std::span<const std::uint32_t> work_items);
  /// Returns the workers' records. A test may have several, and one that ended its process has an empty one.
  [[nodiscard]] std::vector<Record> list_records() const;

  void prepare_process() override;
  void begin_test(std::uint32_t work_item) override;
  void end_test(std::uint32_t work_item) override;

 private:
  static constexpr std::uint32_t max_function_count = 1 << 19;

  /// The ID of a patch is its index in `patches`, which keeps the flags dense.
  struct SharedState {
    std::atomic<bool> is_plan_published;
    std::uint32_t function_count;
    std::atomic<std::uint64_t> log_size;
    std::array<Trace::Patches, 256> modules;
    std::array<Trace::Patch, max_function_count> patches;
    std::array<SymbolId, max_function_count> symbol_ids;
    std::array<bool, max_test_count> needs_record;
    /// Each record is its work item plus one, the count of its symbol IDs, and those IDs.
    std::array<std::uint32_t, 1 << 22> log;
  };

  enum class PatchState : std::uint8_t { absent, applied, failed };

  [[nodiscard]] bool should_record(std::uint32_t work_item) const;
  void apply_patches();
  void reset_flags();
  std::span<SymbolId> append_record(std::uint32_t work_item, std::uint32_t symbol_count);

  SharedMemory<SharedState> shared_;

  // Each process has its own copy of these members.
  PatchState patch_state_ = PatchState::absent;
  bool has_begun_a_test_ = false;
  /// By patch ID. It is shared with the children that a test forks.
  std::span<std::uint8_t> flags_;
  AppliedPatch* applied_patches_ = nullptr;
};

}  // namespace sooner::impact
