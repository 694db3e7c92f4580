// Each test checks that the process has its initial state, and then changes one part of that state.
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <thread>
#include <vector>

#include "expect.hpp"

std::string format_process_state() {
  const auto count_entries = [](const char* directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
  };
  const auto get_variable = [](const char* name) {
    return std::getenv(name) != nullptr ? std::getenv(name) : "unset";
  };
  const mode_t mask = umask(0);
  umask(mask);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  itimerval timer{};
  getitimer(ITIMER_PROF, &timer);
  std::ostringstream state;
  state << limit.rlim_cur << timer.it_value.tv_sec << std::ifstream("/proc/self/timers").get()
        << getpriority(PRIO_PROCESS, 0) << prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) << std::fwide(stdout, 0)
        << std::fetestexcept(FE_OVERFLOW) << fcntl(STDIN_FILENO, F_GETFL);
  for (const int signal : {SIGUSR1, SIGBUS, SIGCHLD, SIGRTMAX - 2}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    state << reinterpret_cast<void*>(action.sa_handler) << (action.sa_flags & SA_NOCLDWAIT);
  }
  state << std::filesystem::current_path() << get_variable("CORRUPTED") << get_variable("PATH") << mask
        << std::setlocale(LC_ALL, nullptr) << std::locale().name() << sigismember(&blocked, SIGUSR2) << ' '
        << count_entries("/proc/self/task") << ' ' << count_entries("/proc/self/fd")
        << std::filesystem::read_symlink("/proc/self/fd/1") << std::cout.flags() << std::fegetround()
        << alarm(0) << std::cout.width() << std::cout.getloc().name() << std::wcout.flags() << fegetexcept()
        << __fbufsize(stdout) << (__fbufsize(stderr) > 1) << std::getchar();
  return state.str();
}

struct StateChange {
  std::string name;
  void (*apply)();
};

const std::vector<StateChange> reversible_changes{
    {"stream", [] { std::cout << std::hex << std::setw(9); }},
    {"wide_stream", [] { std::wcout << std::hex; }},
    {"byte_orientation", [] { std::puts("bytes"); }},
    {"pushed_back_character", [] { std::ungetc('x', stdin); }},
    {"exception_flag", [] { std::feraiseexcept(FE_OVERFLOW); }},
};

void start_timer() {
  timer_t timer{};
  const itimerspec expiry{{}, {100, 0}};
  CHECK(timer_create(CLOCK_MONOTONIC, nullptr, &timer) == 0 &&
        timer_settime(timer, 0, &expiry, nullptr) == 0);
}

const std::vector<StateChange> irreversible_changes{
    {"directory", [] { std::filesystem::current_path("/"); }},
    {"new_variable", [] { setenv("CORRUPTED", "1", 1); }},
    {"changed_variable", [] { setenv("PATH", "/", 1); }},
    {"no_variables", [] { clearenv(); }},
    {"umask", [] { umask(0777); }},
    {"c_locale", [] { std::setlocale(LC_ALL, "C.UTF-8"); }},
    {"locale", [] { std::locale::global(std::locale(std::locale(), new std::numpunct<char>)); }},
    {"handler", [] { std::signal(SIGUSR1, SIG_IGN); }},
    {"late_handler", [] { std::signal(SIGRTMAX - 2, [](int) {}); }},
    {"crash_handler", [] { std::signal(SIGBUS, [](int) {}); }},
    {"child_flags",
     [] {
       struct sigaction action{};
       action.sa_flags = SA_NOCLDWAIT;
       sigaction(SIGCHLD, &action, nullptr);
     }},
    {"after_printing",
     [] {
       std::puts("a call that changes nothing");
       umask(0777);
     }},
    {"after_much_printing",
     [] {
       for (int line = 0; line < 100; ++line) std::puts("more");
       umask(0777);
     }},
    {"mask",
     [] {
       sigset_t all;
       sigfillset(&all);
       sigprocmask(SIG_BLOCK, &all, nullptr);
     }},
    {"stderr_buffer", [] { std::setvbuf(stderr, nullptr, _IOFBF, 4096); }},
    {"alarm", [] { alarm(100); }},
    {"posix_timer", start_timer},
    {"profiling_timer",
     [] {
       const itimerval expiry{{}, {100, 0}};
       setitimer(ITIMER_PROF, &expiry, nullptr);
     }},
    {"limit",
     [] {
       const rlimit limit{100, 100};
       setrlimit(RLIMIT_NOFILE, &limit);
     }},
    {"priority", [] { setpriority(PRIO_PROCESS, 0, 19); }},
    {"privileges", [] { prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L); }},
    {"wide_orientation", [] { std::fwide(stdout, 1); }},
    {"nonblocking_input", [] { fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK); }},
    {"stream_locale", [] { std::cout.imbue(std::locale(std::locale(), new std::numpunct<char>)); }},
    {"rounding", [] { std::fesetround(FE_UPWARD); }},
    {"thread", [] { std::thread(pause).detach(); }},
    {"descriptor", [] { open("/dev/null", O_RDONLY); }},
    {"stdout", [] { CHECK(std::freopen("/dev/null", "w", stdout)); }},
    {"traps", [] { feenableexcept(FE_DIVBYZERO); }},
    {"buffer",
     [] {
       static std::array<char, 99> buffer;
       std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
     }},
};

TEST_FIXTURE(CorruptsState) {
  static inline std::string initial_state;
  FIXTURE_SET_UP() {
    setenv("FROM_SET_UP", "1", 1);
    initial_state = format_process_state();
  }
  SET_UP() {
    CHECK(format_process_state() == initial_state);
    CHECK(std::getenv("FROM_SET_UP"));
  }
};

TEST_CASES(CorruptsState, reversibly, reversible_changes) { row.apply(); }
// A test with an exclusive resource never passes a thread or a descriptor on, however slow worker restarts
// are.
TEST_CASES(CorruptsState, irreversibly, irreversible_changes, sooner::exclusive("process")) { row.apply(); }

TEST(Unrelated, sees_nothing_of_a_fixture) { CHECK(std::getenv("FROM_SET_UP") == nullptr); }

// These tests have no set-up, so the first system call is their own.
TEST_MATRIX(Quiet, tests_come_between, (n, 1, 2, 3, 4, 5, 6)) {
  if (n % 3 == 1) CHECK(std::signal(SIGUSR1, SIG_IGN) == SIG_DFL);
  if (n % 3 == 2) CHECK(setenv("CORRUPTED", "1", 1) == 0);
  if (n % 3 == 0) CHECK(std::getenv("CORRUPTED") == nullptr);
}

// These have no set-up either, and start with system calls that the detector ignores.
TEST_MATRIX(Quiet, tests_print_first, (lines, 1, 7, 8, 9, 20), (round, 1, 2)) {
  for (int line = 0; line < lines; ++line) CHECK_EQ(write(STDOUT_FILENO, "text\n", 5), 5);
  CHECK_NE(umask(0777), 0777);
}

int process_test_count = 0;

TEST_MATRIX(Fresh, or_not, (n, 1, 2)) { trace(std::to_string(++process_test_count)); }
TEST_MATRIX(Fresh, by_annotation, (n, 1, 2), sooner::fresh_process()) {
  trace(std::to_string(++process_test_count));
}
TEST(Fresh, afterwards) { trace(std::to_string(++process_test_count)); }
