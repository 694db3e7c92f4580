// atomic::wait, and what libstdc++ builds on it.
#include <sooner/weave.hpp>

#include <array>
#include <atomic>
#include <latch>
#include <semaphore>

#include "expect.hpp"

using namespace std::chrono_literals;
using sooner::weave::explore;
using sooner::weave::threads;

namespace {

struct Pair {
  Pair(int value = 0) : values{value, value} {}
  std::array<int, 2> values;
};

template <class T>
void publish_and_wait(std::memory_order wait_order) {
  std::atomic<T> is_ready{};
  int payload = 0;
  const auto publish = [&] {
    payload = 1;
    is_ready.store(T(1));
    is_ready.notify_one();
  };
  threads(publish, [&] {
    is_ready.wait(T(), wait_order);
    CHECK(payload == 1);
  });
}

template <class T>
void wake_two_waiters(bool wakes_all) {
  std::atomic<T> is_ready{};
  const auto wait = [&] { is_ready.wait(T()); };
  threads(wait, wait, [&] {
    is_ready.store(T(1));
    if (wakes_all) {
      is_ready.notify_all();
    } else {
      is_ready.notify_one();
    }
  });
}

}  // namespace

TEST_TYPES(AtomicWait, acquires, int, bool, long, Pair) {
  explore([] { publish_and_wait<T>(std::memory_order_acquire); });
}

TEST_TYPES(AtomicWait, is_released_by_notify_all, int, bool) {
  explore([] { wake_two_waiters<T>(true); });
}

TEST(AtomicWait, that_is_relaxed_races, expect_fail("Data race")) {
  explore([] { publish_and_wait<int>(std::memory_order_relaxed); });
}

TEST(AtomicWait, is_not_released_by_another_waiters_notification, expect_fail("eadlock")) {
  explore([] { wake_two_waiters<bool>(false); });
}

TEST(AtomicWait, of_a_latch_acquires) {
  explore([] {
    std::latch completion(2);
    int payload = 0;
    const auto publish = [&] {
      payload = 1;
      completion.arrive_and_wait();
    };
    threads(publish, [&] {
      completion.arrive_and_wait();
      CHECK(payload == 1);
    });
  });
}

TEST(AtomicWait, of_a_semaphore_times_out) {
  explore([] {
    std::counting_semaphore<5> semaphore(0);
    threads([&] { CHECK(!semaphore.try_acquire_for(1h)); }, [&] { CHECK(!semaphore.try_acquire()); });
  });
}
