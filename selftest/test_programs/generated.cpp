// Random programs, each searched with and without reduction. Both searches must reach the same outcomes.
#include <sooner/weave.hpp>

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <random>
#include <set>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace {

namespace weave = sooner::weave;
using namespace std::chrono_literals;

enum Kind { load, store, add, swap_if, locked, tried, shared, wait, notify, spawn, kinds };

struct Instruction {
  unsigned kind;
  unsigned atomic_index;
  int value;
};
using Program = std::vector<std::vector<Instruction>>;
using Outcome = std::vector<std::vector<int>>;

Program generate(unsigned seed) {
  std::mt19937 random(seed);
  Program program(2 + seed % 2);
  for (auto& thread : program) {
    thread.resize(1 + random() % (program.size() == 2 ? 3 : 2));
    for (Instruction& instruction : thread) {
      instruction = {static_cast<unsigned>(random() % kinds), random() % 4 == 0 ? 1U : 0U,
                     static_cast<int>(random() % 3)};
    }
  }
  return program;
}

struct Machine {
  int execute_instruction(const Instruction& instruction) {
    auto [kind, atomic_index, value] = instruction;
    std::unique_lock lock(mutex, std::defer_lock);
    switch (kind) {
      case load: return atomics[atomic_index];
      case store: atomics[atomic_index] = value; return value;
      case add: return atomics[atomic_index] += value;
      case swap_if: return atomics[atomic_index].compare_exchange_strong(value, 2) ? -1 : value;
      case locked:
        lock.lock();
        plain = plain * 3 + value;
        return plain;
      case tried: return lock.try_lock() ? plain++ : -1;
      case shared:
        if (value == 0) {
          const std::unique_lock write_lock(rows);
          return row++;
        } else {
          const std::shared_lock read_lock(rows);
          return row;
        }
      case wait:
        lock.lock();
        return changed.wait_for(lock, value == 0 ? 1h : 1ms) == std::cv_status::timeout ? -1 : plain;
      case notify: changed.notify_one(); return 0;
      default: std::thread([&, atomic_index = atomic_index] { ++atomics[atomic_index]; }).join(); return 0;
    }
  }

  std::array<std::atomic<int>, 2> atomics{};
  std::mutex mutex;
  std::shared_mutex rows;
  std::condition_variable changed;
  int plain = 0;
  int row = 0;
};

Outcome run(const Program& program) {
  Machine machine;
  Outcome outcome(program.size());
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 1; i < program.size(); ++i) {
      threads.emplace_back([&, i] {
        for (const Instruction& instruction : program[i])
          outcome[i].push_back(machine.execute_instruction(instruction));
      });
    }
    for (const Instruction& instruction : program[0])
      outcome[0].push_back(machine.execute_instruction(instruction));
  }
  outcome.push_back({machine.atomics[0], machine.atomics[1], machine.plain});
  return outcome;
}

TEST_MATRIX(Reduction, loses_no_outcome, (batch, 0U, 1U)) {
  const char* requested_count = std::getenv("PROGRAMS");
  const unsigned count = requested_count != nullptr ? std::atoi(requested_count) : 50;
  unsigned compared = 0;
  for (unsigned seed = batch * count; seed < (batch + 1) * count; ++seed) {
    INFO("seed ", seed);
    const Program program = generate(seed);
    std::set<Outcome> full;
    std::set<Outcome> reduced;
    REQUIRE(weave::explore([&] { reduced.insert(run(program)); }, {.seconds = 100}).exhausted);
    const bool is_exhausted =
        weave::explore([&] { full.insert(run(program)); }, {.schedules = 8000, .reduces = false}).exhausted;
    compared += is_exhausted ? 1 : 0;
    // If the full search hit its budget, its outcomes need only be a subset of the reduced search's.
    if (!is_exhausted) full.insert(reduced.begin(), reduced.end());
    REQUIRE_EQ(reduced, full);
  }
  CHECK_GT(compared, count / 4);
}

}  // namespace
