#include "lib/runner/entries/job_list.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "lib/runner/entries/fixtures.hpp"

namespace sooner {

Duration get_expected_duration(const Suite& suite, TestId test) {
  return std::chrono::round<Duration>(std::chrono::duration<float>(suite.tests[test].past.seconds));
}

JobList::JobList(const Selection& tests, const RunContext& context) : jobs_by_test_(tests.size()) {
  add_entry_jobs(tests, context);
  for (TestId id = 0; id < tests.size(); ++id) {
    if (context.aggregator.get_verdict(id)) continue;
    std::optional<JobId> job = find_job(tests[id]->get_entry());
    if (!job || get_predetermined_result(*tests[id], context)) {
      job = static_cast<JobId>(jobs.size());
      jobs.push_back({Job::Kind::test, tests[id]});
    }
    jobs_by_test_[id] = job;
    jobs[*job].reported_tests.push_back(id);
    jobs[*job].expected_duration += get_expected_duration(*context.rules.entries.suite, id);
  }
  link_prerequisites();
}

void JobList::add_entry_jobs(const Selection& tests, const RunContext& context) {
  const EntryRules& rules = context.rules.entries;
  const auto is_runnable = [&](const TestInfo& test) {
    return test.get_entry() != nullptr && !get_predetermined_result(test, context);
  };
  Selection pending_tests;
  for (TestId id = 0; id < tests.size(); ++id) {
    if (!context.aggregator.get_verdict(id) && is_runnable(*tests[id])) pending_tests.push_back(tests[id]);
  }
  const Selection needed_tests = add_fixture_tests(std::move(pending_tests), *rules.catalog);
  for (const TestInfo* const test : needed_tests) {
    if (is_runnable(*test) && jobs_by_entry_.try_emplace(test->get_entry(), jobs.size()).second)
      jobs.push_back({Job::Kind::entry});
  }

  for (const TestInfo& test : rules.catalog->tests) {
    const std::optional<JobId> job = find_job(test.get_entry());
    if (!job || !is_runnable(test)) continue;
    if (!find_test_id(rules.excluded_tests, test) || find_test_id(needed_tests, test))
      jobs[*job].tests.push_back(&test);
  }
  for (Job& job : jobs) add_stand_in(job, context.rules.retries);
}

/// The stand-in has the resources of all the job's tests, and the most retries that any of them has.
void JobList::add_stand_in(Job& job, std::uint32_t default_retry_count) {
  std::set<std::string_view> resources;
  std::uint32_t retry_count = 0;
  for (const TestInfo* const test : job.tests) {
    resources.insert_range(test->metadata->resources);
    retry_count = std::max(retry_count, test->metadata->retries.value_or(default_retry_count));
  }
  TestMetadata& metadata = stand_in_metadata_.emplace_back();
  metadata.resources.assign_range(resources);
  metadata.retries = retry_count;
  TestInfo& stand_in = stand_ins_.emplace_back(*job.tests.front());
  stand_in.metadata = &metadata;
  job.info = &stand_in;
}

void JobList::link_prerequisites() {
  const auto link = [this](std::optional<JobId> earlier, std::optional<JobId> later) {
    if (!earlier || !later) return;
    jobs[*later].prerequisites.push_back(*earlier);
    jobs[*earlier].dependents.push_back(*later);
  };
  for (JobId job = 0; job < jobs_by_entry_.size(); ++job) {
    const EntryInfo& entry = *jobs[job].info->get_entry();
    for (const auto* const earlier_entries : {&entry.set_ups, &entry.dependencies, &entry.paired_set_ups}) {
      for (const EntryInfo* const earlier : *earlier_entries) link(find_job(earlier), job);
    }
    jobs[job].is_clean_up |= !entry.paired_set_ups.empty();
    for (const EntryInfo* const clean_up : entry.clean_ups) {
      const std::optional<JobId> later = find_job(clean_up);
      link(job, later);
      if (later) jobs[*later].is_clean_up = true;
    }
  }
}

JobId JobList::add_early_run(JobId entry, Selection tests, Duration expected_duration) {
  std::ranges::sort(tests, {}, &TestInfo::number);
  jobs.push_back({.kind = Job::Kind::early_run,
                  .info = jobs[entry].info,
                  .tests = std::move(tests),
                  .expected_duration = expected_duration});
  return static_cast<JobId>(jobs.size() - 1);
}

std::optional<JobId> JobList::find_job(const EntryInfo* entry) const {
  const auto found = jobs_by_entry_.find(entry);
  if (found == jobs_by_entry_.end()) return std::nullopt;
  return found->second;
}

}  // namespace sooner
