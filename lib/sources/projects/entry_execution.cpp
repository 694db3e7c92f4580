#include "lib/sources/projects/entry_execution.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>

#include "lib/process/signals.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/sources/projects/cmake_regex.hpp"
#include "lib/sources/projects/entry_verdict.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t max_retained_megabytes = 256;
/// A failure is announced only if its entry does not end within this time, which would show it anyway.
constexpr Duration announcement_delay = 30ms;

void set_failure(Attempt& attempt, Verdict verdict, std::string message) {
  attempt.verdict = verdict;
  attempt.message = std::move(message);
}

/// An override of a test inside the entry extends the entry's timeout to at least its own.
Duration get_entry_timeout(const EntryProgram& program, std::span<const TestInfo* const> tests) {
  if (program.listed_tests.empty()) return tests.front()->metadata->timeout.value_or(program.timeout);
  Duration timeout = program.timeout;
  for (const TestInfo* const test : tests) {
    const Duration own = test->metadata->timeout.value_or(timeout);
    timeout = own == 0s || timeout == 0s ? 0s : std::max(timeout, own);
  }
  return timeout;
}

}  // namespace

EntryExecution::EntryExecution(std::span<const TestInfo* const> tests, BatchOptions options,
                               const WorkerSettings& settings)
    : tests_(std::from_range, tests),
      options_(options),
      settings_(settings),
      program_(static_cast<const EntryProgram&>(*tests.front()->get_program())),
      entry_(*program_.definition),
      indexes_(std::from_range, tests | std::views::transform(&TestInfo::index_in_program)),
      tally_(indexes_) {
  timeout_ = options.early_run_timeout.value_or(settings.scale_timeout(get_entry_timeout(program_, tests)));
  if (entry_.timeout.after_match) next_search_time_ = 0s;
  if (!entry_.error.empty()) return;
  try {
    start_process();
  } catch (const std::runtime_error& error) {
    abort_ = {Verdict::error, fmt::format("could not be started: {}", error.what())};
  }
}

void EntryExecution::start_process() {
  for (const std::string& path : entry_.required_files) {
    if (!std::filesystem::exists(path)) throw std::runtime_error("there is no required file " + path);
  }
  EntryProcess::Options options{
      .is_sandboxed = is_early_run(),
      .has_live_output = settings_.has_live_output && !is_early_run(),
      .retains_output = !entry_.verdict_rules.uses_only_exit_code() || entry_.timeout.after_match};
  if (is_split()) {
    const std::span<const ListedTest> listed = program_.listed_tests;
    const auto enabled_count = std::ranges::count(listed, false, &ListedTest::is_disabled);
    const bool is_whole = !is_early_run() && std::cmp_equal(tests_.size(), enabled_count);
    options.make_call = [this, listed, is_whole](const CallContext& context) {
      if (is_whole) return program_.driver->make_whole_call(context);
      std::optional<FrameworkCall> call = program_.driver->make_subset_call(context, listed, indexes_);
      if (call) return std::move(*call);
      throw std::runtime_error(
          fmt::format("the flags of {} cannot omit just the excluded tests. Exclude '{}*'",
                      program_.driver->get_name(), program_.name_prefix));
    };
    parser_ = program_.driver->make_parser(listed, indexes_);
  }
  process_.emplace(entry_, options);
}

std::optional<Attempt> EntryExecution::collect(Duration now, WorkerResults& results) {
  const Duration elapsed = now - start_time_;
  if (!process_) return finish(0, elapsed);
  const std::optional<int> wait_status = process_->poll();
  // Catch2 and doctest report an interrupt as a failure of the running test.
  if (parser_ && InterruptGuard::get_received_signal() == 0) read_events(elapsed);
  if (!wait_status) {
    report_failures(elapsed, results);
    enforce_limits(elapsed);
    return std::nullopt;
  }
  if (!is_early_run()) return finish(*wait_status, elapsed);

  // A test that has crashed or exited has failed too, but not one that the early run had no time for.
  const std::optional<TestTally::RunningTest> running = abort_ ? std::nullopt : tally_.get_running_test();
  report_failures(elapsed, results);
  if (running && !process_->has_sandbox_interfered()) {
    const Attempt part = std::move(finish(*wait_status, elapsed).parts[running->position]);
    const TestInfo* const test = tests_[running->position];
    if (is_failure_or_error(part.verdict))
      results.early_failures.push_back({test, {std::string(test->name), part.message, part.output}});
  }
  Attempt attempt;
  attempt.duration = elapsed;
  return attempt;
}

void EntryExecution::read_events(Duration elapsed) {
  std::vector<FrameworkEvent> events;
  for (std::string bytes = process_->read_report(); !bytes.empty(); bytes = process_->read_report())
    parser_->parse(bytes, events);
  for (FrameworkEvent& event : events) {
    const std::optional<std::size_t> failed = tally_.add_event(std::move(event), elapsed);
    if (!failed) continue;
    if (unreported_failures_.empty()) first_unreported_time_ = elapsed;
    unreported_failures_.push_back(*failed);
  }
}

void EntryExecution::report_failures(Duration elapsed, WorkerResults& results) {
  if (!is_early_run() && elapsed - first_unreported_time_ < announcement_delay) return;
  for (const std::size_t position : std::exchange(unreported_failures_, {})) {
    // The sandbox may have caused the failure.
    if (process_->has_sandbox_interfered()) return;
    const Attempt& part = *tally_.find_result(position);
    const TestInfo* const test = tests_[position];
    results.early_failures.push_back(
        {test, {std::string(test->name), part.message, part.output, !is_early_run()}});
  }
}

void EntryExecution::enforce_limits(Duration elapsed) {
  if (kill_time_) {
    if (elapsed >= *kill_time_) process_->kill();
    return;
  }
  if (!entry_.verdict_rules.uses_only_exit_code() && process_->get_output_size() > max_retained_megabytes
                                                                                       << 20) {
    abort_ = {Verdict::error,
              fmt::format("printed over {} MB, on which its verdict depends", max_retained_megabytes)};
    process_->kill();
    return;
  }
  if (next_search_time_ && elapsed >= *next_search_time_) {
    const std::string output = process_->read_whole_output();
    const auto matches = [&](const std::string& pattern) {
      return search_cmake_regex(pattern, output).value_or(false);
    };
    if (std::ranges::any_of(entry_.timeout.after_match->patterns, matches)) {
      timeout_ = settings_.scale_timeout(entry_.timeout.after_match->duration);
      timeout_origin_ = elapsed;
      next_search_time_.reset();
    } else {
      // The searches take at most a tenth of the time.
      next_search_time_ = elapsed + 10 * (get_steady_time() - start_time_ - elapsed);
    }
  }
  if (timeout_ > 0s && elapsed - timeout_origin_ >= timeout_) return time_out(timeout_, elapsed);

  const std::optional<TestTally::RunningTest> running = tally_.get_running_test();
  if (!running) return;
  const Duration test_timeout =
      settings_.scale_timeout(tests_[running->position]->metadata->timeout.value_or(0s));
  if (test_timeout > 0s && elapsed - running->start_time >= test_timeout) time_out(test_timeout, elapsed);
}

void EntryExecution::time_out(Duration timeout, Duration elapsed) {
  abort_ = {Verdict::error, "timed out after " + format_duration(timeout)};
  if (entry_.timeout.signal == 0 || is_early_run()) {
    process_->kill();
    return;
  }
  process_->send_signal(entry_.timeout.signal);
  kill_time_ = elapsed + entry_.timeout.grace_period;
}

void EntryExecution::interrupt() {
  if (!process_ || process_->poll()) return;
  if (!abort_) abort_ = {Verdict::not_run, "was interrupted"};
  process_->kill();
}

Attempt EntryExecution::finish(int wait_status, Duration elapsed) {
  Attempt attempt;
  attempt.duration = elapsed;
  if (process_) {
    attempt.output = process_->read_output();
    if (std::optional<std::string> error = process_->get_start_error())
      abort_ = {Verdict::error, std::move(*error)};
  }
  // An interrupt from the terminal reaches the entry's process too.
  if (!abort_ && InterruptGuard::get_received_signal() != 0) abort_ = {Verdict::not_run, "was interrupted"};

  const VerdictRules& rules = entry_.verdict_rules;
  if (!entry_.error.empty()) {
    set_failure(attempt, Verdict::error, entry_.error);
  } else if (abort_) {
    set_failure(attempt, abort_->verdict, fmt::format("It {}.", abort_->cause));
  } else {
    EntryVerdict verdict = compute_entry_verdict(
        rules, wait_status, rules.uses_only_exit_code() ? std::string() : process_->read_whole_output());
    set_failure(attempt, verdict.verdict, std::move(verdict.message));
  }
  attempt.is_interrupted = attempt.verdict == Verdict::not_run;

  if (attempt.is_interrupted) {
    attempt.message.clear();
    if (is_split()) tally_.finish_interrupted(attempt);
  } else if (is_split()) {
    if (const auto is_premature =
            process_ && wait_status == 0 ? process_->has_exited_prematurely() : std::nullopt)
      tally_.set_completeness(!*is_premature);
    tally_.finish(attempt, abort_ ? abort_->cause : format_wait_status(wait_status),
                  parser_ ? parser_->take_unfinished_test() : std::nullopt);
    // A report in a file lacks what the tests print with printf.
    const auto failed = std::ranges::find_if(
        attempt.parts, [](const Attempt& part) { return is_failure_or_error(part.verdict); });
    if (failed != attempt.parts.end() && process_ && process_->has_report_file())
      failed->output += attempt.output;
  } else {
    check_premature_exit(attempt);
  }
  if (is_failure_or_error(attempt.verdict) && !is_split())
    attempt.problems.push_back(
        {attempt.verdict == Verdict::error ? ProblemKind::error : ProblemKind::fault, attempt.message});
  return attempt;
}

/// For an entry that is one test: fails it if its framework's output shows an exit inside a test.
void EntryExecution::check_premature_exit(Attempt& attempt) const {
  const VerdictRules& rules = entry_.verdict_rules;
  const bool may_exit_on_purpose =
      rules.is_inverted || rules.pass_exit_code != 0 || !rules.pass_patterns.empty();
  if (program_.driver == nullptr || may_exit_on_purpose || attempt.verdict == Verdict::skipped) return;
  const std::optional<std::string> name = program_.driver->find_unfinished_test(attempt.output);
  if (!name) return;
  if (attempt.verdict == Verdict::passed) set_failure(attempt, Verdict::failed, "It exited with code 0.");
  attempt.message += fmt::format(" {} was running.", *name);
}

RunningTest EntryExecution::get_running_test(Duration now) const {
  const TestTally::RunningTest running = tally_.get_running_test().value_or(TestTally::RunningTest{0, 0s});
  return {tests_[running.position], now - start_time_ - running.start_time};
}

}  // namespace sooner
