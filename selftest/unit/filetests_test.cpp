// Direct tests of the parsers of file tests.
#include <sys/wait.h>
#include <sooner/sooner.hpp>
#include <utility>

#include "lib/sources/test_files/diagnostics.hpp"
#include "lib/sources/test_files/file_test.hpp"

using namespace sooner::filetests;
using namespace std::chrono_literals;

namespace {

using Lines = std::vector<std::string>;

constexpr int exit_code_1 = W_EXITCODE(1, 0);

/// Returns "LINE NAME TEXT" for each tag in `text`.
Lines format_tags(std::string_view text, bool is_script = false) {
  Lines lines;
  for (const std::vector<Tag>& tags : parse_descriptions(text, is_script)) {
    for (const Tag& tag : tags) lines.push_back(std::to_string(tag.line) + ' ' + tag.name + tag.text);
  }
  return lines;
}

/// Evaluates `requirement` for GCC 9 with C++17 on x86-64 Linux.
bool evaluate_for_gcc(std::string_view requirement) {
  return evaluate_requirement(requirement, [](PlatformProperty property) {
    return std::array{"linux", "x86_64", "gcc", "9", "17"}.at(std::to_underlying(property));
  });
}

/// Returns the test of a file t.cpp whose first line is a @test, and whose second line has `tags`.
FileTest parse_test(const std::string& tags) {
  const std::filesystem::path directory = sooner::temp_dir();
  FileTest test{std::make_shared<SuiteConfig>(SuiteConfig{directory, {"c++"}, {}, {"slow"}}),
                directory / "t.cpp", "t"};
  apply_tags(test, parse_descriptions("// @test\n// " + tags, false).at(0));
  return test;
}

}  // namespace

TEST(CommentParser, joins_continuation_lines_until_an_empty_line) {
  CHECK_EQ(format_tags("/* @test\n * @RUN main a\n *  b\n *\n * prose\n */"),
           Lines{"1 test", "2 run main a b"});
}

TEST(CommentParser, reads_only_leading_comments_in_the_syntax_of_the_file) {
  CHECK_EQ(format_tags("#!/bin/sh\n# @test\necho\n# @bug 1", true), Lines{"2 test"});
  CHECK_EQ(format_tags("# @test"), Lines{});
  CHECK_EQ(format_tags(""), Lines{});
}

TEST(CommentParser, marks_a_tag_outside_a_description_as_an_error) {
  const auto descriptions = parse_descriptions("/* @author A */ /* @test */ /* @run main */", false);
  REQUIRE_EQ(descriptions.size(), 1);
  REQUIRE_EQ(descriptions[0].size(), 2);
  CHECK(!descriptions[0][0].error);
  CHECK_EQ(descriptions[0][1].error.value_or(""), "@run must follow a @test in the same comment");
}

TEST(CommentParser, stops_with_an_error_after_1000_tags) {
  std::string text = "// @test\n";
  for (int index = 0; index < 1100; ++index) text += "// @bug 1\n";
  const std::vector<Tag> tags = parse_descriptions(text, false).at(0);
  REQUIRE_EQ(tags.size(), 1001);
  CHECK(!tags[999].error);
  CHECK(tags[1000].error.has_value());
}

TEST(ArgumentSplitting, preserves_quoted_whitespace_and_empty_arguments) {
  CHECK_EQ(split_arguments(" a\t'b \"c'd \"\" e\\ f "), Arguments{"a", "b \"cd", "", "e\\", "f"});
  CHECK_EQ(split_arguments("  "), Arguments{});
}

TEST(ArgumentSplitting, rejects_an_unclosed_quote) {
  CHECK_THROWS_AS(split_arguments("a 'b"), std::runtime_error);
}

TEST(Requirements, bind_conjunction_more_tightly_than_disjunction) {
  CHECK(evaluate_for_gcc("os == linux | os == mac & compiler == clang"));
  CHECK(!evaluate_for_gcc("(os == linux || os == mac) && compiler == clang"));
  CHECK(evaluate_for_gcc("!(os != linux) & os.arch == AMD64"));
}

TEST(Requirements, compare_versions_as_numbers_and_standards_as_years) {
  CHECK(evaluate_for_gcc("compiler.version < 10 & std > 98 & std >= c++17 & std <= 2017"));
  CHECK(!evaluate_for_gcc("std < 17 | std > 17 | std != 17"));
}

TEST(Requirements, reject_invalid_expressions) {
  for (const char* requirement : {"", "os", "os < linux", "os == linx", "jdk > 8", "(std > 11", "std > x",
                                  "std > 11 )", "os == linux | std == 202002"}) {
    INFO(requirement);
    CHECK_THROWS_AS(evaluate_for_gcc(requirement), std::runtime_error);
  }
  CHECK_THROWS_AS(evaluate_for_gcc(std::string(101, '!') + "os == linux"), std::runtime_error);
}

TEST(FileTags, set_metadata_and_default_to_running_main) {
  const FileTest test = parse_test("@key slow @bug 1, 2");
  CHECK_EQ(test.metadata.error, "");
  CHECK_EQ(test.metadata.tags, std::vector<std::string_view>{"slow"});
  CHECK_EQ(test.metadata.bugs, std::vector<std::string_view>{"1", "2"});
  REQUIRE_EQ(test.actions.size(), 1);
  CHECK(test.actions[0].kind == Action::Kind::main);
}

TEST(FileTags, parse_action_options_whose_values_contain_slashes) {
  const Action action = parse_test("@run main/match=a/b/timeout=1.5/fail x 'y z'").actions.at(0);
  CHECK_EQ(action.match.value_or(""), "a/b");
  CHECK_EQ(action.timeout, 1500ms);
  CHECK(action.must_fail);
  CHECK_EQ(action.arguments, Arguments{"x", "y z"});
}

TEST(FileTags, report_an_invalid_tag_with_its_line_despite_ignore) {
  for (const std::string tag :
       {"@key fast", "@run main/timeout=-1", "@run main /fail", "@build absent.cpp", "@rnu", "@run java"}) {
    INFO(tag);
    const FileTest test = parse_test(tag + "\n// @ignore");
    CHECK(test.metadata.error.starts_with(test.path + ":2: "));
    CHECK(!test.metadata.disabled);
  }
}

TEST(CompilerDiagnostics, omit_file_names_quoted_source_and_colours) {
  CHECK_EQ(extract_messages(
               "t.cpp:1:2: \033[31merror: \033[mbad\n    1 | // x: error: quoted\n      | ^\n  • nested\n"),
           "error: bad\nnote: nested\n");
}

TEST(CompilerDiagnostics, distinguish_a_rejection_from_a_compiler_failure) {
  CHECK(!get_compiler_failure(0, "", false));
  CHECK(!get_compiler_failure(exit_code_1, "t.cpp:1:2: error: bad\n", false));
  CHECK(get_compiler_failure(SIGSEGV, "t.cpp:1:2: error: bad\n", false).has_value());
  for (const char* output : {"", "g++: error: unrecognized option", "t.cpp:1:2: internal compiler error: x",
                             "t.cpp:1:2: sorry, unimplemented: x"}) {
    INFO(output);
    CHECK(get_compiler_failure(exit_code_1, output, false).has_value());
  }
}

TEST(CompilerDiagnostics, count_a_missing_header_as_a_rejection_only_if_expected) {
  const std::string output = "t.cpp:1:10: fatal error: x.h: No such file or directory\n";
  CHECK(get_compiler_failure(exit_code_1, output, false).has_value());
  CHECK(!get_compiler_failure(exit_code_1, output, true));
}

TEST(CompilerDiagnostics, derive_properties_from_predefined_macros) {
  const std::string macros = "#define __GNUC__ 4\n#define __clang_major__ 14\n#define __cplusplus 202101L\n";
  CHECK_EQ(get_compiler_property(PlatformProperty::compiler, macros), "clang");
  CHECK_EQ(get_compiler_property(PlatformProperty::compiler_version, macros), "14");
  CHECK_EQ(get_compiler_property(PlatformProperty::standard, macros), "23");
}
