// Aligns two sequences, such as the lines of two texts.
#pragma once

#include <cstdint>
#include <vector>

namespace sooner {

/// The elements [left_begin, left_end) stand where the other sequence has [right_begin, right_end).
struct Edit {
  std::size_t left_begin;
  std::size_t left_end;
  std::size_t right_begin;
  std::size_t right_end;

  bool operator==(const Edit&) const = default;
};

/// Returns the edits that turn `left` into `right`, in order. Elements are compared at equal indexes unless
/// an alignment changes fewer. The search for an alignment is bounded, so the last edit may be larger than
/// needed.
std::vector<Edit> compute_edits(const std::vector<std::uint64_t>& left,
                                const std::vector<std::uint64_t>& right);

}  // namespace sooner
