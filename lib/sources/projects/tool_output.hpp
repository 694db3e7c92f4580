#pragma once

#include <nlohmann/json.hpp>

#include "lib/process/subprocess.hpp"

namespace sooner {

struct ToolOutput {
  nlohmann::json json;
  /// What the tool has written to stderr.
  std::string warnings;
};

/// Runs `command`, which prints JSON. Throws UsageError with `description`, such as "ctest --show-only", and
/// the tool's own messages if it fails.
ToolOutput read_tool_output(const Command& command, std::string_view description);

}  // namespace sooner
