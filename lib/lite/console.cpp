// A run of a lite binary by itself.
#include <algorithm>
#include <cstdio>
#include <utility>

#include "lib/common/policy_choice.hpp"
#include "lib/common/summary.hpp"
#include "lib/common/worker_settings.hpp"
#include "lib/lite/session.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/test_resources.hpp"
#include "lib/runtime/usage_error.hpp"
#include "lib/runtime/verdict.hpp"
#include "scheduler/policies.hpp"
#include "scheduler/signature_builder.hpp"

namespace sooner::lite {
namespace {

using Items = std::vector<const WorkItem*>;

void write_text(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

std::vector<std::size_t> require_tests(const std::vector<std::string>& names, std::string_view pattern) {
  std::vector<std::size_t> indexes = find_tests(names, pattern);
  if (indexes.empty()) throw_usage_error(concat("no test matches '", pattern, "'."));
  return indexes;
}

bool has_any_tag(const WorkItem& item, const std::vector<std::string>& tags) {
  const std::vector<std::string_view>& own = item.metadata->tags;
  return std::find_first_of(own.begin(), own.end(), tags.begin(), tags.end()) != own.end();
}

void check_names(const std::vector<std::string>& names) {
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::sort(sorted.begin(), sorted.end());
  if (const auto repeated = std::adjacent_find(sorted.begin(), sorted.end()); repeated != sorted.end())
    throw_usage_error(
        concat("two tests are named ", *repeated, ". Rename one, or move it out of its header."));
}

/// Adds the selected tests to `suite`, and returns them. `names` are those of all tests of `tree`.
Items select_tests(const TestTree& tree, const std::vector<std::string>& names, const Options& options,
                   Suite& suite) {
  constexpr std::uint32_t unselected = UINT32_MAX;
  std::vector<Candidate> candidates(names.size(),
                                    {.name = {}, .pattern = options.patterns.empty() ? 0 : unselected});
  for (std::uint32_t number = 0; number < options.patterns.size(); ++number) {
    for (const std::size_t index : require_tests(names, options.patterns[number]))
      candidates[index].pattern = std::min(candidates[index].pattern, number);
  }
  for (const std::string& pattern : options.excluded_patterns) {
    for (const std::size_t index : find_tests(names, pattern)) candidates[index].pattern = unselected;
  }
  for (const std::string& text : options.boosts) {
    const Boost boost = parse_boost(text);
    for (const std::size_t index : require_tests(names, boost.pattern))
      candidates[index].boost += boost.points;
  }
  for (const std::string& tag : options.tags) {
    const auto has_tag = [tags = std::vector{tag}](const WorkItem& item) { return has_any_tag(item, tags); };
    if (std::none_of(tree.work_items.begin(), tree.work_items.end(), has_tag))
      throw_usage_error(concat("no test has the tag '", tag, "'."));
  }

  Items items;
  FixtureNumbering fixtures;
  suite.may_have_matrices = false;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const WorkItem& item = tree.work_items[index];
    const bool may_have_tag =
        options.tags.empty() || item.metadata->is_incomplete || has_any_tag(item, options.tags);
    if (candidates[index].pattern == unselected || !may_have_tag || has_any_tag(item, options.excluded_tags))
      continue;
    Candidate& candidate = suite.tests.emplace_back(candidates[index]);
    candidate.name = names[index];
    candidate.priority = item.metadata->priority;
    candidate.shared_set_up = fixtures.get_number(item);
    suite.may_have_matrices |= item.metadata->has_several_parameters();
    items.push_back(&item);
  }
  if (items.empty()) throw_usage_error("together, the patterns, tags and exclusions leave no test to run.");
  return items;
}

Signatures build_signatures(const Items& items) {
  SignatureBuilder builder;
  for (const WorkItem* const item : items) {
    std::vector<ItemId> parameters;
    for (const auto& [id, value] : item->metadata->list_parameters(item->row))
      parameters.push_back(builder.intern_parameter(id, value));
    builder.add_test({item->test_case->get_suite_name(), item->test_case->get_name_in_suite(),
                      item->metadata->has_rows(), parameters, item->metadata->tags});
  }
  return builder.take_signatures();
}

class ConsoleSession final : public Session {
 public:
  ConsoleSession(const TestTree& tree, const Options& options, std::size_t test_count)
      : Session(tree, options.settings), options_(options), test_count_(test_count) {}

  /// Runs `item` or skips it, and prints its result, with `reason` for its position.
  std::pair<Verdict, TestCompleted> run(const WorkItem& item, std::string_view name,
                                        std::string_view reason) {
    TestCompleted completed;
    std::optional<TestOutcome> outcome = find_predetermined_outcome(item);
    if (!outcome) {
      running_item_ = &item;
      completed = run_test(item);
      running_item_ = nullptr;
      if (const Duration timeout = item.metadata->timeout.value_or(Duration());
          timeout > Duration() && completed.duration > timeout)
        append({Phase::body, ProblemFound{ProblemKind::error, concat("It took longer than its timeout of ",
                                                                     format_duration(timeout), '.')}});
      outcome = take_outcome(item, completed.failed_check_count);
    }
    print_result(*outcome, format_duration(completed.duration), name, reason,
                 item.metadata->expected_failure.has_value());
    return {outcome->verdict, completed};
  }

  void add_run_failure(std::string_view where, std::string_view message) {
    ++run_failure_count_;
    write_text(concat(" FAIL          ", where, '\n',
                      indent_lines(escape_control_characters(message), "      "), '\n'));
  }

  /// Runs the last teardowns, prints the summary, and returns the exit code.
  int finish() {
    tear_down();
    take_test_records();
    return print_summary();
  }

 private:
  void append(const EventRecord& record) override {
    if (std::holds_alternative<SignatureItemRecorded>(record.event)) return;
    if (const auto* const problem = std::get_if<ProblemFound>(&record.event);
        problem != nullptr && platform::is_forked_by_test()) {
      // Only the counter of failed checks reaches the parent.
      if (problem->kind != ProblemKind::failed_check) count_failed_check();
      std::fputs(concat("In a child process: ", format_problem(*problem), '\n').c_str(), stderr);
    }
    const auto copy_field = []<class Field>(Field& field) {
      if constexpr (std::is_same_v<Field, std::string_view>) field = copy_to_arena(field);
    };
    EventRecord copy = record;
    std::visit(
        [&](auto& event) {
          std::apply([&](auto&... fields) { (copy_field(fields), ...); }, event.tie_fields());
        },
        copy.event);
    const std::lock_guard lock(mutex_);
    records_.push_back(copy);
  }

  void on_abrupt_end() override {
    if (running_item_ != nullptr)
      print_result(take_outcome(*running_item_, 0), "", running_item_->format_name(), "", false);
    take_test_records();
    write_text("The process ends here. Under `sooner run`, the other tests would still run.\n");
    print_summary();
  }

  [[nodiscard]] std::optional<TestOutcome> find_predetermined_outcome(const WorkItem& item) const {
    const TestMetadata& metadata = *item.metadata;
    TestOutcome outcome;
    outcome.verdict = Verdict::skipped;
    if (metadata.disabled) {
      outcome.message = concat("disabled: ", *metadata.disabled);
    } else if (!metadata.error.empty()) {
      outcome.verdict = Verdict::error;
      outcome.message = metadata.error;
    } else if (metadata.needs_fresh_process && test_count_ > 1) {
      outcome.message = "it needs a process of its own: run it alone, or with `sooner run`";
    } else if (set_up_outcome_ &&
               (set_up_outcome_->failure_scope == FailureScope::program || item.fixture == failed_fixture_)) {
      return set_up_outcome_;
    } else {
      return std::nullopt;
    }
    return outcome;
  }

  /// Prints the failures outside tests so far, and returns the other records.
  std::vector<EventRecord> take_test_records() {
    std::vector<EventRecord> records;
    std::vector<EventRecord> test_records;
    {
      const std::lock_guard lock(mutex_);
      records.swap(records_);
    }
    for (const EventRecord& record : records) {
      if (belongs_to_test(record.phase)) {
        test_records.push_back(record);
      } else if (const auto* const problem = std::get_if<ProblemFound>(&record.event)) {
        add_run_failure(describe_phase(record.phase), format_problem(*problem));
      }
    }
    return test_records;
  }

  TestOutcome take_outcome(const WorkItem& item, std::uint32_t failed_check_count) {
    TestOutcome outcome = compute_verdict(*item.metadata, take_test_records(), failed_check_count, item.row);
    if (!outcome.temp_directory.empty() && !is_failure_or_error(outcome.verdict))
      remove_temp_directory(outcome.temp_directory);
    if (outcome.failure_scope != FailureScope::test) {
      set_up_outcome_ = outcome;
      failed_fixture_ = item.fixture;
    }
    return outcome;
  }

  void print_result(const TestOutcome& outcome, const std::string& duration, std::string_view name,
                    std::string_view reason, bool expects_failure) {
    constexpr std::array labels{" PASS", " FAIL", "ERROR", " SKIP"};
    const auto verdict_index = static_cast<std::size_t>(outcome.verdict);
    ++verdict_counts_[verdict_index];
    const bool has_failed = is_failure_or_error(outcome.verdict);
    if (options_.quiet && !has_failed) return;
    const std::string_view remark = outcome.verdict == Verdict::skipped ? outcome.message : reason;
    std::string text =
        concat(expects_failure && outcome.verdict == Verdict::passed ? "XFAIL" : labels[verdict_index],
               std::string(8 - std::min<std::size_t>(duration.size(), 7), ' '), duration, "  ", name);
    if (!remark.empty()) text += concat("  (", escape_to_single_line(remark), ')');
    text += '\n';
    if (!outcome.note.empty()) text += indent_lines(escape_control_characters(outcome.note), "      ");
    if (has_failed) text += indent_lines(escape_control_characters(outcome.message), "      ") + '\n';
    write_text(text);
    // A later test may end the process with no chance to flush.
    if (has_failed) std::fflush(stdout);
  }

  int print_summary() {
    const auto [passed_count, failed_count, error_count, skipped_count] = verdict_counts_;
    const std::size_t not_run_count = test_count_ - passed_count - failed_count - error_count - skipped_count;
    write_text(
        concat('\n',
               format_verdict_counts({passed_count, failed_count, error_count, skipped_count, not_run_count},
                                     0, run_failure_count_),
               " in ", format_duration(get_steady_time() - start_time_), '\n'));
    return failed_count + error_count + not_run_count + run_failure_count_ > 0 ? 1 : 0;
  }

  const Options& options_;
  const std::size_t test_count_;
  const Duration start_time_ = get_steady_time();
  std::mutex mutex_;
  std::vector<EventRecord> records_;
  const WorkItem* running_item_ = nullptr;
  /// The outcome of the last test whose one-time set-up has not succeeded, and the fixture of that test.
  std::optional<TestOutcome> set_up_outcome_;
  const Fixture* failed_fixture_ = nullptr;
  std::array<std::size_t, 4> verdict_counts_{};
  std::size_t run_failure_count_ = 0;
};

}  // namespace

int run_in_console(const TestTree& tree, const Options& options) {
  std::vector<std::string> names;
  for (const WorkItem& item : tree.work_items) names.push_back(item.format_name());
  check_names(names);
  const PolicyKind& kind = find_policy(options.policy);
  Suite suite;
  const Items items = select_tests(tree, names, options, suite);
  suite.knobs = compute_knob_values(kind, options.tunings);
  suite.seed = options.seed.value_or(kind.seeded ? static_cast<std::uint32_t>(get_steady_time().count()) : 0);
  std::optional<Signatures> signatures;
  suite.signatures = [&]() -> const Signatures& {
    return signatures ? *signatures : signatures.emplace(build_signatures(items));
  };
  const std::unique_ptr<Policy> policy = group_tests_by_fixture(kind.make(suite), suite);

  if (options.action == Options::Action::list) {
    for (std::size_t count = 0; count < items.size(); ++count)
      write_text(concat(suite.tests.at(policy->next(0)).name, '\n'));
    return 0;
  }
  write_text(concat("Running ", format_count(items.size(), "test"), ", in ", kind.name, " order",
                    kind.seeded ? concat(" (--seed ", suite.seed, ")\n") : "\n"));
  const std::vector<std::string> startup_failures = take_failures_outside_tests();
  ConsoleSession session(tree, options, items.size());
  for (const std::string& failure : startup_failures) session.add_run_failure("outside any test", failure);
  std::vector<char> has_run(items.size());
  for (std::size_t count = 0; count < items.size(); ++count) {
    const TestId test = policy->next(0);
    if (test >= items.size() || std::exchange(has_run[test], 1) != 0) {
      session.add_run_failure("in the runner",
                              concat("The policy returned the test ", test, ", which is not pending."));
      break;
    }
    const auto [verdict, completed] = session.run(*items[test], suite.tests[test].name, policy->reason(test));
    if (options.fail_fast && is_failure_or_error(verdict)) break;
    policy->observe(test, verdict, completed.duration);
  }
  return session.finish();
}

}  // namespace sooner::lite
