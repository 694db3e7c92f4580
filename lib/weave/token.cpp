// Choices are run-length encoded: each run is a thread ID in base-26 letters, followed by a decimal count.
#include "lib/weave/token.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>

namespace sooner::weave {
namespace {

constexpr int letter_count = 26;
constexpr std::size_t max_choices = 100'000'000;

bool consume_character(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

bool consume_number(std::string_view& text, unsigned& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

}  // namespace

std::string Token::compute_test_tag(std::string_view test_name) {
  return fmt::format("{:08x}", XXH32(test_name.data(), test_name.size(), 0));
}

std::string Token::to_string() const {
  std::string text = fmt::format("{}-{}{}-", test_tag, scenario, is_leak ? "l" : "");
  for (auto run = choices.begin(); run != choices.end();) {
    const auto end = std::find_if(run, choices.end(), [&](ThreadId other) { return other != *run; });
    if (*run >= letter_count) text += static_cast<char>('a' + *run / letter_count);
    text += fmt::format("{:c}{}", 'a' + *run % letter_count, end - run);
    run = end;
  }
  return text;
}

std::optional<Token> Token::parse(std::string_view text) {
  Token token{std::string(text.substr(0, text.find('-')))};
  text.remove_prefix(token.test_tag.size());
  if (token.test_tag.size() != compute_test_tag("").size() || !consume_character(text, '-') ||
      !consume_number(text, token.scenario))
    return std::nullopt;
  token.is_leak = consume_character(text, 'l');
  if (!consume_character(text, '-') || text.empty()) return std::nullopt;
  // The runs are expanded only after all of them have been validated.
  std::vector<std::pair<ThreadId, unsigned>> runs;
  std::size_t total = 0;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), text.size());
    if (size == 0 || size > 2) return std::nullopt;
    const int thread = (size == 2 ? (text[0] - 'a') * letter_count : 0) + text[size - 1] - 'a';
    text.remove_prefix(size);
    unsigned count = 0;
    if (thread >= max_threads || !consume_number(text, count)) return std::nullopt;
    total += count;
    if (count == 0 || total > max_choices) return std::nullopt;
    runs.emplace_back(thread, count);
  }
  for (const auto& [thread, count] : runs) token.choices.insert(token.choices.end(), count, thread);
  return token;
}

}  // namespace sooner::weave
