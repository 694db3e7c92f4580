#pragma once

#include <algorithm>

#include <vector>

#include "lib/weave/thread_set.hpp"

namespace sooner::weave {

/// Holds, for each thread, the latest logical time of that thread that happens before the clock's owner.
class VectorClock {
 public:
  [[nodiscard]] std::uint32_t operator[](ThreadId thread) const {
    return thread < inline_count                            ? inline_times_[thread]
           : thread - inline_count < overflow_times_.size() ? overflow_times_[thread - inline_count]
                                                            : 0;
  }

  void tick(ThreadId thread) {
    if (thread >= inline_count) ++get_overflow_time(thread);
    inline_times_ += Times{0, 1, 2, 3} == thread ? Times{} + 1 : Times{};
  }

  /// Sets the component of `thread` to `time`, unless it is nonzero and earlier.
  void lower(ThreadId thread, std::uint32_t time) {
    const std::uint32_t current = (*this)[thread];
    if (current != 0 && current <= time) return;
    if (thread >= inline_count) get_overflow_time(thread) = time;
    inline_times_ = Times{0, 1, 2, 3} == thread ? Times{} + time : inline_times_;
  }

  /// Returns whether any nonzero component is at most that of `clock`. If the components are the times of
  /// events, that is whether one of them happens before the owner of `clock`.
  [[nodiscard]] bool is_any_before(const VectorClock& clock) const {
    bool is_before = false;
    // Subtracting 1 turns a zero into the largest value.
    for (std::size_t i = 0; i < inline_count; ++i) is_before |= inline_times_[i] - 1 < clock.inline_times_[i];
    for (std::size_t i = 0; i < std::min(overflow_times_.size(), clock.overflow_times_.size()); ++i)
      is_before |= overflow_times_[i] - 1 < clock.overflow_times_[i];
    return is_before;
  }

  /// Is like assignment, but makes no call unless there are many threads.
  void assign(const VectorClock& other) {
    inline_times_ = other.inline_times_;
    overflow_times_.clear();
    if (!other.overflow_times_.empty()) join_overflow(other);
  }

  /// Sets each component to the maximum of its value here and in `other`.
  void join(const VectorClock& other) {
    inline_times_ = inline_times_ > other.inline_times_ ? inline_times_ : other.inline_times_;
    if (!other.overflow_times_.empty()) join_overflow(other);
  }

  void clear() {
    inline_times_ = Times{};
    overflow_times_.clear();
  }

 private:
  static constexpr std::size_t inline_count = 4;

  /// The times are always written as a whole, because loading them after a narrower store stalls the
  /// processor.
  using Times [[gnu::vector_size(inline_count * sizeof(std::uint32_t))]] = std::uint32_t;

  // These are not inlined, because most scenarios never call them and every hook would contain a copy.
  [[gnu::noinline]] std::uint32_t& get_overflow_time(std::size_t thread) {
    if (thread >= inline_count + overflow_times_.size()) overflow_times_.resize(thread - inline_count + 1);
    return overflow_times_[thread - inline_count];
  }
  [[gnu::noinline]] void join_overflow(const VectorClock& other) {
    if (overflow_times_.size() < other.overflow_times_.size())
      overflow_times_.resize(other.overflow_times_.size());
    for (std::size_t i = 0; i < other.overflow_times_.size(); ++i)
      overflow_times_[i] = std::max(overflow_times_[i], other.overflow_times_[i]);
  }

  Times inline_times_{};
  std::vector<std::uint32_t> overflow_times_;
};

}  // namespace sooner::weave
