// Shards, Bazel's protocol, and sooner merge.
#include <algorithm>
#include <csignal>
#include <random>

#include "lib/runner/shards.hpp"
#include "scheduler/shards.hpp"
#include "selftest/harness.hpp"

namespace {

Lines sort_lines(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

TEST_MATRIX(Shards, cover_each_test_once_whatever_their_seeds_and_histories,
            (timings, "", "--timings times.jsonl")) {
  run_checked("values --report jsonl:times.jsonl --exclude '*a'", 1);
  run_checked("values --shard 1/3 --history 1.db", 1);
  run_checked("values --shard 2/3 --history 2.db", 1);
  const Lines all_names = sort_lines(run_checked("values --list").get_lines());
  REQUIRE(!all_names.empty());
  for (const int count : {1, 2, 3, 7, 64}) {
    INFO(count, " shards");
    CHECK_EQ(sort_lines(run_checked("n=" + std::to_string(count) +
                                    "; for i in $(seq $n); do values --list --shard $i/$n " + timings +
                                    " --policy random --seed $i --history $((i % 3)).db || exit; done")
                            .get_lines()),
             all_names);
  }
}

// The expected values come from `printf %s NAME | xxhsum -H1`.
TEST(Shards, are_assigned_by_the_xxh64_of_the_name) {
  const std::map<std::string, std::uint64_t> expected_hashes{
      {"", 0xef46db3751d8e999},
      {"Plain.fails", 0x3d961f4eddf1db6b},
      {"Plain.passes/n=1", 0xc90f26b705803640},
      {"Product.gets_its_axis_before_set_up/variant=a100/volts=1", 0x8fa9c60f9107148a},
      {"Größe.is_read/unit=µm", 0x7becf3bc3c9b19e2}};
  for (const auto& [name, hash] : expected_hashes) {
    INFO(name);
    for (const std::uint32_t shard_count : {2U, 7U, 1000U, 0xffffffffU})
      CHECK_EQ(sooner::get_shard_by_name(name, shard_count), hash % shard_count);
  }
}

TEST(Shards, are_numbered_from_one_on_the_command_line) {
  const std::string command = "scripted 'Plain.*' --list --policy declared --shard ";
  CHECK_EQ(run_checked(command + "1/3").get_lines(), Lines{"Plain.passes/n=3", "Plain.comes_later/n=1"});
  CHECK_EQ(run_checked(command + "2/3").get_lines(),
           Lines{"Plain.passes/n=1", "Plain.passes/n=2", "Plain.fails", "Plain.comes_later/n=2",
                 "Plain.comes_later/n=3"});
  CHECK_EQ(run_checked(command + "3/3").get_lines(), Lines{});
}

TEST(Shards, by_duration_end_within_one_test_of_each_other) {
  std::mt19937 random(1);
  for (std::uint32_t count = 1; count <= 64; ++count) {
    std::vector<sooner::Duration> durations(random() % 300 + 1);
    for (auto& duration : durations) duration = std::chrono::seconds(1 << random() % 8);
    std::vector<sooner::Duration> loads(count);
    const auto shards = sooner::assign_shards_by_duration(durations, count);
    for (std::size_t test = 0; test < durations.size(); ++test) loads.at(shards[test]) += durations[test];
    CHECK_LE(std::ranges::max(loads) - std::ranges::min(loads), std::ranges::max(durations));
  }
}

TEST(Shards, may_be_empty_but_not_invalid) {
  CHECK_THAT(run_shell("for i in 1 2 3; do stack_test --shard $i/1000 || exit; done"),
             ExitsWith{0, "Running 0 tests"});
  for (const std::string shard : {"0/2", "3/2", "1", "1/2/3", "-1/2"})
    CHECK_THAT(run_shell("stack_test --shard=" + shard), ExitsWith{2, "is no shard"});
  CHECK_THAT(run_shell("echo '{' >times; stack_test --shard 1/2 --timings times"),
             ExitsWith{2, "times:1: this is no jsonl report"});
}

TEST_MATRIX(Bazel, gets_its_shards_and_their_reports, (binary, "values", "mixed")) {
  const CommandResult result =
      run_checked(R"(unset SOONER_HISTORY; export TEST_TMPDIR=$PWD {,G}TEST_TOTAL_SHARDS=3
    for i in 0 1 2; do
      export {,G}TEST_SHARD_INDEX=$i {,G}TEST_SHARD_STATUS_FILE=$PWD/status$i
      XML_OUTPUT_FILE=$i.xml TEST_PREMATURE_EXIT_FILE=$PWD/early )" +
                  std::string(binary) + R"( >/dev/null 2>&1
      [[ -e status$i && ! -e early ]] || exit 1
    done
    cat ?.xml | grep -c '<testcase')");
  const std::size_t count = run_with_report(binary).get_names().size();
  CHECK_EQ(result.output, std::to_string(count) + "\n");
}

TEST(Bazel, has_a_premature_exit_file_until_the_run_finishes) {
  const std::string command =
      "env BAZEL_TEST=1 TEST_PREMATURE_EXIT_FILE=$PWD/early scripted Campaign.hangs_if_requested";
  BackgroundProcess runner("env HANG=1 " + command);
  wait_until("grep -qs middle trace");
  CHECK_THAT(run_shell("test -e early"), ExitsWith{0});
  runner.send_signal(SIGKILL);
  runner.wait_for_exit();
  wait_for_children_to_exit();
  CHECK_THAT(run_shell("test -e early"), ExitsWith{0});
  run_checked(command);
  CHECK_THAT(run_shell("test ! -e early"), ExitsWith{0});
}

TEST(Bazel, may_filter_out_every_test) {
  CHECK_EQ(run_with_report("TESTBRIDGE_TEST_ONLY='Plain.*:Nothing.*-*' scripted").get_names(), Lines());
  CHECK_EQ(run_with_report("TESTBRIDGE_TEST_ONLY='Plain.*:Nothing.*' scripted").get_names().size(), 7);
  CHECK_THAT(run_shell("TEST_TOTAL_SHARDS=2 TEST_SHARD_INDEX=2 scripted"),
             ExitsWith{2, "TEST_SHARD_INDEX is '2'"});
}

TEST_FIXTURE(Merge) {
  SET_UP() {
    run_checked("scripted 'Plain.*' --history base.db", 1);
    // Only the shard with Plain.fails exits with code 1.
    const CommandResult result = run_checked(R"(for i in 1 2 3 4 5 6; do
      cp base.db $i.db || exit
      scripted 'Plain.*' --shard $i/6 --history $i.db --report jsonl:$i.jsonl >/dev/null
      echo $?
    done)");
    REQUIRE_EQ(sort_lines(result.get_lines()), Lines{"0", "0", "0", "0", "0", "1"});
  }
};

TEST(Merge, gives_the_reports_of_the_whole_run) {
  const CommandResult unsharded = run_with_report("scripted 'Plain.*'");
  const CommandResult merged =
      run_with_report("sooner merge [1-6].jsonl --report junit:all.xml --report html:all.html");
  CHECK_EQ(merged.exit_code, 1);
  CHECK_EQ(sort_lines(merged.get_names()), sort_lines(unsharded.get_names()));
  CHECK_EQ(merged.get_test(unsharded.get_names("failed").at(0))["message"],
           unsharded.get_test(unsharded.get_names("failed").at(0))["message"]);
  CHECK_THAT(run_shell("xmllint --xpath 'count(//testcase[@classname=\"Plain\"])' all.xml"),
             ExitsWith{0, "7"});
  run_checked("sooner merge report.jsonl --report jsonl:again.jsonl", 1);
  CHECK_THAT(run_shell("cmp report.jsonl again.jsonl"), ExitsWith{0});
}

TEST(Merge, adds_each_run_to_the_history_once) {
  const std::string runs =
      "sooner merge [1-6].db --history all.db && sqlite3 all.db 'SELECT count(*) FROM runs'";
  for (int run_index = 0; run_index < 2; ++run_index) CHECK_EQ(run_checked(runs).output, "7\n");
  CHECK_THAT(run_shell("scripted --history all.db --failed-only --explain 'Plain.*'"),
             ExitsWith{0, "failed in 2 of its last 2 runs"});
  CHECK_THAT(run_shell("sooner replay all.db"), ExitsWith{0, "of 7 tests"});
}

TEST(Merge, keeps_a_later_run_of_the_history_as_its_latest) {
  const std::string latest =
      "sqlite3 all.db 'SELECT started, (SELECT count(*) > 0 FROM results WHERE run = runs.id) FROM runs "
      "ORDER BY id DESC LIMIT 1'";
  run_checked("scripted 'Plain.*' --history all.db", 1);
  const std::string before =
      run_checked("sqlite3 all.db 'UPDATE runs SET started = started + 5' && " + latest).output;
  REQUIRE_THAT(before, ContainsInOrder{"|1"});
  CHECK_EQ(run_checked("sooner merge [1-6].db --history all.db && " + latest).output, before);
  CHECK_EQ(run_checked("sqlite3 all.db 'SELECT count(*) FROM runs'").output, "8\n");
}

TEST(Merge, leaves_no_stale_report_when_it_or_a_shard_is_rejected) {
  run_checked("sooner merge [1-6].jsonl --report junit:all.xml", 1);
  run_checked("test -s all.xml && test -s 1.jsonl");
  CHECK_THAT(run_shell("sooner merge 1.jsonl --report junit:all.xml"), ExitsWith{2, "is missing"});
  CHECK_THAT(run_shell("test ! -e all.xml"), ExitsWith{0});
  CHECK_THAT(run_shell("scripted --shard 1/6 --timings absent --report jsonl:1.jsonl"),
             ExitsWith{2, "absent"});
  CHECK_THAT(run_shell("test ! -e 1.jsonl"), ExitsWith{0});
}

TEST_MATRIX(Merge, rejects_a_shard_of_another_build, (build_id, "none", "sha1"), sooner::tag("compiles")) {
  const std::string flags = "-Wl,--build-id=" + build_id;
  build_test_program("TEST(A, b) { CHECK(1 < 2); }", flags);
  run_checked(
      "cp t copy && ./t --shard 1/2 --report jsonl:a && ./copy --shard 2/2 --report jsonl:b && "
      "sooner run t --shard 1/2 --report jsonl:c");
  CHECK_THAT(run_shell("sooner merge a b"), ExitsWith{0, "1 passed"});
  build_test_program("TEST(A, b) { CHECK(1 < 3); }", flags);
  CHECK_THAT(run_shell("./t --shard 2/2 --report jsonl:b && sooner merge a b"),
             ExitsWith{2, "not shards of one run"});
  CHECK_THAT(run_shell("sooner run t --shard 2/2 --report jsonl:d && sooner merge c d"),
             ExitsWith{2, "not shards of one run"});
}

TEST(Merge, rejects_shards_that_do_not_form_one_run) {
  CHECK_THAT(run_shell("sooner merge [1-5].jsonl"), ExitsWith{2, "the report of shard 6/6 is missing"});
  CHECK_THAT(run_shell("sooner merge [2-6].db --history all.db"),
             ExitsWith{2, "the history of shard 1/6 is missing"});
  CHECK_THAT(run_shell("test ! -e all.db"), ExitsWith{0});
  CHECK_THAT(run_shell("sooner merge [1-6].jsonl 2.jsonl"), ExitsWith{2, "shard 2/6 is given twice"});
  CHECK_THAT(run_shell("sooner merge [1-6].jsonl --report jsonl:1.jsonl"), ExitsWith{2, "would overwrite"});
  CHECK_THAT(run_shell("sed -i '$d' 3.jsonl; sooner merge [1-6].jsonl"),
             ExitsWith{2, "3.jsonl ends without a summary"});
  CHECK_THAT(run_shell("stack_test --shard 3/6 --report jsonl:3.jsonl && sooner merge [1-6].jsonl"),
             ExitsWith{2, "not shards of one run"});
}

}  // namespace
