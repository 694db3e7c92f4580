#include "lib/runner/entries/job_policy.hpp"

#include <algorithm>
#include <ranges>

namespace sooner {

JobPolicy::JobPolicy(const JobList& jobs, std::span<const JobId> first_jobs, Policy& test_policy,
                     const RunContext& context)
    : jobs_(jobs),
      test_policy_(test_policy),
      context_(context),
      states_(jobs.jobs.size()),
      is_picked_(context.rules.entries.suite->tests.size()),
      unpicked_count_(is_picked_.size()),
      first_jobs_(std::from_range, first_jobs),
      last_jobs_(std::from_range, std::views::iota(JobId{0}, static_cast<JobId>(jobs.jobs.size()))) {
  std::ranges::stable_sort(last_jobs_, std::greater(),
                           [&](JobId job) { return jobs.jobs[job].get_start_priority(); });
  for (const JobId id : last_jobs_) {
    const Job& job = jobs.jobs[id];
    if (job.kind != Job::Kind::early_run) total_duration_ += job.expected_duration;
    if (job.get_start_priority() > 0) promoted_jobs_.push_back(id);
    if (context.rules.entries.may_reorder && job.kind == Job::Kind::entry && job.get_start_priority() == 0)
      jobs_by_duration_.push_back(id);
  }
  untaken_duration_ = total_duration_;
  std::ranges::stable_sort(jobs_by_duration_, std::greater(),
                           [&](JobId job) { return jobs.jobs[job].expected_duration; });
}

JobId JobPolicy::next(std::size_t worker) {
  const auto is_untaken = [this](JobId job) { return !states_[job].is_taken; };
  for (;;) {
    const JobId id = choose_job(worker);
    const Job& job = jobs_.jobs[id];
    // A clean-up waits instead, because it would promote every test of its fixture.
    if (!job.is_clean_up && std::ranges::any_of(job.prerequisites, is_untaken)) {
      promoted_jobs_.push_front(id);
      promoted_jobs_.prepend_range(job.prerequisites);
      continue;
    }
    states_[id].is_taken = true;
    if (job.kind != Job::Kind::early_run) untaken_duration_ -= job.expected_duration;
    return id;
  }
}

JobId JobPolicy::choose_job(std::size_t worker) {
  if (const std::optional<JobId> job = pop_untaken_job(promoted_jobs_)) return *job;
  if (const std::optional<JobId> job = find_urgent_long_job(worker)) return *job;
  std::optional<JobId> job = pop_untaken_job(first_jobs_);
  if (!job) job = pick_job(worker);
  if (!job) job = pop_untaken_job(last_jobs_);
  picked_duration_ += jobs_.jobs[job.value()].expected_duration;
  return *job;
}

std::optional<JobId> JobPolicy::pop_untaken_job(std::deque<JobId>& queue) const {
  while (!queue.empty()) {
    const JobId job = queue.front();
    queue.pop_front();
    if (!states_[job].is_taken) return job;
  }
  return std::nullopt;
}

/// Returns the longest entry if the other jobs could hardly keep the other workers busy while it runs.
std::optional<JobId> JobPolicy::find_urgent_long_job(std::size_t worker) {
  const int worker_count = static_cast<int>(context_.pool.size());
  // The first worker stays with the first picks for a while.
  const bool is_reserved = worker == 0 && (!first_jobs_.empty() || picked_duration_ < total_duration_ / 20);
  if (worker_count == 1 || is_reserved) return std::nullopt;
  const std::optional<JobId> longest = pop_untaken_job(jobs_by_duration_);
  if (!longest) return std::nullopt;

  // Of entries that take milliseconds, the order matters more than the end of the run.
  constexpr std::chrono::milliseconds min_duration(50);
  // The first jobs are few and short, so they give way only to an entry that decides the end of the run.
  const int margin = first_jobs_.empty() ? 3 : 1;
  const Duration duration = jobs_.jobs[*longest].expected_duration;
  if (duration >= min_duration && duration * worker_count * margin >= untaken_duration_) return longest;
  jobs_by_duration_.push_front(*longest);
  return std::nullopt;
}

std::optional<JobId> JobPolicy::pick_job(std::size_t worker) {
  while (unpicked_count_ > 0) {
    if (const std::optional<JobId> job = record_pick(pick_test(worker))) return job;
  }
  return std::nullopt;
}

TestId JobPolicy::pick_test(std::size_t worker) {
  const TestId test = test_policy_.next(worker);
  is_picked_.at(test) = true;
  --unpicked_count_;
  return test;
}

/// Returns the job of `test` if that may start now.
std::optional<JobId> JobPolicy::record_pick(TestId test) {
  const std::optional<JobId> job = jobs_.find_job(test);
  if (!job || states_[*job].is_finished) {
    observe_test(test);
    return std::nullopt;
  }
  states_[*job].picked_tests.push_back(test);
  if (states_[*job].is_taken || jobs_.jobs[*job].get_start_priority() < 0) return std::nullopt;
  return job;
}

void JobPolicy::observe_test(TestId test) {
  test_policy_.observe(test, context_.aggregator.get_verdict(test).value_or(Verdict::not_run),
                       get_expected_duration(*context_.rules.entries.suite, test));
}

void JobPolicy::observe(JobId id, Verdict verdict, Duration duration) {
  const Job& job = jobs_.jobs[id];
  states_[id].is_finished = true;
  for (const TestId test : std::exchange(states_[id].picked_tests, {})) {
    if (job.reported_tests.size() == 1) {
      test_policy_.observe(test, verdict, duration);
    } else {
      observe_test(test);
    }
  }
  if (is_failure_or_error(verdict)) pick_failed_tests(job);
}

/// A policy can observe only a test that it has picked. So this takes tests until it has the failed ones of
/// `job`, and gives the others back.
void JobPolicy::pick_failed_tests(const Job& job) {
  const auto has_failed = [this](TestId test) {
    return is_failure_or_error(context_.aggregator.get_verdict(test).value_or(Verdict::not_run));
  };
  const auto first_failed = std::ranges::find_if(
      job.reported_tests, [&](TestId test) { return !is_picked_[test] && has_failed(test); });
  if (first_failed == job.reported_tests.end() || remaining_search_count_ == 0) return;
  --remaining_search_count_;

  std::vector<TestId> other_tests;
  std::vector<TestId> failed_tests;
  while (!is_picked_[*first_failed]) {
    const TestId test = pick_test(0);
    (has_failed(test) ? failed_tests : other_tests).push_back(test);
  }
  std::deque<JobId> refused_jobs;
  for (const TestId test : other_tests | std::views::reverse) {
    if (test_policy_.take_back(test)) {
      is_picked_[test] = false;
      ++unpicked_count_;
    } else if (const std::optional<JobId> refused = record_pick(test)) {
      refused_jobs.push_front(*refused);
    }
  }
  first_jobs_.append_range(refused_jobs);
  for (const TestId test : failed_tests) observe_test(test);
}

void JobPolicy::observe_set_up(JobId job, Duration duration) {
  for (const TestId test : states_[job].picked_tests) test_policy_.observe_set_up(test, duration);
}

bool JobPolicy::take_back(JobId id) {
  const Job& job = jobs_.jobs[id];
  JobState& state = states_[id];
  if (job.kind != Job::Kind::test || state.picked_tests.empty()) return false;
  const TestId test = state.picked_tests.front();
  if (!test_policy_.take_back(test)) return false;
  state = {};
  is_picked_[test] = false;
  ++unpicked_count_;
  untaken_duration_ += job.expected_duration;
  return true;
}

void JobPolicy::promote(JobId job) {
  if (jobs_.jobs[job].get_start_priority() == 0) promoted_jobs_.push_back(job);
}

std::string JobPolicy::get_reason(TestId test) const {
  return is_picked_[test] ? test_policy_.reason(test) : std::string();
}

}  // namespace sooner
