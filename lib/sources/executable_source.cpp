#include "lib/sources/executable_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "lib/process/subprocess.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

void run_executable(const std::vector<std::string>& arguments) {
  const auto result = run_command({.arguments = arguments, .captures_output = false});
  if (!result) {
    record_event(ProblemFound{ProblemKind::error, fmt::format("It {}.", result.error().message)});
  } else if (result->wait_status != 0) {
    record_event(
        ProblemFound{ProblemKind::fault, fmt::format("It {}.", format_wait_status(result->wait_status))});
  }
}

}  // namespace

std::vector<FunctionTest> ExecutableSource::find_tests(const std::string& path) {
  if (access(path.c_str(), launcher_.empty() ? X_OK : R_OK) != 0) return {};
  std::vector<std::string> arguments = launcher_;
  arguments.push_back(PathArgument{path}.get_command());
  return {{.path = path, .body = [arguments] { run_executable(arguments); }}};
}

}  // namespace sooner
