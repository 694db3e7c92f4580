// The lower bound for a process per test: a fork and an exit, repeated $TESTS times.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

int main() {
  for (int remaining_count = std::atoi(std::getenv("TESTS")); remaining_count > 0; --remaining_count) {
    if (fork() == 0) return 0;
    wait(nullptr);
  }
  std::cout << "done\n";
}
