#include "lib/impact/trace_collector.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include "lib/impact/adjacent_duplicates.hpp"
#include "lib/impact/patches.hpp"
#include "lib/impact/serialization.hpp"

namespace sooner::impact {
namespace {

Snapshot load_snapshot(KeyValueStore& store) {
  std::optional<Snapshot> snapshot = deserialize<Snapshot>(store.get(program_namespace, "snapshot"));
  if (!snapshot) throw std::runtime_error("its fingerprints in the history are damaged");
  return std::move(*snapshot);
}

/// Returns an empty set if `key` has no valid one.
SymbolSet load_symbol_set(KeyValueStore& store, std::string_view name_space, std::string_view key) {
  return deserialize<SymbolSet>(store.get(name_space, key)).value_or(SymbolSet());
}

}  // namespace

TraceCollector::TraceCollector(const TestTree& tree, std::span<const TestInfo* const> tests_to_record,
                               AnalysisState state, KeyValueStore& store, InputTracker& input_tracker)
    : tree_(tree),
      state_(std::move(state)),
      snapshot_(load_snapshot(store)),
      entry_points_(tree, snapshot_),
      input_tracker_(input_tracker) {
  absl::flat_hash_map<std::string_view, Input> declared;
  for (const TestInfo* test : tests_to_record) {
    std::vector<Input>& inputs = tests_[test].inputs;
    for (const std::string_view path : test->metadata->inputs) {
      if (!declared.contains(path))
        declared[path] = input_tracker.capture_input(Access::Kind::declared, std::string(path));
      inputs.push_back(declared[path]);
    }
  }
}

bool TraceCollector::may_share_trace(const TestInfo& test) const {
  const auto found = tests_.find(&test);
  return found != tests_.end() && found->second.may_share_trace;
}

void TraceCollector::open(std::size_t worker_count, bool do_workers_exec) {
  do_workers_exec_ = do_workers_exec;
  // Start-up functions are not patched: every test depends on them already, and some are still on the stack.
  while (sessions_.size() < worker_count)
    sessions_.emplace_back(snapshot_, state_.startup_symbols, do_workers_exec);
  // A fork takes time for each mapped page, including those that the analysis has freed.
  malloc_trim(0);
}

int TraceCollector::prepare_fork_server(std::size_t worker) {
  if (do_workers_exec_) return sessions_[worker].get_descriptor();
  sessions_[worker].install_in_fork_server();
  return -1;
}

void TraceCollector::begin_process() { set_mark(Trace::by_worker); }

void TraceCollector::collect(std::size_t worker, std::span<const TestInfo* const> tests,
                             std::string_view worker_directory) {
  std::shared_ptr<ProcessRecord> process;
  for (const TestInfo* test : tests) {
    if (!should_trace(*test)) continue;
    if (!process) {
      std::optional<Observation> observation =
          sessions_[worker].read_observation(input_tracker_, worker_directory);
      if (!observation) break;
      process = std::make_shared<ProcessRecord>(std::move(*observation), tests.size() > 1);
    }
    // The other tests depend on this one's entry points too, which may be too short to be traced.
    if (process->is_shared)
      entry_points_.add_to_set(tree_.work_items[test->index_in_program], process->observation.symbol_ids);
    tests_[test].processes.push_back(process);
    updated_tests_.push_back(test);
  }
  sessions_[worker].clear();
}

void TraceCollector::record_verdict(const TestInfo& test, Verdict verdict) {
  if (!should_trace(test)) return;
  PendingRecord& pending = tests_[&test];
  if (is_failure_or_error(verdict)) {
    pending.outcome = Outcome::failed;
  } else if (pending.outcome != Outcome::failed) {
    pending.outcome = verdict == Verdict::not_run ? Outcome::not_run : Outcome::passed;
  }
  updated_tests_.push_back(&test);
}

void TraceCollector::save(KeyValueStore& store) {
  if (updated_tests_.empty()) return;
  const std::optional<AnalysisState> state =
      deserialize<AnalysisState>(store.get(program_namespace, "header"));
  SharedSetKeys keys;
  for (const TestInfo* test : std::exchange(updated_tests_, {})) {
    PendingRecord& pending = tests_[test];
    if (state && state->generation == state_.generation && pending.outcome == Outcome::passed &&
        !pending.processes.empty())
      save_record(*test, pending, keys, store);
  }
}

/// Writes the symbol set of `process` unless `keys` has it, and returns its key.
std::string TraceCollector::save_shared_set(const std::shared_ptr<ProcessRecord>& process,
                                            SharedSetKeys& keys, KeyValueStore& store) {
  std::string& key = keys[process];
  if (key.empty()) {
    const std::string bytes = serialize(process->observation.symbol_ids);
    key = fmt::format("{:x}", hash(bytes));
    store.put(shared_sets_namespace, key, bytes);
  }
  return key;
}

void TraceCollector::save_record(const TestInfo& test, PendingRecord& pending, SharedSetKeys& keys,
                                 KeyValueStore& store) {
  TestDependencies record{.epoch = state_.epoch, .annotations_hash = hash_annotations(test)};
  SymbolSet symbol_ids;
  for (const auto& process : std::exchange(pending.processes, {})) {
    const TestDependencies& observed = process->observation.record;
    if (process->is_shared && record.shared_set_key.empty()) {
      record.shared_set_key = save_shared_set(process, keys, store);
    } else {
      symbol_ids.add(process->observation.symbol_ids);
    }
    if (!observed.pending_run_reason.empty()) record.pending_run_reason = observed.pending_run_reason;
    if (!observed.untracked_reason.empty()) record.untracked_reason = observed.untracked_reason;
    record.is_concurrent |= observed.is_concurrent;
    for (const Input& input : observed.inputs) pending.inputs.push_back(input);
  }
  record.needs_own_process = !record.pending_run_reason.empty() || !record.untracked_reason.empty();
  // Another test may be the cause, which must not make this one run every time.
  if (!record.untracked_reason.empty() && pending.may_share_trace && !record.shared_set_key.empty())
    record.pending_run_reason = "it shared a process with a test that " + record.untracked_reason;
  std::ranges::sort(pending.inputs, {}, &Input::identity);
  erase_adjacent_duplicates(pending.inputs, &Input::identity);
  record.inputs = pending.inputs;
  record.entry_points = entry_points_.add_to_set(tree_.work_items[test.index_in_program], symbol_ids);

  // The functions that a test executes can vary with thread timing, so the stored set is the union over its
  // runs.
  const std::optional<TestDependencies> previous =
      deserialize<TestDependencies>(store.get(dependencies_namespace, test.name));
  if (previous &&
      (record.is_concurrent || (previous->pending_run_reason.empty() && previous->epoch == record.epoch))) {
    symbol_ids.add(load_symbol_set(store, symbol_sets_namespace, test.name));
    if (previous->shared_set_key != record.shared_set_key)
      symbol_ids.add(load_symbol_set(store, shared_sets_namespace, previous->shared_set_key));
  }
  store.put(dependencies_namespace, test.name, serialize(record));
  store.put(symbol_sets_namespace, test.name, serialize(symbol_ids));
}

}  // namespace sooner::impact
