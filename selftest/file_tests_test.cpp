// sooner run, on files that describe their own tests.
#include "selftest/harness.hpp"

namespace {

TEST_FIXTURE(Files) {
  SET_UP() {  // The directory name contains characters that need quoting.
    run_checked(R"(mkdir "it's a \"\$uite\" #1" && ln -s it* suite && touch suite/TEST.ROOT)");
    write_file("counting", "#!/bin/sh\necho \"$@\" >>" + std::string(sooner::temp_dir()) +
                               "/calls\nexec ${REAL:-g++} \"$@\"");
    run_checked("chmod +x counting");
  }

  static void add_file(const std::string& name, const std::string& text) {
    write_file("suite/" + name, text);
  }
  static Record run_single_file(const std::string& name, const std::string& text,
                                const std::string& environment = "") {
    add_file(name, text);
    return run_with_report(environment + " sooner run \"suite/" + name + "\"").get_events("test").at(0);
  }
  /// Runs the suite with `environment`, expects `exit_code`, and returns the number of compiler calls.
  static std::size_t count_builds(const std::string& environment, int exit_code = 0) {
    CHECK_THAT(run_shell(": >calls; sleep 0.02; CXX=$PWD/counting " + environment + " sooner run suite"),
               ExitsWith{exit_code});
    return split_lines(read_file("calls")).size();
  }
};

TEST_MATRIX(Files, of_the_sample_and_of_compile_fail_pass, (compiler, "g++", "clang++-22"),
            sooner::tag("compiles")) {
  CHECK_THAT(run_shell("CXX=" + std::string(compiler) +
                       " sooner run $SOURCES/samples/suite $SOURCES/selftest/compile_fail"),
             ExitsWith{0, "20 passed"});
}

TEST(Files, are_named_by_path_and_id_however_they_are_saved) {
  add_file("TEST.ROOT", "\xef\xbb\xbf# Ours\r\nKeys: fast, slow\r\n\r\n");
  run_checked("mkdir suite/sub");
  add_file(
      "sub/a b.cpp",
      "\xef\xbb\xbf/* (c) \xa9 a@b @author x */\r\n\r\n/**\r\n * @test\r\n * @BUG 7, 8 @key fast **/\r\nint "
      "main() {}");
  add_file(
      "two.cc",
      "// Licence\n// @test id=x\n// @summary it's\n//   long\n\n// @key slow\n\n// Prose.\n/* @test */\nint "
      "x; // @test\n");
  add_file("helper.cpp", "// Not a @test\nint x;\n/* @test */");
  add_file("s.sh", "#!/bin/sh\r\n# @test\r\n[ \"$(cat \"$0\" | wc -l)\" = 3 ] && [ -z \"$(ls)\" ]\r\n");
  CHECK_EQ(run_checked("sooner run suite --list --policy declared").get_lines(),
           Lines{"s.sh", "sub/a b.cpp", "two.cc#x", "two.cc#id1"});
  CHECK_EQ(run_checked("sooner run suite/sub --list --bug 8").get_lines(), Lines{"sub/a b.cpp"});
  CHECK_EQ(run_with_report("sooner run suite --tag slow").get_test("two.cc#x")["summary"], "it's long");
  CHECK_THAT(run_shell("sooner run suite -- s.sh 'sub/*'"), ExitsWith{0, "2 passed"});
}

struct FileCase {
  std::string name;
  std::string tags;
  std::string verdict;
  std::string expected_substrings = {};
};

TEST(Files, quote_a_feature_that_the_compiler_lacks) {
  Record test = run_single_file("t.cpp", "// @test\n// @compile/fail\nint values[3] = {[2] = 1};", "CXX=g++");
  CHECK_EQ(test["verdict"], "error");
  CHECK_THAT(test["message"], ContainsInOrder{"sorry, unimplemented"});
}

TEST_CASES(Files, get_the_verdict_of_their_actions,
           std::vector<FileCase>{
               {"plain", "", "passed"},
               {"exit_code", "@run main\n// @run main a", "failed",
                "t.cpp:1: @run main a: The process exited with code 1."},
               {"expected_failure", "@run main/fail 'a b'", "passed"},
               {"no_failure", "@run main/fail", "failed", "must fail"},
               {"failure_to_compile_is_not_expected", "@compile -DBROKEN\n// @run main/fail", "failed",
                "Compilation failed"},
               {"reference", "@run main/ref=sub/out/timeout=30", "passed"},
               {"other_output", "@run main/fail/ref=sub/out a", "failed",
                "at line 1 … expected: \"1\" … got:      \"2\""},
               {"timeout", "@run main/fail/timeout=0.2 a b", "error", "timed out after 0.2s"},
               {"rejected", "@compile/fail/match=\"is broken\" -DBROKEN", "passed"},
               {"accepted", "@compile/fail", "failed", "Compilation succeeded, but must fail"},
               {"other_message", "@compile/fail/match=only_in_the_source -DBROKEN", "failed",
                "does not contain \"only_in_the_source\""},
               {"nested_note", "@compile/fail/match=Metres -DOVERLOADED", "passed"},
               {"bad_flag", "@compile/fail -DBROKEN -fnonsense", "error", "could not check"},
               {"bad_macro", "@compile/fail -D1=2", "error", "could not check"},
               {"missing_header", "@compile/fail -DLOST", "error", "lost.h"},
               {"requirement", "@requires os == linux & !(std < 11 | compiler == \"msvc\")", "passed"},
               {"unmet_requirement", "@requires compiler.version > 1000", "skipped"},
               {"ignored", "@ignore until later\n// @run main a", "skipped", "until later"},
               {"prose", "@summary it keeps @ignore and @param\n// @run main\n//\n// It's prose.", "passed"},
               {"detached_option", "@run main /fail", "error", "without whitespace"},
               {"tag_without_a_test", "\n/* @compile/fail */", "error",
                "t.cpp:3: @compile must follow a @test"},
               {"unknown_value", "@requires os == linx", "error", "has the unknown value 'linx'"},
               {"unknown_tag", "@ignore\n// @sumary x", "error",
                "t.cpp:3: there is no tag @sumary. The nearest is @summary"},
               {"unknown_action", "@run applet", "error", "t.cpp:2: there is no action 'applet'"},
               {"unknown_option", "@run main/fial", "error", "t.cpp:2: there is no option /fial"},
               {"unknown_key", "@key quick", "error", "t.cpp:2: there is no key 'quick'"},
               {"unknown_property", "@requires jdk > 8", "error",
                "t.cpp:2: @requires has the unknown property 'jdk'"},
               {"missing_file", "@build lost.cpp", "error", "t.cpp:2: there is no file"}}) {
  run_checked("mkdir suite/sub; printf '1\\r\\n' >suite/sub/out");
  for (const char* compiler : {"CXX=g++", "CXX=clang++-22"}) {
    Record test = run_single_file("t.cpp", "// @test\n// " + row.tags + R"(
      extern "C" int printf(const char*, ...), pause();
      #ifdef BROKEN
      static_assert(false, "it is broken"); int only_in_the_source;
      #elif defined OVERLOADED
      struct Metres {}; void set_length(Metres), set_length(Metres, int); void call() { set_length(5); }
      #elif defined LOST
      #include "lost.h"
      #endif
      int main(int count, char**) { return printf("%d\n", count), count > 2 ? pause() : count - 1; })",
                                  compiler);
    INFO(compiler, "\n", test["message"], "\n", test["output"]);
    CHECK_EQ(test["verdict"], row.verdict);
    CHECK_THAT(test["message"], ContainsInOrder{row.expected_substrings});
  }
}

std::string repeat_text(const std::string& text, int count) {
  std::string repeated_text;
  for (int index = 0; index < count; ++index) repeated_text += text;
  return repeated_text;
}

TEST_CASES(
    Files, with_an_invalid_description_name_the_line_and_the_reason,
    std::vector<FileCase>{
        {"too_many_tags", repeat_text("@bug 1\n# ", 5000), "error",
         "t.sh:1001: a file may have at most 1000 tags"},
        {"deep_requirement", "@requires " + repeat_text("(", 5000), "error", "t.sh:2: … at most 100 deep"},
        {"nul", std::string("@key a\0b", 8), "error", "t.sh:2: a tag must not contain a NUL byte"},
        {"value_of_another_property", "@requires os == gnu", "error",
         "t.sh:2: @requires has the unknown value 'gnu'"},
        {"two_values", "@requires os == \"linux windows\"", "error", "has the unknown value 'linux windows'"},
        {"date_for_a_standard", "@requires std >= 202002", "error",
         "t.sh:2: '202002' is not a language standard"},
        {"argument_after_a_colon", "@build:lost.cpp", "error", "t.sh:2: there is no file … /lost.cpp"}}) {
  Record test = run_single_file("t.sh", "# @test\n# " + row.tags);
  CHECK_EQ(test["verdict"], row.verdict);
  CHECK_THAT(test["message"], ContainsInOrder{row.expected_substrings});
}

TEST(Files, that_repeat_an_id_are_errors_even_if_ignored) {
  add_file("t.sh", repeat_text("# @test id=a @ignore\n", 3));
  const CommandResult result = run_with_report("sooner run suite --policy declared -j1");
  CHECK_EQ(result.get_names("error"), Lines{"t.sh#a+1", "t.sh#a+2"});
  CHECK_THAT(result, ExitsWith{1, "t.sh:2: an earlier test of this file has the id 'a'"});
}

TEST(Files, search_a_repeated_library_once) {
  const std::string message =
      run_single_file("t.cpp", "// @test @library . ./ @library /", "CXX=false")["message"];
  CHECK_THAT(message, ContainsInOrder{"'-I"});
  CHECK_EQ(message.find("'-I"), message.rfind("'-I"));
}

TEST(Files, are_found_among_pipes_and_broken_links) {
  add_file("t.sh", "# @test");
  CHECK_EQ(run_checked("mkfifo suite/pipe.cpp; ln -s loop suite/loop; sooner run suite --list").get_lines(),
           Lines{"t.sh"});
}

TEST(Files, need_a_compiler_whose_quotes_are_closed) {
  CHECK_THAT(run_shell("CXX=\"g++ '\" sooner run suite"), ExitsWith{2, "CXX, the quote ' is not closed"});
}

TEST(Files, match_diagnostics_without_color_codes) {
  write_file("coloured", R"(#!/bin/sh
    printf '\033[01m\033[Kt.cpp:2:1:\033[m \033[31merror: \033[mis \033[1mbroken\033[m\n\033['; exit 1)");
  run_checked("chmod +x coloured");
  CHECK_EQ(run_single_file("t.cpp", "// @test @compile/fail/match='is broken'", "CXX=./coloured")["verdict"],
           "passed");
}

TEST(Files, that_must_not_compile_need_an_error_diagnostic) {
  write_file("crashing", "#!/bin/sh\necho 't.cpp:2:1: error: x'; kill -SEGV $$");
  run_checked("chmod +x crashing");
  for (const char* environment : {"CXX=nowhere", "CXX=false", "CXX=./crashing"}) {
    INFO(environment);
    CHECK_EQ(run_single_file("t.cpp", "// @test @compile/fail\nnonsense", environment)["verdict"], "error");
  }
}

TEST(Files, that_fail_print_commands_that_reproduce_the_failure) {
  add_file("help.cpp", "int help() { return 42; }");
  const std::string message = run_single_file(
      "a 'b'.cpp",
      "// @test @build help.cpp @run main 'x y'\nint help();\nint main(int n, char**) { return help() + n; }")
      ["message"];
  const std::string start = "Without sooner:";
  write_file("again.sh", message.substr(message.find(start) + start.size(),
                                        message.find("\nIts temp_dir") - message.find(start) - start.size()));
  CHECK_THAT(run_shell("rm -r cache; sh again.sh"), ExitsWith{44});
}

TEST_MATRIX(Files, are_compiled_only_when_something_has_changed, (compiler, "REAL=g++", "REAL=clang++-22")) {
  run_checked("mkdir suite/lib");
  add_file("lib/value.h", "#define VALUE 0");
  add_file("a.cpp", "// @test @library lib\n#include \"value.h\"\nint main() { return VALUE; }");
  add_file("b.cpp", "// @test @library lib @compile/fail\n#include \"value.h\"\nstatic_assert(VALUE, \"\");");
  CHECK_EQ(count_builds(compiler), 3);
  CHECK_EQ(count_builds(compiler), 0);
  run_checked("touch suite/a.cpp suite/lib/value.h");
  CHECK_EQ(count_builds(compiler), 0);
  add_file("lib/value.h", "#define VALUE 1");
  CHECK_EQ(count_builds(compiler, 1), 3);
  add_file("value.h", "#define VALUE 0");
  CHECK_EQ(count_builds(compiler), 3);
  add_file("TEST.ROOT", "flags = -O1");
  CHECK_EQ(count_builds(compiler), 3);
}

TEST(Files, are_compiled_again_if_a_new_header_would_be_found) {
  add_file("TEST.ROOT", "flags = -Ifirst -I second");
  run_checked("mkdir -p suite/{first,second}/sub; echo '#define VALUE 0' >suite/second/sub/v.h");
  add_file("a.cpp", "// @test: a title\n#include <sub/v.h>\nint main() { return VALUE; }");
  add_file("b.cpp", "// @test @compile\n#if __has_include(\"new.h\")\n#error\n#endif");
  count_builds("");
  add_file("first/sub/v.h", "#define VALUE 1");
  add_file("new.h", "");
  CHECK_EQ(run_with_report("CXX=$PWD/counting sooner run suite").get_names("failed").size(), 2);
}

TEST(Files, are_not_resumed_after_a_header_has_changed) {
  add_file("v.h", "#define VALUE 0");
  for (const char* name : {"a.cpp", "b.cpp"})
    add_file(name,
             "// @test\n#include <unistd.h>\n#include \"v.h\"\nint main() { return VALUE || sleep(1); }");
  CHECK_THAT(run_shell("sooner run suite -j1 --budget 1s"), ExitsWith{0});
  add_file("v.h", "#define VALUE 1");
  CHECK_EQ(run_with_report("sooner run suite --resume").get_names("failed").size(), 2);
}

TEST(Files, of_an_exclusive_directory_do_not_overlap) {
  add_file("TEST.ROOT", "exclusive = rig");
  CHECK_THAT(run_shell("sooner run suite"), ExitsWith{2, "TEST.ROOT:1: there is no directory 'rig'"});
  run_checked("mkdir -p suite/rig/deep");
  for (const char* name : {"rig/a.sh", "rig/b.sh", "rig/deep/c.sh"})
    add_file(name, "# @test\nmkdir \"$TESTROOT/held\" && sleep 0.05 && rmdir \"$TESTROOT/held\"");
  CHECK_THAT(run_shell("sooner run suite -j3"), ExitsWith{0, "3 passed"});
}

}  // namespace
