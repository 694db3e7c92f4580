#include "lib/sources/test_files/actions.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sooner/sooner.hpp>

#include "lib/process/children.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runner/state_directory.hpp"
#include "lib/runner/text.hpp"
#include "lib/runner/text_file.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/sources/test_files/build_cache.hpp"
#include "lib/sources/test_files/diagnostics.hpp"
#include "lib/sources/test_files/input_file.hpp"
#include "lib/sources/test_files/requirement.hpp"

namespace sooner::filetests {
namespace {

namespace fs = std::filesystem;
using Kind = Action::Kind;

/// The exception that ends the test with a failure or an error.
struct TestStopped {
  ProblemKind kind;
  std::string message;
};

[[noreturn]] void throw_failure(std::string message) {
  throw TestStopped{ProblemKind::fault, std::move(message)};
}
[[noreturn]] void throw_error(std::string message) {
  throw TestStopped{ProblemKind::error, std::move(message)};
}

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string format_shell_command(const Arguments& arguments) {
  return absl::StrJoin(arguments, " ", [](std::string* line, const std::string& argument) {
    *line += quote_shell_argument(argument);
  });
}

std::string format_first_difference(const std::string& expected, const std::string& actual) {
  const Arguments expected_lines = absl::StrSplit(expected, '\n');
  const Arguments actual_lines = absl::StrSplit(actual, '\n');
  const auto [expected_line, actual_line] = std::ranges::mismatch(expected_lines, actual_lines);
  const auto format_line = [](auto line, const Arguments& lines) {
    return line == lines.end() ? "no newline before it"
           : line->empty() && line + 1 == lines.end()
               ? "the end"
               : '"' + escape_string_literal(line->substr(0, 300)) + '"';
  };
  return fmt::format("at line {}\n  expected: {}\n  got:      {}", expected_line - expected_lines.begin() + 1,
                     format_line(expected_line, expected_lines), format_line(actual_line, actual_lines));
}

class ActionRunner {
 public:
  ActionRunner(const FileTest& test, const fs::path& cache_directory)
      : test_(test), suite_(*test.suite), cache_directory_(cache_directory) {
    // If the cache directory is not writable, a temporary one is used, so every run compiles again.
    if (create_state_directory(cache_directory_) || access(cache_directory_.c_str(), W_OK) != 0) {
      cache_directory_ = working_directory_ / ".cache";
      fs::create_directory(cache_directory_);
    }
  }

  void run_actions() {
    for (const std::string& requirement : test_.requirements) {
      if (!evaluate_requirement(requirement,
                                [this](PlatformProperty property) { return query_property(property); })) {
        record_event(TestSkipped{"@requires " + requirement});
        return;
      }
    }
    for (const Action& action : test_.actions) {
      title = action.title;
      if (action.kind == Kind::main) {
        run_main(action);
      } else if (action.kind == Kind::shell) {
        run_script(action);
      } else {
        compile_files(action);
      }
    }
  }

  /// The title of the current action, for messages.
  std::string title = "@requires";
  /// The shell commands that reproduce the actions executed so far.
  std::string reproduction_script;

 private:
  struct ObjectFile {
    fs::path source;
    fs::path path;
    /// The path of the object file in the reproduction script.
    std::string name;
    Arguments flags;
  };

  std::string query_property(PlatformProperty property) {
    if (property == PlatformProperty::os) return "linux";
    if (utsname system{}; property == PlatformProperty::arch && uname(&system) == 0) return system.machine;
    const BuildArtifact macros = run_compiler(
        {make_compiler_command(suite_.flags + Arguments{"-w", "-E", "-dM", "-x", "c++", "/dev/null"}, {})});
    if (macros.result.wait_status != 0)
      throw_error("The compiler failed to print its predefined macros:\n" + macros.result.error_output);
    return get_compiler_property(property, read_file(macros.path));
  }

  [[nodiscard]] Command make_compiler_command(const Arguments& arguments, Duration timeout) const {
    // Diagnostics are matched as text, so they must not be localized.
    return {suite_.compiler + arguments, suite_.directory, {"LC_ALL=C"}, timeout};
  }

  [[nodiscard]] BuildArtifact run_compiler(BuildStep build) const {
    const std::string subject = build.is_link ? "The linker" : "The compiler " + suite_.compiler.front();
    auto artifact = build_with_cache(std::move(build), cache_directory_);
    if (!artifact) throw_error(fmt::format("{} {}.", subject, artifact.error().message));
    return std::move(*artifact);
  }

  void append_to_script(const std::string& directory, const std::string& line) {
    if (script_directory_ != directory) reproduction_script += "\n  cd " + directory;
    script_directory_ = directory;
    reproduction_script += "\n  " + line;
  }

  BuildArtifact compile_source(const fs::path& source, const Arguments& flags, Duration timeout) {
    BuildStep build{.command = {}, .sources = {source}};
    Arguments arguments = suite_.flags + flags;
    for (const fs::path& library : test_.libraries) arguments.push_back("-I" + library.string());
    const std::string relative = source.lexically_relative(suite_.directory);
    build.command = make_compiler_command(
        arguments + Arguments{"-c", relative.starts_with('-') || relative.starts_with('@') ? "./" + relative
                                                                                           : relative},
        timeout);
    ++object_count_;
    const std::string name = fmt::format("\"$work\"/{}.o", object_count_);
    append_to_script(quote_shell_argument(suite_.directory.string()),
                     format_shell_command(build.command.arguments) + " -o " + name);

    BuildArtifact artifact = run_compiler(std::move(build));
    if (artifact.result.wait_status != 0) return artifact;
    std::erase_if(objects_, [&](const ObjectFile& object) { return object.source == source; });
    if (is_source(source) && fs::exists(artifact.path))
      objects_.push_back({source, artifact.path, name, flags});
    return artifact;
  }

  void compile_files(const Action& action) {
    ProcessResult combined_result;
    for (const fs::path& source : action.files) {
      const ProcessResult result = compile_source(source, action.arguments, action.timeout).result;
      combined_result.output += result.output + result.error_output;
      combined_result.wait_status = result.wait_status;
      if ((combined_result.wait_status != 0) != action.must_fail) break;
    }
    std::fwrite(combined_result.output.data(), 1, combined_result.output.size(), stdout);
    const std::string messages = extract_messages(combined_result.output);
    const bool is_expected = action.must_fail && action.match && absl::StrContains(messages, *action.match);
    if (const auto failure =
            get_compiler_failure(combined_result.wait_status, combined_result.output, is_expected))
      throw_error(*failure);
    if ((combined_result.wait_status != 0) != action.must_fail)
      throw_failure(action.must_fail ? "Compilation succeeded, but must fail." : "Compilation failed.");
    check_output(action, combined_result.output, messages);
  }

  void run_main(const Action& action) {
    const bool is_compiled = std::ranges::count(objects_, fs::path(test_.path), &ObjectFile::source) > 0;
    if (!is_compiled && is_source(test_.path)) compile_files({Kind::compile, "", {test_.path}});
    BuildStep build{.command = {}, .is_link = true};
    Arguments paths;
    Arguments flags = suite_.flags;
    std::string object_names;
    for (const ObjectFile& object : objects_) {
      paths.push_back(object.path);
      flags = flags + object.flags;
      object_names += ' ' + object.name;
    }
    build.command = make_compiler_command(paths + flags, {});
    append_to_script(quote_shell_argument(suite_.directory.string()),
                     fmt::format("{}{} {} -o \"$work\"/main", format_shell_command(suite_.compiler),
                                 object_names, format_shell_command(flags)));
    const BuildArtifact program = run_compiler(std::move(build));
    if (program.result.wait_status != 0) throw_failure("Linking failed:\n" + program.result.error_output);
    run_program(action, Arguments{program.path} + action.arguments,
                "./main " + format_shell_command(action.arguments));
  }

  void run_script(const Action& action) {
    const std::string path = action.files.front();
    check_input_size(path);
    const std::string bytes = read_file(path);
    const std::string text = normalize_newlines(bytes);
    Arguments arguments =
        text.starts_with("#!") ? split_arguments(text.substr(2, text.find('\n') - 2)) : Arguments();
    if (arguments.empty()) arguments = {path.ends_with(".bash") ? "bash" : "sh"};
    // A shell would parse a carriage return or a byte-order mark as part of a word.
    const bool is_normalized = !absl::StrContains(bytes, "\r\n") && bytes.starts_with(text.substr(0, 1));
    arguments =
        arguments + (is_normalized ? Arguments{path} : Arguments{"-c", text, path}) + action.arguments;
    run_program(action, arguments, format_shell_command(arguments));
  }

  void run_program(const Action& action, const Arguments& arguments, const std::string& line) {
    const Arguments environment{
        "TESTSRC=" + fs::path(test_.path).parent_path().string(), "TESTROOT=" + suite_.directory.string(),
        "CXX=" + format_shell_command(suite_.compiler), "CXXFLAGS=" + format_shell_command(suite_.flags)};
    if (!has_exported_) reproduction_script += "\n  export " + format_shell_command(environment);
    has_exported_ = true;
    append_to_script(
        "\"$work\"",
        line + (action.reference ? fmt::format(" >.output {} diff --strip-trailing-cr {} .output",
                                               action.must_fail ? ";" : "&&",
                                               quote_shell_argument(action.reference->string()))
                                 : ""));
    const ProcessOutcome outcome = run_command(
        {arguments, working_directory_, environment, action.timeout, action.reference || action.match});
    const ProcessResult& result = outcome ? *outcome : outcome.error().partial_result;
    for (const std::string* text : {&result.output, &result.error_output})
      std::fwrite(text->data(), 1, text->size(), stdout);
    if (!outcome) throw_error(fmt::format("The process {}.", outcome.error().message));
    if (result.wait_status != 0 && !action.must_fail)
      throw_failure(fmt::format("The process {}.", format_wait_status(result.wait_status)));
    if (action.kind == Kind::shell && result.wait_status == W_EXITCODE(127, 0))
      throw_error("A command was not found (exit code 127), which does not count as the expected failure.");
    if (result.wait_status == 0 && action.must_fail)
      throw_failure("The process exited with code 0, but must fail.");
    check_output(action, result.output, result.output + result.error_output);
  }

  static void check_output(const Action& action, const std::string& compared_output,
                           const std::string& searched_output) {
    if (action.match && !absl::StrContains(searched_output, *action.match))
      throw_failure(fmt::format("The output does not contain \"{}\".", *action.match));
    if (!action.reference) return;
    const std::string expected = normalize_newlines(read_file(*action.reference));
    if (const std::string actual = normalize_newlines(compared_output); actual != expected)
      throw_failure(fmt::format("The output differs from {} {}", action.reference->string(),
                                format_first_difference(expected, actual)));
  }

  const FileTest& test_;
  const SuiteConfig& suite_;
  fs::path working_directory_ = temp_dir();
  fs::path cache_directory_;
  std::vector<ObjectFile> objects_;
  int object_count_ = 0;
  std::string script_directory_;
  bool has_exported_ = false;
};

}  // namespace

void run_file_test(const FileTest& test, const fs::path& cache_directory) {
  ActionRunner runner(test, cache_directory);
  try {
    try {
      runner.run_actions();
    } catch (const std::runtime_error& error) {
      throw_error(error.what());
    }
  } catch (const TestStopped& stop) {
    const std::string message =
        fmt::format("{}: {}{}{}", runner.title, stop.message,
                    runner.reproduction_script.empty() ? "" : "\nWithout sooner:\n  work=$(mktemp -d)",
                    runner.reproduction_script);
    record_event(ProblemFound{stop.kind, message, {test.path, test.line}});
  }
}

}  // namespace sooner::filetests
