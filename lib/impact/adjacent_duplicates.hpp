#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace sooner::impact {

/// Erases each element of `items` whose `key` equals that of the preceding element.
template <class T, class Key = std::identity>
void erase_adjacent_duplicates(std::vector<T>& items, Key key = {}) {
  const auto are_same = [&](const T& a, const T& b) { return std::invoke(key, a) == std::invoke(key, b); };
  items.erase(std::unique(items.begin(), items.end(), are_same), items.end());
}

}  // namespace sooner::impact
