#include "lib/impact/bug_history.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <map>

#include "lib/process/subprocess.hpp"
#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"

namespace sooner::impact {
namespace {

using Strings = std::vector<std::string>;

/// Runs git in `directory` and returns its standard output. If git fails, throws a usage error that starts
/// with `error_message`.
std::string run_git(const std::string& directory, const Strings& arguments, std::string_view error_message) {
  Strings command{"git",     "-C",
                  directory, "--literal-pathspecs",
                  "-c",      "log.showSignature=false",
                  "-c",      "log.follow=false"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessOutcome outcome = run_command({command});
  if (outcome && outcome->wait_status == 0) return outcome->output;
  const std::string reason = outcome ? outcome->error_output.substr(0, outcome->error_output.find('\n'))
                                     : "git could not be started.";
  throw UsageError(fmt::format("{}{}{}", error_message, reason.empty() ? "." : ": ", reason));
}

std::string strip_newline(std::string line) {
  if (line.ends_with('\n')) line.pop_back();
  return line;
}

Strings split_at_nuls(const std::string& text) { return absl::StrSplit(text, '\0', absl::SkipEmpty()); }

/// Returns whether `message` contains `bug` as a whole token. Bug 12 matches "#12" and "PROJ-12", but not
/// "123" or "1.12".
bool mentions_bug(std::string_view message, std::string_view bug) {
  const auto continues_token = [&](std::size_t offset, int direction) {
    const auto matches_at = [&](std::size_t index, auto predicate) {
      return index < message.size() && predicate(message[index]);
    };
    return matches_at(offset, absl::ascii_isalnum) || (offset < message.size() && message[offset] == '.' &&
                                                       matches_at(offset + direction, absl::ascii_isdigit));
  };
  if (bug.empty()) return false;
  for (std::size_t offset = message.find(bug); offset != std::string_view::npos;
       offset = message.find(bug, offset + 1)) {
    if (!continues_token(offset - 1, -1) && !continues_token(offset + bug.size(), 1)) return true;
  }
  return false;
}

/// Fills in the empty values of `reasons`, which is keyed by bug, from `log`. Each commit in `log` is \1, its
/// hash, a newline and its message, followed by its files. Each of these fields ends in NUL.
void parse_log(const std::string& log, std::map<std::string_view, std::string>& reasons) {
  const Strings fields = split_at_nuls(log);
  for (std::size_t i = 0; i + 1 < fields.size(); ++i) {
    const std::string& commit = fields[i];
    if (!commit.starts_with('\1') || fields[i + 1].starts_with('\1')) continue;
    const std::size_t hash_end = commit.find('\n');
    const std::string message = absl::AsciiStrToLower(commit.substr(hash_end));
    for (auto& [bug, reason] : reasons) {
      if (!reason.empty() || !mentions_bug(message, absl::AsciiStrToLower(std::string(bug)))) continue;
      reason =
          escape_to_single_line(fmt::format("changed: {}, whose commit {} names bug {}",
                                            fields[i + 1].substr(1), commit.substr(1, hash_end - 1), bug));
    }
  }
}

}  // namespace

std::vector<std::string> find_past_bugs(const Selection& tests, const std::string& revision) {
  const std::string root = strip_newline(run_git(
      ".", {"rev-parse", "--show-toplevel"}, "--since needs git, and a working directory in a repository"));
  const std::string commit = strip_newline(
      run_git(root, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"},
              fmt::format("--since: the repository at {} has no revision '{}'", root, revision)));
  const Strings files =
      split_at_nuls(run_git(root, {"diff", "--name-only", "--no-renames", "-z", commit, "--"},
                            "--since cannot list the changed files"));

  std::map<std::string_view, std::string> reasons;
  for (const TestInfo* test : tests) {
    for (const std::string_view bug : test->metadata->bugs) reasons[bug];
  }
  // The length of a command line is limited.
  constexpr std::size_t max_files_per_command = 2000;
  for (std::size_t first = 0; first < files.size() && !reasons.empty(); first += max_files_per_command) {
    Strings arguments{"log",  "-z",   "--name-only", "--no-renames", "--format=%x01%h%n%B",
                      commit, "HEAD", "--"};
    for (std::size_t i = first; i < std::min(first + max_files_per_command, files.size()); ++i)
      arguments.push_back(files[i]);
    parse_log(run_git(root, arguments, "--since cannot read the log"), reasons);
  }

  std::vector<std::string> test_reasons(tests.size());
  for (TestId test = 0; test < tests.size(); ++test) {
    for (const std::string_view bug : tests[test]->metadata->bugs) {
      if (test_reasons[test].empty()) test_reasons[test] = reasons[bug];
    }
  }
  return test_reasons;
}

}  // namespace sooner::impact
