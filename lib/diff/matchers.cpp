// The parts of <sooner/matchers.hpp> that are no templates.
#include <algorithm>
#include <sooner/matchers.hpp>

#include "lib/diff/hash_matching.hpp"
#include "lib/diff/value_diff.hpp"
#include "lib/diff/value_hash.hpp"

namespace sooner::detail::matching {

std::string format_text(ErasedValue value) { return format_value(value, get_run_format_options()).text; }

std::string explain_elements(ErasedValue actual, ErasedValue expected, Shape shape) {
  return format_differences(actual, expected, shape);
}

bool have_same_elements(const std::vector<ErasedValue>& left, const std::vector<ErasedValue>& right,
                        bool (*are_equal)(const void*, const void*)) {
  if (left.size() != right.size()) return false;
  // Elements that print alike are probably equal, so the hashes propose pairs. Only `are_equal` decides.
  ValueHasher hasher;
  const auto hash_all = [&](const std::vector<ErasedValue>& values) {
    std::vector<std::uint64_t> hashes;
    for (const ErasedValue& value : values)
      hashes.push_back(hasher.hash_value(value, {.is_in_record = true}));
    return hashes;
  };
  HashMatching matching = match_hashes(hash_all(left), hash_all(right));
  for (const auto& [a, b] : matching.pairs) {
    if (are_equal(left[a].object, right[b].object)) continue;
    matching.left_rest.push_back(a);
    matching.right_rest.push_back(b);
  }
  std::vector<std::size_t>& candidates = matching.right_rest;
  for (const std::size_t a : matching.left_rest) {
    const auto partner = std::ranges::find_if(
        candidates, [&](std::size_t b) { return are_equal(left[a].object, right[b].object); });
    if (partner == candidates.end()) return false;
    *partner = candidates.back();
    candidates.pop_back();
  }
  return true;
}

}  // namespace sooner::detail::matching
