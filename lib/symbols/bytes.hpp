// Helpers for raw bytes, symbol names and paths.
#pragma once

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <string_view>

namespace sooner {

/// Returns the `T` at the start of `bytes`, which need not be aligned. Missing bytes are read as zero.
template <class T>
T read_unaligned(std::string_view bytes) {
  T value{};
  if (bytes.size() >= sizeof value) {
    std::memcpy(&value, bytes.data(), sizeof value);
  } else {
    bytes.copy(reinterpret_cast<char*>(&value), bytes.size());
  }
  return value;
}

inline bool contains(std::string_view text, std::string_view substring) {
  return text.find(substring) != text.npos;
}

inline bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Returns the part of `path` after its last slash, or all of `path` if it has none.
inline std::string_view get_basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace sooner
