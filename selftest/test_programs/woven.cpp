// The threading facilities that a scenario can use.
#include <pthread.h>
#include <semaphore.h>
#include <sooner/weave.hpp>

#include <array>
#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <memory_resource>
#include <mutex>
#include <semaphore>
#include <set>
#include <shared_mutex>
#include <thread>

namespace {

namespace weave = sooner::weave;
using namespace std::chrono_literals;

using std::atomic;
using std::chrono::steady_clock;
using weave::threads;

void exhaust(auto scenario) { CHECK(weave::explore(scenario).exhausted); }

TEST_TYPES(Works, mutex, std::mutex, std::recursive_mutex, std::timed_mutex, std::recursive_timed_mutex,
           std::shared_mutex, std::shared_timed_mutex) {
  std::set<int> counts;
  exhaust([&] {
    T mutex;
    int count = 0;
    threads(
        [&] {
          const std::lock_guard lock(mutex);
          ++count;
        },
        [&] {
          if (const std::unique_lock lock{mutex, std::try_to_lock}) ++count;
        });
    counts.insert(count);
  });
  CHECK_EQ(counts, std::set{1, 2});
}

TEST(Works, recursion) {
  exhaust([] {
    std::recursive_mutex mutex;
    const auto twice = [&] { void(std::lock_guard{mutex}), void(std::lock_guard{mutex}); };
    threads(twice, twice);
  });
}

TEST(Works, once_and_a_local_static) {
  exhaust([] {
    std::once_flag flag;
    int calls = 0;
    const auto use = [&] {
      std::call_once(flag, [&] { ++calls; });
      static const std::string text(100, 'x');
      CHECK_EQ(text.size() + calls, 101);
    };
    threads(use, use);
  });
}

TEST(Works, futures) {
  exhaust([] {
    std::promise<int> promise;
    auto doubled = std::async(std::launch::async, [&] { return 2 * promise.get_future().get(); });
    promise.set_value(4);
    CHECK_EQ(doubled.get(), 8);
    auto failing = std::async(std::launch::async,
                              [] { throw std::runtime_error("a text that is long enough for the heap"); });
    CHECK_THROWS_AS(failing.get(), std::runtime_error);
  });
}

TEST(Works, latch_barrier_and_atomic_wait) {
  const weave::Result result = weave::explore(
      [] {
        std::latch latch(2);
        std::barrier barrier(2);
        atomic<int> signal = 0;
        std::array<int, 2> values{};
        const auto work = [&](int own) {
          values[own] = 1;
          latch.arrive_and_wait();
          CHECK_EQ(values[1 - own], 1);
          barrier.arrive_and_wait();
          values[own] = 2;
          own == 0 ? (signal = 1, signal.notify_one()) : signal.wait(0);
        };
        threads([&] { work(0); }, [&] { work(1); });
      },
      {.schedules = 5000});
  CHECK_GT(result.schedules, 100);
}

TEST(Works, semaphore) {
  exhaust([] {
    std::binary_semaphore semaphore(0);
    int message = 0;
    threads([&] { message = 1, semaphore.release(); }, [&] { semaphore.acquire(), CHECK_EQ(message, 1); });
  });
}

TEST(Works, jthread_and_its_stop_token) {
  exhaust([] {
    std::mutex mutex;
    std::condition_variable_any never;
    const std::jthread worker([&](const std::stop_token& token) {
      std::unique_lock lock(mutex);
      never.wait(lock, token, [] { return false; });
    });
  });
}

struct Counted {
  ~Counted() { ++*destroyed; }
  int value = 5;
  atomic<int>* destroyed = nullptr;
};

TEST(Works, each_thread_has_its_own_variables_errno_and_exceptions) {
  exhaust([] {
    atomic<int> destroyed = 0;
    atomic<int> steps = 0;
    const auto work = [&](int own) {
      thread_local Counted counted;
      counted.destroyed = &destroyed;
      counted.value += own;
      try {
        throw own;
      } catch (int) {
        errno = own;
        ++steps;
        CHECK_EQ(errno + 0, own);
        try {
          throw;
        } catch (int again) {
          CHECK_EQ(again + 5, counted.value);
        }
      }
    };
    threads([&] { work(1); }, [&] { work(2); });
    CHECK_EQ(destroyed.load(), 2);
  });
}

TEST(Works, pthreads) {
  exhaust([] {
    struct State {
      pthread_barrier_t barrier;
      pthread_spinlock_t lock;
      sem_t semaphore;
      pthread_key_t key;
      int count;
    } state{};
    pthread_barrier_init(&state.barrier, nullptr, 2);
    pthread_spin_init(&state.lock, 0);
    sem_init(&state.semaphore, 0, 1);
    pthread_key_create(&state.key, [](void* data) { sem_post(&static_cast<State*>(data)->semaphore); });
    const auto work = [](void* data) -> void* {
      State& shared = *static_cast<State*>(data);
      pthread_spin_lock(&shared.lock), ++shared.count, pthread_spin_unlock(&shared.lock);
      pthread_barrier_wait(&shared.barrier);
      sem_wait(&shared.semaphore);
      ++shared.count;
      pthread_setspecific(shared.key, data);
      pthread_exit(data);
    };
    std::array<pthread_t, 2> ids{};
    for (pthread_t& id : ids) pthread_create(&id, nullptr, work, &state);
    for (const pthread_t id : ids) {
      void* result = nullptr;
      pthread_join(id, &result);
      CHECK(result == &state);
    }
    CHECK_EQ(state.count, 4);
    pthread_key_delete(state.key);
  });
}

TEST(Works, what_the_library_does_when_a_thread_ends) {
  exhaust([] {
    std::pmr::synchronized_pool_resource pool;
    std::promise<int> promise;
    const std::jthread worker([&] {
      pool.deallocate(pool.allocate(8), 8);
      promise.set_value_at_thread_exit(5);
    });
    CHECK_EQ(promise.get_future().get(), 5);
  });
}

TEST(Time, passes_when_nothing_else_can_happen) {
  exhaust([] {
    const auto start = steady_clock::now();
    std::promise<void> promise;
    auto future = promise.get_future();
    threads([&] { std::this_thread::sleep_for(2h), promise.set_value(); },
            [&] {
              CHECK(future.wait_for(1h) == std::future_status::timeout);
              CHECK(future.wait_for(5h) == std::future_status::ready);
            });
    CHECK_EQ((steady_clock::now() - start) / 1min, 120);
    while (steady_clock::now() - start < 3h) {
    }
  });
}

TEST_MATRIX(Time, runs_out_early_only_if_it_is_short, (milliseconds, 10, 5000)) {
  std::set<bool> outcomes;
  exhaust([&] {
    std::mutex mutex;
    std::condition_variable changed;
    bool is_ready = false;
    threads([&] { void(std::lock_guard{mutex}), is_ready = true, changed.notify_one(); },
            [&] {
              std::unique_lock lock(mutex);
              outcomes.insert(changed.wait_for(lock, milliseconds * 1ms, [&] { return is_ready; }));
            });
  });
  CHECK_EQ(outcomes.size(), milliseconds == 10 ? 2 : 1);
}

TEST(Time, does_not_let_a_busy_loop_overtake_a_sleep) {
  weave::sweep(
      [] {
        atomic<bool> is_set = false;
        const std::jthread setter([&] { std::this_thread::sleep_for(1500ms), is_set = true; });
        for (const auto end = steady_clock::now() + 10s; !is_set && steady_clock::now() < end;)
          std::this_thread::yield();
        CHECK(is_set.load());
      },
      {.schedules = 20});
}

TEST(Loops, that_poll_end) {
  weave::explore(
      [] {
        std::mutex mutex;
        bool is_done = false;
        atomic<int> polls = 0;
        const auto poll = [&] {
          while (++polls, !(void(std::lock_guard{mutex}), is_done)) std::this_thread::sleep_for(1ms);
        };
        threads(poll, poll, [&] { void(std::lock_guard{mutex}), is_done = true; });
      },
      {.schedules = 200});
}

}  // namespace
