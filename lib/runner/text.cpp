#include "lib/runner/text.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>

namespace sooner {

std::string quote_shell_argument(std::string_view text) {
  const auto is_safe = [](char character) {
    return absl::ascii_isalnum(character) || std::string_view("_-./=:,+@").contains(character);
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  return concat('\'', replace_all(std::string(text), "'", "'\\''"), '\'');
}

std::string_view find_closest_match(std::string_view text, std::span<const std::string_view> choices) {
  constexpr std::size_t max_compared_size = 200;
  text = text.substr(0, max_compared_size);
  std::string_view closest;
  std::size_t min_distance = SIZE_MAX;
  for (const std::string_view choice : choices) {
    const std::string_view prefix = choice.substr(0, max_compared_size);
    const std::size_t size_difference =
        std::max(prefix.size(), text.size()) - std::min(prefix.size(), text.size());
    if (size_difference >= min_distance) continue;
    if (const std::size_t distance = compute_edit_distance(text, prefix); distance < min_distance) {
      min_distance = distance;
      closest = choice;
    }
  }
  return closest;
}

}  // namespace sooner
