#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include "expect.hpp"

[[gnu::noinline]] void raise_sigill() {
  std::raise(SIGILL);
  std::puts("survived");
}

volatile int max_depth = -1;
[[gnu::noinline]] int descend(int depth) {
  const volatile int frame_value = depth;
  return depth == max_depth ? 0 : descend(depth + 1) + frame_value;
}

TEST(Crash, by_signal,
     expect_fail(
         "SIGILL … in the test body … Backtrace … raise_sigill() at … misbehaving.cpp: … said before")) {
  std::printf("said ");
  std::cout << "before";
  raise_sigill();
}
TEST(Crash, by_abort, expect_fail("SIGABRT")) { std::abort(); }
TEST(Crash, by_kill, expect_fail("SIGKILL")) { std::raise(SIGKILL); }
TEST(Crash, by_segfault, expect_fail("SIGSEGV")) { std::raise(SIGSEGV); }
TEST(Crash, by_stack_overflow, expect_fail("SIGSEGV … descend(int) … times")) { descend(0); }
TEST(Crash, is_never_expected, sooner::expect_failure("known"), expect_fail("SIGABRT")) {
  CHECK(false);
  std::abort();
}

TEST(Exit, plainly, expect_fail("exited with code 0")) { std::exit(0); }
TEST(Exit, at_once, expect_fail("exited with code 0")) { _exit(0); }
TEST(Exit, quickly, expect_fail("exited with code 0")) { std::quick_exit(0); }
TEST(Exit, by_exec, expect_fail("exited with code 0")) { execlp("true", "true", nullptr); }

TEST(Require, where_it_cannot_throw, expect_fail("REQUIRE(false)")) {
  []() noexcept { REQUIRE(false); }();
}

[[noreturn]] void block_signals_and_hang() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  for (;;) pause();
}

TEST(Hang, ignoring_signals, sooner::timeout(0.5), expect_error("Timed out after … so far")) {
  std::puts("so far");
  block_signals_and_hang();
}
TEST(Hang, shows_a_backtrace, sooner::timeout(0.5),
     expect_error("Timed out … Backtrace … Hang.shows_a_backtrace")) {
  for (;;) pause();
}
TEST(Hang, after_a_failure, sooner::timeout(0.5), expect_fail("CHECK(false) … Timed out")) {
  CHECK(false);
  block_signals_and_hang();
}
TEST(Hang, with_a_child, sooner::timeout(0.5), expect_error("Timed out")) {
  static_cast<void>(fork());
  block_signals_and_hang();
}
TEST(Hang, stopped, sooner::timeout(0.5), expect_error("Timed out")) { std::raise(SIGSTOP); }

TEST(Child, holding_the_output_is_killed, expect_pass("left child processes")) {
  if (fork() == 0) block_signals_and_hang();
}
TEST(Child, that_became_a_daemon_is_killed, expect_pass("left child processes")) {
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    if (fork() == 0) block_signals_and_hang();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
}
TEST(Child, that_returns_runs_no_other_test) {
  if (const pid_t child = fork(); child != 0) waitpid(child, nullptr, 0);
}
TEST(Child, made_by_clone_crashes_alone) {
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) syscall(SYS_kill, syscall(SYS_getpid), SIGILL);
  wait(nullptr);
}
TEST(Child, can_fail_a_check, expect_fail("CHECK(child != 0)")) {
  const pid_t child = fork();
  CHECK(child != 0);
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
}

TEST(Output, floods, expect_fail("the start … bytes omitted … the end")) {
  std::puts("the start");
  const std::string megabyte(1 << 20, 'x');
  for (int i = 0; i < 200; ++i) std::puts(megabyte.c_str());
  std::puts("the end");
  FAIL();
}
TEST(Output, has_control_characters, expect_fail("]]><script>")) {
  std::puts("\x1b[2J\x01\xff\xc3]]><script>");
  FAIL("\x1b[2J\xff");
}

TEST_FIXTURE(CrashInSetUp, expect_error("(in SET_UP) … SIGABRT")) {
  SET_UP() { std::abort(); }
};
TEST(CrashInSetUp, is_an_error) {}

TEST_FIXTURE(CrashInTearDown, expect_fail("(in TEAR_DOWN) … SIGABRT")) {
  TEAR_DOWN() { std::abort(); }
};
TEST(CrashInTearDown, is_a_failure) {}

TEST_FIXTURE(CrashOnce, expect_error("(in FIXTURE_SET_UP) … SIGABRT")) {
  FIXTURE_SET_UP() { std::abort(); }
};
TEST_MATRIX(CrashOnce, is_an_error, (n, 1, 2)) {}

TEST(Rest, still_run) {}
