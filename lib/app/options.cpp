// GCC 16 reports a false positive where it inlines the parser of CLI11 2.1.
#pragma GCC diagnostic ignored "-Wfree-nonheap-object"

#include "lib/app/options.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "lib/app/config_file.hpp"
#include "lib/app/flags.hpp"
#include "lib/app/reports.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

constexpr const char* selection_group = "Selecting tests";
constexpr const char* listing_group = "Listing without running";

/// Besides the selection group, these flags apply to one binary only.
constexpr std::array private_flags{"report", "config",        "boost",        "history", "failed-only",
                                   "resume", "changed-first", "changed-only", "since",   "update-snapshots"};

Shard parse_shard(const std::string& text) {
  const std::pair<std::string, std::string> numbers = absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (!absl::SimpleAtoi(numbers.first, &shard.index) || !absl::SimpleAtoi(numbers.second, &shard.count) ||
      shard.index < 1 || shard.index > shard.count || shard.count > Shard::max_count) {
    throw CLI::ValidationError(
        "--shard", fmt::format("'{}' is not a shard. Write I/N, with I from 1 to N, and N up to {}.", text,
                               Shard::max_count));
  }
  return shard;
}

class Parser {
 public:
  Parser(const std::string& program, CommandKind kind)
      : kind_(kind),
        app_(
            is_run_command()
                ? "Runs the tests of CMake and Meson projects, binaries and test files as one, the likeliest "
                  "failures first."
                : "Runs this binary's tests, the likeliest failures first.",
            is_run_command() ? "sooner run" : quote_shell_argument(program)) {
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.get_formatter()->column_width(34);
    add_selection_flags();
    add_listing_flags();
    add_order_flags();
    add_history_flags();
    add_change_flags();
    add_execution_flags();
    add_output_flags();
    add_other_flags();
    add_environment_variables();
  }

  [[nodiscard]] std::map<std::string, bool> list_flags() const {
    std::map<std::string, bool> takes_value;
    for (const CLI::Option* const option : app_.get_options()) {
      for (const std::string& name : option->get_snames())
        takes_value["-" + name] = option->get_items_expected_max() > 0;
      for (const std::string& name : option->get_lnames())
        takes_value["--" + name] = option->get_items_expected_max() > 0;
    }
    return takes_value;
  }

  Options parse(std::span<const std::string> arguments) {
    const auto positionals = parse_flags(app_, arguments);
    if (!positionals) {
      options_.action = Action::print_help;
      options_.help_text = positionals.error().text;
      return std::move(options_);
    }
    options_.filter.patterns.append_range(*positionals);
    for (const CLI::Option* const option : app_.parse_order())
      options_.command_line_flags.push_back(option->get_name());
    reject_invalid_variables();
    if (options_.config) options_.overrides = apply_config(app_, *options_.config);

    if (!isolation_.empty())
      options_.isolation = isolation_ == "none"    ? Isolation::none
                           : isolation_ == "fresh" ? Isolation::fresh
                                                   : Isolation::agent;
    if (color_ != "auto") options_.color = color_ == "always" ? Color::always : Color::never;
    for (const char* const flag : {"--isolation", "--timeout", "--timeout-multiplier", "--repeat"}) {
      const auto& values = app_.get_option(flag)->results();
      if (!values.empty())
        options_.rerun_flags += fmt::format(" {} {}", flag, quote_shell_argument(values.back()));
    }
    if (!options_.launcher.empty())
      options_.rerun_flags += " --launcher " + quote_shell_argument(options_.launcher);
    if (options_.run_disabled) options_.rerun_flags += " --run-disabled";
    return std::move(options_);
  }

 private:
  [[nodiscard]] bool is_run_command() const { return kind_ == CommandKind::run_command; }

  CLI::Option* add_string(const std::string& name, std::optional<std::string>& target,
                          const std::string& value_name, const std::string& help) {
    return app_
        .add_option_function<std::string>(
            name, [&target](const std::string& value) { target = value; }, help)
        ->option_text(value_name);
  }

  void add_selection_flags() {
    Filter& filter = options_.filter;
    add_list_option(app_, is_run_command() ? "PATH" : "PATTERN", filter.patterns, "...",
                    is_run_command()
                        ? "A build directory, a binary, a test file or a directory of them. After --: names, "
                          "or globs such as 'unit:Stack.*'"
                        : "The name of a test, a fixture or a matrix, a glob such as 'Stack.p*', or "
                          "FILE:LINE. Default: all tests");
    app_.option_defaults()->group(selection_group);
    add_list_option(app_, "--exclude", filter.excluded_patterns, "GLOB", "Exclude the tests that match");
    add_list_option(app_, "--tag", filter.tags, "T", "Only tests with one of these tags");
    add_list_option(app_, "--exclude-tag", filter.excluded_tags, "T", "Exclude the tests with this tag");
    add_list_option(app_, "--bug", filter.bugs, "ID", "Only tests with one of these bug ids");
    add_list_option(app_, "--problem-list", options_.problem_lists, "FILE",
                    "Skip the known problems that this file lists");
    app_.add_option_function<std::string>(
            "--shard", [this](const std::string& text) { options_.shard = parse_shard(text); },
            "Only shard I, from 1, of N")
        ->option_text("I/N");
    app_.add_option("--timings", options_.timings, "Balance the shards by the durations in this jsonl report")
        ->option_text("FILE");
    app_.add_option("--single-test", options_.single_test,
                    "For CTest: only this test, with live output and no history. A skip is exit code 77")
        ->option_text("NAME");
  }

  void add_listing_flags() {
    app_.option_defaults()->group(listing_group);
    const auto add_action = [this](const char* flag, Action action, const char* help) {
      app_.add_flag_callback(flag, [this, action] { options_.action = action; }, help)->configurable(false);
    };
    add_action("--list", Action::list,
               "Print the names, in starting order; with --report jsonl, all that is known of each test");
    add_action("--explain", Action::explain, "The same, with the reasons for each test's position");
    add_action("--list-policies", Action::list_policies, "Print the policies and their knobs");
  }

  void add_order_flags() {
    app_.option_defaults()->group("Order");
    add_string("--policy", options_.policy, "NAME",
               "What decides the order. Default: " + get_policy_kinds().front().name);
    add_list_option(app_, "--tune", options_.tunings, "KEY=VALUE", "Set a knob of the policy");
    add_list_option(app_, "--boost", options_.boosts, "GLOB=POINTS",
                    "Add to the priority of the tests that match");
    add_number_option(app_, "--seed", options_.seed, 0, UINT64_MAX,
                      "The seed of a random order. Default: a new one");
  }

  void add_history_flags() {
    app_.option_defaults()->group("History");
    app_.add_option("--history", options_.history,
                    is_run_command() ? "The database of past runs. Default: .sooner/run.db"
                                     : "The database of past runs. Default: in .sooner/ beside the binary")
        ->option_text("FILE");
    app_.add_flag("--no-history", options_.no_history, "Neither read nor write a history");
    app_.add_flag("--failed-only", options_.failed_only,
                  "Only tests that failed, errored or did not finish last time, and new ones");
    app_.add_flag("--resume", options_.resume, "Continue the last run of these tests, if it was interrupted");
    const auto set_bisect_target = [this](const std::string& name) {
      options_.action = Action::bisect;
      options_.bisect_target = name;
    };
    app_.add_option_function<std::string>(
            "--bisect", set_bisect_target,
            "Find the tests that break this one, or that it needs, by running before it")
        ->option_text("TEST")
        ->configurable(false);
  }

  void add_change_flags() {
    app_.option_defaults()->group("Changes");
    app_.add_flag("--no-change-order", options_.no_change_order,
                  "Do not record which functions tests execute, nor order them by changes");
    app_.add_flag("--changed-first", options_.changed_first,
                  "Always wait for the analysis, and first run the tests that execute changed code");
    app_.add_flag("--changed-only", options_.changed_only,
                  "Only the tests that a change may affect, new ones, and those that failed last time");
    app_.add_option("--since", options_.since,
                    "First run the tests of past bugs in files changed since this git revision")
        ->option_text("REV");
  }

  void add_execution_flags() {
    app_.option_defaults()->group("Running");
    if (is_run_command()) {
      app_.add_flag("--build", options_.build,
                    "First build each build directory, and run no test if that fails");
      app_.add_option("--launcher", options_.launcher,
                      "Start each binary through this command, such as wine or qemu-aarch64")
          ->option_text("COMMAND");
    }
    add_number_option(app_, "-j,--jobs", options_.jobs, 1, 1024,
                      "The number of workers. Default: the available cores");
    add_choice_option(app_, "--isolation", isolation_, {"agent", "fresh", "none"},
                      "Reused workers (default), a process for each test, or in-process");
    add_duration_option(app_, "--timeout", options_.timeout,
                        "The timeout of each test; 0 for none. Default: 10m");
    const auto set_multiplier = [this](double factor) {
      if (!(factor >= 0 && factor <= 1e6))
        throw CLI::ValidationError("--timeout-multiplier", "write a number from 0 to 1000000.");
      options_.timeout_multiplier = factor;
    };
    app_.add_option_function<double>("--timeout-multiplier", set_multiplier,
                                     "Scale every timeout, annotated ones too; 0 disables them")
        ->option_text("X");
    add_duration_option(app_, "--budget", options_.budget, "Start no test after this much time");
    app_.add_flag("--fail-fast", options_.fail_fast, "Start no test after the first failure or error");
    add_number_option(app_, "--max-failures", options_.max_failures, 1, 1'000'000'000,
                      "Start no test after N failures or errors");
    app_.add_flag("--run-disabled", options_.run_disabled, "Also run the tests that are disabled");
    app_.add_flag("--update-snapshots", options_.update_snapshots,
                  "Write the files of CHECK_SNAPSHOT that are missing or differ");
    app_.add_flag("--break", options_.breaks_on_failure, "Raise SIGTRAP at a failed check, for a debugger");
    add_number_option(app_, "--retries", options_.retries, 0, 1000,
                      "Retry in a new process after a failure or error; a pass is then flaky");
    app_.add_flag("--fail-on-flaky", options_.fail_on_flaky, "A pass on a retry fails the run");
    add_number_option(app_, "--repeat", options_.repeat, 1, 1'000'000'000,
                      "Run each test N times; its result is its worst");
    app_.add_option("--weave-replay", options_.weave_replay,
                    "Replay the schedule of threads that a failure has named")
        ->option_text("TOKEN");
  }

  void add_output_flags() {
    app_.option_defaults()->group("Output");
    add_list_option(app_, "--report", options_.reports, "FORMAT[:FILE]",
                    fmt::format("One of {}", list_report_formats()));
    app_.add_flag("-q,--quiet", options_.quiet, "Show only the tests that need attention");
    app_.add_flag("-v,--verbose", options_.verbose,
                  "Show all output, and the tests that made a worker restart");
    app_.add_flag("--live-output", options_.live_output, "Do not capture what tests print");
    app_.add_flag("--full-values", options_.full_values,
                  "Do not truncate long values, and show more failed checks");
    add_duration_option(app_, "--slow", options_.slow,
                        "Announce a test that has run this long; 0 for never. Default: 5s");
    add_number_option(app_, "--durations", options_.durations, 0, 1'000'000,
                      "At the end, list the N slowest tests");
    add_choice_option(app_, "--color", color_, {"auto", "always", "never"},
                      "Default: on a terminal, unless NO_COLOR is set");
  }

  void add_other_flags() {
    app_.get_help_ptr()->group("Other");
    // A program with its own `main` may have its own --version.
    if (kind_ != CommandKind::hosted_binary)
      app_.set_version_flag("--version", "sooner " SOONER_VERSION, "Print the version of sooner")
          ->group("Other");
    add_string("--config", options_.config, "FILE", "Read flags from a file of lines like `jobs = 4`")
        ->group("Other")
        ->configurable(false);
    app_.footer(
        "Each flag can also be set by an environment variable: SOONER_FAIL_FAST=1 for --fail-fast.\n"
        "Exit code: 0 for success, 1 if a test failed, errored or did not run, 2 for a usage error.");
  }

  void add_environment_variables() {
    for (CLI::Option* const option : app_.get_options()) {
      if (option->get_lnames().empty() || option->get_group() == listing_group ||
          option->get_name() == "--bisect" || option == app_.get_help_ptr() ||
          option == app_.get_version_ptr())
        continue;
      // This keeps the variable's name out of the help.
      if (option->get_option_text().empty()) option->option_text(" ");
      const std::string& name = option->get_lnames().front();
      option->envname("SOONER_" + absl::AsciiStrToUpper(replace_all(name, "-", "_")));
      if (option->get_group() == selection_group || std::ranges::contains(private_flags, name))
        options_.private_variables.push_back(option->get_envname());
    }
  }

  /// Current releases of CLI11 ignore an environment variable whose value is invalid.
  void reject_invalid_variables() {
    for (const CLI::Option* const option : app_.get_options()) {
      const std::string& name = option->get_envname();
      const std::string value = name.empty() ? "" : get_environment_variable(name.c_str());
      if (!value.empty() && option->count() == 0)
        throw UsageError(
            fmt::format("{} is '{}', which is not a value for {}.", name, value, option->get_name()));
    }
  }

  CommandKind kind_;
  CLI::App app_;
  Options options_;
  std::string isolation_;
  std::string color_ = "auto";
};

}  // namespace

Options parse_options(std::span<const std::string> arguments, CommandKind kind) {
  if (kind != CommandKind::run_command) return Parser(arguments.front(), kind).parse(arguments);
  const auto separator = std::ranges::find(arguments, "--");
  Options options = Parser("", kind).parse({arguments.begin(), separator});
  options.paths = std::exchange(options.filter.patterns, {});
  if (separator != arguments.end()) options.filter.patterns.assign(separator + 1, arguments.end());
  return options;
}

std::map<std::string, bool> list_hosted_flags() {
  return Parser("", CommandKind::hosted_binary).list_flags();
}

}  // namespace sooner
