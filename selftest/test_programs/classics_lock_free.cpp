// Classic concurrency bugs in code that synchronises with atomics.
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "classics.hpp"

namespace {

using sooner::weave::threads;
using std::atomic;
using namespace std::chrono_literals;

constexpr auto relaxed = std::memory_order_relaxed;

CLASSIC(lost_update, "CHECK_EQ") {
  atomic<int> count = 0;
  const auto add = [&] {
    if (repaired) {
      ++count;
    } else {
      count.store(count + 1);
    }
  };
  threads(add, add);
  CHECK_EQ(count.load(), 2);
}

CLASSIC(use_before_initialisation, "Crash by SIGSEGV") {
  int value = 1;
  atomic<int*> pointer = repaired ? &value : nullptr;
  std::thread user([&] { CHECK_EQ(*pointer + 0, 1); });
  pointer = &value;
  user.join();
}

CLASSIC(sleep_as_synchronisation, "CHECK(is_done") {
  atomic<bool> is_done = false;
  std::jthread worker([&] { is_done = true; });
  if (repaired) {
    worker.join();
  } else {
    std::this_thread::sleep_for(100ms);
  }
  CHECK(is_done.load());
}

CLASSIC(publication_without_fences, "Data race") {
  int message = 0;
  atomic<bool> is_sent = false;
  threads(
      [&] {
        message = 1;
        if (repaired) std::atomic_thread_fence(std::memory_order_release);
        is_sent.store(true, relaxed);
      },
      [&] {
        while (!is_sent.load(relaxed)) std::this_thread::yield();
        std::atomic_thread_fence(std::memory_order_acquire);
        CHECK_EQ(message, 1);
      });
}

CLASSIC(aba, "CHECK") {
  // The top of a stack of the nodes 1, 2 and 3, with a count of changes above it if it is repaired.
  atomic<int> top = 1;
  std::array<atomic<int>, 4> next{0, 2, 3, 0};
  std::array<atomic<int>, 4> owners{};
  const auto replace = [&](int& old, int node) {
    return top.compare_exchange_strong(old, node + (repaired ? old / 4 * 4 + 4 : 0));
  };
  const auto pop = [&] {
    int old = top;
    while (!replace(old, next[old % 4])) {
    }
    CHECK(++owners[old % 4] == 1);
    return old % 4;
  };
  const auto push = [&](int node) {
    --owners[node];
    int old = top;
    do {
      next[node] = old % 4;
    } while (!replace(old, node));
  };
  threads(pop, [&] {
    const int first = pop();
    pop();
    push(first);
  });
  pop();
}

CLASSIC(reference_count, "free") {
  struct Shared {
    atomic<int> references = 2;
  };
  auto* shared = new Shared;
  const auto release = [&] {
    const int left = --shared->references;
    if ((repaired ? left : shared->references.load()) == 0) delete shared;
  };
  threads(release, release);
}

CLASSIC(peterson, "Data race") {
  std::array<atomic<bool>, 2> wants{};
  atomic<int> turn = 0;
  int inside = 0;
  const auto enter = [&](int own) {
    if (!repaired) turn = 1 - own;
    wants[own] = true;
    if (repaired) turn = 1 - own;
    while (wants[1 - own] && turn != own) {
    }
    ++inside;
    wants[own] = false;
  };
  threads([&] { enter(0); }, [&] { enter(1); });
}

CLASSIC(spin_lock_that_tests_and_then_sets, "Data race") {
  atomic<bool> is_held = false;
  int inside = 0;
  const auto enter = [&] {
    while (repaired ? is_held.exchange(true) : is_held.load()) {
    }
    is_held = true;
    ++inside;
    is_held = false;
  };
  threads(enter, enter, enter);
}

CLASSIC(sequence_lock, "CHECK_EQ") {
  atomic<int> version = 0;
  atomic<int> x = 0;
  atomic<int> y = 0;
  threads(
      [&] {
        ++version;
        x = 1;
        y = 1;
        ++version;
      },
      [&] {
        const int before = version;
        const int seen_x = x;
        const int seen_y = y;
        if (version == before && (!repaired || before % 2 == 0)) CHECK_EQ(seen_x, seen_y);
      });
}

CLASSIC(work_stealing_queue, "CHECK_EQ") {
  atomic<int> top = 0;
  atomic<int> bottom = 2;
  atomic<int> taken = 0;
  const auto take = [&] {
    const int last = --bottom;
    int first = top;
    // The owner must win the last task from the thieves.
    if (first < last || (first == last && (!repaired || top.compare_exchange_strong(first, first + 1))))
      ++taken;
    if (first >= last) bottom = last + 1;
  };
  const auto steal = [&] {
    int first = top;
    if (first < bottom && top.compare_exchange_strong(first, first + 1)) ++taken;
  };
  threads(take, [&] {
    steal();
    steal();
  });
  CHECK_EQ(taken + bottom - top, 2);
}

CLASSIC(ring_buffer, "Data race") {
  std::array<int, 2> slots{};
  atomic<int> written = 0;
  atomic<int> read = 0;
  threads(
      [&] {
        for (int i = 0; i < 3; ++i) {
          while (i - read >= 2) std::this_thread::yield();
          slots[i % 2] = i;
          ++written;
        }
      },
      [&] {
        for (int i = 0; i < 3; ++i) {
          while (written == i) std::this_thread::yield();
          if (!repaired) ++read;
          CHECK_EQ(slots[i % 2], i);
          if (repaired) ++read;
        }
      });
}

CLASSIC(retry_that_gives_up, "CHECK(is_ready") {
  atomic<bool> is_ready = false;
  threads([&] { is_ready = true; },
          [&] {
            for (int tries = 0; !is_ready && (repaired || tries < 200); ++tries) std::this_thread::yield();
            CHECK(is_ready.load());
          });
}

CLASSIC(barrier_that_is_reused_too_soon, "Endless schedule") {
  atomic<int> arrived = 0;
  atomic<int> round = 0;
  const auto meet_twice = [&] {
    for (int own = 0; own < 2; ++own) {
      if (++arrived == 2) {
        if (repaired) arrived = 0;
        ++round;
        if (!repaired) arrived = 0;
      }
      while (round == own) std::this_thread::yield();
    }
  };
  threads(meet_twice, meet_twice);
}

CLASSIC(three_switches_deep, "CHECK") {
  atomic<int> x = 0;
  threads(
      [&] {
        x = 1;
        x = 2;
        x = 3;
      },
      [&] {
        const std::array seen{x.load(), x.load(), x.load()};
        CHECK(seen != (repaired ? std::array{3, 2, 1} : std::array{0, 1, 2}));
      });
}

}  // namespace
