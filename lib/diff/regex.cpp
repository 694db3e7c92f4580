// This file is an archive member of its own, so that only a program that uses matches_regex links std::regex.
#include <regex>
#include <sooner/matchers.hpp>

bool sooner::detail::matching::match_regex(std::string_view text, const std::string& pattern) {
  return std::regex_match(text.begin(), text.end(), std::regex(pattern));
}
