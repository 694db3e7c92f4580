#pragma once

#include <bit>
#include <cstdint>

namespace sooner::weave {

/// Threads are numbered from 0 in each schedule, in the order of their creation.
using ThreadId = std::uint16_t;
constexpr ThreadId max_threads = 256;

/// A bit set of thread IDs below `max_threads`.
class ThreadSet {
 public:
  ThreadSet() = default;
  explicit ThreadSet(ThreadId thread) {
    const Half bit{thread % 128 < 64 ? get_bit(thread) : 0, thread % 128 < 64 ? 0 : get_bit(thread)};
    low_ = thread < 128 ? bit : Half{};
    high_ = thread < 128 ? Half{} : bit;
  }

  void add(ThreadId thread) { *this = *this | ThreadSet(thread); }
  void remove(ThreadId thread) { *this = *this - ThreadSet(thread); }
  [[nodiscard]] bool has(ThreadId thread) const { return (get_word(thread / 64) & get_bit(thread)) != 0; }
  [[nodiscard]] bool empty() const { return ((low_ | high_)[0] | (low_ | high_)[1]) == 0; }

  // These return the lowest and the highest ID. The set must not be empty.
  [[nodiscard]] ThreadId get_first() const {
    int word_index = 0;
    while (get_word(word_index) == 0) ++word_index;
    return static_cast<ThreadId>(word_index * 64 + std::countr_zero(get_word(word_index)));
  }
  [[nodiscard]] ThreadId get_last() const {
    int word_index = 3;
    while (get_word(word_index) == 0) --word_index;
    return static_cast<ThreadId>(word_index * 64 + 63 - std::countl_zero(get_word(word_index)));
  }

  /// Calls `visit` with each ID in ascending order. `visit` may remove the ID that it receives.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int word_index = 0, words = fits_in_first_word() ? 1 : 4; word_index < words; ++word_index)
      visit_word(word_index, visit);
  }

  /// Returns the IDs that satisfy `predicate`, which is called in ascending order.
  template <class Predicate>
  [[nodiscard]] ThreadSet filter(const Predicate& predicate) const {
    const auto filter_word = [&](int word_index) {
      std::uint64_t bits = 0;
      visit_word(word_index, [&](ThreadId thread) { bits |= predicate(thread) ? get_bit(thread) : 0; });
      return bits;
    };
    return fits_in_first_word()
               ? ThreadSet(Half{filter_word(0), 0}, Half{})
               : ThreadSet{Half{filter_word(0), filter_word(1)}, Half{filter_word(2), filter_word(3)}};
  }

  ThreadSet operator|(const ThreadSet& other) const { return {low_ | other.low_, high_ | other.high_}; }
  ThreadSet operator&(const ThreadSet& other) const { return {low_ & other.low_, high_ & other.high_}; }
  ThreadSet operator-(const ThreadSet& other) const { return {low_ & ~other.low_, high_ & ~other.high_}; }

 private:
  /// Sets are always written one whole vector register at a time, because loading a register after narrower
  /// stores stalls the processor.
  using Half [[gnu::vector_size(16)]] = std::uint64_t;

  ThreadSet(Half low, Half high) : low_(low), high_(high) {}
  static std::uint64_t get_bit(ThreadId thread) { return std::uint64_t{1} << thread % 64; }
  [[nodiscard]] std::uint64_t get_word(int word_index) const {
    return word_index == 0 ? low_[0] : word_index == 1 ? low_[1] : high_[word_index - 2];
  }
  [[nodiscard]] bool fits_in_first_word() const { return (low_[1] | high_[0] | high_[1]) == 0; }

  template <class Visit>
  void visit_word(int word_index, const Visit& visit) const {
    for (std::uint64_t bits = get_word(word_index); bits != 0; bits &= bits - 1)
      visit(static_cast<ThreadId>(word_index * 64 + std::countr_zero(bits)));
  }

  Half low_{};
  Half high_{};
};

}  // namespace sooner::weave
