#include "length.hpp"

std::string to_text(Metres length) {
  return length.value % 1000 == 0 ? std::to_string(length.value / 1000) + " km"
                                  : std::to_string(length.value) + " m";
}
