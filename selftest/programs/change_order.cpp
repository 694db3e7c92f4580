// A suite that is long enough to be ordered by changes. EDIT changes `rare` and `common`.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sooner/sooner.hpp>

#include <csignal>
#include <thread>

using namespace std::chrono_literals;

#ifndef EDIT
#define EDIT 0
#endif

[[gnu::noinline]] int rare() { return 100 + EDIT; }
[[gnu::noinline]] int common() { return 200 + EDIT; }
[[gnu::noinline]] void crash() { std::raise(SIGSEGV); }

#ifdef PROTECTS_CODE
int protect_code(void* page) { return mprotect(page, 4096, PROT_READ | PROT_EXEC); }
#endif

TEST(Edit, first, sooner::priority(1)) { std::this_thread::sleep_for(300ms); }

TEST(Edit, unaffected) {}
TEST(Edit, calls_common) { CHECK(common() > 0); }

TEST(Edit, calls_common_in_a_signal_handler) {
  const auto previous = std::signal(SIGUSR1, [](int /*signal*/) { common(); });
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, previous);
}

TEST(Edit, calls_common_in_a_child) {
  if (fork() == 0) _exit(common() > 0 ? 0 : 1);
  int status = -1;
  wait(&status);
  CHECK(status == 0);
}

TEST(Edit, calls_rare_in_threads) {
  const std::jthread first([] { CHECK(rare() > 0); });
  const std::jthread second([] { CHECK(rare() > 0); });
}

TEST(Edit, crashes, sooner::tag("crash")) { crash(); }
