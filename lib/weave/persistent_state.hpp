// Tracks the memory that outlives a schedule: statics, a fixture's members and the test's own variables.
//
// A read is carried if it sees a value that an earlier schedule has left. A schedule with no carried read
// behaves exactly as it would from the initial state, so it needs no process of its own.
#pragma once

#include <optional>
#include <span>

#include "lib/weave/address_map.hpp"
#include "lib/weave/thread_set.hpp"
#include "lib/weave/user_address_ranges.hpp"

namespace sooner::weave {

/// Some bytes of an aligned 8-byte word.
struct WordPart {
  static constexpr std::size_t word_size = 8;

  std::uintptr_t address;
  /// Has all bits set in each selected byte.
  std::uint64_t mask;

  /// Returns the current value of the whole word, whose page must be mapped.
  [[nodiscard]] std::uint64_t load() const {
    return *reinterpret_cast<const volatile std::uint64_t*>(address);
  }
  [[nodiscard]] bool is_mapped() const;
  auto operator<=>(const WordPart&) const = default;

  /// Calls `visit` with each part of the `size` bytes at `address`.
  static void for_each(std::uintptr_t address, std::size_t size, const auto& visit) {
    for (const std::uintptr_t end = address + size; address < end;) {
      const std::size_t offset = address % word_size;
      const std::size_t count = std::min(end - address, word_size - offset);
      visit(WordPart{address - offset, (UINT64_MAX >> (64 - 8 * count)) << (8 * offset)});
      address += count;
    }
  }
};

class PersistentState {
 public:
  struct Access {
    std::uintptr_t address;
    std::size_t size;
    bool writes;
    /// The accessing thread, or nullopt if it is the only one that has not been joined.
    std::optional<ThreadId> thread;
    /// For a plain write, the return address of its hook. Clang omits the hook of a read that a write
    /// follows.
    const void* write_hook;
  };

  struct Effect {
    /// False for constants, and for memory that processes share, which cannot be restored.
    bool is_variable = false;
    bool is_carried = false;
  };

  void clear();
  void begin_schedule();
  /// Records `access`, which has not been performed yet.
  Effect record(const Access& access);

  /// Returns whether a word that had a carried read has been used by several concurrent threads. Such a word
  /// is part of the state under test, and does not collect results.
  [[nodiscard]] bool has_carried_shared_state() const { return has_carried_shared_state_; }
  /// Returns the bytes that schedules have overwritten with different values.
  std::vector<WordPart> list_schedule_dependent_parts();
  /// Returns the bytes that have been written or no longer have their initial value.
  [[nodiscard]] std::vector<WordPart> list_modified_parts() const;
  /// Returns the addresses of the variables that the current schedule has accessed.
  [[nodiscard]] std::span<const std::uintptr_t> get_accessed_words() const { return accessed_words_; }

 private:
  struct Word {
    std::uintptr_t address;
    std::uint64_t initial_value;
    bool is_variable;
    bool is_shared = false;
    bool is_carried = false;
    std::uint64_t written_mask = 0;

    /// The last schedule that accessed the word, to which the next three members refer.
    std::uint64_t schedule = 0;
    std::optional<ThreadId> thread = {};
    std::uint64_t accessed_mask = 0;
    /// The bytes whose first access was a write.
    std::uint64_t overwritten_mask = 0;

    /// The bytes that any schedule has overwritten, the values that it left, and the bits that have differed.
    std::uint64_t result_mask = 0;
    std::uint64_t result = 0;
    std::uint64_t varying_bits = 0;
  };

  Word& get_word(std::uintptr_t address);
  bool is_variable(std::uintptr_t address);
  /// Records the value that the last schedule which accessed `word` has left.
  static void record_result(Word& word);

  AddressMap word_numbers_;
  std::vector<Word> words_;
  std::vector<std::uintptr_t> accessed_words_;
  std::optional<std::vector<UserAddressRanges::Range>> shared_mappings_;
  std::uint64_t schedule_ = 0;
  bool has_carried_shared_state_ = false;
};

}  // namespace sooner::weave
