#include "lib/sources/projects/tool_output.hpp"

#include <fmt/format.h>

#include "lib/process/wait_status.hpp"
#include "lib/runner/errors.hpp"

namespace sooner {

ToolOutput read_tool_output(const Command& command, std::string_view description) {
  ProcessOutcome result = run_command(command);
  if (!result) throw UsageError(fmt::format("{} {}.", description, result.error().message));
  // A script that the tool includes may print before the JSON starts.
  const std::size_t line_start = result->output.starts_with('{') ? 0 : result->output.find("\n{");
  const std::string_view text =
      std::string_view(result->output).substr(std::min(line_start, result->output.size()));
  nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  if (result->wait_status == 0 && json.is_object()) return {std::move(json), std::move(result->error_output)};
  throw UsageError(fmt::format(
      "{} {}:\n{}", description,
      result->wait_status != 0 ? format_wait_status(result->wait_status) : "printed no valid JSON",
      result->error_output.empty() ? result->output.substr(0, 2000) : result->error_output));
}

}  // namespace sooner
