#pragma once

#include <string>

struct Metres {
  explicit Metres(int count) : value(count) {}
  int value;
};

std::string to_text(Metres length);
