// Tests what a run with a usage error does to the files that its reports would have replaced.
#include "selftest/harness.hpp"

namespace {

const std::string source = "int main() {}\n";

void write_passing_report(const std::string& request) {
  run_checked("scripted Late.passes --report " + request);
  run_checked("test -s " + request.substr(request.find(':') + 1));
}

}  // namespace

TEST_MATRIX(RejectedRun, removes_a_report_of_each_format,
            (format, "console", "jsonl", "junit", "tap", "github", "html", "gtest", "gtest-json")) {
  const std::string request = std::string(format) + ":result";
  write_passing_report(request);
  CHECK_THAT(run_shell("scripted --fail-fsat --report " + request), ExitsWith{2});
  CHECK_THAT(run_shell("test -e result"), ExitsWith{1});
}

TEST_MATRIX(RejectedRun, removes_a_stale_report_and_no_other_file,
            (command, "scripted Absent --report junit:result", "scripted -j0 --report=junit:result",
             "scripted --reprot junit:result", "scripted --report juint:result",
             "scripted --report xml --report junit:result", "scripted --config absent --report junit:result",
             "scripted --report junit:result --report tap:/dev/null/r",
             "SOONER_REPORT=junit:result scripted --resume --no-history",
             "XML_OUTPUT_FILE=result scripted -j0", "scripted --config invalid.toml",
             "scripted --config unquoted.toml", "sooner run absent --report junit:result",
             "ordered --gtest_typo --report junit:result", "sooner run --typo --report junit:result",
             "sooner merge --report junit:result", "sooner merge absent --report junit:result",
             "sooner merge --typo --report junit:result")) {
  write_file("invalid.toml", "timeout = 5s\nreport = [\n  'junit:result',\n]\n");
  write_file("unquoted.toml", "report = junit:result\n");
  write_passing_report("junit:result");
  CHECK_THAT(run_shell(command), ExitsWith{2});
  CHECK_THAT(run_shell("test -e result"), ExitsWith{1});

  write_file("result", source);
  CHECK_THAT(run_shell(command), ExitsWith{2});
  CHECK_EQ(read_file("result"), source);
}

TEST(RejectedRun, truncates_a_report_behind_a_symbolic_link) {
  write_passing_report("junit:target");
  CHECK_THAT(run_shell("ln -s target link; scripted Absent --report junit:link"), ExitsWith{2});
  CHECK_THAT(run_shell("test -L link && test ! -s target"), ExitsWith{0});
}

TEST_MATRIX(RejectedRun, keeps_a_report_that_it_would_not_have_replaced,
            (command, "scripted --timings=result --report jsonl:./result --typo",
             "sooner merge result --report jsonl:result --typo",
             "ln -s result link; sooner merge link --report jsonl:result",
             "SOONER_REPORT=jsonl:result scripted --list --typo",
             "SOONER_REPORT=jsonl:result scripted --report tap --typo")) {
  write_passing_report("jsonl:result");
  CHECK_THAT(run_shell(command), ExitsWith{2});
  CHECK_THAT(read_file("result"), ContainsInOrder{"summary"});
}
