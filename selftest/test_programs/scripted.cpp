// Tests whose effect on a run depends on its flags, or on the environment.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "expect.hpp"

using namespace std::chrono_literals;
namespace fs = std::filesystem;

bool is_variable_set(const char* variable) { return std::getenv(variable) != nullptr; }

TEST_MATRIX(Plain, passes, (n, 1, 2, 3)) { std::puts("hidden when it passes"); }
TEST(Plain, fails) { CHECK(1 == 2); }
TEST_MATRIX(Plain, comes_later, (n, 1, 2, 3), sooner::tag("late")) {}

TEST(Flaky, fails_first) { CHECK(!fs::create_directory("tried")); }
TEST(Flaky, fails_later) { CHECK(fs::create_directory("tried")); }

TEST_MATRIX(Slow, sleeps, (n, 1, 2, 3, 4)) { std::this_thread::sleep_for(300ms); }

TEST_MATRIX(Port, is_used_alone, (n, 1, 2, 3, 4, 5, 6), sooner::exclusive("port")) {
  REQUIRE(fs::create_directory("port"));
  // The loop ends only if another worker runs Port.does_not_block_others concurrently.
  while (!fs::exists("bystander")) std::this_thread::sleep_for(1ms);
  std::this_thread::sleep_for(10ms);
  fs::remove("port");
}
TEST(Port, does_not_block_others) { fs::create_directory("bystander"); }

TEST_MATRIX(TempDirectory, is_used, (passes, true, false)) {
  CHECK(fs::is_empty(sooner::temp_dir()));
  std::ofstream(fs::path(sooner::temp_dir()) / "evidence").flush();
  trace(sooner::temp_dir());
  CHECK(passes);
}

TEST(Stuck, after_this) {}
TEST(Stuck, with_a_child) {
  if (fork() != 0) trace("stuck");
  for (;;) pause();
}
TEST(Stuck, before_this) {}

TEST(Campaign, starts_with_a_failure) {
  trace("failure");
  CHECK(!is_variable_set("FAIL_CAMPAIGN"));
}
TEST(Campaign, hangs_if_requested) {
  trace("middle");
  while (is_variable_set("HANG")) pause();
}
TEST(Campaign, ends) { trace("end"); }

TEST_MATRIX(Records, as_it_runs, (n, 1, 2, 3, 4, 5)) {
  sooner::record_set("mode", n == 1 || n == 5 ? "fast" : std::to_string(n));
  CHECK(n != 1);
}

int modification_count = 0;
TEST_MATRIX(Shared, state_is_modified, (n, 1, 2, 3, 4, 5, 6, 7, 8, 9)) {
  modification_count += n == 3 || n == 7 ? 1 : 0;
}
TEST(Shared, victim) { CHECK(modification_count < 2); }
TEST(Shared, state_is_restored) { modification_count = 0; }

TEST_FIXTURE(SlowHooks) {
  FIXTURE_SET_UP() { std::this_thread::sleep_for(400ms); }
  FIXTURE_TEAR_DOWN() { std::this_thread::sleep_for(400ms); }
};
TEST(SlowHooks, with_a_short_timeout, sooner::timeout(0.2)) {}

TEST(ForkServer, is_killed) {
  kill(getppid(), SIGKILL);
  for (;;) pause();
}
TEST(ForkServer, is_replaced) {}

TEST_FIXTURE(Late) {
  FIXTURE_TEAR_DOWN() {
    CHECK(!is_variable_set("FAIL_TEAR_DOWN"));
    while (is_variable_set("HANG")) pause();
    if (is_variable_set("CRASH_TEAR_DOWN")) std::abort();
    if (is_variable_set("EXIT_TEAR_DOWN")) _exit(0);
  }
};
TEST(Late, passes) {}
TEST(LateNeighbour, passes) {}

WORKER_SET_UP() { CHECK(!is_variable_set("FAIL_WORKER_SET_UP")); }
WORKER_TEAR_DOWN() { CHECK(!is_variable_set("FAIL_WORKER_TEAR_DOWN")); }

const struct Global {
  Global() { CHECK(!is_variable_set("FAIL_BEFORE_MAIN")); }
  Global(const Global&) = delete;
  ~Global() { CHECK(!is_variable_set("FAIL_AFTER_MAIN")); }
} global;

TEST(Variables, that_select_are_hidden) { CHECK(!is_variable_set("SOONER_EXCLUDE_TAG")); }

TEST(Helper, thread_of_main_is_there) {
  CHECK(std::distance(fs::directory_iterator("/proc/self/task"), {}) == 2);
}

int main(int argc, char** argv) {
  if (is_variable_set("START_THREAD")) std::thread(pause).detach();
  if (is_variable_set("FAIL_FORK"))
    pthread_atfork(nullptr, nullptr, [] {
      static int depth = 0;
      if (++depth == 2) _exit(3);
    });
  return sooner::run(argc, argv);
}

TEST(Thread, exits) { pthread_exit(nullptr); }
