// Weave must reach exactly the outcomes that RC11 allows.
#include "litmus.hpp"

#include <sooner/weave.hpp>

#include <algorithm>
#include <array>
#include <random>
#include <sstream>
#include <thread>

namespace {

namespace weave = sooner::weave;
using litmus::Instruction;
using litmus::Outcome;
using litmus::Program;
using enum std::memory_order;

using Memory = std::array<std::atomic<int>, litmus::location_count>;

void execute_instruction(const Instruction& instruction, Memory& memory, Outcome& values) {
  std::atomic<int>& atomic = memory[instruction.location];
  int expected = instruction.expected;
  switch (instruction.kind) {
    case Instruction::load: values.push_back(atomic.load(instruction.order)); break;
    case Instruction::store: atomic.store(instruction.value, instruction.order); break;
    case Instruction::exchange:
      values.push_back(atomic.exchange(instruction.value, instruction.order));
      break;
    case Instruction::fence: std::atomic_thread_fence(instruction.order); break;
    default:
      atomic.compare_exchange_strong(expected, instruction.value, instruction.order,
                                     instruction.get_failure_order());
      values.push_back(expected);
  }
}

Outcome run(const Program& program) {
  Memory memory{};
  std::vector<Outcome> values(program.size());
  {
    std::vector<std::jthread> threads(program.size());
    const auto run_thread = [&](std::size_t i) {
      for (const Instruction& instruction : program[i]) execute_instruction(instruction, memory, values[i]);
    };
    for (std::size_t i = 1; i < program.size(); ++i) threads[i] = std::jthread(run_thread, i);
    run_thread(0);
  }
  Outcome outcome;
  for (const Outcome& thread_values : values)
    outcome.insert(outcome.end(), thread_values.begin(), thread_values.end());
  outcome.insert(outcome.end(), memory.begin(), memory.end());
  return outcome;
}

struct Exploration {
  std::set<Outcome> outcomes;
  bool is_exhausted;
};

Exploration explore(const Program& program, const weave::Options& options) {
  std::set<Outcome> outcomes;
  const bool is_exhausted = weave::explore([&] { outcomes.insert(run(program)); }, options).exhausted;
  return {outcomes, is_exhausted};
}

/// Parses threads that are separated by "|". "Wx1.rel" writes 1 to x, "Rx.acq" reads it, "Ux1.sc" exchanges
/// it, and "F.sc" is a fence. The default order is relaxed.
Program parse(const std::string& text) {
  Program program(1);
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::memory_order order = word.ends_with(".sc")    ? seq_cst
                                    : word.ends_with(".acq") ? acquire
                                    : word.ends_with(".rel") ? release
                                                             : relaxed;
    if (word == "|") {
      program.emplace_back();
    } else if (word[0] == 'F') {
      program.back().push_back({Instruction::fence, order});
    } else if (word[0] == 'R') {
      program.back().push_back({Instruction::load, order, word[1] - 'x'});
    } else {
      program.back().push_back(
          {word[0] == 'W' ? Instruction::store : Instruction::exchange, order, word[1] - 'x', word[2] - '0'});
    }
  }
  return program;
}

struct Litmus {
  const char* name;
  const char* program;
  /// The start of an Outcome, and whether RC11 allows it.
  Outcome outcome;
  bool is_allowed;
};

const std::array litmus_tests{
    Litmus{"SB", "Wx1.rel Ry.acq | Wy1.rel Rx.acq", {0, 0}, true},
    Litmus{"SB+sc", "Wx1.sc Ry.sc | Wy1.sc Rx.sc", {0, 0}, false},
    Litmus{"SB+sc+one acquire", "Wx1.sc Ry.sc | Wy1.sc Rx.acq", {0, 0}, true},
    Litmus{"SB+fences", "Wx1 F.sc Ry | Wy1 F.sc Rx", {0, 0}, false},
    Litmus{"SB+fence+sc", "Wx1 F.sc Ry | Wy1.sc Rx.sc", {0, 0}, false},
    Litmus{"SB+rfis", "Wx1 Rx.sc Ry.sc | Wy1 Ry.sc Rx.sc", {1, 0, 1, 0}, true},
    Litmus{"MP", "Wx1 Wy1 | Ry Rx", {1, 0}, true},
    Litmus{"MP+rel+acq", "Wx1 Wy1.rel | Ry.acq Rx", {1, 0}, false},
    Litmus{"MP+fences", "Wx1 F.rel Wy1 | Ry F.acq Rx", {1, 0}, false},
    Litmus{"MP+later store", "Wx1 Wy1.rel Wy2 | Ry.acq Rx", {2, 0}, true},
    Litmus{"MP+update", "Wx1 Wy1.rel | Uy2 | Ry.acq Rx", {1, 2, 0}, false},
    Litmus{"LB", "Rx Wy1 | Ry Wx1", {1, 1}, false},
    Litmus{"CoRR", "Wx1 | Rx Rx", {1, 0}, false},
    Litmus{"CoRR2", "Wx1 | Wx2 | Rx Rx | Rx Rx", {1, 2, 2, 1}, false},
    Litmus{"CoWR", "Wx1 Rx | Wx2", {2, 1}, false},
    Litmus{"WRC", "Wx1 | Rx Wy1 | Ry.acq Rx", {1, 1, 0}, true},
    Litmus{"WRC+rel+acq", "Wx1 | Rx Wy1.rel | Ry.acq Rx", {1, 1, 0}, false},
    Litmus{"ISA2", "Wx1 Wy1.rel | Ry.acq Wz1.rel | Rz.acq Rx", {1, 1, 0}, false},
    Litmus{"IRIW", "Wx1.rel | Wy1.rel | Rx.acq Ry.acq | Ry.acq Rx.acq", {1, 0, 1, 0}, true},
    Litmus{"IRIW+sc", "Wx1.sc | Wy1.sc | Rx.sc Ry.sc | Ry.sc Rx.sc", {1, 0, 1, 0}, false},
    Litmus{"IRIW+acq+sc", "Wx1.sc | Wy1.sc | Rx.acq Ry.sc | Ry.acq Rx.sc", {1, 0, 1, 0}, true},
    Litmus{"IRIW+fences", "Wx1 | Wy1 | Rx F.sc Ry | Ry F.sc Rx", {1, 0, 1, 0}, false},
    Litmus{"RWC+fences", "Wx1 | Rx F.sc Ry | Wy1 F.sc Rx", {1, 0, 0}, false},
    Litmus{"W+RWC", "Wx1 Wz1.rel | Rz.acq F.sc Ry | Wy1 F.sc Rx", {1, 0, 0}, false},
    Litmus{"Z6.U", "Wx1.sc Wy1.rel | Uy2.sc Ry | Wy3.sc Rx.sc", {1, 3, 0}, true},
    Litmus{"WWmerge", "Rx.acq Ry.sc | Wx1.sc Wx2.sc | Wy1.sc Rx.sc", {2, 0, 0}, true},
    Litmus{"2+2W", "Wx1.rel Wy2.rel | Wy1.rel Wx2.rel", {1, 1}, true},
    Litmus{"2+2W+sc", "Wx1.sc Wy2.sc | Wy1.sc Wx2.sc", {1, 1}, false},
    Litmus{"R", "Wx1.rel Wy1.rel | Wy2.rel Rx.acq", {0, 1, 2}, true},
    Litmus{"R+fences", "Wx1 F.sc Wy1 | Wy2 F.sc Rx", {0, 1, 2}, false},
    Litmus{"S", "Wx2 Wy1 | Ry Wx1", {1, 2}, true},
    Litmus{"S+rel+acq", "Wx2 Wy1.rel | Ry.acq Wx1", {1, 2}, false},
};

TEST(Litmus, standard_tests_have_the_outcomes_of_rc11_with_default_options) {
  for (const Litmus& test : litmus_tests) {
    INFO(test.name);
    const Program program = parse(test.program);
    const auto [outcomes, is_exhausted] = explore(program, {});
    CHECK(is_exhausted);
    CHECK_EQ(outcomes, list_allowed_outcomes(program));
    const auto matches = [&](const Outcome& outcome) {
      return std::equal(test.outcome.begin(), test.outcome.end(), outcome.begin());
    };
    CHECK_EQ(std::ranges::any_of(outcomes, matches), test.is_allowed);
  }
}

/// Most instructions continue a cycle through the threads, because independent ones rarely show weak memory.
Program generate(unsigned seed) {
  std::mt19937 random(seed);
  Program program(2 + seed % 5 / 2);
  const auto location_count = static_cast<int>(std::min<std::size_t>(program.size(), 2 + random() % 2));
  const bool prefers_seq_cst = random() % 2 == 0;
  int location = 0;
  int last_value = 0;
  for (auto& thread : program) {
    const std::size_t access_count = program.size() == 2 ? 2 + random() % 2 : 1 + (random() % 4 + 2) / 3;
    for (std::size_t i = 0; i < access_count; ++i) {
      if (i > 0 && random() % 4 == 0)
        thread.push_back({Instruction::fence, std::array{acquire, release, seq_cst, seq_cst}[random() % 4]});
      if (i > 0 && random() % 8 != 0) location = (location + 1) % location_count;
      const auto kind =
          static_cast<Instruction::Kind>(std::array{0, 0, 0, 0, 1, 1, 1, 1, 2, 3}[random() % 10]);
      std::memory_order order = std::array{relaxed, acquire, release, acq_rel, seq_cst}[random() % 5];
      if (prefers_seq_cst && random() % 2 == 0) order = seq_cst;
      if (kind == Instruction::load && (order == release || order == acq_rel)) order = acquire;
      if (kind == Instruction::store && (order == acquire || order == acq_rel)) order = release;
      const auto expected = static_cast<int>(random() % (last_value + 1));
      thread.push_back({kind, order, location, kind == Instruction::load ? 0 : ++last_value, expected});
    }
  }
  return program;
}

unsigned get_program_count(unsigned default_count) {
  const char* const requested_count = std::getenv("PROGRAMS");
  return requested_count != nullptr ? std::atoi(requested_count) : default_count;
}

TEST(Litmus, generated_programs_have_the_outcomes_of_rc11) {
  const unsigned count = get_program_count(300);
  unsigned weak_count = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    const Program program = generate(seed);
    const auto [outcomes, is_exhausted] = explore(program, {.seconds = 100, .stale_reads = 16});
    REQUIRE(is_exhausted);
    REQUIRE_EQ(outcomes, list_allowed_outcomes(program));
    weak_count += outcomes != explore(program, {.seconds = 100, .stale_reads = 0}).outcomes ? 1 : 0;
  }
  CHECK_GT(weak_count, count / 10);
}

TEST_MATRIX(Litmus, reduction_loses_no_outcome, (stale_read_count, 1U, 2U)) {
  const unsigned count = get_program_count(100);
  unsigned compared_count = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    const Program program = generate(seed);
    if (program.size() > 3) continue;
    const Exploration reduced = explore(program, {.seconds = 100, .stale_reads = stale_read_count});
    Exploration full =
        explore(program, {.schedules = 3000, .reduces = false, .stale_reads = stale_read_count});
    compared_count += full.is_exhausted ? 1 : 0;
    // If the full search hit its budget, its outcomes need only be a subset of the reduced search's.
    if (!full.is_exhausted) full.outcomes.insert(reduced.outcomes.begin(), reduced.outcomes.end());
    REQUIRE_EQ(reduced.outcomes, full.outcomes);
  }
  CHECK_GT(compared_count, count / 5);
}

}  // namespace
