// Tracks the inputs that a test reads from outside its program, and detects changes to them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>

#include "lib/impact/trace.hpp"

namespace sooner::impact {

struct Input {
  Access::Kind kind;
  std::string name;
  Hash digest = 0;
  /// A file that still has this stamp is unchanged and need not be read. The value 0 means that there is no
  /// stamp.
  Hash stamp = 0;

  auto fields() { return std::tie(kind, name, digest, stamp); }
  [[nodiscard]] auto identity() const { return std::tie(kind, name, digest); }
};

/// The inputs that result from the accesses of one process.
struct ObservedInputs {
  std::vector<Input> inputs;
  /// What the process did that cannot be tracked, such as "calls dlopen". It is stored in a record, where
  /// empty means nothing.
  std::string untracked_reason;
  /// The path of an input that was modified after it was read, or empty.
  std::string modified_input_path;
};

class InputTracker {
 public:
  /// `arguments` are the command-line arguments for the program, without those for sooner.
  explicit InputTracker(std::string arguments);
  // The constructor and destructor are not inline, because Abseil's symbols are local to libsooner.a.
  ~InputTracker();

  /// Returns the input of this `kind` and `name` with its current digest.
  Input capture_input(Access::Kind kind, std::string name);
  /// Returns a description of the first of `inputs` that has changed since it was captured, or nullopt if
  /// none has. The current digest of each input is computed once and then cached.
  std::optional<std::string> find_change(std::span<const Input> inputs);

  /// Converts the `accesses` of one process into its inputs. Paths that the process created are no inputs,
  /// nor are those under `worker_directory`, which may be empty.
  ObservedInputs resolve_accesses(std::span<const Access> accesses, std::string_view worker_directory);

 private:
  Hash hash_path(const Input& input);
  Hash hash_environment_variable(const std::string& name);

  std::string arguments_;
  absl::flat_hash_map<std::pair<Access::Kind, std::string>, Hash> current_digests_;
  /// The hashes of file contents, keyed by stamp.
  absl::flat_hash_map<Hash, Hash> content_hashes_;
  std::vector<std::string> first_environment_;
};

}  // namespace sooner::impact
