#include "lib/sources/test_files/file_test.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/runner/text.hpp"
#include "lib/sources/test_files/input_file.hpp"
#include "lib/sources/test_files/parse_error.hpp"
#include "lib/sources/test_files/requirement.hpp"

namespace sooner::filetests {
namespace {

namespace fs = std::filesystem;
using Kind = Action::Kind;

Arguments split_list(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" ,"), absl::SkipEmpty());
}

/// Returns whether `text` starts with an option of an action.
bool starts_with_option(std::string_view text) {
  return text == "/fail" || std::ranges::any_of(std::array{"/fail/", "/timeout=", "/ref=", "/match="},
                                                [&](const char* start) { return text.starts_with(start); });
}

/// Returns the end offset of the first option in `options`. A value may contain a slash, so a slash ends it
/// only before the name of an option.
std::size_t find_option_end(std::string_view options) {
  const bool has_value = options.substr(0, options.find('/', 1)).find('=') != std::string_view::npos;
  for (std::size_t at = 1; (at = options.find('/', at)) != std::string_view::npos; ++at) {
    if (!has_value || starts_with_option(options.substr(at))) return at;
  }
  return options.size();
}

class TagApplier {
 public:
  explicit TagApplier(FileTest& test) : test_(test), directory_(fs::path(test.path).parent_path()) {}

  void apply_tag(const Tag& tag) {
    TestMetadata& metadata = test_.metadata;
    const std::string text(absl::StripAsciiWhitespace(tag.text));
    if (tag.error) {
      throw_parse_error("{}", *tag.error);
    } else if ((tag.name + text).find('\0') != std::string::npos) {
      throw_parse_error("a tag must not contain a NUL byte");
    } else if (tag.name == "test") {
      apply_test_tag(text);
    } else if (tag.name == "summary") {
      metadata.summary = copy_to_arena(text);
    } else if (tag.name == "bug") {
      for (const std::string& bug : split_list(text)) metadata.bugs.push_back(copy_to_arena(bug));
    } else if (tag.name == "key") {
      for (const std::string& key : split_list(text)) add_key(key);
    } else if (tag.name == "requires") {
      // Only the syntax is checked here, so the result is unused.
      evaluate_requirement(text, [](PlatformProperty) { return "1"; });
      test_.requirements.push_back(text);
    } else if (tag.name == "library") {
      for (const std::string& path : split_arguments(text)) add_library(path);
    } else if (tag.name == "ignore") {
      if (metadata.error.empty()) metadata.disabled = copy_to_arena(text.empty() ? "by @ignore" : text);
    } else if (tag.name == "build" || tag.name == "compile" || tag.name == "run") {
      add_action(tag.name + tag.text, split_arguments(tag.name == "run" ? tag.text : tag.name + tag.text));
    } else {
      throw_parse_error("there is no tag @{}. The nearest is @{}", tag.name,
                        find_closest_match(tag.name, tag_names));
    }
  }

  void add_default_action() {
    const auto is_build = [](const Action& action) {
      return action.kind == Kind::build && !action.must_fail;
    };
    if (!std::ranges::all_of(test_.actions, is_build)) return;
    test_.actions.push_back(is_script(test_.path) ? Action{Kind::shell, "the script", {test_.path}}
                                                  : Action{Kind::main, "the program"});
  }

  std::optional<std::string> id;

 private:
  void apply_test_tag(const std::string& text) {
    for (const std::string& argument : split_list(text)) {
      // Any other text is a title.
      if (argument.starts_with("id=")) id = argument.substr(3);
    }
    if (id && (id->empty() || !std::ranges::all_of(*id, [](char c) {
                 return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
               }))) {
      const std::string invalid_id = *id;
      id.reset();
      throw_parse_error("the id '{}' may contain only letters, digits, '_', '-' and '.'", invalid_id);
    }
  }

  void add_key(const std::string& key) {
    const std::set<std::string>& declared_keys = test_.suite->keys;
    if (!declared_keys.contains(key))
      throw_parse_error("there is no key '{}'. TEST.ROOT has these after `keys =`: {}", key,
                        declared_keys.empty() ? "none" : absl::StrJoin(declared_keys, " "));
    test_.metadata.tags.push_back(copy_to_arena(key));
  }

  void add_library(const std::string& path) {
    const fs::path directory = resolve_path(path, fs::file_type::directory);
    if (std::ranges::count(test_.libraries, directory) == 0) test_.libraries.push_back(directory);
  }

  /// Returns the normalized path of the existing file of `type` that `path` names. `path` is relative to the
  /// test's directory or to one of `libraries`, or to the suite's directory if it starts with a slash. Throws
  /// std::runtime_error if there is no such file.
  [[nodiscard]] fs::path resolve_path(const std::string& path, fs::file_type type,
                                      std::span<const fs::path> libraries = {}) const {
    std::vector<fs::path> candidates{
        path.starts_with('/') ? test_.suite->directory / fs::path(path).relative_path() : directory_ / path};
    for (const fs::path& library : libraries) candidates.push_back(library / path);
    std::error_code ignored;
    for (fs::path& candidate : candidates) {
      candidate = candidate.lexically_normal();
      if (fs::status(candidate, ignored).type() == type) return candidate;
    }
    throw_parse_error("there is no {} {}", type == fs::file_type::directory ? "directory" : "file",
                      candidates.front().string());
  }

  void apply_option(Action& action, std::string_view option) const {
    const std::string name(option.substr(0, option.find('=')));
    const std::string value(option.substr(std::min(name.size() + 1, option.size())));
    constexpr double max_timeout_seconds = 3e7;
    double seconds = 0;
    if (option == "fail") {
      action.must_fail = true;
    } else if (name == "timeout") {
      if (!absl::SimpleAtod(value, &seconds) || !(seconds >= 0 && seconds < max_timeout_seconds))
        throw_parse_error("/timeout={} is not a number of seconds", value);
      action.timeout = std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
    } else if (name == "ref") {
      action.reference = resolve_path(value, fs::file_type::regular);
      check_input_size(*action.reference);
    } else if (name == "match" && !value.empty()) {
      action.match = value;
    } else {
      throw_parse_error(
          "there is no option /{}. The options are /fail, /timeout=SECONDS, /ref=FILE and /match=TEXT",
          option);
    }
  }

  void add_action(const std::string& title, Arguments arguments) {
    constexpr std::array<std::string_view, 4> kinds{"build", "compile", "main", "shell"};
    const std::string head = arguments.empty() ? "" : arguments.front();
    const std::string name = head.substr(0, head.find('/'));
    const auto* const kind = std::ranges::find(kinds, absl::AsciiStrToLower(name));
    if (kind == kinds.end())
      throw_parse_error("there is no action '{}'. Write @run main or @run shell, and any options after that",
                        name);
    Action action{static_cast<Kind>(kind - kinds.begin()), '@' + title};
    for (std::string_view options = std::string_view(head).substr(name.size()); !options.empty();) {
      const std::size_t end = find_option_end(options);
      apply_option(action, options.substr(1, end - 1));
      options.remove_prefix(end);
    }
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      if (starts_with_option(arguments[i]))
        throw_parse_error("{} must follow the action's name without whitespace", arguments[i]);
      const bool is_header = arguments[i].ends_with(".h") || arguments[i].ends_with(".hpp");
      const bool is_file = action.kind == Kind::build || (action.kind == Kind::shell && i == 1) ||
                           (action.kind == Kind::compile && (is_source(arguments[i]) || is_header) &&
                            !arguments[i].starts_with('-') && arguments[i - 1] != "-include");
      if (is_file) {
        action.files.push_back(resolve_path(arguments[i], fs::file_type::regular, test_.libraries));
      } else {
        action.arguments.push_back(arguments[i]);
      }
    }
    if (action.files.empty() && (action.kind == Kind::build || action.kind == Kind::shell))
      throw_parse_error("{} needs a file", action.title);
    if (action.files.empty() && action.kind == Kind::compile) {
      if (is_script(test_.path)) throw_parse_error("in a script, @compile needs a file");
      action.files.emplace_back(test_.path);
    }
    test_.actions.push_back(std::move(action));
  }

  FileTest& test_;
  fs::path directory_;
};

}  // namespace

bool is_source(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".c++" ||
         path.extension() == ".C";
}

bool is_script(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension == ".sh" || extension == ".bash";
}

void add_error(FileTest& test, int line, std::string_view message) {
  std::string& error = test.metadata.error;
  if (error.empty()) test.metadata.error_location = {copy_to_arena(test.path), line};
  error += fmt::format("{}{}:{}: {}.", error.empty() ? "" : "\n", test.path, line, message);
  test.metadata.is_incomplete = true;
  test.metadata.disabled.reset();
}

std::optional<std::string> apply_tags(FileTest& test, std::span<const Tag> tags) {
  TagApplier tag_applier(test);
  // @library tags are applied first, because other tags search for files in the libraries.
  std::vector<Tag> ordered(tags.begin(), tags.end());
  std::stable_partition(ordered.begin(), ordered.end(), [](const Tag& tag) { return tag.name == "library"; });
  for (const Tag& tag : ordered) {
    try {
      tag_applier.apply_tag(tag);
    } catch (const std::runtime_error& error) {
      add_error(test, tag.line, error.what());
    }
  }
  tag_applier.add_default_action();
  return tag_applier.id;
}

}  // namespace sooner::filetests
