// The sooner command.
#include <fmt/format.h>

#include <cstdio>
#include <string_view>

#include "lib/app/early_output.hpp"
#include "lib/app/error_handler.hpp"
#include "lib/app/merge_command.hpp"
#include "lib/app/replay_command.hpp"
#include "lib/app/run_command.hpp"
#include "lib/app/stats_command.hpp"
#include "lib/app/watch_command.hpp"

int main(int argc, char** argv) {
  sooner::restore_stdout();
  return sooner::run_with_error_handler([&] {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const std::string_view command = argc > 1 ? argv[1] : "";
    if (command == "run") return sooner::execute_run_command(arguments);
    if (command == "watch") return sooner::execute_watch_command(arguments);
    if (command == "merge") return sooner::execute_merge_command(arguments);
    if (command == "replay") return sooner::execute_replay_command(arguments);
    if (command == "stats") return sooner::execute_stats_command(arguments);
    if (command != "--help" && command != "-h" && command != "--version") {
      throw sooner::UsageError(fmt::format(
          "there is no command '{}'. The commands are: run, watch, merge, replay, stats.", command));
    }
    std::puts(command == "--version"
                  ? "sooner " SOONER_VERSION
                  : "Usage: sooner COMMAND [--help]\n"
                    "  run PATH...       Run the tests of build directories, binaries and test files\n"
                    "  watch DIRECTORY   Build and run a project, and again after each edit\n"
                    "  merge FILE...     Join the reports and histories of shards\n"
                    "  replay HISTORY    Score policies on past runs\n"
                    "  stats HISTORY     List the flakiest, most failing and slowest tests");
    return 0;
  });
}
