// Each test reaches one kind of code or data. -DEDIT_A changes what the tests of A reach, and
// -DEDIT_B what those of B reach. -DEDIT_LINES moves every line and adds one test.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sooner/sooner.hpp>

#include <cassert>
#include <csignal>
#include <cstdlib>

#ifdef EDIT_A
#define IN_A(before, after) after
#else
#define IN_A(before, after) before
#endif
#ifdef EDIT_B
#define IN_B(before, after) after
#else
#define IN_B(before, after) before
#endif
#ifdef EDIT_LINES
#line 1000
#endif
#define NOINLINE [[gnu::noinline]]

namespace {

volatile long sink;
volatile int one = 1;

NOINLINE void read_bytes(const void* start, int size) {
  for (int i = 0; i < size; ++i) sink = sink + static_cast<const volatile char*>(start)[i];
}

}  // namespace

NOINLINE int triple(int x) {
  assert(x > 0);
  return x * IN_A(3, 5) + one;
}
TEST(A, function) { CHECK(triple(one) > 0); }

inline int twice(int x) { return x * IN_B(2, 7); }
TEST(B, inlined_function) { CHECK(twice(one) > 0); }

#ifdef EDIT_LINES
TEST_MATRIX(New, between_others, (row, 1), sooner::tag("new")) { CHECK_EQ(triple(one), 4); }
#endif

NOINLINE int get_constant() { return IN_A(0, 1); }
int (*volatile function_pointer)() = get_constant;
TEST(A, short_function_by_pointer, sooner::priority(1)) { sink = function_pointer(); }

TEST(B, literal) { read_bytes(IN_B("a literal", "a literaL"), 9); }
TEST(A, literal_past_a_nul) { read_bytes(IN_A("ab\0cd", "ab\0ce"), 5); }
TEST(B, wide_literal) { read_bytes(IN_B(L"wide text", L"wide texT"), 36); }
TEST(A, floating_constant) { sink = static_cast<long>(one * IN_A(1.25e9, 1.5e9)); }

const int primes[] = {2, 3, 5, 7, 11, IN_B(13, 17)};
TEST(B, constant_table) { sink = primes[one + 4]; }

int limit = IN_A(40, 41);
TEST(A, initialised_global) { sink = limit; }

const char* const colours[] = {"red", IN_B("green", "greeN"), "blue"};
TEST(B, table_of_pointers) { read_bytes(colours[one], 5); }

NOINLINE const char* get_day_name(int number) {
  switch (number) {
    case 0: return "Monday";
    case 1: return IN_A("Tuesday", "Tuesdax");
    case 2: return "Wednesday";
    case 3: return "Thursday";
    case 4: return "Friday";
    default: return "the weekend";
  }
}
TEST(A, switch_that_picks_a_text) { read_bytes(get_day_name(one), 7); }

NOINLINE void switch_on_number(int number) {
  switch (number) {
    case 0:
    case IN_B(5, 6): sink = 10; break;
    case 1:
    case IN_B(6, 5): sink = sink + 11; break;
    case 2: sink = sink * 12; break;
    case 3: read_bytes("three", 1); break;
    case 4: sink = sink ^ 14; break;
    case 7: sink = -sink; break;
  }
}
TEST(B, jump_table) { switch_on_number(one); }

struct Shape {
  virtual ~Shape() = default;
  virtual int corners();
};
int Shape::corners() { return one - 1; }
struct Square : Shape {
  int IN_A(not_corners, corners)() IN_A(, override) { return one + 3; }
};
TEST(A, vtable) {
  Square square;
  Shape* volatile shape = &square;
  sink = shape->corners();
}

struct ThrownError {};
struct OtherError {};
NOINLINE void throw_if(bool should_throw) {
  if (should_throw) throw ThrownError();
}
TEST(B, caught_type) {
  try {
    throw_if(one == 0);
  } catch (const IN_B(ThrownError, OtherError) &) {
    sink = 2;
  }
}

thread_local volatile int depth = IN_A(3, 4);
TEST(A, thread_local_value) { sink = depth; }

// A compiler may form such an address by itself, for `table[i - 1]`.
alignas(64) [[gnu::used]] extern const long by_rank[] asm("by_rank") = {10, IN_B(20, 21), 30, 40};
NOINLINE long read_by_rank(long number) {
  const char* biased = nullptr;
  asm("lea by_rank - 8(%%rip), %0" : "=r"(biased));
  return *reinterpret_cast<const long*>(biased + 8 * number);
}
TEST(B, pointer_before_its_table) { sink = read_by_rank(one + 1); }

const int by_year[] = {1, 2, IN_B(3, 4), 5};
TEST(B, starts_of_those_tables) {
  read_bytes(by_rank, 4);
  read_bytes(by_year, 4);
}
TEST(B, pointer_far_before_its_table) {
  const volatile long year = 1972;
  sink = by_year[year - 1970];
}

NOINLINE int compute_once() { return one + IN_A(100, 101); }
NOINLINE int get_cached_value() {
  static const int value = compute_once();
  return value;
}
TEST(A, first_to_use_a_local_static) { sink = get_cached_value(); }
TEST(A, second_to_use_a_local_static) { sink = get_cached_value() + 1; }

NOINLINE void in_thread() { sink = one + IN_B(200, 201); }
TEST(B, threads_that_block_signals) {
  pthread_t threads[4];
  const auto work = [](void*) -> void* {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    in_thread();
    return nullptr;
  };
  for (pthread_t& thread : threads) REQUIRE_EQ(pthread_create(&thread, nullptr, work, nullptr), 0);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

NOINLINE void in_child() { sink = one + IN_A(300, 301); }
TEST(A, forked_child) {
  if (fork() == 0) {
    in_child();
    _exit(0);
  }
  wait(nullptr);
}

NOINLINE void prepare() { sink = one + IN_B(400, 401); }
TEST_FIXTURE(B_prepared) {
  FIXTURE_SET_UP() { prepare(); }
};
TEST(B_prepared, first) { sink = 5; }
TEST(B_prepared, second) { sink = 6; }

NOINLINE void clean() { sink = one + IN_A(500, 501); }
TEST_FIXTURE(A_cleaned) {
  FIXTURE_TEAR_DOWN() { clean(); }
};
TEST(A_cleaned, only) { sink = 7; }

TEST_FIXTURE(B_gains_a_hook) {
  IN_B(, FIXTURE_SET_UP() { sink = 8; })
};
TEST(B_gains_a_hook, only) { sink = 9; }

TEST_MATRIX(Same, rows, (number, 1, 2)) { CHECK(number > 0); }
TEST(Same, skips) { SKIP("always"); }
TEST(Same, is_disabled, sooner::disabled("for now")) {}
