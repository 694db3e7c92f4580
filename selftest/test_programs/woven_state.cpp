// Scenarios whose variables outlive a schedule, and checks on those variables afterwards.
#include <sys/mman.h>
#include <sooner/weave.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace {

namespace weave = sooner::weave;
using sooner::summary;
using std::atomic;
using weave::threads;

void exhaust(auto scenario) { CHECK(weave::explore(scenario).exhausted); }

/// Returns 1 or 2, depending on the order.
int run_race() {
  atomic<int> winner = 0;
  threads([&] { winner = 1; }, [&] { winner = 2; });
  return winner;
}

int never_reset = 0;
TEST(Statics, are_reset_if_they_affect_the_steps, summary("passed: exhausted … separate processes")) {
  exhaust([] {
    std::mutex mutex;
    const auto add = [&] { void(std::lock_guard{mutex}), ++never_reset; };
    threads(add, add);
    CHECK_EQ(never_reset, 2);
  });
}

TEST_FIXTURE(Persistent) {
  struct Account {
    void withdraw(int sum) {
      if (balance >= sum) balance -= sum;
    }
    atomic<int> balance = 100;
  } member;
};

TEST_MATRIX(Persistent, objects_are_reset_too, (storage, "fixture", "stack", "heap"),
            summary("failed: CHECK_GE(account.balance.load(), 0) failed")) {
  Account local;
  const auto made = std::make_unique<Account>();
  Account& account = storage == "fixture" ? member : storage == "stack" ? local : *made;
  weave::explore([&] {
    threads([&] { account.withdraw(80); }, [&] { account.withdraw(80); });
    CHECK_GE(account.balance.load(), 0);
  });
}

TEST(Persistent, objects_may_be_made_on_first_use,
     summary("failed: CHECK_GE(account->balance.load(), 0) failed")) {
  std::unique_ptr<Account> account;
  weave::explore([&] {
    if (!account) account = std::make_unique<Account>();
    threads([&] { account->withdraw(80); }, [&] { account->withdraw(80); });
    CHECK_GE(account->balance.load(), 0);
  });
}

TEST(Statics, can_count_schedules) {
  static unsigned long runs = 0;
  const weave::Result result = weave::explore([] {
    atomic<int> x = 0;
    threads([&] { x = 1; }, [&] { x = 2; });
    ++runs;
  });
  CHECK_EQ(runs, result.schedules);
}

TEST(Persistent, flags_do_not_hide_a_bug, summary("failed: CHECK(payload == 1) failed")) {
  static atomic<int> is_ready;
  static atomic<int> payload;
  weave::explore([] {
    threads(
        [] {
          is_ready = 1;
          payload = 1;
        },
        [] {
          if (is_ready == 1) CHECK(payload == 1);
        });
  });
}

TEST(Persistent, counters_cause_no_false_failure) {
  std::mutex mutex;
  int count = 0;
  exhaust([&] {
    const auto add = [&] {
      const std::lock_guard lock(mutex);
      const int new_count = ++count;
      CHECK_LE(new_count, 2);
    };
    threads(add, add);
  });
}

TEST(Persistent, containers_are_reset) {
  std::mutex mutex;
  std::map<int, int> table;
  exhaust([&] {
    const auto add = [&](int key) {
      const std::lock_guard lock(mutex);
      CHECK(table.emplace(key, 1).second);
    };
    threads([&] { add(1); }, [&] { add(2); });
  });
}

TEST(Persistent, totals_are_reset_for_a_check_in_the_scenario) {
  int total = 0;
  exhaust([&] {
    const int new_total = total += run_race();
    CHECK_LE(new_total, 2);
  });
}

TEST(Persistent, totals_do_not_skip_a_failure, summary("failed: the first thread won")) {
  int total = 0;
  weave::explore([&] {
    total += run_race();
    if (total < 2) FAIL("the first thread won");
  });
}

TEST(Persistent, blocks_may_be_freed) {
  auto* const block = new int(1);
  exhaust([block] {
    run_race();
    delete block;
  });
}

TEST(LateCheck, sees_collected_results, summary("passed: at most 1 stale read.")) {
  std::set<int> winners;
  bool has_first_won = false;
  exhaust([&] {
    const int winner = run_race();
    winners.insert(winner);
    if (winner == 1) has_first_won = true;
  });
  CHECK_EQ(winners, std::set{1, 2});
  CHECK(has_first_won);
}

TEST(LateCheck, sees_a_count_from_the_start_of_the_scenario) {
  unsigned long count = 0;
  const weave::Result result = weave::explore([&] {
    ++count;
    run_race();
  });
  CHECK_EQ(count, result.schedules);
}

TEST(LateCheck, sees_a_result_that_all_schedules_share) {
  atomic<int> count = 0;
  exhaust([&] {
    count = 0;
    threads([&] { ++count; }, [&] { ++count; });
  });
  CHECK_EQ(count.load(), 2);
}

TEST(LateCheck, sees_shared_memory) {
  auto* const is_seen =
      static_cast<bool*>(mmap(nullptr, 3, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  atomic<int> count = 0;
  exhaust([&] {
    threads([&] { count = count + 1; }, [&] { count = count + 1; });
    is_seen[count] = true;
  });
  CHECK((is_seen[1] && is_seen[2]));
  munmap(is_seen, 3);
}

TEST_MATRIX(LateCheck, of_one_schedules_result_is_refused, (is_copied, false, true),
            summary("error: after a weave scenario … Move the check")) {
  int winner = 0;
  weave::explore([&] { winner = run_race(); });
  if (is_copied) {
    const volatile int copy = winner;
    CHECK(copy > 0);
  } else {
    CHECK(winner > 0);
  }
}

TEST_MATRIX(LateCheck, of_a_replaced_object_is_refused, (type, "pointer", "string"),
            summary("error: after a weave scenario")) {
  std::unique_ptr<int> pointer;
  std::string text;
  weave::explore([&] {
    const int winner = run_race();
    if (type == "pointer") pointer = std::make_unique<int>(winner);
    if (type == "string") text.assign(40, static_cast<char>(winner));
  });
  CHECK((pointer ? *pointer : text[0]) > 0);
}

TEST(LateCheck, by_a_conditional_failure_is_refused, summary("error: after a weave scenario")) {
  int winner = 0;
  weave::explore([&] { winner = run_race(); });
  if (winner == 0) FAIL("no thread won");
}

atomic<int> lossy_count;
TEST(LateCheck, of_shared_state_is_refused, summary("error: depends on lossy_count")) {
  weave::explore(
      [] { threads([] { lossy_count = lossy_count + 1; }, [] { lossy_count = lossy_count + 1; }); });
  CHECK(lossy_count >= 1);
}

TEST(LateCheck, may_follow_a_destructor) {
  weave::Result result;
  {
    std::mutex mutex;
    std::vector<int> queue;
    const auto push = [&] {
      const std::lock_guard lock(mutex);
      queue.push_back(1);
    };
    result = weave::explore([&] { threads(push, push); });
  }
  CHECK(result.exhausted);
}

}  // namespace
