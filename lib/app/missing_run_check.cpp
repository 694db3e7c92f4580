// Fails a program that has tests, but whose `main` has no call of sooner::run. It would otherwise exit with
// 0.
#include <unistd.h>

#include <cstdio>

#include "lib/sources/googletest/external_tests.hpp"

namespace sooner {

/// The linker leaves this null unless the program refers to it. See entry.cpp.
[[gnu::weak]] int run(int argc, char** argv);  // NOLINT(readability-redundant-declaration)

namespace {

[[gnu::destructor]] void check_tests_could_run() {
  const Registry& registry = get_registry();
  if (registry.tests.empty() || registry.is_closed || run != nullptr) return;
  const ExternalRegistry& external = get_external_registry();
  if (external.host_main != nullptr || !external.tests.empty()) return;
  std::fflush(nullptr);
  std::fprintf(
      stderr,
      "sooner: %s and the other tests did not run, because this program's main does not call sooner::run. If "
      "that main comes from gtest_main or gmock_main, link gtest or gmock instead.\n",
      registry.tests.front().name.data());
  _exit(2);
}

}  // namespace
}  // namespace sooner
