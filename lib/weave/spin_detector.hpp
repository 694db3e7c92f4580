// Detects a thread that is busy-waiting, so that other threads are scheduled.
//
// A thread is spinning when it has repeated one operation many times with no write by any other thread. It is
// spinning immediately if its registers, its stack and the few words that it writes are identical in two
// iterations, which is called a cycle.
#pragma once

#include <utility>

#include "lib/weave/address_map.hpp"
#include "lib/weave/model.hpp"

namespace sooner::weave {

class SpinDetector {
 public:
  // The numbers of repetitions after which a thread is spinning: by default, and after `raise_limit`.
  static constexpr std::uint32_t default_limit = 64;
  static constexpr std::uint32_t raised_limit = 1024;

  /// The numbers of writes so far in the schedule.
  struct WriteCounts {
    /// The number of writes by other threads that this thread might observe.
    std::uint32_t external_write_count;
    /// The number of this thread's effects that the hash of its state does not cover.
    std::uint32_t own_write_count;
  };

  /// Records an operation on `object`. `code` is the return address into the frame that performs the
  /// operation, and `top` is the end of the stack. `is_thorough` spends more time on finding long cycles.
  void record_operation(const void* code, std::uintptr_t object, WriteCounts write_counts, bool is_thorough,
                        const char* top) {
    constexpr std::uintptr_t odd_multiplier = 0xd6e8feb86659fd93;
    std::uint32_t& number = visit_numbers_[object * odd_multiplier + reinterpret_cast<std::uintptr_t>(code)];
    is_in_cycle_ = false;
    iteration_count_ = 0;
    if (number == 0) {
      visits_.emplace_back(write_counts);
      number = static_cast<std::uint32_t>(visits_.size());
    } else if (Visit& visit = visits_[number - 1];
               visit.write_counts.external_write_count == write_counts.external_write_count) {
      record_repeat(visit, code, write_counts, is_thorough, top);
    } else {
      visit = {write_counts};
    }
    is_spinning_ = is_in_cycle_ || iteration_count_ >= limit_;
    external_write_count_ = write_counts.external_write_count;
  }

  /// Makes the hash of the state cover the aligned word at `address`, which must stay mapped. Returns whether
  /// it already did.
  bool track_word(std::uintptr_t address) {
    if (std::ranges::contains(tracked_words_, address)) return true;
    tracked_words_[tracked_count_++ % tracked_words_.size()] = address;
    return false;
  }

  void raise_limit() {
    limit_ = raised_limit;
    is_spinning_ = is_in_cycle_;
  }
  [[nodiscard]] std::uint32_t get_limit() const { return limit_; }

  /// Forgets all operations, so that a loop has to be recognised again.
  void clear() {
    visit_numbers_.clear();
    visits_.clear();
    tracked_words_ = {};
    tracked_count_ = 0;
    limit_ = default_limit;
    iteration_count_ = 0;
    is_spinning_ = false;
    is_in_cycle_ = false;
  }

  /// Returns whether the thread is spinning, given the current `external_write_count`.
  [[nodiscard]] bool is_spinning(std::uint32_t external_write_count) const {
    return is_spinning_ && external_write_count == external_write_count_;
  }
  /// Returns whether the thread is certain to repeat its loop until another thread writes.
  [[nodiscard]] bool is_in_cycle() const { return is_in_cycle_; }
  [[nodiscard]] std::uint32_t get_iteration_count() const { return iteration_count_; }

 private:
  struct Visit {
    WriteCounts write_counts = {};
    std::uint32_t iteration_count = 0;
    bool is_cycle = false;
    /// The hashes of the last hashed state, and of the state at the last power of two, which makes a cycle of
    /// any period visible, as in Brent's algorithm. They are 0 if unknown.
    std::size_t last_hash = 0;
    std::size_t anchor_hash = 0;
  };

  void record_repeat(Visit& visit, const void* code, WriteCounts write_counts, bool is_thorough,
                     const char* top);

  /// The 1-based indexes in `visits_`, by a hash of the code and the object.
  AddressMap visit_numbers_;
  std::vector<Visit> visits_;
  /// The addresses of the words that were written last. Unused entries are 0.
  std::array<std::uintptr_t, 8> tracked_words_{};
  std::size_t tracked_count_ = 0;
  std::uint32_t iteration_count_ = 0;
  std::uint32_t limit_ = default_limit;
  std::uint32_t external_write_count_ = 0;
  bool is_spinning_ = false;
  bool is_in_cycle_ = false;
};

}  // namespace sooner::weave
