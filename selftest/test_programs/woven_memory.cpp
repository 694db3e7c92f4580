// Weak memory, loops, the heap, and the code that instrumentation alone does not see.
#include <sanitizer/tsan_interface.h>
#include <semaphore.h>
#include <threads.h>
#include <sooner/weave.hpp>

#include <algorithm>
#include <array>
#include <atomic>

#include <cstring>
#include <list>
#include <thread>

#include "weak_memory_scenario.hpp"

extern "C" {
void __tsan_ignore_thread_begin();
void __tsan_ignore_thread_end();
void AnnotateBenignRaceSized(const char*, int, const volatile void*, std::size_t, const char*);
void* __memcpy_chk(void*, const void*, std::size_t, std::size_t) noexcept;
}

namespace {

namespace weave = sooner::weave;
using sooner::summary;
using std::atomic;
using weak_bugs::run_scenario;
using weak_bugs::StandardAtomic;
using weave::threads;
using enum std::memory_order;

void exhaust(auto scenario, const weave::Options& options = {}) {
  CHECK(weave::explore(scenario, options).exhausted);
}

#define TEST_WEAK_BUG(Name)                                                            \
  TEST(Weak##Name, is_found, summary("failed: CHECK(program.is_correct()) failed")) {  \
    weave::explore(run_scenario<weak_bugs::Name<StandardAtomic, false>>);              \
  }                                                                                    \
  TEST(Weak##Name, passes_if_repaired_or_sequentially_consistent) {                    \
    exhaust(run_scenario<weak_bugs::Name<StandardAtomic, true>>);                      \
    exhaust(run_scenario<weak_bugs::Name<StandardAtomic, false>>, {.stale_reads = 0}); \
  }
FOR_EACH_WEAK_BUG(TEST_WEAK_BUG)

TEST(Trace, names_both_stores_of_a_stale_load,
     summary(
         "failed: load atomic 1: 0 (stale) … in thread 2, the stale load read the initial value, and missed "
         "the store of 5 by thread 1 at weak_memory_scenario.hpp:")) {
  weave::sweep(run_scenario<weak_bugs::RingIndex<StandardAtomic, false>>);
}

TEST(Trace, marks_a_reordered_store,
     summary("failed: store atomic 1: 2 (reordered) … after the initial value, and before the store of 1")) {
  weave::explore(run_scenario<weak_bugs::LostStatus<StandardAtomic, false>>);
}

TEST(Trace, marks_a_spurious_failure,
     summary("failed: (spurious) … compare_exchange_weak failed spuriously")) {
  weave::explore(run_scenario<weak_bugs::SingleAttempt<StandardAtomic, false>>);
}

void miss_two_stores() {
  std::array<atomic<int>, 3> flags{};
  threads([&] { std::ranges::for_each(flags, [](atomic<int>& flag) { flag.store(1, relaxed); }); },
          [&] { CHECK(flags[2].load(relaxed) == 0 || flags[1].load(relaxed) + flags[0].load(relaxed) > 0); });
}
TEST(StaleReads, are_bounded,
     summary("passed: exhausted … the C++ memory model, with at most 1 stale read.")) {
  weave::explore(miss_two_stores);
}
TEST(StaleReads, can_be_raised, summary("failed: (stale) … (stale)")) {
  weave::explore(miss_two_stores, {.stale_reads = 2});
}

TEST_TYPES(StaleReads, do_not_block_a_wait, int, bool) {
  exhaust([] {
    atomic<T> is_ready{};
    threads(
        [&] {
          is_ready.store(1, relaxed);
          is_ready.notify_one();
        },
        [&] { is_ready.wait(0, relaxed); });
  });
}

TEST(StaleReads, end_once_time_has_passed) {
  exhaust([] {
    atomic<int> value = 0;
    threads([&] { value.store(1, relaxed); },
            [&] {
              std::this_thread::sleep_for(std::chrono::minutes(1));
              CHECK(value.load(relaxed) == 1);
            });
  });
}

TEST_MATRIX(Loops, over_many_atomics_are_exhausted, (count, 2, 17, 40)) {
  exhaust([] {
    std::array<atomic<int>, 40> flags{};
    threads(
        [&] {
          for (int i = 0; flags[i].load(acquire) == 0;) i = (i + 1) % count;
        },
        [&] { flags[0].store(1, release); });
  });
}

TEST_MATRIX(Loops, with_a_backoff_are_exhausted, (is_periodic, false, true)) {
  exhaust([] {
    atomic<bool> is_set = false;
    threads(
        [&] {
          for (volatile int delay = 0; !is_set;)
            delay = is_periodic ? (delay + 1) % 100 : std::min(delay + 1, 20);
        },
        [&] { is_set = true; });
  });
}

TEST(Loops, that_restore_what_they_write_are_exhausted) {
  exhaust([] {
    atomic<bool> is_set = false;
    volatile bool is_polling = false;
    const auto poll = [&] {
      is_polling = true;
      const bool result = is_set;
      is_polling = false;
      return result;
    };
    threads([&] { is_set = true; },
            [&] {
              while (!poll()) {
              }
            });
  });
}

TEST_MATRIX(Loops, run_to_their_end, (spin_count, 100, 10'000, 150'000), summary("failed: Deadlock")) {
  weave::explore([] {
    atomic<bool> is_set = false;
    sem_t never_posted;
    sem_init(&never_posted, 0, 0);
    threads([&] { is_set = true; },
            [&] {
              for (int i = 0; i < spin_count; ++i) {
                if (is_set) return;
              }
              sem_wait(&never_posted);
            });
  });
}

TEST(Loops, that_end_soon_are_preempted_in_every_iteration, summary("failed: CHECK(value != 180)")) {
  weave::explore([] {
    atomic<int> value = 0;
    threads(
        [&] {
          for (int i = 0; i < 200; ++i) value = i;
        },
        [&] { CHECK(value != 180); });
  });
}

TEST(Loops, that_write_for_long_are_not_exhausted) {
  const auto scenario = [] {
    atomic<int> value = 0;
    threads(
        [&] {
          for (int i = 0; i < 2000; ++i) value = i;
        },
        [&] { CHECK(value < 2000); });
  };
  CHECK(!weave::explore(scenario, {.schedules = 1000}).exhausted);
}

TEST(Loops, with_no_end_are_not_exhausted, summary("passed: did not exhaust … neither ended nor repeated")) {
  const weave::Result result = weave::explore([] {
    atomic<bool> is_set = false;
    atomic<long> poll_count = 0;
    threads([&] { is_set = true; },
            [&] {
              while (!is_set) ++poll_count;
            });
  });
  CHECK(!result.exhausted);
  CHECK_LT(result.schedules, 10'000);
}

void initialise_twice() {
  atomic<int*> instance = nullptr;
  const auto initialise = [&] {
    if (instance == nullptr) instance = new int(1);
  };
  threads(initialise, initialise);
  delete instance;
}
TEST(Heap, leaks_in_one_order, summary("failed: Leak: … woven_memory.cpp: … first write in thread")) {
  weave::explore(initialise_twice);
}
TEST(Heap, leaks_beside_a_singleton, summary("failed: Leak:")) {
  static atomic<int*> instance;
  const auto initialise = [] {
    if (instance == nullptr) instance = new int(1);
  };
  weave::explore([=] { threads(initialise, initialise); });
}
TEST(Heap, may_leak_if_the_options_say_so) { exhaust(initialise_twice, {.finds_leaks = false}); }

TEST(Heap, does_not_leak_what_the_test_collects) {
  std::list<int> winners;
  exhaust([&] {
    atomic<int> winner = 0;
    threads([&] { winner = 1; }, [&] { winner = 2; });
    if (winner == 1) winners.push_back(1);
  });
  CHECK(!winners.empty());
}

TEST(Heap, reuses_a_published_address, summary("failed: a later allocation reused its address")) {
  weave::explore([] {
    atomic<int*> node = new int(1);
    const auto first_address = reinterpret_cast<std::uintptr_t>(node.load());
    threads([&] {
      delete node.exchange(nullptr);
      node = new int(2);
    });
    CHECK(reinterpret_cast<std::uintptr_t>(node.load()) != first_address);
    delete node;
  });
}

TEST_MATRIX(Strings, race, (function, "memcpy", "checked", "copy", "fill", "strncpy", "snprintf"),
            summary("failed: Data race")) {
  weave::explore([] {
    std::array<char, 32> target{};
    const std::array<char, 32> source{"twenty-one characters"};
    const auto write = [&] {
      if (function == "memcpy") std::memcpy(target.data(), source.data(), 20);
      if (function == "checked") __memcpy_chk(target.data(), source.data(), 20, target.size());
      if (function == "copy") std::copy_n(source.begin(), 20, target.begin());
      if (function == "fill") std::fill_n(target.begin(), 20, 'x');
      if (function == "strncpy") std::strncpy(target.data(), "text", 20);
      if (function == "snprintf") std::snprintf(target.data(), 20, "text");
    };
    threads(write, write);
  });
}

TEST(Works, c_threads) {
  exhaust([] {
    struct State {
      mtx_t mutex;
      cnd_t is_changed;
      int count;
    } state{};
    mtx_init(&state.mutex, mtx_plain);
    cnd_init(&state.is_changed);
    const auto add = [](void* erased) {
      State& shared = *static_cast<State*>(erased);
      mtx_lock(&shared.mutex);
      ++shared.count;
      cnd_signal(&shared.is_changed);
      mtx_unlock(&shared.mutex);
      return 7;
    };
    thrd_t thread{};
    thrd_create(&thread, add, &state);
    mtx_lock(&state.mutex);
    while (state.count == 0) cnd_wait(&state.is_changed, &state.mutex);
    mtx_unlock(&state.mutex);
    int result = 0;
    thrd_join(thread, &result);
    CHECK_EQ(result, 7);
  });
}

TEST(Works, large_atomics) {
  using Triple = std::array<long, 3>;
  exhaust([] {
    atomic<Triple> triple{};
    const auto add = [&] {
      for (Triple old = triple; !triple.compare_exchange_weak(old, {old[0] + 1, 0, old[2] + 2});) {
      }
    };
    threads(add, add);
    CHECK_EQ(triple.exchange({}), (Triple{2, 0, 4}));
  });
}

[[gnu::noinline, gnu::no_sanitize("thread")]] void write_unchecked(volatile int* hint) { *hint = 2; }

namespace intended {
[[gnu::noinline]] void write_hint(volatile int* hint) { *hint = 2; }
}  // namespace intended

TEST_MATRIX(Races, can_be_intended, (annotation, "region", "attribute", "benign", "option")) {
  const auto scenario = [] {
    volatile int hint = 0;
    if (annotation == "benign") AnnotateBenignRaceSized("", 0, &hint, sizeof hint, "");
    threads([&] { hint = 1; },
            [&] {
              if (annotation == "attribute") write_unchecked(&hint);
              if (annotation == "option") intended::write_hint(&hint);
              if (annotation == "region") __tsan_ignore_thread_begin();
              if (annotation == "region" || annotation == "benign") hint = 2;
              if (annotation == "region") __tsan_ignore_thread_end();
            });
  };
  exhaust(scenario, {.ignored_races = {"intended::"}});
}

TEST(Races, are_not_hidden_by_the_annotations_of_a_broken_lock, summary("failed: Data race")) {
  weave::explore([] {
    int lock = 0;
    volatile int count = 0;
    const auto add = [&] {
      __tsan_mutex_pre_lock(&lock, 0);
      __tsan_mutex_post_lock(&lock, 0, 0);
      count = 1;
      __tsan_mutex_pre_unlock(&lock, 0);
      __tsan_mutex_post_unlock(&lock, 0);
    };
    threads(add, add);
  });
}

TEST(Rejects, a_fence_in_assembly_although_a_check_fails, summary("failed: has inline assembly")) {
  weave::explore([] {
    asm volatile("mfence" ::: "memory");
    run_scenario<weak_bugs::MissedSleeper<StandardAtomic, false>>();
  });
}

TEST_MATRIX(Rejects, inline_assembly, (is_locked, false, true),
            summary("error: woven_memory.cpp: … has inline assembly")) {
  const auto add_locked = [](int* count) { asm volatile("lock incl %0" : "+m"(*count)); };
  const auto store = [](int* count) { asm volatile("movl $1, %0" : "=m"(*count)); };

  int count = 0;
  if (is_locked) {
    weave::explore([&] { threads([&] { add_locked(&count); }); });
  } else {
    weave::explore([&] { threads([&] { store(&count); }); });
  }
}

}  // namespace
