// The messages that weave reports for a completed search and for a failing scenario.
#include <unistd.h>
#include <sooner/weave.hpp>

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

namespace weave = sooner::weave;
using sooner::summary;
using std::atomic;
using weave::threads;

void store_twice() {
  atomic<int> x = 0;
  threads([&] { x = 1, x = 2; }, [&] { x = 3, x = 4; });
}
TEST(Reports, that_it_swept, summary("passed: swept each step in … under the C++ memory model")) {
  weave::sweep(store_twice);
}
TEST(Reports, that_it_sampled,
     summary("passed: did not exhaust the orders: it ran 10 schedules, and sampled 3")) {
  CHECK(!weave::explore(store_twice, {.schedules = 10}).exhausted);
}

TEST(Finds, an_exception,
     summary(
         "failed: Uncaught exception: std::range_error(\"far\") … woven_messages.cpp: … throw in thread 1 … "
         "--weave-replay=")) {
  weave::explore([] { threads([] { throw std::range_error("far"); }); });
}

TEST(Finds, a_failed_requirement,
     summary("failed: REQUIRE(x.load() == 0) failed … store atomic 1: 1 … --weave-replay=")) {
  weave::explore([] {
    atomic<int> x = 0;
    std::thread other([&] { x = 1; });
    REQUIRE(x.load() == 0);
    other.join();
  });
  TEST_ERROR("execution continued");
}

void abort_after_a_read(const volatile int& value) {
  if (value == 0)
#line 2000
    std::abort();
}
TEST(Finds, the_line_that_aborts,
     summary("failed: Crash by SIGABRT … woven_messages.cpp:2000: crash in main")) {
  weave::explore([] {
    const int value = 0;
    abort_after_a_read(value);
  });
}

TEST(Finds, a_skip, summary("skipped: not here")) {
  weave::explore([] { threads([] { SKIP("not here"); }); });
}

TEST(Finds, a_thread_that_is_not_joined, summary("failed: std::terminate")) {
  weave::explore([] { std::thread([] {}); });
}

struct Large {
  std::array<long, 40> words;
};
Large large;
TEST(Finds, a_race_in_a_copy,
     summary("failed: Data race on large … woven_messages.cpp: … in thread 1 … woven_messages.cpp: … in "
             "thread 2")) {
  weave::explore([] {
    Large copy{};
    threads([&] { copy = large; }, [] { large.words[20] = 1; });
    CHECK(copy.words[0] == 0);
  });
}

TEST(Finds, a_race_behind_an_update_that_changes_nothing, summary("failed: Data race")) {
  weave::explore([] {
    atomic<int> x = 0;
    int data = 0;
    threads([&] { data = 1, x.fetch_or(0); }, [&] { CHECK(x.load() + data < 2); });
  });
}

TEST(Finds, a_race_in_a_comparison_of_strings, summary("failed: Data race")) {
  weave::explore([] {
    std::string text(40, 'a');
    const std::string other = text;
    char* letter = &text[20];
    threads([&] { *letter = 'a'; }, [&] { CHECK(text == other); });
  });
}

TEST(Finds, a_condition_that_is_destroyed_in_use, summary("failed: Data race")) {
  weave::explore([] {
    atomic<bool> is_set = false;
    std::jthread notifier;
    std::condition_variable changed;
    notifier = std::jthread([&] { is_set = true, changed.notify_one(); });
    while (!is_set) std::this_thread::yield();
  });
}

TEST(Finds, an_aligned_mutex_that_is_freed_in_use, summary("failed: free")) {
  struct alignas(64) Guarded {
    std::mutex mutex;
  };
  weave::explore([] {
    auto* guarded = new Guarded;
    threads([=] { void(std::lock_guard{guarded->mutex}); }, [=] { delete guarded; });
  });
}

TEST(Finds, a_loop_on_a_plain_variable, summary("failed: Data race")) {
  weave::explore([] {
    volatile bool is_set = false;
    threads(
        [&] {
          while (!is_set) {
          }
        },
        [&] { is_set = true; });
  });
}

TEST(Finds, a_call_that_blocks_forever,
     summary("failed: Endless schedule … a call that weave does not model")) {
  // The stall timer is reused across scenarios.
  weave::run([] {});
  weave::explore([] { pause(); });
}

TEST(Finds, an_unlock_by_another_thread, summary("failed: does not hold")) {
  weave::explore([] {
    std::mutex mutex;
    mutex.lock();
    threads([&] { mutex.unlock(); });
  });
}

TEST(Rejects, threads_outside_a_scenario, summary("error: must be called inside")) {
  threads([] {});
}

TEST(Rejects, too_many_threads, summary("error: at most 256 threads")) {
  weave::run([] {
    for (;;) std::thread([] {}).join();
  });
}

}  // namespace
