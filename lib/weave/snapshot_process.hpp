#pragma once

#include "lib/process/child_process.hpp"
#include "lib/process/shared_memory.hpp"
#include "lib/weave/persistent_state.hpp"
#include "lib/weave/search.hpp"

namespace sooner::weave {

/// A fork of this process, taken before the scenario accessed any persistent variable. The snapshot forks a
/// child for each schedule, so every schedule starts from the same state.
class SnapshotProcess {
 public:
  /// The exit code of a child whose schedule failed and has reported the failure.
  static constexpr int failure_exit_code = 99;

  /// Forks the snapshot. Returns true in the child, which must then call `serve`, and false in the parent.
  bool fork();

  /// Waits for `execute`, then forks a child for each schedule until the search ends or a schedule fails.
  /// `run_schedule` runs the next schedule in that child, and returns whether it passed.
  [[noreturn]] void serve(const std::function<bool()>& run_schedule);

  /// Makes the snapshot run `get_search()`, and waits for it to exit. Returns the wait status of the last
  /// schedule's process, which is 0 unless that schedule failed.
  int execute();

  [[nodiscard]] Search& get_search() const { return state_->search; }

  /// A set of plain values that each schedule's process adds to.
  template <class T>
  class SharedSet {
   public:
    /// Returns false if the set is full.
    bool insert(const auto& values) {
      const std::span old_values = get_values();
      for (const T& value : values) {
        if (std::ranges::binary_search(old_values, value)) continue;
        if (size_ == values_.size()) return false;
        values_[size_++] = value;
      }
      if (size_ > old_values.size()) std::sort(values_.begin(), values_.begin() + size_);
      return true;
    }
    [[nodiscard]] std::span<const T> get_values() const { return {values_.data(), size_}; }

   private:
    std::size_t size_;
    std::array<T, 1 << 22> values_;
  };

  /// An address in each instrumented function that has run.
  [[nodiscard]] SharedSet<const void*>& get_functions() const { return state_->functions; }
  [[nodiscard]] SharedSet<WordPart>& get_modified_parts() const { return state_->modified_parts; }

 private:
  struct State {
    SharedSemaphore begin;
    int wait_status;
    Search search;
    SharedSet<const void*> functions;
    SharedSet<WordPart> modified_parts;
  };

  SharedMemory<State> state_;
  ChildProcess process_;
};

}  // namespace sooner::weave
