// What a program prints before and after its run must not corrupt a listing or a report.
#include "selftest/harness.hpp"

TEST(EarlyOutput, stays_out_of_listings_and_reports, sooner::tag("compiles")) {
  build_test_program(R"(
    #include <iostream>
    struct Noisy {
      Noisy() { std::cout << "before main" << std::endl; }
      ~Noisy() { std::cout << "after main" << std::endl; }
    } noisy;
    TEST(A, passes) {}
    int main(int argc, char** argv) {
      std::cout << "in main" << std::endl;
      return argc > 1 && argv[1] == std::string("own") ? 0 : sooner::run(argc, argv);
    })");
  write_file("config.toml", "report = \"tap\"\n");
  for (const std::string command :
       {"./t --report tap", "./t --report=tap", "SOONER_REPORT=tap ./t", "./t --config config.toml"}) {
    INFO(command);
    CHECK_EQ(run_checked(command + " 2>errors").get_lines(),
             Lines{"TAP version 13", "ok 1 - A.passes", "1..1"});
    CHECK_EQ(read_file("errors"), "before main\nin main\nafter main\n");
  }
  CHECK_EQ(run_checked("./t --list 2>/dev/null").get_lines(), Lines{"A.passes"});
  CHECK_EQ(run_checked("./t --list --report jsonl 2>/dev/null").get_lines().size(), 1);

  // The output stays on stdout if no report uses stdout, or if the program handles the flag itself.
  CHECK_THAT(run_shell("./t --report tap:report.tap 2>/dev/null"),
             ExitsWith{0, "before main\nin main\nRunning"});
  CHECK_EQ(run_checked("./t own --list 2>/dev/null").get_lines(),
           Lines{"before main", "in main", "after main"});
}
