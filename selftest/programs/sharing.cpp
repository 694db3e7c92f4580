// 300 short tests, which each print their process ID. -DEDIT changes the function that fills their cache.
#include <dlfcn.h>
#include <pwd.h>
#include <unistd.h>
#include <sooner/sooner.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#ifndef EDIT
#define EDIT 0
#endif

[[gnu::noinline]] int compute_value() { return EDIT; }

void run_test(int index) {
  static const int cached_value = compute_value();
  static const bool has_cached_input = std::ifstream("input").is_open();
  std::printf("process %d\n", getpid());
  CHECK(cached_value >= 0 || has_cached_input);
  if (index == 150 && std::getenv("UNTRACKED") != nullptr) dlopen("libm.so.6", RTLD_NOW);
}

void query_system(const char* program_path) {
  std::array<char, 100> host_name{};
  gethostname(host_name.data(), host_name.size());
  getpwuid(getuid());
  static_cast<void>(dlsym(RTLD_DEFAULT, std::getenv("SYMBOL") != nullptr ? std::getenv("SYMBOL") : "abs"));
  std::ifstream("/proc/cpuinfo").get();
  static_cast<void>(std::filesystem::canonical(program_path));
  static_cast<void>(std::filesystem::canonical("link"));
}

int main(int argc, char** argv) {
  query_system(argv[0]);
  for (int index = 0; index < 300; ++index)
    sooner::add_test("Short", "test" + std::to_string(index), [index] { run_test(index); });
  // Its annotation gives it a process of its own, in which the cache is never filled.
  sooner::add_test("Other", "unrelated", [] {}, sooner::fresh_process());
  return sooner::run(argc, argv);
}
