#include "lib/app/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <ranges>

#include "lib/app/bazel.hpp"
#include "lib/app/entry_rules.hpp"
#include "lib/app/reports.hpp"
#include "lib/app/suite.hpp"
#include "lib/app/unused_snapshots.hpp"
#include "lib/common/policy_choice.hpp"
#include "lib/impact/recording_conditions.hpp"
#include "lib/process/current_process.hpp"
#include "lib/process/signals.hpp"
#include "lib/runner/dispatcher.hpp"
#include "lib/runner/entries/fixtures.hpp"
#include "lib/sources/local/local_pools.hpp"
#include "lib/weave/token.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

bool has_serial_program(const TestCatalog& catalog) {
  return std::ranges::any_of(catalog.origins,
                             [](const TestOrigin& origin) { return origin.program->is_serial_by_default; });
}

std::size_t choose_job_count(const Plan& plan, const TestCatalog& catalog) {
  if (plan.is_in_process) return 1;
  if (plan.jobs) return *plan.jobs;
  return has_serial_program(catalog) ? 1 : count_available_cores();
}

ImpactMode get_impact_mode(const Options& options, const LoadedSource& loaded) {
  if (options.changed_only) return ImpactMode::changed_only;
  // For the tests of this process, ChangeOrder implements --changed-first.
  return options.changed_first && loaded.local_tree == nullptr ? ImpactMode::changed_first : ImpactMode::none;
}

bool has_default_policy(const Plan& plan) { return plan.policy == get_policy_kinds().front().name; }

}  // namespace

void print_listing(std::string_view text) {
  OutputStream out = OutputStream::take_stdout();
  out.write(text);
  out.flush();
}

Run::Run(const Plan& plan, LoadedSource& loaded, KnownProblems known_problems)
    : Run(plan, loaded, std::move(known_problems), select_for_run(plan, loaded)) {}

Run::Run(const Plan& plan, LoadedSource& loaded, KnownProblems known_problems, RunSelection selection)
    : plan_(plan),
      loaded_(loaded),
      policy_kind_(find_policy(plan.policy)),
      tests_(std::move(selection.tests)),
      shard_(std::move(selection.shard)),
      rules_(plan.rules),
      history_(plan.skips_history_for_one_test && tests_.size() == 1 ? "" : plan.history,
               !plan.options.history.empty(), loaded.catalog, rules_.known_problems) {
  const Options& options = plan.options;
  rules_.known_problems = std::move(known_problems);
  rules_.order.tests = list_tests_to_confirm(tests_, plan, policy_kind_);
  rules_.entries = make_entry_rules(plan, loaded.catalog, tests_, suite_);
  if (options.failed_only && !tests_.empty()) select_failed_tests();
  impact_.emplace(ImpactRequest{.local_tree = loaded.local_tree,
                                .known_problems = rules_.known_problems,
                                .mode = get_impact_mode(options, loaded),
                                .since = options.since,
                                .may_record = options.action == Action::run,
                                .is_in_process = plan.is_in_process,
                                .program_arguments = plan.program_arguments},
                  history_, tests_);
  notes_.append_range(impact_->get_notes());

  suite_ = make_suite(loaded.catalog, tests_, policy_kind_, plan);
  impact_->mark_changed_tests(suite_);
  suite_.workers = std::min(choose_job_count(plan, loaded.catalog), tests_.size());
  set_up_change_order();
}

void Run::select_failed_tests() {
  tests_ = history_.select_tests_to_rerun(tests_);
  if (!shard_) tests_ = add_fixture_tests(std::move(tests_), loaded_.catalog);
  if (!tests_.empty()) return;
  notes_.push_back(
      fmt::format("Every selected test passed or was skipped last time, so --failed-only has nothing to do. "
                  "It knows only the "
                  "runs in {}, and none that CTest or another history took.",
                  plan_.history));
}

void Run::print_order() {
  apply_history(history_.load_snapshot(tests_));
  if (change_order_) change_order_->preview_analysis(suite_);
  if (const auto& error = history_.get_error())
    std::fprintf(stderr, "sooner: %s\n", escape_control_characters(*error).c_str());
  const std::unique_ptr<Policy> policy = make_policy();
  const bool explains = plan_.options.action == Action::explain;
  std::vector<OutputStream> reports;
  if (!explains) std::ranges::transform(plan_.reports, std::back_inserter(reports), open_report_stream);

  std::string lines;
  for (const TestId test : list_in_starting_order(tests_, rules_, *policy)) {
    for (OutputStream& report : reports) write_test_info(report, *tests_[test]);
    lines += tests_[test]->name;
    if (explains) {
      const std::string_view reason = impact_->get_unmarked_reason(test);
      lines += fmt::format("  ({}{}{})", reason, reason.empty() ? "" : "; ", policy->explain(test));
    }
    lines += '\n';
  }
  for (OutputStream& report : reports) report.flush();
  if (explains || !std::ranges::contains(plan_.reports, "jsonl")) print_listing(lines);
}

int Run::execute(std::vector<std::string> notes) {
  ignore_sigxfsz();
  if (plan_.options.weave_replay) setenv(weave::replay_variable, plan_.options.weave_replay->c_str(), 1);
  if (!plan_.premature_exit_file.empty()) std::ofstream{plan_.premature_exit_file};
  const std::vector<std::unique_ptr<Listener>> reports = open_reports(plan_.reports, tests_, plan_.report);
  const std::vector<RunFailed> startup_failures = loaded_.source->take_startup_failures();
  // Workers start as copies of this process, so the pool is made before the history is opened.
  const std::unique_ptr<WorkerPool> pool = loaded_.source->make_pool(make_pool_options());

  apply_history(history_.begin_run(tests_, {*loaded_.source, rules_.repeat, shard_, plan_.options.resume}));
  if (change_order_ && history_.get_writer() != nullptr) {
    change_order_->schedule_analysis(suite_, rules_.budget);
    rules_.change_feed = change_order_.get();
  }
  const std::unique_ptr<Policy> policy = make_policy();
  rules_.make_policy = [this] {
    ++suite_.seed;
    return make_policy();
  };

  std::vector<Listener*> listeners(std::from_range,
                                   reports | std::views::transform(&std::unique_ptr<Listener>::get));
  if (HistoryWriter* const writer = history_.get_writer()) {
    if (impact::TraceCollector* const collector = impact_->get_collector()) {
      listeners.push_back(collector);
      writer->on_save = [collector](KeyValueStore& store) { collector->save(store); };
    } else if (change_order_) {
      listeners.push_back(change_order_.get());
      writer->on_save = [this](KeyValueStore& store) { change_order_->save_at_end(store); };
    }
    listeners.push_back(writer);
  }

  UnusedSnapshots unused_snapshots(tests_);
  if (tests_.size() == loaded_.catalog.tests.size()) {
    listeners.push_back(&unused_snapshots);
    rules_.format_final_note = [&] { return unused_snapshots.format_note(); };
  }

  ResultAggregator aggregator(tests_.size(), std::move(listeners));
  aggregator.emit(RunStarted{tests_.size(), pool->size(), policy_kind_.name,
                             policy_kind_.seeded ? std::optional(suite_.seed) : std::nullopt, shard_});
  notes.append_range(notes_);
  notes.append_range(history_.list_notes());
  for (const std::string& note : notes) aggregator.emit(NoteEmitted{note});
  for (const RunFailed& failure : startup_failures) aggregator.emit(failure);
  for (const TestFinished& result : history_.get_run_record().results) aggregator.emit(result);
  for (const RunFailed& failure : history_.get_run_record().failures) aggregator.emit(failure);

  const int exit_code = dispatch(tests_, rules_, *policy, *pool, aggregator);
  if (pool->is_process_lost()) {
    std::fflush(nullptr);
    _exit(std::max(exit_code, 1));
  }
  order_dependences_->save(history_);
  std::remove(plan_.premature_exit_file.c_str());
  return exit_code;
}

PoolOptions Run::make_pool_options() {
  PoolOptions options{plan_.workers, suite_.workers, plan_.is_in_process, impact_->get_collector()};
  if (change_order_) options.recorder = &change_order_->get_tracker().get_recorder();
  options.overrides = plan_.options.overrides;
  options.settings.has_own_temp_directory = has_serial_program(loaded_.catalog) && plan_.jobs > 1U;
  return options;
}

void Run::apply_history(HistorySnapshot snapshot) {
  order_dependences_.emplace(std::move(snapshot.order_dependences));
  dependent_tests_ = order_dependences_->apply(tests_, suite_.workers, rules_.order);
  for (const TestId test : snapshot.failed_in_this_build) rules_.order.suspect_tests.push_back(tests_[test]);
  rules_.entries.order_dependent_tests = order_dependences_->list_entry_tests(tests_);
  add_history_to_suite(std::move(snapshot), tests_, suite_);
}

void Run::set_up_change_order() {
  const Options& options = plan_.options;
  if (loaded_.local_tree == nullptr || options.changed_only || tests_.empty()) return;
  if (options.changed_first) {
    analyze_changes_first();
    return;
  }
  if (options.no_change_order || options.action == Action::list || tests_.size() == 1 ||
      !history_.is_enabled() || !has_default_policy(plan_) || plan_.is_in_process || is_under_bazel() ||
      impact::is_instrumented() || must_workers_exec())
    return;
  change_order_ = ChangeOrder::create(history_, loaded_, tests_).value_or(nullptr);
}

void Run::analyze_changes_first() {
  auto order = ChangeOrder::create_and_wait(history_, loaded_, tests_);
  if (!order) {
    notes_.push_back(fmt::format("Every test runs, because {}.", order.error()));
    return;
  }
  change_order_ = std::move(*order);
  if (plan_.is_in_process) {
    notes_.emplace_back("Nothing is recorded with --isolation none.");
  } else if (must_workers_exec()) {
    notes_.emplace_back("Nothing is recorded, because the program starts a thread before its first test.");
  }
  // Every policy puts marked tests first, whatever their priorities. Marking all would only erase those.
  const std::span<const ChangeImpact> impacts = change_order_->get_impacts();
  if (impacts.size() == tests_.size()) return;
  for (const ChangeImpact& impact : impacts) suite_.tests[impact.test].change = impact.reason;
}

std::unique_ptr<Policy> Run::make_policy() const {
  std::unique_ptr<Policy> policy = make_base_policy();
  if (change_order_ && !change_order_->get_impacts().empty())
    policy->observe_changes(change_order_->get_impacts());
  return policy;
}

std::unique_ptr<Policy> Run::make_base_policy() const {
  // A policy may assume that it has tests.
  if (tests_.empty()) return make_declared_policy_kind().make(suite_);
  if (plan_.is_in_process) return group_tests_by_fixture(policy_kind_.make(suite_), suite_);
  return enforce_prerequisites(policy_kind_.make(suite_), tests_.size(), dependent_tests_);
}

}  // namespace sooner
