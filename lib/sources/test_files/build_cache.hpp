// Runs a compiler or linker only if one of its inputs has changed since the previous run.
#pragma once

#include <filesystem>

#include "lib/process/subprocess.hpp"

namespace sooner::filetests {

struct BuildStep {
  /// The command, without the flags for the output file and the dependency file.
  Command command;
  bool is_link = false;
  /// The input files that the dependency file does not list.
  std::vector<std::filesystem::path> sources = {};
};

struct BuildArtifact {
  ProcessResult result;
  std::filesystem::path path;
};

/// Returns the cached result of `step` if its inputs are unchanged, and otherwise runs it. Compile errors are
/// cached too. Any number of processes may share `cache_directory`. Throws if the lock file cannot be
/// created.
std::expected<BuildArtifact, ProcessError> build_with_cache(BuildStep step,
                                                            const std::filesystem::path& cache_directory);

}  // namespace sooner::filetests
