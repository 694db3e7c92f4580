// GoogleTest. Its XML report comes only at the end, so the results are read from its console output.
#include <pugixml.hpp>
#include <ranges>

#include "lib/sources/frameworks/drivers.hpp"
#include "lib/sources/frameworks/line_parser.hpp"

namespace sooner {
namespace {

using Kind = FrameworkEvent::Kind;

std::string get_name(const ListedTest& test) { return test.name; }

/// Returns the text after `marker` in `line`. A test may have printed before it, with no newline.
std::optional<std::string_view> find_text_after(std::string_view line, std::string_view marker) {
  const std::size_t offset = line.rfind(marker);
  if (offset == line.npos) return std::nullopt;
  return line.substr(offset + marker.size());
}

class Parser final : public LineParser {
 public:
  Parser(std::span<const ListedTest> tests, std::span<const std::size_t> indexes)
      : LineParser(tests, indexes, get_name) {}

  std::optional<FrameworkEvent> take_unfinished_test() override {
    if (test_ && !get_partial_line().empty()) add_output(get_partial_line());
    return test_;
  }

 private:
  void parse_line(std::string_view line, std::vector<FrameworkEvent>& events) override {
    if (test_) {
      if (!end_test(line, events)) add_output(line);
    } else if (const auto name = find_text_after(line, "[ RUN      ] ")) {
      test_ = start_test(std::string(*name), std::string(*name));
      events.push_back(*test_);
      test_->kind = Kind::test_ended;
      is_in_message_ = false;
      if (!suite_.first_test) suite_.first_test = test_;
    } else if (line.contains("[----------] ")) {
      end_suite(events);
    } else if (const auto text = find_text_after(line, "[==========] ")) {
      events.push_back({text->starts_with("Running") ? Kind::run_started : Kind::run_ended});
    } else {
      append_bounded(suite_.output, line);
    }
  }

  /// A failure in SetUpTestSuite or TearDownTestSuite goes to the first test of the suite.
  void end_suite(std::vector<FrameworkEvent>& events) {
    Suite suite = std::exchange(suite_, {});
    if (!suite.first_test || !suite.output.contains(": Failure\n")) return;
    suite.first_test->verdict = Verdict::failed;
    suite.output.erase(suite.output.find_last_not_of('\n') + 1);
    suite.first_test->problems = {
        {ProblemKind::fault, "In SetUpTestSuite or TearDownTestSuite:\n" + suite.output}};
    events.push_back(*suite.first_test);
  }

  /// Returns whether `line` has the result of the running test. That of any other test is only output.
  bool end_test(std::string_view line, std::vector<FrameworkEvent>& events) {
    constexpr std::array<std::pair<std::string_view, Verdict>, 3> markers{
        {{"[       OK ] ", Verdict::passed},
         {"[  FAILED  ] ", Verdict::failed},
         {"[  SKIPPED ] ", Verdict::skipped}}};
    for (const auto& [marker, verdict] : markers) {
      const std::optional<std::string_view> rest = find_text_after(line, concat(marker, test_->name));
      if (!rest || !(rest->empty() || rest->starts_with(' ') || rest->starts_with(','))) continue;
      if (const std::size_t offset = line.rfind(marker); offset > 0) add_output(line.substr(0, offset));
      test_->verdict = verdict;
      std::uint32_t milliseconds = 0;
      if (const auto time = find_text_after(*rest, " ("); time && rest->ends_with(" ms)")) {
        std::from_chars(time->data(), time->data() + time->size(), milliseconds);
        test_->duration = std::chrono::milliseconds(milliseconds);
      }
      for (Problem& problem : test_->problems)
        problem.message.erase(problem.message.find_last_not_of('\n') + 1);
      events.push_back(*std::exchange(test_, std::nullopt));
      return true;
    }
    return false;
  }

  /// The console does not mark the end of a failure's message, so that extends to the next failure.
  void add_output(std::string_view line) {
    std::vector<Problem>& problems = test_->problems;
    if ((line.ends_with(": Failure") || line.ends_with(": Skipped")) && problems.size() < max_problem_count) {
      const SourceLocation location = parse_location(line.substr(0, line.rfind(':')));
      problems.push_back({ProblemKind::failed_check, "", location.line > 0 ? std::string(location.file) : "",
                          location.line});
      is_in_message_ = true;
    } else {
      append_bounded(is_in_message_ ? problems.back().message : test_->output, line);
    }
  }

  struct Suite {
    std::optional<FrameworkEvent> first_test;
    /// What has been printed outside its tests.
    std::string output;
  };

  Suite suite_;
  std::optional<FrameworkEvent> test_;
  bool is_in_message_ = false;
};

ListedTest make_listed_test(const std::string& suite, pugi::xml_node node, bool runs_disabled_tests) {
  const std::string name = node.attribute("name").value();
  ListedTest test{.name = concat(suite, '.', name),
                  .suite_name_size = suite.size(),
                  .file = node.attribute("file").value(),
                  .line = node.attribute("line").as_int()};
  test.is_disabled = !runs_disabled_tests && concat('/', suite, '/', name).contains("/DISABLED_");
  if (const pugi::xml_attribute type = node.attribute("type_param"))
    test.parameters.push_back({"type", type.value()});
  if (const pugi::xml_attribute value = node.attribute("value_param"))
    test.parameters.push_back({"value", value.value()});
  if (!test.parameters.empty()) {
    test.family_suite_name = node.attribute("type_param") ? suite.substr(0, suite.rfind('/')) : suite;
    test.family_name = name.substr(0, name.find('/'));
  }
  return test;
}

class GoogleTestDriver final : public Driver {
 public:
  [[nodiscard]] std::string_view get_name() const override { return "GoogleTest"; }

  /// Only a declared test instantiates one of these factories.
  [[nodiscard]] bool recognizes(const ElfFile& binary) const override {
    return contains_text(binary, "7testing8internal15TestFactoryImplI") ||
           contains_text(binary, "7testing8internal24ParameterizedTestFactoryI");
  }

  [[nodiscard]] bool supports(const CallContext& context) const override {
    for (const std::string& argument : context.arguments) {
      if (argument.starts_with("--gtest_filter=") && argument.find_first_of("*?:-", 2) == argument.npos)
        return false;
      if (argument.starts_with("--gtest_list_tests") || argument.starts_with("--gtest_flagfile") ||
          argument == "--")
        return false;
    }
    return get_variable(context, "GTEST_TOTAL_SHARDS").empty() &&
           get_variable(context, "GTEST_FLAGFILE").empty();
  }

  [[nodiscard]] FrameworkCall make_list_call(const CallContext& context) const override {
    FrameworkCall call{.arguments = {std::from_range, context.arguments},
                       // If `main` ignores its arguments, this keeps it from running the tests.
                       .environment_variables = {"GTEST_REPEAT=0"},
                       .report_path = context.directory + "/listing.xml"};
    call.arguments.append_range(
        std::array<std::string, 2>{"--gtest_list_tests", "--gtest_output=xml:" + call.report_path});
    return call;
  }

  [[nodiscard]] std::optional<std::vector<ListedTest>> parse_listing(const CallContext& context,
                                                                     std::string_view listing,
                                                                     int wait_status) const override {
    pugi::xml_document document;
    if (wait_status != 0 || !document.load_buffer(listing.data(), listing.size())) return std::nullopt;
    const pugi::xml_node root = document.child("testsuites");
    // Only the report of a run counts failures.
    if (!root || root.attribute("failures")) return std::nullopt;
    const std::string variable = get_variable(context, "GTEST_ALSO_RUN_DISABLED_TESTS");
    const bool runs_disabled_tests = (!variable.empty() && variable != "0") ||
                                     std::ranges::any_of(context.arguments, [](const std::string& argument) {
                                       return argument.starts_with("--gtest_also_run_disabled_tests");
                                     });
    std::vector<ListedTest> tests;
    for (const pugi::xml_node suite : root.children("testsuite")) {
      for (const pugi::xml_node test : suite.children("testcase"))
        tests.push_back(make_listed_test(suite.attribute("name").value(), test, runs_disabled_tests));
    }
    return tests;
  }

  [[nodiscard]] FrameworkCall make_whole_call(const CallContext& context) const override {
    FrameworkCall call{.arguments = {std::from_range, context.arguments},
                       .premature_exit_path = context.directory + "/running"};
    std::erase_if(call.arguments,
                  [](const std::string& argument) { return argument.starts_with("--gtest_brief"); });
    call.environment_variables = {"GTEST_BRIEF", "TEST_PREMATURE_EXIT_FILE=" + call.premature_exit_path};
    return call;
  }

  [[nodiscard]] std::optional<FrameworkCall> make_subset_call(
      const CallContext& context, std::span<const ListedTest> tests,
      std::span<const std::size_t> indexes) const override {
    std::string flags = "--gtest_output=\n--gtest_filter=";
    for (const std::size_t index : indexes) {
      if (tests[index].name.find_first_of(":-*?\n") != std::string::npos) return std::nullopt;
      flags += concat(tests[index].name, index == indexes.back() ? '\n' : ':');
    }
    FrameworkCall call = make_whole_call(context);
    call.input_files = {{context.directory + "/flags", flags}};
    call.arguments.push_back("--gtest_flagfile=" + call.input_files.front().first);
    return call;
  }

  [[nodiscard]] std::unique_ptr<ReportParser> make_parser(
      std::span<const ListedTest> tests, std::span<const std::size_t> indexes) const override {
    return std::make_unique<Parser>(tests, indexes);
  }

  [[nodiscard]] std::optional<std::string> find_unfinished_test(std::string_view output) const override {
    // The output may lack its middle, so only the last test that has started can be judged.
    const std::size_t offset = output.rfind("[ RUN      ] ");
    if (offset == output.npos || output.substr(offset).contains("[==========] ")) return std::nullopt;
    Parser parser({}, {});
    std::vector<FrameworkEvent> events;
    parser.parse(output.substr(offset), events);
    return parser.take_unfinished_test().transform([](const FrameworkEvent& test) { return test.name; });
  }
};

}  // namespace

const Driver& get_googletest_driver() {
  static const GoogleTestDriver driver;
  return driver;
}

}  // namespace sooner
