// A test that is declared by tags in the leading comment of a file.
#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "lib/runtime/metadata.hpp"
#include "lib/sources/test_files/arguments.hpp"
#include "lib/sources/test_files/comment_parser.hpp"

namespace sooner::filetests {

/// The settings of a TEST.ROOT file.
struct SuiteConfig {
  std::filesystem::path directory;
  Arguments compiler;
  Arguments flags = {};
  std::set<std::string> keys = {};
  /// The directories whose tests must not run concurrently. Each path is canonical and ends in a slash.
  std::set<std::string> exclusive_directories = {};
};

struct Action {
  enum class Kind { build, compile, main, shell };
  Kind kind;
  /// The source text of the action, for messages.
  std::string title;
  /// The sources to compile, or the script to run.
  std::vector<std::filesystem::path> files = {};
  /// The compiler flags, or the arguments of the program or script.
  Arguments arguments = {};
  bool must_fail = false;
  Duration timeout{};
  std::optional<std::filesystem::path> reference = {};
  std::optional<std::string> match = {};
};

struct FileTest {
  std::shared_ptr<const SuiteConfig> suite;
  /// The path of the test file. All paths in this struct are absolute.
  std::string path;
  std::string name;
  /// The line of its @test.
  int line = 1;
  /// The metadata of the test, including the error message if its tags are invalid.
  TestMetadata metadata = {};
  Arguments requirements = {};
  std::vector<std::filesystem::path> libraries = {};
  std::vector<Action> actions = {};
};

/// Returns whether `path` has the extension of a C++ source file.
bool is_source(const std::filesystem::path& path);
/// Returns whether `path` has the extension of a shell script.
bool is_script(const std::filesystem::path& path);

/// Adds the error `message` at `line` to `test`, which then reports it instead of running, even if it has
/// @ignore.
void add_error(FileTest& test, int line, std::string_view message);

/// Applies `tags` to `test`, and returns the id from its @test tag, if there is one. Invalid tags are
/// recorded with add_error.
std::optional<std::string> apply_tags(FileTest& test, std::span<const Tag> tags);

}  // namespace sooner::filetests
