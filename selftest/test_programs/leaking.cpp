// Tests that leak threads, files and process settings.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <thread>

#include "expect.hpp"

using namespace std::chrono_literals;
namespace fs = std::filesystem;

bool is_variable_set(const char* variable) { return std::getenv(variable) != nullptr; }

void wait_until_exists(const char* path) {
  while (!fs::exists(path)) std::this_thread::sleep_for(1ms);
}

TEST(LateThread, is_started) {
  std::thread([] {
    wait_until_exists("next_test_started");
    CHECK(1 == 2);
    fs::create_directory("checked");
  }).detach();
}
TEST(LateThread, is_awaited) {
  fs::create_directory("next_test_started");
  wait_until_exists("checked");
}

TEST(LastThread, fails_soon) {
  std::thread([] {
    std::this_thread::sleep_for(20ms);
    CHECK(1 == 2);
  }).detach();
}

TEST(Late, child_fails_soon, expect_fail("CHECK(1 == 2)")) {
  if (fork() != 0) return;
  std::this_thread::sleep_for(20ms);
  CHECK(1 == 2);
  _exit(0);
}

TEST_FIXTURE(ExpectedFailure, sooner::expect_failure("known")) {
  static inline std::atomic<int> stage = 0;
  static inline std::thread helper;
  bool fails_in_tear_down = false;

  FIXTURE_SET_UP() {
    helper = std::thread([] {
      stage.wait(0);
      CHECK(stage != 1);
      stage = 2;
      stage.notify_all();
    });
  }
  FIXTURE_TEAR_DOWN() {
    stage = 2;
    stage.notify_all();
    helper.join();
  }
  TEAR_DOWN() { CHECK(!fails_in_tear_down); }
};
TEST(ExpectedFailure, on_its_own_thread, expect_pass("Failed as expected")) {
  std::thread([] { CHECK(false); }).join();
}
TEST(ExpectedFailure, not_in_a_teardown, expect_fail("in a teardown")) { fails_in_tear_down = true; }
TEST(ExpectedFailure, not_on_an_earlier_thread, expect_fail("a thread that the test did not start")) {
  for (int count = 0; count < 20; ++count) CHECK(false);
  stage = 1;
  stage.notify_all();
  stage.wait(1);
}

const struct Scratch {
  Scratch() { fs::create_directory("scratch"); }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    if (std::getenv("SLOW_EXIT") != nullptr) {
      if (!fs::create_directory("exit_in_progress")) std::abort();
      usleep(30'000);
      fs::remove("exit_in_progress");
    }
    fs::remove_all("scratch");
  }
} scratch;

// These tests replace more workers than the pool can keep suspended.
TEST_MATRIX(Replaced, leaves_shared_files, (a, 1, 2, 3, 4, 5), (b, 1, 2, 3, 4)) {
  static const std::ofstream log("scratch/log");
  CHECK(log.good());
}

TEST_MATRIX(Replaced, frees_its_socket, (n, 1, 2, 3)) {
  sockaddr_un address{AF_UNIX, {}};
  // The name is abstract, and private to this run.
  fs::current_path().string().copy(&address.sun_path[1], sizeof address.sun_path - 1);
  CHECK_EQ(bind(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
}

TEST_MATRIX(Replaced, keeps_a_handler_that_is_set_once, (n, 1, 2, 3)) {
  [[maybe_unused]] static const auto earlier_handler = std::signal(SIGUSR1, SIG_IGN);
  std::raise(SIGUSR1);
}

TEST_FIXTURE(Lazy) {
  FIXTURE_SET_UP() {
    trace("set-up");
    std::this_thread::sleep_for(200ms);
  }
};
TEST_MATRIX(Lazy, starts_a_pool_and_a_log, (n, 1, 2, 3, 4, 5, 6)) {
  static const std::ofstream log("log");
  static std::once_flag once;
  std::call_once(once, [] { std::thread(pause).detach(); });
}

std::ifstream numbers("numbers");
std::ofstream buffered_log;

TEST_MATRIX(Inherited, file_has_its_own_offset, (n, 1, 2, 3), sooner::fresh_process()) {
  int number = 0;
  numbers >> number;
  CHECK_EQ(number, 1);
}

std::FILE* const written_file = [] {
  std::FILE* file = std::tmpfile();
  std::fputs("ab", file);
  std::fflush(file);
  return file;
}();

TEST_MATRIX(Inherited, writable_file_has_its_own_offset, (n, 1, 2), sooner::fresh_process()) {
  CHECK_EQ(lseek(fileno(written_file), -1, SEEK_CUR), 1);
}

TEST(Output, survives_reopening, expect_fail("before … reopened … after")) {
  std::puts("before");
  std::ofstream("/dev/stderr") << "reopened\n";
  std::puts("after");
  FAIL();
}

TEST(Output, takes_sendfile, expect_pass("ELF")) {
  const int program = open("/proc/self/exe", O_RDONLY);
  CHECK_EQ(sendfile(STDOUT_FILENO, program, nullptr, 4), 4);
  close(program);
}

TEST(Orphan, is_reaped, sooner::timeout(20)) {
  CHECK_EQ(std::system("p=$(sleep 100 >/dev/null & echo $!); kill $p; while kill -0 $p; do sleep 0.01; done"),
           0);
}

TEST(Retried, fails_on_each_first_call) {
  static int call_count = 0;
  std::printf("call %d of process %d\n", ++call_count, getpid());
  CHECK(call_count > 1);
}

std::mutex queue_mutex;
[[gnu::noinline]] void drain_queue() { const std::lock_guard lock(queue_mutex); }

TEST(Deadlock, has_two_threads, sooner::timeout(0.3)) {
  std::signal(SIGTERM, [](int) { close(creat("terminated", 0600)); });
  const std::lock_guard lock(queue_mutex);
  std::thread(drain_queue).join();
}

TEST(Hanging, with_a_child, sooner::timeout(0.5)) {
  std::system("trap 'sleep 0.1; touch terminated; exit' TERM; while :; do sleep 0.01; done");
}

struct HelperProcess {
  pid_t id = 0;
  ~HelperProcess() {
    if (id == 0) return;
    kill(id, SIGKILL);
    waitpid(id, nullptr, 0);
  }
} helper_process;

TEST_FIXTURE(Helper) {
  FIXTURE_SET_UP() {
    helper_process.id = fork();
    if (helper_process.id != 0) return;
    for (;;) pause();
  }
};
TEST_MATRIX(Helper, is_killed_at_exit, (n, 1, 2, 3), sooner::fresh_process()) {
  CHECK(helper_process.id > 0);
}

TEST(Sleeping, in_steps, sooner::timeout(1)) {
  fs::create_directory("started");
  wait_until_exists("continued");
}
TEST(Sleeping, too_long, sooner::timeout(0.1)) { std::this_thread::sleep_for(300ms); }

TEST_MATRIX(Stalled, floods_the_console, (n, 1, 2, 3)) {
  std::puts(std::string(60'000, 'x').c_str());
  FAIL();
}
TEST(Stalled, hangs, sooner::timeout(0.3), sooner::priority(1)) {
  std::signal(SIGTERM, [](int) { close(creat("terminated", 0600)); });
  for (;;) pause();
}

int main(int argc, char** argv) {
  if (is_variable_set("BUFFER_LOG")) {
    buffered_log.open("buffered");
    buffered_log << "from main\n";
  }
  if (is_variable_set("LOCK")) {
    CHECK_EQ(flock(open("lock", O_CREAT | O_RDWR | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB), 0);
    std::thread(pause).detach();
  }
  return sooner::run(argc, argv);
}
