// The sample's correct generator, rewritten to Relacy's types. Prints as woven.cpp does.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include <relacy/relacy.hpp>

template <int thread_count>
struct Generator : rl::test_suite<Generator<thread_count>, thread_count> {
  void before() {
    minute($).store(0, rl::mo_relaxed);
    counter($).store(0, rl::mo_relaxed);
  }

  void thread(unsigned index) {
    mutex.lock($);
    if (minute($).load(rl::mo_seq_cst) != 1) {
      minute($).store(1, rl::mo_seq_cst);
      counter($).store(0, rl::mo_seq_cst);
    }
    const long number = 1000 + counter($).fetch_add(1, rl::mo_seq_cst);
    mutex.unlock($);
    numbers[index]($) = number;
  }

  void after() {
    for (int i = 0; i < thread_count; ++i) RL_ASSERT(numbers[i]($) != numbers[(i + 1) % thread_count]($));
  }

  rl::mutex mutex;
  rl::atomic<long> minute;
  rl::atomic<long> counter;
  rl::var<long> numbers[thread_count];
};

template <int thread_count>
void measure_search(int round_count) {
  std::ostream null_stream(nullptr);
  unsigned long schedule_count = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < round_count; ++round) {
    rl::test_params settings;
    settings.search_type = rl::sched_full;
    settings.output_stream = settings.progress_stream = &null_stream;
    if (!rl::simulate<Generator<thread_count>>(settings)) std::abort();
    schedule_count = settings.stop_iteration;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("figures %g %lu\n", elapsed.count() / round_count, schedule_count);
}

int main() {
  if (*std::getenv("THREADS") == '2') {
    measure_search<2>(500);
  } else {
    measure_search<3>(3);
  }
}
