// Boost.Test. Its XML log is empty after a crash, so the results are read from its console log.
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <ranges>

#include "lib/sources/frameworks/drivers.hpp"
#include "lib/sources/frameworks/line_parser.hpp"

namespace sooner {
namespace {

using Kind = FrameworkEvent::Kind;
using Strings = std::vector<std::string>;

/// Returns the text of `line` between `prefix` and the next `terminator`.
std::optional<std::string> find_between(std::string_view line, std::string_view prefix,
                                        std::string_view terminator) {
  const std::size_t start = line.find(prefix);
  if (start == line.npos) return std::nullopt;
  line.remove_prefix(start + prefix.size());
  return std::string(line.substr(0, line.find(terminator)));
}

/// Parses "FILE(LINE)".
Problem parse_boost_location(std::string_view text) {
  const std::size_t parenthesis = text.rfind('(');
  if (parenthesis == text.npos) return {};
  const int line = std::atoi(std::string(text.substr(parenthesis + 1)).c_str());
  return {.file = line > 0 ? std::string(text.substr(0, parenthesis)) : "", .line = line};
}

class Parser final : public LineParser {
 public:
  Parser(std::span<const ListedTest> tests, std::span<const std::size_t> indexes)
      : LineParser(tests, indexes, [](const ListedTest& test) { return test.id; }), tests_(tests) {}

  std::optional<FrameworkEvent> take_unfinished_test() override { return test_; }

 private:
  void parse_line(std::string_view line, std::vector<FrameworkEvent>& events) override {
    // A test may lower the log level, and then only this summary shows that the run has ended.
    if (line.starts_with("*** No errors detected") ||
        (line.starts_with("*** ") && line.contains(" detected ") && line.contains("test module"))) {
      test_.reset();
      events.push_back({Kind::run_ended});
    } else if (test_) {
      parse_test_line(line, events);
    } else if (line.contains("Entering test module \"")) {
      events.push_back({Kind::run_started});
    } else if (line.contains("Leaving test module \"")) {
      events.push_back({Kind::run_ended});
    } else if (const auto suite = find_between(line, "Entering test suite \"", "\"")) {
      suites_.push_back(*suite + '/');
    } else if (line.contains("Leaving test suite \"") && !suites_.empty()) {
      suites_.pop_back();
    } else if (const auto name = find_between(line, "Entering test case \"", "\"")) {
      const std::string path = absl::StrJoin(suites_, "") + *name;
      test_ = start_test(path, path);
      events.push_back(*test_);
      test_->kind = Kind::test_ended;
      error_count_ = 0;
    } else if (const auto path = find_between(line, "Test case \"", "\" is skipped");
               path && line.contains("\" is skipped")) {
      FrameworkEvent& event = events.emplace_back(start_test(*path, *path));
      event.kind = Kind::test_ended;
      event.verdict = Verdict::skipped;
      event.problems.push_back({.message = find_between(line, "\" is skipped because ", "\n").value_or("")});
    }
  }

  void parse_test_line(std::string_view line, std::vector<FrameworkEvent>& events) {
    if (line.contains(concat("Leaving test case \"", test_->name.substr(test_->name.rfind('/') + 1), '"'))) {
      const bool is_listed = test_->test_index != FrameworkEvent::unlisted;
      const std::size_t allowed_count = is_listed ? tests_[test_->test_index].expected_failure_count : 0;
      test_->verdict = error_count_ > allowed_count ? Verdict::failed : Verdict::passed;
      if (test_->verdict == Verdict::passed) test_->problems.clear();
      if (const auto time = find_between(line, "; testing time: ", "\n")) {
        const std::chrono::microseconds duration(std::clamp(std::atoll(time->c_str()), 0LL, 1LL << 40));
        test_->duration = time->ends_with("ms") ? duration * 1000 : duration;
      }
      events.push_back(*std::exchange(test_, std::nullopt));
      return;
    }
    const std::string marker = concat("error: in \"", test_->name, "\": ");
    if (const std::size_t offset = line.find(marker); offset != line.npos) {
      ++error_count_;
      if (test_->problems.size() >= max_problem_count) return;
      Problem& problem = test_->problems.emplace_back(parse_boost_location(line.substr(0, offset)));
      problem.kind = ProblemKind::failed_check;
      problem.message = line.substr(offset + marker.size());
    } else if (!line.ends_with(" did not check any assertions")) {
      append_bounded(test_->output, line);
    }
  }

  std::span<const ListedTest> tests_;
  /// The names of the suites that have been entered, each followed by '/'.
  Strings suites_;
  std::optional<FrameworkEvent> test_;
  std::size_t error_count_ = 0;
};

/// `label` is NAME|FILE(LINE), and then perhaps further fields. `suite` is empty or ends with '/'.
ListedTest parse_label(const std::string& label, const std::string& suite) {
  const std::vector<std::string> fields = absl::StrSplit(label, '|');
  const Problem location = parse_boost_location(fields.size() > 1 ? fields[1] : "");
  ListedTest test{.name = suite + fields.front(),
                  .id = suite + fields.front(),
                  .file = location.file,
                  .line = location.line};
  if (!suite.empty()) {
    test.suite_name_size = suite.size() - 1;
    test.name[test.suite_name_size] = '.';
  }
  test.tags = absl::StrSplit(find_between(label, "|labels:", "|").value_or(""), " @", absl::SkipEmpty());
  test.expected_failure_count =
      std::strtoul(find_between(label, "|expected failures=", "|").value_or("").c_str(), nullptr, 10);
  return test;
}

bool is_log_flag(std::string_view argument) {
  return argument.starts_with("--log_level=") || argument.starts_with("--color_output");
}

class BoostTestDriver final : public Driver {
 public:
  [[nodiscard]] std::string_view get_name() const override { return "Boost.Test"; }

  [[nodiscard]] bool recognizes(const ElfFile& binary) const override {
    return contains_text(binary, "9ut_detail24auto_test_unit_registrar") ||
           contains_text(binary, "BOOST_TEST_LIST_CONTENT");
  }

  /// The listing does not obey a filter, so an entry with one is one test.
  [[nodiscard]] bool supports(const CallContext& context) const override {
    const auto is_supported = [](std::string_view argument) {
      return is_log_flag(argument) || argument.starts_with("--report_level=") ||
             argument.starts_with("--catch_system_errors=") || argument.starts_with("--build_info");
    };
    const auto is_set = [&](const char* name) { return !get_variable(context, name).empty(); };
    return std::ranges::all_of(context.arguments | std::views::take_while(
                                                       [](const std::string& text) { return text != "--"; }),
                               is_supported) &&
           std::ranges::none_of(
               std::array{"BOOST_TEST_RUN_FILTERS", "BOOST_TEST_LOGGER", "BOOST_TEST_LOG_FORMAT",
                          "BOOST_TEST_LOG_SINK", "BOOST_TEST_OUTPUT_FORMAT"},
               is_set);
  }

  [[nodiscard]] FrameworkCall make_list_call(const CallContext& context) const override {
    return make_call(context, {"--list_content=DOT"});
  }

  /// The listing has a line for each unit. Those of a suite follow it, between two lines with braces.
  [[nodiscard]] std::optional<std::vector<ListedTest>> parse_listing(const CallContext& /*context*/,
                                                                     std::string_view listing,
                                                                     int wait_status) const override {
    const std::size_t start = listing.find("digraph G {");
    if (wait_status != 0 || start == listing.npos) return std::nullopt;
    std::vector<ListedTest> tests;
    Strings suites;
    for (const auto line_range : listing.substr(start) | std::views::split('\n')) {
      const std::string_view line(line_range);
      if (const auto label = find_between(line, ",label=\"", "\"];")) {
        tests.push_back(parse_label(*label, suites.empty() ? "" : suites.back()));
        tests.back().is_disabled = !line.contains(",color=green,");
      } else if (line == "{" && !tests.empty()) {
        // The name of the module is not a part of any path.
        suites.push_back(suites.empty() ? "" : tests.back().id + '/');
        tests.pop_back();
      } else if (line == "}") {
        if (suites.empty()) return tests;
        suites.pop_back();
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] FrameworkCall make_whole_call(const CallContext& context) const override {
    return make_call(context, {});
  }

  [[nodiscard]] std::optional<FrameworkCall> make_subset_call(
      const CallContext& context, std::span<const ListedTest> tests,
      std::span<const std::size_t> indexes) const override {
    Strings flags;
    for (const std::size_t index : indexes) {
      if (tests[index].id.find_first_of(",:*@!+") != std::string::npos) return std::nullopt;
      flags.push_back("--run_test=" + tests[index].id);
    }
    return make_call(context, flags);
  }

  [[nodiscard]] std::unique_ptr<ReportParser> make_parser(
      std::span<const ListedTest> tests, std::span<const std::size_t> indexes) const override {
    return std::make_unique<Parser>(tests, indexes);
  }

 private:
  /// The entry's arguments come last, because those after "--" are the program's own.
  static FrameworkCall make_call(const CallContext& context, Strings flags) {
    flags.append_range(Strings{"--log_level=test_suite", "--color_output=no"});
    flags.append_range(context.arguments | std::views::filter(std::not_fn(is_log_flag)));
    return {std::move(flags)};
  }
};

}  // namespace

const Driver& get_boost_test_driver() {
  static const BoostTestDriver driver;
  return driver;
}

}  // namespace sooner
