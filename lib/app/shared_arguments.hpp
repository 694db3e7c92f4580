// Partitions a command line between sooner and a program's own main.
#pragma once

#include "lib/runner/test_catalog.hpp"

namespace sooner {

struct PartitionedArguments {
  std::vector<std::string> sooner_arguments;
  std::vector<std::string> program_arguments;
};

/// Returns for each of `arguments` whether it is one of `flags` or the value of one. The flags that
/// SOONER_PROGRAM_FLAGS lists belong to the program.
std::vector<bool> find_sooner_flags(std::span<const std::string> arguments,
                                    const std::map<std::string, bool>& flags);

/// Assigns each of `arguments` to sooner or to the program. `flags` maps each of sooner's flags to whether it
/// takes a value, and patterns are matched against `catalog`. A probable misspelling of a flag or a pattern
/// is assigned to sooner, so that it is rejected and not ignored.
PartitionedArguments partition_arguments(std::span<const std::string> arguments,
                                         const std::map<std::string, bool>& flags,
                                         const TestCatalog& catalog);

}  // namespace sooner
