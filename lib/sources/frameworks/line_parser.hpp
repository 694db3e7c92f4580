// The parts that the parsers of all frameworks share.
#pragma once

#include <deque>
#include <map>

#include "lib/sources/frameworks/driver.hpp"

namespace sooner {

/// Splits a report into lines, without their terminal escapes. Of a very long line it keeps both ends.
class LineParser : public ReportParser {
 public:
  void parse(std::string_view bytes, std::vector<FrameworkEvent>& events) final;

 protected:
  /// `get_key` returns what the report calls a test. The other arguments are as for Driver::make_parser.
  LineParser(std::span<const ListedTest> tests, std::span<const std::size_t> indexes,
             std::string (*get_key)(const ListedTest&));

  virtual void parse_line(std::string_view line, std::vector<FrameworkEvent>& events) = 0;
  /// Returns a test_started event for `key`. Tests with one key are taken to start in their listed order.
  FrameworkEvent start_test(const std::string& key, std::string name);
  /// Returns the text after the last newline.
  [[nodiscard]] std::string_view get_partial_line() const { return partial_line_; }

 private:
  std::map<std::string, std::deque<std::size_t>> indexes_by_key_;
  std::string partial_line_;
};

/// Appends `line` and a newline to `text`. Past 64 KiB, it drops text from the middle.
void append_bounded(std::string& text, std::string_view line);

/// The most problems that a parser keeps of one test.
constexpr std::size_t max_problem_count = 100;

}  // namespace sooner
