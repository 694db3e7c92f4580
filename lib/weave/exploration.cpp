// Implements one call of run, sweep or explore: runs the schedules and reports the result.
//
// Every schedule must behave as it does from the state before the scenario. Schedules run in this process
// until one is about to use a value that an earlier one has left in a persistent variable. That schedule is
// suspended, and the search starts again "in isolation", with a new process for each schedule, which gives
// the verdict. The suspended search then continues only if the variables merely collect results, so that
// checks after the scenario see them.
#include <fmt/format.h>
#include <sys/wait.h>
#include <sooner/weave.hpp>

#include "lib/process/output_capture.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/weave/exploration_callbacks.hpp"
#include "lib/weave/fault_monitor.hpp"
#include "lib/weave/hooks/hook.hpp"
#include "lib/weave/instrumentation_check.hpp"
#include "lib/weave/leak_check.hpp"
#include "lib/weave/snapshot_process.hpp"
#include "lib/weave/summary.hpp"
#include "lib/weave/symbolization.hpp"
#include "lib/weave/token.hpp"
#include "lib/weave/trace_format.hpp"
#include "lib/weave/verdict_calls.hpp"
#include "lib/worker/test_process.hpp"

extern "C" void __tsan_func_exit();

namespace sooner::weave {
namespace {

using detail::Mode;
using detail::ThreadTask;

constexpr std::string_view real_tsan_error =
    "The program is linked with the real ThreadSanitizer. Link it in a step of its own, with "
    "`pkg-config --libs sooner-weave` and without -fsanitize=thread.";

Time from_seconds(double seconds) {
  constexpr double max_seconds = 3e7;
  return std::chrono::duration_cast<Time>(
      std::chrono::duration<double>(std::clamp(seconds, 0.0, max_seconds)));
}

/// Returns the 1-based number of the next scenario in the current attempt of the running test.
unsigned allocate_scenario_number() {
  static std::int64_t attempt = 0;
  static unsigned count = 0;
  const std::int64_t now = get_test_context().progress->step_start_time;
  count = attempt == now ? count + 1 : 1;
  attempt = now;
  return count;
}

std::string get_running_test_name() {
  const WorkItem* const item = get_test_context().work_item;
  return item != nullptr ? item->format_name() : "";
}

ProblemKind get_problem_kind(Failure::Kind kind) {
  if (kind == Failure::Kind::unsupported) return ProblemKind::error;
  const bool is_fault = kind == Failure::Kind::exception || kind == Failure::Kind::crash;
  return is_fault ? ProblemKind::fault : ProblemKind::failed_check;
}

/// Returns the instance that all scenarios reuse, to save its allocations.
PersistentState& get_persistent_state() {
  static auto& state = *new PersistentState;
  return state;
}

struct DiscardingSink final : EventSink {
  void append(const EventRecord& /*record*/) override {}
};

class Exploration final : ExplorationListener {
 public:
  Exploration(Mode mode, ThreadTask scenario, const Options& options)
      : mode_(mode),
        scenario_(scenario),
        options_(options),
        deadline_(read_coarse_clock() + from_seconds(options.seconds)),
        token_{Token::compute_test_tag(get_running_test_name()), allocate_scenario_number()},
        fault_monitor_([this] { report_failure(); }) {
    scan_user_address_ranges();
    const bool searches = mode != Mode::run;
    execution->limits = {options.steps,
                         searches ? from_seconds(options.longest_stall) : Time(),
                         searches && options.spurious_wake_ups,
                         {}};
    if (searches) execution->limits.deviations = {options.stale_reads, std::min(options.stale_reads, 1U), 1};
    execution->process = getpid();
    persistent_state_.clear();
    forget_guarded_reads();
    exploration_callbacks.listener = this;
    exploration_callbacks.functions = &functions_;
    exploration_callbacks.recent_functions = {};
    exploration_callbacks.is_test_aborted = false;
  }

  Exploration(const Exploration&) = delete;
  Exploration& operator=(const Exploration&) = delete;
  ~Exploration() { exploration_callbacks.listener = nullptr; }

  Result execute() {
    const char* text = std::getenv(replay_variable);
    const std::optional<Token> requested = text != nullptr ? Token::parse(text) : std::nullopt;
    is_replay_ =
        requested && requested->test_tag == token_.test_tag && requested->scenario == token_.scenario;
    const bool has_passed = is_replay_ ? replay(*requested) : search();
    if (role_ == Role::trial) _exit(has_passed && is_same_as_isolated_search() ? 0 : 1);
    const Search& search = isolation_ == Isolation::none ? search_ : snapshot_->get_search();
    Result result{
        .schedules = isolation_ == Isolation::replaces_search ? search.schedules : search_.schedules,
        .failed = !has_passed || !verify_instrumentation()};
    if (result.failed) return result;
    result.exhausted = search.has_enumerated && !search.has_loop(LoopRecord::Kind::unbounded);
    guard_schedule_dependent_variables();
    constexpr unsigned max_notes = 10;
    if (token_.scenario > max_notes || (mode_ == Mode::run && !is_replay_)) return result;
    record_event(NoteAdded{is_replay_ && !search.has_diverged
                               ? "weave replayed the schedule, and it passes."
                               : format_summary(search, mode_, options_, isolation_ != Isolation::none)});
    return result;
  }

 private:
  enum class Role {
    original,
    /// The snapshot, until it has abandoned the schedule in which it was forked.
    snapshot,
    /// A child of the snapshot, which runs one schedule.
    isolated_schedule,
    /// A child that finds out, with no effect, whether the suspended search can continue.
    trial,
  };

  enum class Isolation {
    /// No schedule has depended on an earlier one.
    none,
    /// The search has run in isolation, and continues in this process to collect its results.
    precedes_search,
    /// The search has run in isolation, and was abandoned in this process.
    replaces_search,
  };

  /// Runs the next schedule of `search`, reports its failure, and returns whether it passed.
  bool run_schedule(Search& search) {
    persistent_state_.begin_schedule();
    had_discarded_result_ = std::exchange(has_discarded_result_, false);
    execution->run(scenario_.call, scenario_.callable, search);
    if (role_ == Role::snapshot) serve_as_snapshot();
    if (isolation_ == Isolation::replaces_search) return isolated_wait_status_ == 0;
    if (execution->breakpoints != nullptr) {
      std::optional<std::string> error_message = execution->breakpoints->format_unreached_error();
      if (error_message) execution->fail({Failure::Kind::usage_error, std::move(*error_message)});
    }
    if (options_.finds_leaks && !execution->steps_to_failure) check_for_leak(search);
    const Time now = read_coarse_clock();
    fault_monitor_.record_progress(now);
    search.record_schedule(*execution, now);
    if (execution->steps_to_failure) report_failure();
    return !execution->steps_to_failure;
  }

  bool replay(const Token& token) {
    search_.begin_replay(token.choices);
    search_.has_leak_free_schedule = token.is_leak;
    if (!run_schedule(search_)) return false;
    if (search_.has_diverged)
      record_event(ProblemFound{ProblemKind::error,
                                "The token does not match: the scenario no longer executes those steps."});
    return !search_.has_diverged;
  }

  bool search() {
    search_.begin(mode_, options_, options_.schedules, deadline_);
    while (!search_.is_done() && isolation_ != Isolation::replaces_search) {
      if (!run_schedule(search_)) return false;
    }
    return true;
  }

  /// A scenario that leaks in every order is taken to do so on purpose.
  void check_for_leak(Search& search) {
    const Heap::Block* const leak = find_leak(execution->heap, persistent_state_.get_accessed_words());
    if (leak == nullptr) {
      search.has_leak_free_schedule = true;
    } else if (search.has_leak_free_schedule) {
      execution->fail({.kind = Failure::Kind::leak,
                       .participants = {{leak->first_writer, leak->first_write, "first write"}}});
    }
  }

  bool is_race_ignored(CodeLocation location) override {
    if (options_.ignored_races.size() == 0) return false;
    const SourceFrame* const frame = find_accessing_frame(*execution, location);
    return frame != nullptr && std::ranges::any_of(options_.ignored_races, [&](const char* prefix) {
             return frame->function.starts_with(prefix);
           });
  }

  void on_persistent_access(Thread& self, std::uintptr_t address, std::size_t size,
                            RaceDetector::Kind kind) override {
    if (mode_ == Mode::run) return;
    if (kind == RaceDetector::deallocation && Heap::owns(reinterpret_cast<const void*>(address))) {
      if (!std::ranges::contains(persistent_state_.get_accessed_words(), address))
        has_discarded_result_ = true;
      return;
    }
    const bool is_alone = execution->unjoined_thread_count == 1;
    const bool writes = (kind & RaceDetector::write) != 0;
    const bool may_be_carried = !is_replay_ && role_ != Role::isolated_schedule;
    const PersistentState::Effect effect =
        persistent_state_.record({address, size, writes, is_alone ? std::nullopt : std::optional(self.id),
                                  may_be_carried && kind == RaceDetector::write ? self.caller : nullptr});
    if (!effect.is_variable || !may_be_carried) return;
    if (role_ == Role::trial && persistent_state_.has_carried_shared_state()) _exit(1);
    const bool reads_captures =
        !writes && address - reinterpret_cast<std::uintptr_t>(scenario_.callable) < scenario_.callable_size;
    if (!snapshot_ && !reads_captures) take_snapshot(self);
    if (!effect.is_carried || isolation_ != Isolation::none) return;
    if (!is_alone || execution->get_threads().size() == 1 || kind == RaceDetector::deallocation ||
        may_reach_verdict(self)) {
      on_carried_state(self);
    } else if (!std::exchange(self.has_carried_read, true)) {
      // The value can now matter only to a later thread, or to a check behind an indirect call.
      call_on_next_check([] {
        if (const Hook checker{}) exploration_callbacks.listener->on_carried_state(*checker);
      });
    }
  }

  /// This precedes the first read, because uninstrumented code may write next.
  void take_snapshot(Thread& self) {
    execution->run_on_host(self, [this] {
      if (!snapshot_.emplace().fork()) return;
      role_ = Role::snapshot;
      execution->stop();
    });
  }

  void on_carried_state(Thread& self) override {
    if (isolation_ != Isolation::none) return;
    if (!snapshot_) take_snapshot(self);
    execution->run_on_host(self, [this] {
      const Time pause_time = read_coarse_clock();
      isolation_ = Isolation::precedes_search;
      search_in_isolation();
      const Search& isolated = snapshot_->get_search();
      search_.resume(read_coarse_clock() - pause_time,
                     isolated.has_enumerated ? options_.schedules : isolated.schedules);
      if (isolated_wait_status_ == 0 && can_continue_search()) return;
      isolation_ = Isolation::replaces_search;
      execution->stop();
    });
  }

  void search_in_isolation() {
    snapshot_->get_search().begin(mode_, options_, options_.schedules, deadline_);
    isolated_wait_status_ = snapshot_->execute();
    functions_.insert(snapshot_->get_functions().get_values().begin(),
                      snapshot_->get_functions().get_values().end());
    if (isolated_wait_status_ != 0 &&
        isolated_wait_status_ != W_EXITCODE(SnapshotProcess::failure_exit_code, 0))
      record_event(ProblemFound{ProblemKind::fault, fmt::format("The process of a schedule {}.",
                                                                format_wait_status(isolated_wait_status_))});
  }

  /// Returns whether the suspended search passes and takes the same steps as the isolated one. It also
  /// returns true in the child process that finds this out.
  bool can_continue_search() {
    if (persistent_state_.has_carried_shared_state()) return false;
    ChildProcess child = ChildProcess::fork();
    if (!child.is_child()) return child.wait() == 0;
    static DiscardingSink sink;
    static TestProgress progress;
    // The suspended schedule compares these counts with those at its start.
    progress.problem_count = get_test_context().progress->problem_count.load();
    progress.skip_count = get_test_context().progress->skip_count.load();
    discard_output();
    attach_test_process(sink, progress, {.may_exit_process = true});
    execution->set_progress(progress);
    initialize_forked_process(Role::trial);
    return true;
  }

  [[nodiscard]] bool is_same_as_isolated_search() const {
    const Search& isolated = snapshot_->get_search();
    return !search_.has_diverged && (!isolated.has_enumerated || search_.has_same_enumeration(isolated));
  }

  [[noreturn]] void serve_as_snapshot() {
    snapshot_->serve([this] {
      initialize_forked_process(Role::isolated_schedule);
      if (!run_schedule(snapshot_->get_search())) return false;
      if (snapshot_->get_functions().insert(functions_) &&
          snapshot_->get_modified_parts().insert(persistent_state_.list_modified_parts()))
        return true;
      record_event(
          ProblemFound{ProblemKind::error, "The scenario modifies over 32 MB of persistent variables."});
      return false;
    });
  }

  void initialize_forked_process(Role role) {
    role_ = role;
    execution->process = getpid();
    fault_monitor_.start_timer();
  }

  void guard_schedule_dependent_variables() {
    if (isolation_ != Isolation::replaces_search) {
      guard_variables(persistent_state_.list_schedule_dependent_parts());
      if (has_discarded_result_ && had_discarded_result_) guard_live_blocks(execution->heap);
      return;
    }
    guard_variables(persistent_state_.list_modified_parts());
    guard_variables(snapshot_->get_modified_parts().get_values());
  }

  void report_failure() {
    if (role_ == Role::trial) _exit(1);
    const std::optional<Failure>& failure = execution->failure;
    // A SKIP is not a failure.
    if (!failure && get_test_context().progress->failed_check_count == 0) return;
    const auto kind = failure ? failure->kind : Failure::Kind::failed_check;
    // Synchronisation that weave cannot see would make the failure a false one.
    if (kind != Failure::Kind::crash && !verify_instrumentation(CheckedCode::synchronising)) return;
    token_.choices = execution->choices;
    token_.is_leak = kind == Failure::Kind::leak;
    // Later choices follow from round-robin scheduling, so the token omits them.
    if (kind == Failure::Kind::endless)
      token_.choices.resize(std::max(1UL, execution->free_choice_count.value_or(token_.choices.size())));
    const std::string text = fmt::format("{}Replay this schedule with --weave-replay={}",
                                         format_failure_trace(*execution), token_.to_string());
    record_event(ProblemFound{get_problem_kind(kind), text});
    if (!is_replay_ && role_ == Role::original && mode_ != Mode::run)
      record_event(
          NoteAdded{fmt::format("weave found this in schedule {}.", std::max(1UL, search_.schedules))});
  }

  bool verify_instrumentation(CheckedCode checked_code = CheckedCode::all) {
    const std::expected<void, std::string> result =
        check_instrumentation(functions_, options_.trusted, checked_code);
    if (!result) record_event(ProblemFound{ProblemKind::error, result.error()});
    return result.has_value();
  }

  /// The search is static because it is large and few of its pages are ever accessed.
  static inline Search search_;

  PersistentState& persistent_state_ = get_persistent_state();
  absl::flat_hash_set<const void*> functions_;

  Mode mode_;
  ThreadTask scenario_;
  const Options& options_;
  Time deadline_;
  Token token_;
  FaultMonitor fault_monitor_;
  bool is_replay_ = false;

  // Whether the last schedule, and the one before it, freed an earlier schedule's block without reading it.
  // Each then replaces the result of the last, as an assignment to a unique_ptr does.
  bool has_discarded_result_ = false;
  bool had_discarded_result_ = false;

  Role role_ = Role::original;
  std::optional<SnapshotProcess> snapshot_;
  Isolation isolation_ = Isolation::none;
  int isolated_wait_status_ = 0;
};

}  // namespace

constinit ExplorationCallbacks exploration_callbacks;

void ExplorationCallbacks::on_instrumented_file() {
  if (has_checked_tsan_runtime) return;
  has_checked_tsan_runtime = true;
  // With GCC both runtimes would be active, and the program would crash before it could report the cause.
  if (dlsym(RTLD_NEXT, "__tsan_init") != nullptr) {
    dprintf(STDERR_FILENO, "sooner: %s\n", real_tsan_error.data());
    _exit(2);
  }
}

Result detail::link_with_the_libs_of_sooner_weave(Mode mode, ThreadTask scenario, const Options& options) {
  if (get_test_context().sink == nullptr) abort_with_error("weave can run a scenario only within a test.");
  if (exploration_callbacks.listener != nullptr)
    abort_with_error("weave can run only one scenario at a time.");
  if (!is_sooner_code(reinterpret_cast<const void*>(&__tsan_func_exit))) abort_with_error(real_tsan_error);
  if (execution == nullptr) execution = new Execution;
  const Result result = Exploration(mode, scenario, options).execute();
  if (exploration_callbacks.is_test_aborted) abort_test(true);
  return result;
}

}  // namespace sooner::weave
