// What a run will do: the Options, with their defaults resolved, and adjusted to whatever has started it.
#pragma once

#include <sooner/source.hpp>

#include "lib/app/options.hpp"
#include "lib/common/worker_settings.hpp"
#include "lib/report/reporters.hpp"
#include "lib/runner/run_rules.hpp"

namespace sooner {

/// The facts besides the flags and the environment variables that a Plan depends on.
struct Invocation {
  CommandKind kind = CommandKind::binary;
  /// How a command starts this program, quoted for a shell.
  std::string command = {};
  std::string executable_path = {};
  bool is_under_debugger = false;
  /// Set for a hosted binary.
  const source::Host* host = nullptr;
  /// The arguments on the command line that are the program's own.
  std::vector<std::string> program_arguments = {};
};

/// Where a member has the name of one in `options`, this one is the value to use.
struct Plan {
  Options options;

  Filter filter;
  /// From Bazel, in the syntax of --gtest_filter. Unlike a pattern, it may match no test.
  std::string gtest_filter;
  std::optional<Shard> shard;

  std::string policy;
  std::optional<std::uint64_t> seed;

  /// Empty for none.
  std::string history;
  /// A tool starts the binary once for each test, so a run of one test is not stored in the default history.
  bool skips_history_for_one_test = false;
  /// The program's own arguments, each after a space. A test may depend on them.
  std::string program_arguments;

  /// Empty for the default, which depends on the tests.
  std::optional<std::size_t> jobs;
  bool is_in_process = false;
  WorkerSettings workers;
  RunRules rules;

  std::vector<std::string> reports;
  ReportSettings report;
  /// To be shown at the start of the run.
  std::vector<std::string> notes;

  // Bazel's protocol: the first file is created at once, and the second exists while the run is unfinished.
  std::string shard_status_file;
  std::string premature_exit_file;
  /// The files that no report may overwrite.
  std::vector<std::string> protected_paths;
};

/// Reads the environment variables of Bazel, CTest and Meson, and changes nothing. Throws UsageError.
Plan make_plan(const Options& options, const Invocation& invocation);

/// Does what must precede everything else: removes the reports that the run will replace, and the environment
/// variables that would mislead a test binary that a test starts. Throws UsageError.
void prepare_environment(const Plan& plan);

}  // namespace sooner
