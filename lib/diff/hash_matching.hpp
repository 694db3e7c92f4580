// Pairs the equal elements of two unordered collections.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace sooner {

/// All numbers are indexes.
struct HashMatching {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  // The elements without a partner, in ascending order.
  std::vector<std::size_t> left_rest;
  std::vector<std::size_t> right_rest;
};

/// Pairs each element of `left` with a different one of `right` that has the same hash, where there is one.
HashMatching match_hashes(const std::vector<std::uint64_t>& left, const std::vector<std::uint64_t>& right);
/// Does so only for the elements that have no partner in `earlier`.
HashMatching match_hashes(const std::vector<std::uint64_t>& left, const std::vector<std::uint64_t>& right,
                          const HashMatching& earlier);

}  // namespace sooner
