// 2,000 tests that each have one of these behaviors, chosen by STRESS_SEED.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cwchar>
#include <filesystem>
#include <random>
#include <thread>
#include <vector>

#include "expect.hpp"

struct Behavior {
  unsigned weight;
  sooner::Annotation expected;
  void (*body)();
  double timeout_seconds = 60;
};

void hang() {
  for (;;) pause();
}

void lower_descriptor_limit() {
  rlimit limit{};
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur != 500);
  limit.rlim_cur = 500;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void use_handler_that_is_set_once() {
  [[maybe_unused]] static const auto earlier_handler = std::signal(SIGUSR1, SIG_IGN);
  std::raise(SIGUSR1);
}

void fail_in_a_late_child() {
  if (fork() != 0) return;
  usleep(1000);
  CHECK(false);
  _exit(0);
}

void reopen_stderr() {
  std::puts("first");
  std::ofstream("/dev/stderr") << "second";
  FAIL();
}

const struct Scratch {
  Scratch() { std::filesystem::create_directory("scratch"); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove("scratch"); }
} scratch;

int main(int argc, char** argv) {
  const std::vector<Behavior> behaviors{
      {500, expect_pass(""), [] {}},
      {100, expect_fail("CHECK(false)"), [] { CHECK(false); }},
      {40, expect_skip("not here"), [] { SKIP("not here"); }},
      {40, expect_error("no device"), [] { TEST_ERROR("no device"); }},
      {40, expect_fail("SIGILL"), [] { std::raise(SIGILL); }},
      {40, expect_fail("SIGABRT"), [] { std::abort(); }},
      {60, expect_fail("exited with code 0"), [] { _exit(0); }},
      {10, expect_error("Timed out"), hang, 0.05},
      {40, expect_pass(""), [] { open("/dev/null", O_RDONLY); }},
      {40, expect_pass(""), [] { std::thread(hang).detach(); }},
      {40, expect_pass("left child"),
       [] {
         if (fork() == 0) hang();
       }},
      {20, expect_pass(""), [] { CHECK(umask(0777) != 0777); }},
      {20, expect_pass(""), lower_descriptor_limit},
      {20, expect_pass(""), use_handler_that_is_set_once},
      {20, expect_pass(""), [] { CHECK(std::wprintf(L"wide") > 0); }},
      {20, expect_pass(""), [] { CHECK(alarm(100) == 0); }},
      {20, expect_pass(""), [] { CHECK(std::filesystem::exists("scratch")); }},
      {10, expect_fail("CHECK(false)"), fail_in_a_late_child},
      {10, expect_fail("first … second"), reopen_stderr},
      {20, expect_pass("bytes omitted"), [] { std::puts(std::string(1 << 20, 'x').c_str()); }},
  };
  std::vector<const Behavior*> weighted_behaviors;
  for (const Behavior& behavior : behaviors)
    weighted_behaviors.insert(weighted_behaviors.end(), behavior.weight, &behavior);
  const char* seed = std::getenv("STRESS_SEED");
  std::mt19937_64 random(seed != nullptr ? std::stoul(seed) : 0);
  for (int i = 0; i < 2000; ++i) {
    const Behavior& behavior = *weighted_behaviors[random() % weighted_behaviors.size()];
    sooner::add_test("Stress", std::to_string(i), behavior.body, behavior.expected,
                     sooner::timeout(behavior.timeout_seconds));
  }
  return sooner::run(argc, argv);
}
