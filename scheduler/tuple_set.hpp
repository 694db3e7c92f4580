// Records which values, pairs or triples of values of a matrix are covered.
#pragma once

#include <algorithm>

#include "scheduler/matrices.hpp"

namespace sooner {

/// A set of tuples of 1, 2 or 3 values. It is exact up to 2^25 possible tuples. Beyond that it is hashed, and
/// a collision makes an absent tuple appear present.
class TupleSet {
 public:
  TupleSet(std::size_t value_count, std::size_t tuple_size)
      : value_count_(value_count), tuple_size_(tuple_size) {
    constexpr std::uint64_t max_bit_count = std::uint64_t{1} << max_index_width;
    std::uint64_t bit_count = 1;
    for (std::size_t i = 0; i < tuple_size; ++i)
      bit_count = std::min(bit_count * value_count_, max_bit_count);
    is_hashed_ = bit_count == max_bit_count;
    words_.resize(bit_count / 64 + 1);
  }

  /// Returns the number of tuples in a row of `width` values.
  [[nodiscard]] std::size_t count_tuples(std::size_t width) const {
    std::size_t count = 1;
    for (std::size_t i = 0; i < tuple_size_; ++i) count = count * (width - i) / (i + 1);
    return count;
  }

  /// Returns the number of tuples of the row with `values` that are not in the set.
  [[nodiscard]] std::uint32_t count_absent(std::span<const ValueIndex> values) const {
    std::uint32_t count = 0;
    visit_bit_indexes(values, [&](std::uint64_t index) { count += ~words_[index / 64] >> index % 64 & 1; });
    return count;
  }

  /// Inserts all tuples of the row with `values`.
  void insert_row(std::span<const ValueIndex> values) {
    visit_bit_indexes(values,
                      [&](std::uint64_t index) { words_[index / 64] |= std::uint64_t{1} << index % 64; });
  }

 private:
  static constexpr int max_index_width = 25;

  template <class Visitor>
  void visit_bit_indexes(std::span<const ValueIndex> values, Visitor visit) const {
    const auto visit_key = [&](std::uint64_t key) {
      visit(is_hashed_ ? key * 0x9e3779b97f4a7c15 >> (64 - max_index_width) : key);
    };
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (tuple_size_ == 1) visit_key(values[i]);
      for (std::size_t j = i + 1; tuple_size_ > 1 && j < values.size(); ++j) {
        const std::uint64_t pair = values[i] * value_count_ + values[j];
        if (tuple_size_ == 2) visit_key(pair);
        for (std::size_t k = j + 1; tuple_size_ > 2 && k < values.size(); ++k)
          visit_key(pair * value_count_ + values[k]);
      }
    }
  }

  std::uint64_t value_count_;
  std::size_t tuple_size_;
  bool is_hashed_ = false;
  std::vector<std::uint64_t> words_;
};

}  // namespace sooner
