// Tests the size limits of input files, and inputs that must not be misclassified.
#include "selftest/harness.hpp"

TEST_MATRIX(TestFiles, have_tags_between_unicode_spaces,
            (space, "\u00a0", "\u2003", "\u202f", "\u3000", "\u200b", "\ufeff", "\xa0")) {
  const std::string gap = space;
  write_file("TEST.ROOT", "");
  write_file("a.sh", gap + "#" + gap + "@test" + gap + "id=x\n#" + gap + "@summary voilà\nexit 1\n");
  const CommandResult result = run_with_report("sooner run .");
  CHECK_EQ(result.get_names("failed"), Lines{"a.sh#x"});
  CHECK_EQ(result.get_test("a.sh#x")["summary"], "voilà");
}

TEST(TestFiles, have_a_root_with_unicode_spaces) {
  write_file("TEST.ROOT", "keys\u00a0= fast\u00a0slow\n");
  write_file("a.sh", "# @test\n# @key slow\n");
  CHECK_EQ(run_checked("sooner run . --list --tag slow").get_lines(), Lines{"a.sh"});
}

TEST(TestFiles, and_reference_outputs_have_a_size_limit) {
  write_file("TEST.ROOT", "");
  write_file("large.sh", "# @test\nexit 0\n");
  write_file("reference.sh", "# @test\n# @run shell/ref=large.txt reference.sh\n");
  write_file("table.cpp", "int table;\n");
  const CommandResult result = run_with_report("truncate -s 65M large.sh large.txt table.cpp; sooner run .");
  CHECK_EQ(result.get_names().size(), 2);
  CHECK_THAT(result.get_test("large.sh")["message"], ContainsInOrder{"limit of 64 MB"});
  CHECK_THAT(result.get_test("reference.sh")["message"],
             ContainsInOrder{"reference.sh:2 … large.txt … limit of 64 MB"});
}

TEST_MATRIX(Executables, without_an_executable_format_are_errors, (content, "", "\n", "# comment\n")) {
  write_file("program", content);
  const CommandResult result = run_with_report("chmod +x program; sooner run program");
  CHECK_EQ(result.get_names("error"), Lines{"program"});
  CHECK_THAT(result.get_test("program")["message"], ContainsInOrder{"#! line"});
}

TEST(JsonlInput, has_limits) {
  write_file("deep", R"({"event":"start","tags":)" + std::string(100'000, '['));
  CHECK_THAT(run_shell("sooner merge deep"), ExitsWith{2, "deep:1: … at most 16 deep"});
  CHECK_THAT(run_shell("echo \"[$(seq -s, 20000)]\" >wide; sooner merge wide"),
             ExitsWith{2, "wide:1: … 10000 values"});
  CHECK_THAT(run_shell("truncate -s 5G large; scripted --shard 1/2 --timings large"),
             ExitsWith{2, "limit of 4 GB"});
}

TEST(CsvInput, has_limits) {
  write_file("wide", "run,test,duration_ms,verdict\n" + std::string(5 << 20, ','));
  CHECK_THAT(run_shell("sooner replay wide"), ExitsWith{2, "wide:2: … limit of 4 MB"});
  CHECK_THAT(run_shell("truncate -s 2G large; sooner replay large"), ExitsWith{2, "limit of 1 GB"});
}
