// Annotations for GitHub Actions.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <filesystem>

#include "lib/report/reporters.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

/// GitHub shows at most this many errors, and this many warnings, for a step.
constexpr std::size_t max_annotation_count = 10;

std::string escape_message(std::string_view text) {
  return absl::StrReplaceAll(escape_control_characters(text), {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}

std::string escape_property(std::string_view text) {
  return absl::StrReplaceAll(escape_message(text), {{":", "%3A"}, {",", "%2C"}});
}

/// Returns the location of the first problem, which is closer to the fault, or else that of the test.
SourceLocation get_location(const TestFinished& result) {
  if (!result.problems.empty() && result.problems.front().line > 0)
    return result.problems.front().get_location();
  return result.test->declaration->location;
}

/// Returns the path of the source `file` in the repository, by which GitHub knows it. A relative `file`
/// starts at the compiler's working directory, which is not recorded, so the likely directories are tried.
std::string find_repository_path(std::string_view file) {
  const fs::path workspace = get_environment_variable("GITHUB_WORKSPACE");
  if (workspace.empty()) return std::string(file);
  std::error_code ignored;
  std::vector<fs::path> candidates{file};
  for (fs::path path = fs::read_symlink("/proc/self/exe", ignored); path.has_relative_path();) {
    path = path.parent_path();
    candidates.push_back(path / file);
  }
  std::string_view suffix = file;
  while (suffix.starts_with("../")) suffix.remove_prefix(3);
  candidates.push_back(workspace / suffix);

  for (const fs::path& candidate : candidates) {
    const fs::path relative_path =
        fs::exists(candidate, ignored) ? fs::relative(candidate, workspace, ignored) : "";
    if (!relative_path.empty() && *relative_path.begin() != "..") return relative_path;
  }
  return std::string(file);
}

class GitHubReport final : public Listener {
 public:
  explicit GitHubReport(OutputStream out) : out_(std::move(out)) {}

  void on(const TestFinished& result) override {
    if (is_failure_or_error(result.verdict))
      add_error(result.test->name, get_location(result), result.message);
    if (result.is_order_dependent) add_warning(result, "is order-dependent", result.note);
    if (result.is_flaky) add_warning(result, "is flaky", result.message);
  }

  void on(const RunFailed& failure) override { add_error("A failure " + failure.where, {}, failure.message); }

  void on(const RunFinished& event) override {
    if (event.is_failed_by_flakiness) add_error("A test was flaky", {}, "--fail-on-flaky is set.");
    if (event.exit_code != 0 && error_count_ == 0)
      add_error("The run was interrupted", {}, "The run was stopped by " + event.stopped_by + ".");
    if (error_count_ > max_annotation_count) {
      out_.write(format_annotation(
          "error", fmt::format("{} more failed or errored", error_count_ - max_annotation_count + 1), {},
          overflow_titles_));
    } else {
      out_.write(deferred_annotation_);
    }
    out_.write(
        fmt::format("{} passed, {} failed or errored\n", event.get_count(Verdict::passed), error_count_));
    out_.publish();
  }

  void flush() override { out_.flush(); }

 private:
  static std::string format_annotation(std::string_view kind, std::string_view title, SourceLocation location,
                                       std::string_view message) {
    const auto [file, line] = location;
    return fmt::format(
        "::{} {}title={}::{}\n", kind,
        line > 0 ? fmt::format("file={},line={},", escape_property(find_repository_path(file)), line) : "",
        escape_property(title), escape_message(message));
  }

  void add_warning(const TestFinished& result, std::string_view description, std::string_view message) {
    ++warning_count_;
    if (warning_count_ > max_annotation_count) return;
    out_.write(format_annotation("warning", fmt::format("{} {}", result.test->name, description),
                                 get_location(result), message));
  }

  /// Writes an error annotation. The last one that GitHub would show is deferred until the run finishes,
  /// because a list of titles replaces it if more errors follow.
  void add_error(std::string_view title, SourceLocation location, std::string_view message) {
    constexpr std::size_t max_list_size = 4000;
    ++error_count_;
    if (error_count_ < max_annotation_count) {
      out_.write(format_annotation("error", title, location, message));
      return;
    }
    if (error_count_ == max_annotation_count)
      deferred_annotation_ = format_annotation("error", title, location, message);
    if (overflow_titles_.size() < max_list_size) overflow_titles_ += concat(title, '\n');
  }

  OutputStream out_;
  std::size_t error_count_ = 0;
  std::size_t warning_count_ = 0;
  std::string deferred_annotation_;
  std::string overflow_titles_;
};

}  // namespace

std::unique_ptr<Listener> make_github(OutputStream out, const Selection& /*tests*/,
                                      const ReportSettings& /*settings*/) {
  return std::make_unique<GitHubReport>(std::move(out));
}

}  // namespace sooner
