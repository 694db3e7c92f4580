#pragma once

#include <deque>

#include "lib/runner/test_info.hpp"

namespace sooner {

/// The tests that have not started. It takes them from a policy, and holds back those whose `exclusive`
/// resources another worker has.
class PendingTestQueue {
 public:
  /// `tests` and `policy` must outlive the queue. If `is_ready` is set, a test is also held back until that
  /// returns true for it.
  PendingTestQueue(const Selection& tests, Policy& policy, std::function<bool(TestId)> is_ready = {});

  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Returns the next test whose resources `worker` holds or can acquire, and gives it those. Throws
  /// std::logic_error if the policy chooses a test that is not pending.
  std::optional<TestId> take_test(std::size_t worker);
  /// Puts back `tests`, which were taken but have not started.
  void requeue_tests(std::span<const TestId> tests);
  /// Releases the resources of `worker`, except those of `retained`, which may be null.
  void release_resources(std::size_t worker, const TestInfo* retained);
  /// Offers the tests that wait for a resource back to the policy, so that it can reorder them.
  void offer_waiting_tests();

 private:
  struct Resource {
    std::optional<std::size_t> holder;
    std::deque<TestId> waiting_tests;
    /// How many of the tests that the policy still has need this resource.
    std::size_t demand_in_policy = 0;

    [[nodiscard]] bool is_available_to(std::size_t worker) const { return holder.value_or(worker) == worker; }
  };

  [[nodiscard]] std::span<const std::string_view> get_resources(TestId test) const;
  Resource& activate_resource(std::string_view name);
  std::optional<TestId> take_candidate(std::size_t worker);
  bool offer_to_policy(TestId test);

  const Selection& tests_;
  Policy& policy_;
  std::function<bool(TestId)> is_ready_;
  std::size_t size_;
  std::size_t in_policy_count_;
  /// How many more tests offer_waiting_tests may offer.
  std::size_t offer_budget_;
  std::vector<bool> is_in_policy_;
  /// The requeued tests that the policy has refused.
  std::deque<TestId> refused_tests_;
  std::vector<TestId> unready_tests_;
  std::map<std::string_view, Resource> resources_;
  /// The resources that are held or waited for. There may be very many others.
  std::map<std::string_view, Resource&> active_resources_;
};

}  // namespace sooner
