#pragma once

#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace sooner::impact {

using Hash = std::uint64_t;

inline Hash hash(std::string_view bytes, Hash seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

inline Hash hash(std::uint64_t number, Hash seed = 0) {
  return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

}  // namespace sooner::impact
