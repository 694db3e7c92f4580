#include "lib/runner/pending_test_queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace sooner {
namespace {

TestId pop_front(std::deque<TestId>& queue) {
  const TestId test = queue.front();
  queue.pop_front();
  return test;
}

}  // namespace

PendingTestQueue::PendingTestQueue(const Selection& tests, Policy& policy,
                                   std::function<bool(TestId)> is_ready)
    : tests_(tests),
      policy_(policy),
      is_ready_(std::move(is_ready)),
      size_(tests.size()),
      in_policy_count_(size_),
      offer_budget_(4 * size_),
      is_in_policy_(size_, true) {
  for (TestId test = 0; test < size_; ++test) {
    for (const std::string_view name : get_resources(test)) ++resources_[name].demand_in_policy;
  }
}

std::span<const std::string_view> PendingTestQueue::get_resources(TestId test) const {
  return tests_[test]->metadata->resources;
}

PendingTestQueue::Resource& PendingTestQueue::activate_resource(std::string_view name) {
  return active_resources_.emplace(name, resources_[name]).first->second;
}

std::optional<TestId> PendingTestQueue::take_candidate(std::size_t worker) {
  if (!refused_tests_.empty()) return pop_front(refused_tests_);
  if (const auto ready = std::ranges::find_if(unready_tests_, std::cref(is_ready_));
      ready != unready_tests_.end()) {
    const TestId test = *ready;
    unready_tests_.erase(ready);
    return test;
  }
  bool are_all_blocked = in_policy_count_ == 0;
  for (auto& [name, resource] : active_resources_) {
    if (resource.is_available_to(worker) && !resource.waiting_tests.empty())
      return pop_front(resource.waiting_tests);
    are_all_blocked |= !resource.is_available_to(worker) && resource.demand_in_policy == in_policy_count_;
  }
  if (are_all_blocked) return std::nullopt;

  const TestId test = policy_.next(worker);
  if (test >= tests_.size() || !is_in_policy_[test])
    throw std::logic_error(
        fmt::format("The policy chose test number {}, which is not waiting to run.", test));
  is_in_policy_[test] = false;
  --in_policy_count_;
  for (const std::string_view name : get_resources(test)) --resources_[name].demand_in_policy;
  return test;
}

std::optional<TestId> PendingTestQueue::take_test(std::size_t worker) {
  while (const std::optional<TestId> test = take_candidate(worker)) {
    if (is_ready_ && !is_ready_(*test)) {
      unready_tests_.push_back(*test);
      continue;
    }
    const std::span<const std::string_view> names = get_resources(*test);
    const auto unavailable = std::ranges::find_if(
        names, [&](std::string_view name) { return !resources_[name].is_available_to(worker); });
    if (unavailable != names.end()) {
      activate_resource(*unavailable).waiting_tests.push_back(*test);
      continue;
    }
    for (const std::string_view name : names) activate_resource(name).holder = worker;
    --size_;
    return test;
  }
  return std::nullopt;
}

bool PendingTestQueue::offer_to_policy(TestId test) {
  if (!policy_.take_back(test)) return false;
  is_in_policy_[test] = true;
  ++in_policy_count_;
  for (const std::string_view name : get_resources(test)) ++resources_[name].demand_in_policy;
  return true;
}

void PendingTestQueue::requeue_tests(std::span<const TestId> tests) {
  size_ += tests.size();
  for (const TestId test : tests | std::views::reverse) {
    if (!offer_to_policy(test)) refused_tests_.push_front(test);
  }
}

void PendingTestQueue::release_resources(std::size_t worker, const TestInfo* retained) {
  for (auto& [name, resource] : active_resources_) {
    if (resource.holder == worker) resource.holder.reset();
  }
  std::erase_if(active_resources_,
                [](const auto& entry) { return !entry.second.holder && entry.second.waiting_tests.empty(); });
  if (retained == nullptr) return;
  for (const std::string_view name : retained->metadata->resources) activate_resource(name).holder = worker;
}

void PendingTestQueue::offer_waiting_tests() {
  // Each test that goes back may be taken and held back again. The budget keeps a series of failures from
  // making that quadratic.
  constexpr std::size_t budget_per_call = 16;
  offer_budget_ += budget_per_call;
  std::size_t waiting_count = 0;
  for (const auto& [name, resource] : active_resources_) waiting_count += resource.waiting_tests.size();
  if (waiting_count > offer_budget_) return;
  offer_budget_ -= waiting_count;
  for (auto& [name, resource] : active_resources_) {
    while (!resource.waiting_tests.empty() && offer_to_policy(resource.waiting_tests.back()))
      resource.waiting_tests.pop_back();
  }
}

}  // namespace sooner
