// Catch2 and doctest write XML as their tests run, with each tag on a line of its own.
#pragma once

#include <pugixml.hpp>

#include "lib/sources/frameworks/line_parser.hpp"

namespace sooner {

/// Cuts the report into its TestCase elements, and parses each one alone.
class XmlParser : public LineParser {
 public:
  XmlParser(std::span<const ListedTest> tests, std::span<const std::size_t> indexes)
      : LineParser(tests, indexes, [](const ListedTest& test) { return make_key(test.id, test.line); }) {}

  std::optional<FrameworkEvent> take_unfinished_test() final;

 private:
  static std::string make_key(std::string_view name, int line);
  void parse_line(std::string_view line, std::vector<FrameworkEvent>& events) final;
  void start_test_case(std::vector<FrameworkEvent>& events);
  FrameworkEvent end_test_case();

  /// The start tag of a TestCase, until it is complete. A name may contain a newline.
  std::string start_tag_;
  std::optional<FrameworkEvent> test_;
  /// The lines of the current TestCase, up to a limit.
  std::string element_;
  /// The line with its result, which is kept whatever that limit.
  std::string result_tag_;
  bool has_started_ = false;
};

/// Returns the text of `node`, without the whitespace around it.
std::string get_trimmed_text(pugi::xml_node node);

}  // namespace sooner
