// The part of <sooner/source.hpp> that runs tests inside another framework's `main`.
#include <unistd.h>

#include <csetjmp>
#include <iostream>
#include <ranges>

#include "lib/app/error_handler.hpp"
#include "lib/app/execute_plan.hpp"
#include "lib/app/shared_arguments.hpp"
#include "lib/app/stale_reports.hpp"
#include "lib/process/current_process.hpp"
#include "lib/sources/googletest/external_tests.hpp"
#include "lib/sources/local/local_pools.hpp"
#include "lib/worker/retirement.hpp"
#include "lib/worker/sanitizers.hpp"
#include "lib/worker/worker_main.hpp"

namespace sooner::source {
namespace {

/// What `start` leaves for `serve` and `finish`. At most one of the two optionals is set.
struct HostedState {
  Host host;
  /// Set in a worker.
  std::optional<WorkerContext> worker;
  /// Set in the runner, if the tests are to run in its own process.
  std::optional<Plan> in_process_plan;
  int in_process_exit_code = 0;
  /// The id of that runner, until the host has called `finish`.
  pid_t unfinished_runner = 0;
  std::jmp_buf start_point;
};

HostedState& get_state() {
  static HostedState& state = *new HostedState{};
  return state;
}

/// The rest of `main` and the destructors of globals run in the workers, since the tests ran there.
[[noreturn]] void exit_runner(int exit_code) {
  if (get_state().host.before_exit) get_state().host.before_exit();
  std::cout.flush();
  std::fflush(nullptr);
  _exit(exit_code);
}

/// The host's `main` must continue in each worker, which is forked deep inside the runner. It gets back to
/// `start` without unwinding, because the objects in between own the runner's processes and reports.
[[noreturn]] void return_to_host(const WorkerContext& context) {
  get_state().worker.emplace(context).is_hosted = true;
  std::longjmp(get_state().start_point, 1);
}

void fail_unless_finished() {
  if (get_state().unfinished_runner != getpid()) return;
  std::fputs("sooner: the program exited in the set-up or teardown that surrounds its tests.\n", stderr);
  exit_runner(1);
}

int execute_hosted_plan(const Plan& plan) {
  return execute_plan(plan, []() -> LoadedSource& { return load_this_binary(&get_state().host); });
}

Plan prepare_plan(const Host& host) {
  const auto given = std::span(host.arguments).subspan(1);
  std::vector<std::string> arguments{host.arguments.front()};
  arguments.append_range(host.defaults);
  std::vector<std::string> guarded = host.defaults;
  guarded.append_range(given);
  const StaleReportGuard guard(guarded, StaleReportGuard::Sources::arguments_and_environment);

  // The names of the tests tell a pattern from an argument of the program's, so they are needed first.
  PartitionedArguments partitioned =
      partition_arguments(given, list_hosted_flags(), load_this_binary(&host).catalog);
  arguments.append_range(partitioned.sooner_arguments);
  const Options options = parse_options(arguments, CommandKind::hosted_binary);
  Invocation invocation = describe_invocation(arguments.front(), CommandKind::hosted_binary);
  invocation.host = &host;
  invocation.program_arguments = std::move(partitioned.program_arguments);
  Plan plan = make_plan(options, invocation);
  prepare_environment(plan);
  return plan;
}

/// Returns only if this process is to continue with the host's `main`, or with a nonzero exit code.
int become_runner() {
  HostedState& state = get_state();
  open_missing_standard_descriptors();
  dispatch_child_mode();
  const Plan plan = prepare_plan(state.host);
  const bool is_run = plan.options.action == Action::run;
  if (is_run && plan.is_in_process) {
    state.in_process_plan = plan;
    state.unfinished_runner = getpid();
    std::atexit(fail_unless_finished);
    return 0;
  }
  const int exit_code = execute_hosted_plan(plan);
  // If no worker has run the rest of `main`, this process does.
  if (!is_run || has_started_a_worker()) exit_runner(exit_code);
  return exit_code;
}

}  // namespace

void start(const Host& host) {
  get_state().host = host;
  get_external_registry().is_hosted = true;
  set_worker_entry_point(return_to_host);
  // What the abandoned frames point to would otherwise count as leaked.
  set_leak_check_disabled(true);
  if (setjmp(get_state().start_point) == 0) {
    if (const int exit_code = run_with_error_handler(become_runner); exit_code != 0) exit_runner(exit_code);
  }
  set_leak_check_disabled(false);
}

bool prints_natively() {
  const HostedState& state = get_state();
  if (state.worker) return state.worker->shared.settings.host_prints_progress;
  return state.in_process_plan && state.in_process_plan->workers.host_prints_progress;
}

void serve() {
  HostedState& state = get_state();
  if (state.worker) {
    serve_batches(*state.worker);
  } else if (state.in_process_plan) {
    state.in_process_exit_code =
        run_with_error_handler([&] { return execute_hosted_plan(*state.in_process_plan); });
  }
}

void finish(bool had_failures) {
  HostedState& state = get_state();
  if (state.worker) {
    finish_worker(*state.worker, had_failures);
    protect_other_workers(*state.worker);
    return;
  }
  state.unfinished_runner = 0;
  if (state.in_process_exit_code != 0) exit_runner(state.in_process_exit_code);
  if (state.host.before_exit) state.host.before_exit();
}

void set_main(int (*host_main)(int, char**)) { get_external_registry().host_main = host_main; }

void hide_flags(int argc, char** argv, char* placeholder) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto may_be_own = [](const std::string& argument) {
    return argument.starts_with('-') && !argument.starts_with("--gtest_");
  };
  if (std::ranges::none_of(arguments, may_be_own)) return;
  const std::vector<bool> is_own = find_sooner_flags(arguments, list_hosted_flags());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (is_own[index] && arguments[index] != "--help" && arguments[index] != "-h")
      argv[index + 1] = placeholder;
  }
}

bool has_declared_tests() { return !get_registry().tests.empty(); }

Pairs list_declared_tests() {
  Pairs tests;
  if (!has_declared_tests()) return tests;
  get_external_registry().is_hosted = true;
  const int exit_code = run_with_error_handler([&] {
    for (const TestInfo& test : load_this_binary(nullptr).catalog.tests)
      tests.emplace_back(test.name, format_location(test.declaration->location));
    return 0;
  });
  if (exit_code != 0) exit_runner(exit_code);
  return tests;
}

void refuse_run(const std::vector<std::string>& arguments, const std::string& message) {
  std::exit(run_with_error_handler([&]() -> int {
    const StaleReportGuard guard({arguments.begin() + 1, arguments.end()},
                                 StaleReportGuard::Sources::arguments_and_environment);
    throw UsageError(message);
  }));
}

void print_help(const std::string& program) {
  const std::array<std::string, 2> arguments{program, "--help"};
  std::printf("\n%s", parse_options(arguments, CommandKind::hosted_binary).help_text.c_str());
}

}  // namespace sooner::source
