#pragma once

#include "lib/runner/source.hpp"
#include "lib/sources/path_pool.hpp"
#include "lib/sources/server/served_program.hpp"

namespace sooner {

/// A PATH of `sooner run`. Only `path` and `rank` are final before every path has been claimed.
struct PathArgument {
  /// As it was typed. The file or directory exists.
  std::string path;
  // These two are as in TestOrigin.
  std::size_t rank = 0;
  std::string rerun_arguments = {};
  /// Empty unless another path claims one of the same names. Then it is the normalized path, which the names
  /// of the tests must include.
  std::string qualifier = {};

  /// Returns `qualifier`, or else the name of the file.
  [[nodiscard]] std::string get_name() const;
  /// Returns `path` in a form that is not searched for in PATH.
  [[nodiscard]] std::string get_command() const { return path.contains('/') ? path : "./" + path; }
};

/// A name that a test or a binary would have, and the file that it would stand for.
struct NameClaim {
  std::string name;
  std::string file;
};

/// Returns a text that changes whenever the file at `path` is written or replaced.
std::string get_file_version(const std::string& path);

/// A source of tests for one kind of PATH. The program of each of its tests is a ServedProgram or an
/// EntryProgram.
class PathSource : public Source {
 public:
  /// Takes `argument`, which outlives the source, if it is of this kind, and returns the names that it needs.
  /// Otherwise it returns an empty list. It is called before list_tests, and may throw UsageError.
  virtual std::vector<NameClaim> claim_path(const PathArgument& argument) = 0;

  std::unique_ptr<WorkerPool> make_pool(const PoolOptions& options) final { return make_path_pool(options); }
};

}  // namespace sooner
