#include "lib/sources/frameworks/line_parser.hpp"

namespace sooner {
namespace {

constexpr std::size_t max_text_size = 64 << 10;

void drop_middle(std::string& text) {
  if (text.size() > max_text_size)
    text.replace(max_text_size / 2, text.size() - max_text_size * 3 / 4, "\n[text omitted]\n");
}

std::string remove_terminal_escapes(std::string_view line) {
  std::string text;
  for (std::size_t start = line.find("\x1b["); start != line.npos; start = line.find("\x1b[")) {
    text += line.substr(0, start);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;", start + 2), line.size() - 1) + 1);
  }
  return text.append(line);
}

}  // namespace

void append_bounded(std::string& text, std::string_view line) {
  text.append(line).push_back('\n');
  drop_middle(text);
}

LineParser::LineParser(std::span<const ListedTest> tests, std::span<const std::size_t> indexes,
                       std::string (*get_key)(const ListedTest&)) {
  for (const std::size_t index : indexes) indexes_by_key_[get_key(tests[index])].push_back(index);
}

void LineParser::parse(std::string_view bytes, std::vector<FrameworkEvent>& events) {
  for (std::size_t end = bytes.find('\n'); end != bytes.npos; end = bytes.find('\n')) {
    partial_line_ += bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    parse_line(remove_terminal_escapes(partial_line_), events);
    partial_line_.clear();
  }
  partial_line_ += bytes;
  drop_middle(partial_line_);
}

FrameworkEvent LineParser::start_test(const std::string& key, std::string name) {
  FrameworkEvent event{.kind = FrameworkEvent::Kind::test_started, .name = std::move(name)};
  if (const auto found = indexes_by_key_.find(key); found != indexes_by_key_.end()) {
    event.test_index = found->second.front();
    if (found->second.size() > 1) found->second.pop_front();
  }
  return event;
}

}  // namespace sooner
