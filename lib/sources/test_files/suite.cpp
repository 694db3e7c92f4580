#include "lib/sources/test_files/suite.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"
#include "lib/runner/text_file.hpp"
#include "lib/runner/whitespace.hpp"
#include "lib/sources/test_files/input_file.hpp"
#include "lib/sources/test_files/parse_error.hpp"

namespace sooner::filetests {
namespace {

namespace fs = std::filesystem;

constexpr const char* config_file_name = "TEST.ROOT";

Arguments get_default_compiler() {
  const char* cxx_variable = std::getenv("CXX");
  std::error_code ignored;
  if (cxx_variable == nullptr) return {"c++"};
  if (fs::exists(cxx_variable, ignored)) return {fs::absolute(cxx_variable)};
  try {
    const Arguments arguments = split_arguments(cxx_variable);
    return arguments.empty() ? Arguments{"c++"} : arguments;
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("in the environment variable CXX, {}.", error.what()));
  }
}

void apply_setting(SuiteConfig& suite, const std::string& name, const std::string& value) {
  const Arguments arguments =
      split_arguments(name == "keys" ? absl::StrReplaceAll(value, {{",", " "}}) : value);
  if (name == "compiler") {
    if (arguments.empty()) throw_parse_error("compiler needs a value");
    suite.compiler = arguments;
  } else if (name == "flags") {
    suite.flags.insert(suite.flags.end(), arguments.begin(), arguments.end());
  } else if (name == "keys") {
    suite.keys.insert(arguments.begin(), arguments.end());
  } else if (name == "exclusive" || name == "exclusiveaccess.dirs") {
    for (const std::string& directory : arguments) {
      if (std::error_code ignored; !fs::is_directory(suite.directory / directory, ignored))
        throw_parse_error("there is no directory '{}'", directory);
      suite.exclusive_directories.insert(fs::canonical(suite.directory / directory) / "");
    }
  } else {
    throw_parse_error("there is no setting '{}'. The settings are compiler, flags, keys and exclusive", name);
  }
}

/// Returns `text` with an ASCII space for each Unicode space outside quotes.
std::string normalize_spaces(absl::string_view text) {
  std::string result;
  char quote = '\0';
  for (std::size_t offset = 0; offset < text.size();) {
    const char byte = text[offset];
    const std::size_t space_size = quote == '\0' ? measure_space({text.data(), text.size()}, offset) : 0;
    result += space_size > 0 ? ' ' : byte;
    offset += std::max<std::size_t>(space_size, 1);
    if (byte == quote) {
      quote = '\0';
    } else if (quote == '\0' && (byte == '"' || byte == '\'')) {
      quote = byte;
    }
  }
  return result;
}

std::shared_ptr<const SuiteConfig> read_suite_config(const fs::path& directory) {
  auto suite = std::make_shared<SuiteConfig>(SuiteConfig{directory, get_default_compiler()});
  const std::string path = directory / config_file_name;
  int line_number = 0;
  for (const auto raw_line : absl::StrSplit(read_text_file(path, "suite's settings"), '\n')) {
    ++line_number;
    const std::string normalized = normalize_spaces(raw_line);
    const absl::string_view line = absl::StripAsciiWhitespace(normalized);
    if (line.empty() || line.front() == '#') continue;
    try {
      const std::size_t separator = line.find_first_of("=:");
      if (separator == std::string::npos) throw_parse_error("write NAME = VALUE");
      apply_setting(*suite, absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.substr(0, separator))),
                    std::string(line.substr(separator + 1)));
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("{}:{}: {}.", path, line_number, error.what()));
    }
  }
  return suite;
}

class TestFinder {
 public:
  explicit TestFinder(fs::path root_directory) : root_directory_(std::move(root_directory)) {}

  void add_directory(const fs::path& directory, std::shared_ptr<const SuiteConfig> suite) {
    // Symbolic links can form a cycle.
    if (!visited_directories_.insert(fs::canonical(directory)).second) return;
    if (directory != suite->directory && fs::exists(directory / config_file_name))
      suite = read_suite_config(directory);
    std::vector<fs::path> entries(fs::directory_iterator(directory), {});
    std::ranges::sort(entries);
    for (const fs::path& entry : entries) {
      std::error_code ignored;
      if (entry.filename().string().starts_with('.')) continue;
      if (fs::is_directory(entry, ignored)) {
        add_directory(entry, suite);
      } else {
        add_file(entry, suite);
      }
    }
  }

  void add_file(const fs::path& path, const std::shared_ptr<const SuiteConfig>& suite) {
    // Reading a pipe or a device may never reach the end of file.
    if (std::error_code ignored; (!is_source(path) && !is_script(path)) || fs::is_other(path, ignored))
      return;
    const FileTest prototype{suite, path,
                             escape_to_single_line(path.lexically_relative(root_directory_).string())};
    try {
      const std::string text = normalize_newlines(read_file_prefix(path, max_input_size));
      if (text.find(std::string_view("@\0t\0e\0s\0t", 9)) != std::string::npos)
        throw_parse_error("this is not UTF-8 text. Save the file as UTF-8");
      const auto descriptions = parse_descriptions(text, is_script(path));
      // A source without a @test, such as a generated table, may have any size.
      if (!descriptions.empty()) check_input_size(path);
      add_tests(prototype, descriptions);
    } catch (const std::runtime_error& error) {
      add_error(tests.emplace_back(prototype), 1, error.what());
    }
  }

  std::vector<FileTest> tests;

 private:
  void add_tests(const FileTest& prototype, const std::vector<std::vector<Tag>>& descriptions) {
    const std::string test_directory = fs::canonical(fs::path(prototype.path).parent_path()) / "";
    std::set<std::string> ids;
    for (const std::vector<Tag>& tags : descriptions) {
      FileTest& test = tests.emplace_back(prototype);
      test.line = tags.front().line;
      const std::optional<std::string> explicit_id = apply_tags(test, tags);
      std::string id = explicit_id.value_or(fmt::format("id{}", ids.size()));
      if (ids.contains(id)) {
        add_error(test, tags.front().line, fmt::format("an earlier test of this file has the id '{}'", id));
        id += fmt::format("+{}", ids.size());
      }
      ids.insert(id);
      if (explicit_id || descriptions.size() > 1) test.name += '#' + id;
      for (const std::string& directory : test.suite->exclusive_directories) {
        if (test_directory.starts_with(directory))
          test.metadata.resources.push_back(copy_to_arena(directory));
      }
    }
  }

  fs::path root_directory_;
  std::set<fs::path> visited_directories_;
};

}  // namespace

std::string compute_suite_identity(const SuiteConfig& suite) {
  std::int64_t sum = 0;
  std::error_code ignored;
  std::vector directories{suite.directory};
  for (const std::string& flag : suite.flags) {
    if (flag.starts_with("-I") && flag.size() > 2) directories.push_back(suite.directory / flag.substr(2));
  }
  for (const fs::path& directory : directories) {
    for (fs::recursive_directory_iterator entry(directory, ignored); entry != end(entry);
         entry.increment(ignored)) {
      if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
      if (entry->is_regular_file(ignored))
        sum = (sum + entry->last_write_time(ignored).time_since_epoch().count() / 4) % (INT64_MAX / 2);
    }
  }
  return fmt::format("{} {};", absl::StrJoin(suite.compiler, " "), sum);
}

std::vector<FileTest> find_tests(const std::string& path) {
  const bool is_directory = fs::is_directory(path);
  const fs::path absolute_path =
      is_directory ? fs::canonical(path)
                   : fs::canonical(fs::absolute(path).parent_path()) / fs::path(path).filename();
  if (absolute_path.filename() == config_file_name) return find_tests(absolute_path.parent_path());
  if (!is_directory && !is_source(absolute_path) && !is_script(absolute_path)) return {};
  fs::path root_directory = is_directory ? absolute_path : absolute_path.parent_path();
  while (!fs::exists(root_directory / config_file_name) && root_directory != root_directory.root_path())
    root_directory = root_directory.parent_path();
  if (!fs::exists(root_directory / config_file_name)) {
    if (!is_directory) return {};
    throw UsageError(
        fmt::format("{} is a directory, but neither it nor a parent has a {}. An empty file suffices. "
                    "Binaries are named one by one, as in build/*_test.",
                    path, config_file_name));
  }
  TestFinder finder(root_directory);
  if (is_directory) {
    finder.add_directory(absolute_path, read_suite_config(root_directory));
  } else {
    finder.add_file(absolute_path, read_suite_config(root_directory));
  }
  if (is_directory && finder.tests.empty())
    throw UsageError(fmt::format("no file in {} starts with a comment that has a @test.", path));
  return std::move(finder.tests);
}

}  // namespace sooner::filetests
