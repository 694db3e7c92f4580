#include "lib/app/run_program.hpp"

#include <ranges>
#include <set>

#include "lib/app/error_handler.hpp"
#include "lib/app/execute_plan.hpp"
#include "lib/app/stale_reports.hpp"
#include "lib/process/current_process.hpp"
#include "lib/sources/googletest/external_tests.hpp"

namespace sooner {
namespace {

/// Returns the arguments of the process that its `main` has not passed on to sooner::run.
std::vector<std::string> list_program_arguments(std::span<const std::string> passed_on) {
  std::multiset<std::string_view> remaining(passed_on.begin() + 1, passed_on.end());
  std::vector<std::string> arguments;
  for (const std::string& argument : get_initial_arguments() | std::views::drop(1)) {
    if (!remaining.extract(argument)) arguments.push_back(argument);
  }
  return arguments;
}

Plan prepare_plan(std::span<const std::string> arguments) {
  const StaleReportGuard guard(arguments.subspan(1), StaleReportGuard::Sources::arguments_and_environment);
  const Options options = parse_options(arguments, CommandKind::binary);
  Invocation invocation = describe_invocation(arguments.front(), CommandKind::binary);
  if (options.changed_only) invocation.program_arguments = list_program_arguments(arguments);
  Plan plan = make_plan(options, invocation);
  prepare_environment(plan);
  return plan;
}

}  // namespace

int run_program(int argc, char** argv) {
  if (const auto host_main = get_external_registry().host_main) return host_main(argc, argv);
  return run_with_error_handler([&] {
    if (get_registry().is_closed) throw UsageError("sooner::run can be called only once in a process.");
    open_missing_standard_descriptors();
    dispatch_child_mode();
    const Plan plan = prepare_plan(std::vector<std::string>(argv, argv + argc));
    return execute_plan(plan, []() -> LoadedSource& { return load_this_binary(nullptr); });
  });
}

}  // namespace sooner
