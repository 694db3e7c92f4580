// Parses the tags in the leading comments of a file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sooner::filetests {

constexpr std::array<std::string_view, 10> tag_names{"test",    "summary", "bug",   "key",     "requires",
                                                     "library", "ignore",  "build", "compile", "run"};

struct Tag {
  /// The name in lowercase, without the @.
  std::string name;
  /// The text up to the next tag, including options that are attached to the name.
  std::string text;
  int line;
  /// The error message, if the tag is not allowed at its position.
  std::optional<std::string> error = {};
};

/// Returns one list of tags for each @test in the leading comments of `text`, starting with that @test. A
/// list ends with its comment. Tags outside any list are appended to the first list, each with an error.
/// `is_script` selects # comments instead of C++ comments.
std::vector<std::vector<Tag>> parse_descriptions(std::string_view text, bool is_script);

}  // namespace sooner::filetests
