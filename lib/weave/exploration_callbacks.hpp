// The events and state that the hooks pass to the exploration, which outlive a single schedule.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "lib/weave/execution.hpp"

namespace sooner::weave {

class ExplorationListener {
 public:
  /// Called before `self` accesses the `size` bytes at `address`, which persist across schedules.
  virtual void on_persistent_access(Thread& self, std::uintptr_t address, std::size_t size,
                                    RaceDetector::Kind kind) = 0;
  /// Called before `self` starts a thread or ends a check, if it `has_carried_read`.
  virtual void on_carried_state(Thread& self) = 0;
  /// Returns whether the options exclude the access at `location` from race detection.
  virtual bool is_race_ignored(CodeLocation location) = 0;

 protected:
  ~ExplorationListener() = default;
};

struct ExplorationCallbacks {
  /// Adds `code`, an address in an instrumented function that is being entered, to `functions`.
  void record_function(const void* code) {
    const void*& recent =
        recent_functions[reinterpret_cast<std::uintptr_t>(code) / 16 % recent_functions.size()];
    if (recent == code) return;
    recent = code;
    functions->insert(code);
  }

  /// Exits with code 2 if the real ThreadSanitizer is linked. This may run before any static initialiser.
  void on_instrumented_file();

  ExplorationListener* listener = nullptr;
  absl::flat_hash_set<const void*>* functions = nullptr;
  std::array<const void*, 512> recent_functions{};
  /// True if a REQUIRE, SKIP or similar macro has ended a managed thread, so the test must be aborted too.
  bool is_test_aborted = false;
  bool has_checked_tsan_runtime = false;
};

extern constinit ExplorationCallbacks exploration_callbacks;

}  // namespace sooner::weave
