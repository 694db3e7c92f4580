// The flags of a test binary and of `sooner run`, from the command line, the environment and a config file.
#pragma once

#include "lib/report/terminal.hpp"
#include "lib/runner/events.hpp"
#include "lib/runner/overrides.hpp"
#include "lib/runner/selection.hpp"

namespace sooner {

enum class Action { run, list, explain, list_policies, bisect, print_help };
enum class Isolation { agent, fresh, none };

/// The values of the flags, and nothing that is derived from them. An optional is empty if its flag is
/// absent.
struct Options {
  Action action = Action::run;
  /// For print_help: the text of --help or of --version.
  std::string help_text;
  std::string bisect_target;
  // These three are only for `sooner run`.
  std::vector<std::string> paths;
  bool build = false;
  std::string launcher;

  Filter filter;
  std::vector<std::string> problem_lists;
  std::optional<Shard> shard;
  std::string timings;
  std::optional<std::string> single_test;

  std::optional<std::string> policy;
  std::vector<std::string> tunings;
  std::vector<std::string> boosts;
  std::optional<std::uint64_t> seed;

  std::string history;
  bool no_history = false;
  bool failed_only = false;
  bool resume = false;
  bool no_change_order = false;
  bool changed_first = false;
  bool changed_only = false;
  std::optional<std::string> since;

  std::optional<std::size_t> jobs;
  std::optional<Isolation> isolation;
  std::optional<Duration> timeout;
  double timeout_multiplier = 1;
  std::optional<Duration> budget;
  bool fail_fast = false;
  std::optional<std::size_t> max_failures;
  bool run_disabled = false;
  bool update_snapshots = false;
  bool breaks_on_failure = false;
  std::uint32_t retries = 0;
  bool fail_on_flaky = false;
  std::uint32_t repeat = 1;
  std::optional<std::string> weave_replay;

  std::vector<std::string> reports;
  bool quiet = false;
  bool verbose = false;
  bool live_output = false;
  bool full_values = false;
  std::size_t durations = 0;
  Duration slow = std::chrono::seconds(5);
  Color color = Color::on_terminal;
  std::optional<std::string> config;
  std::vector<Override> overrides;

  /// The flags that are on the command line itself, such as "--history".
  std::vector<std::string> command_line_flags;
  /// The flags that a command to rerun one test must repeat, each after a space and quoted for a shell.
  std::string rerun_flags;
  /// The environment variables of the flags that must not reach a test binary that a test starts.
  std::vector<std::string> private_variables;
};

/// Whose command line it is.
enum class CommandKind {
  binary,
  /// A binary whose `main` belongs to another framework.
  hosted_binary,
  /// `sooner run`, whose paths come first, and whose patterns follow `--`.
  run_command,
};

/// Parses `arguments`, the first of which is the name of the program. It reads the SOONER_ environment
/// variables and the config file, and changes nothing. Throws UsageError.
Options parse_options(std::span<const std::string> arguments, CommandKind kind);

/// Returns each flag of a hosted binary, and whether it takes a value.
std::map<std::string, bool> list_hosted_flags();

}  // namespace sooner
