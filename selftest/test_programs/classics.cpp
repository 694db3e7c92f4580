// Classic concurrency bugs in code that uses locks and condition variables.
#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "classics.hpp"

namespace {

using sooner::weave::threads;
using std::atomic;
using Lock = std::unique_lock<std::mutex>;

constexpr auto relaxed = std::memory_order_relaxed;

CLASSIC(unguarded_counter, "Data race") {
  int count = 0;
  std::mutex mutex;
  const auto add = [&] {
    const Lock lock = repaired ? Lock(mutex) : Lock();
    ++count;
  };
  threads(add, add);
}

CLASSIC(check_then_act, "CHECK_GE") {
  std::mutex mutex;
  int balance = 10;
  const auto withdraw = [&] {
    Lock lock(mutex);
    const bool is_covered = balance >= 10;
    if (!repaired) {
      lock.unlock();
      lock.lock();
    }
    if (is_covered) balance -= 10;
  };
  threads(withdraw, withdraw);
  CHECK_GE(balance, 0);
}

CLASSIC(double_checked_locking, "Data race") {
  atomic<int*> instance = nullptr;
  std::mutex mutex;
  const auto get = [&] {
    if (instance.load(repaired ? std::memory_order_acquire : relaxed) == nullptr) {
      const Lock lock(mutex);
      if (instance.load(relaxed) == nullptr) instance.store(new int(7), std::memory_order_release);
    }
    CHECK_EQ(*instance.load(relaxed), 7);
  };
  threads(get, get);
  delete instance;
}

CLASSIC(lock_inversion, "Deadlock … thread 1 waits for mutex … which thread 2 has held since") {
  std::mutex a;
  std::mutex b;
  const auto transfer = [&](std::mutex& from, std::mutex& to) {
    Lock first(from, std::defer_lock);
    Lock second(to, std::defer_lock);
    if (repaired) {
      std::lock(first, second);
    } else {
      first.lock();
      second.lock();
    }
  };
  threads([&] { transfer(a, b); }, [&] { transfer(b, a); });
}

CLASSIC(dining_philosophers, "Deadlock") {
  std::array<std::mutex, 4> forks;
  std::vector<std::jthread> philosophers;
  for (std::size_t left = 0; left < forks.size(); ++left) {
    philosophers.emplace_back([&, left] {
      const std::size_t right = (left + 1) % forks.size();
      const Lock first(forks[repaired ? std::min(left, right) : left]);
      const Lock second(forks[repaired ? std::max(left, right) : right]);
    });
  }
}

CLASSIC(lock_upgrade, "Deadlock") {
  std::shared_mutex mutex;
  const auto upgrade = [&] {
    std::shared_lock reading(mutex);
    if (repaired) reading.unlock();
    const std::unique_lock writing(mutex);
  };
  threads(upgrade, upgrade);
}

CLASSIC(write_under_a_read_lock, "Data race") {
  std::shared_mutex mutex;
  int hits = 0;
  const auto count = [&] {
    if (repaired) {
      const std::unique_lock lock(mutex);
      ++hits;
    } else {
      const std::shared_lock lock(mutex);
      ++hits;
    }
  };
  threads(count, count);
}

CLASSIC(lost_wake_up, "Deadlock … A lost wake-up?") {
  std::mutex mutex;
  std::condition_variable changed;
  atomic<bool> is_ready = false;
  threads(
      [&] {
        Lock lock(mutex);
        changed.wait(lock, [&] { return is_ready.load(); });
      },
      [&] {
        const Lock lock = repaired ? Lock(mutex) : Lock();
        is_ready = true;
        changed.notify_one();
      });
}

CLASSIC(wait_without_a_loop, "wake spuriously") {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_ready = false;
  threads(
      [&] {
        Lock lock(mutex);
        for (bool may_wait = true; may_wait && !is_ready; may_wait = repaired) changed.wait(lock);
        CHECK(is_ready);
      },
      [&] {
        const Lock lock(mutex);
        is_ready = true;
        changed.notify_one();
      });
}

CLASSIC(wrong_waiter_is_woken, "Deadlock") {
  std::mutex mutex;
  std::condition_variable changed;
  int items = 0;
  const auto move = [&](int from, int to) {
    Lock lock(mutex);
    changed.wait(lock, [&] { return items == from; });
    items = to;
    if (repaired) {
      changed.notify_all();
    } else {
      changed.notify_one();
    }
  };
  const auto consume = [&] { move(1, 0); };
  threads(consume, consume, [&] {
    move(0, 1);
    move(0, 1);
  });
}

CLASSIC(notify_after_the_owner_has_left, "Data race … use in thread 2") {
  struct Event {
    std::mutex mutex;
    std::condition_variable changed;
    bool is_set = false;
  };
  auto* event = new Event;
  threads(
      [=] {
        Lock lock(event->mutex);
        event->changed.wait(lock, [&] { return event->is_set; });
        lock.unlock();
        delete event;
      },
      [=] {
        Lock lock(event->mutex);
        event->is_set = true;
        if (!repaired) lock.unlock();
        event->changed.notify_one();
      });
}

CLASSIC(twenty_threads, "CHECK") {
  std::mutex first_mutex;
  std::mutex second_mutex;
  int first = 0;
  int second = 0;
  const auto write = [&] {
    Lock lock(first_mutex);
    first = 1;
    if (!repaired) lock.unlock();
    const Lock other(second_mutex);
    second = 1;
  };
  std::vector<std::jthread> all;
  while (all.size() < 19) all.emplace_back(write);
  all.emplace_back([&] {
    const Lock lock(first_mutex);
    const Lock other(second_mutex);
    CHECK(first == second);
  });
}

CLASSIC(lazy_singleton, "CHECK_EQ") {
  static atomic<bool> is_started = false;
  static atomic<int> value = 0;
  static std::once_flag once;
  const auto get = [&] {
    if (repaired) std::call_once(once, [] { value = 7; });
    if (!repaired && !is_started.exchange(true)) value = 7;
    CHECK_EQ(value.load(), 7);
  };
  threads(get, get);
}

}  // namespace
