// Tests for a lite binary. The expected verdicts are those under `sooner run`.
#include <csignal>
#include <cstdio>
#include <thread>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "../test_programs/expect.hpp"

using namespace std::chrono_literals;

TEST(Ordinary, stops_at_a_require, expect_fail("REQUIRE(1 == 2) failed … printed")) {
  std::puts("printed");
  REQUIRE(1 == 2);
  std::abort();
}
TEST(Ordinary, passes) { CHECK(sooner::temp_dir() != nullptr); }
TEST(Ordinary, is_slow, sooner::timeout(0.05), expect_error("Timed out")) {
  std::this_thread::sleep_for(300ms);
}
TEST(Ordinary, needs_a_process, sooner::fresh_process()) {}

TEST(Fatal, exits, expect_fail("called exit")) { std::exit(0); }
TEST(Fatal, exits_without_handlers, expect_fail("exited with code 0")) { std::_Exit(0); }
TEST(Fatal, crashes, expect_fail("CHECK(false) failed … SIGSEGV")) {
  CHECK(false);
  std::raise(SIGSEGV);
}
TEST(Fatal, hangs, sooner::timeout(0.2), expect_fail("CHECK(false) failed … Timed out")) {
  CHECK(false);
  std::this_thread::sleep_for(1min);
}

TEST(Streams, may_be_redirected, expect_fail("CHECK(number == 0) failed")) {
  const std::string path = sooner::temp_dir() + std::string("/numbers");
  std::ofstream(path) << "7\n0\n0\n";
  CHECK(std::getchar() == EOF);
  REQUIRE(std::freopen(path.c_str(), "r", stdin) && std::freopen((path + ".out").c_str(), "w", stdout));
  const int number = std::getchar() - '0';
  CHECK(number == 0);
}
TEST(Streams, do_not_affect_the_next_test, expect_fail("CHECK(false) failed")) { CHECK(false); }

#ifndef _WIN32
TEST(Children, may_exit) {
  if (fork() == 0) std::exit(0);
  int status = -1;
  wait(&status);
  CHECK(status == 0);
}
TEST(Children, fail_their_test, expect_fail("CHECK(1 == 2) failed")) {
  if (fork() == 0) CHECK(1 == 2);
  wait(nullptr);
}
#endif

TEST_MATRIX(Matrix, fails_on_one_value, (volts, 1, 5, 12), (mode, "ac", "dc", "off")) { CHECK(volts != 5); }
