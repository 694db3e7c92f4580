#include <random>
#include <set>

#include "selftest/harness.hpp"

namespace {

const std::string header = "run,test,duration_ms,verdict\n";
const std::string example = header + "1,a,10,passed\n1,b,20,failed\n1,c,30,passed\n1,d,40,failed\n";
const ExitsWith example_scores{
    0, "declared       0.5000  0.3750         0.3000\noptimum        0.7500  0.7500         0.2000"};

}  // namespace

TEST(Replay, scores_an_order_beside_the_optimum) {
  write_file("h.csv", example);
  CHECK_THAT(run_shell("sooner replay h.csv --policy declared"), example_scores);
  CHECK_THAT(run_shell("sooner replay <(cat h.csv) --policy declared"), example_scores);
  CHECK_THAT(run_shell("gzip h.csv; sooner replay h.csv.gz --policy declared"), example_scores);
  CHECK_THAT(run_shell("truncate -s -9 h.csv.gz; sooner replay h.csv.gz"),
             ExitsWith{2, "h.csv.gz … unexpected end"});
}

TEST(Replay, reads_a_file_as_a_spreadsheet_saves_it) {
  write_file("h.csv",
             "\xEF\xBB\xBFTest;Run;Verdict;Duration_MS\r\n\r\na;1;Passed;10\r\n\"b,\"\"\";1;FAILED; "
             "20\r\n;;;\r\nc;1;passed;30.0\r\nd;1;failed;40");
  CHECK_THAT(run_shell("sooner replay h.csv --policy declared --order o.csv"), example_scores);
  CHECK_EQ(read_file("o.csv"), "run,test\n1,a\n1,\"b,\"\"\"\n1,c\n1,d\n");
}

TEST(Replay, reads_decimal_commas) {
  write_file("h.csv",
             "sep=;\nrun;test;duration_ms;verdict\n1;a;1,250;passed\n1;b;2,5;failed\n1;c;3,75;passed\n1;d;5;"
             "failed\n");
  CHECK_THAT(run_shell("sooner replay h.csv --policy declared"), example_scores);
}

TEST_MATRIX(Replay, rejects_a_thousands_separator,
            (rows, "1;a;1;passed\n1;b;1.250,5;failed", "1;a;2,5;passed\n1;b;1.250;failed")) {
  write_file("h.csv", std::string("run;test;duration_ms;verdict\n") + rows);
  CHECK_THAT(run_shell("sooner replay h.csv"), ExitsWith{2, "h.csv:3: … thousands separator"});
}

TEST(Replay, rejects_an_ambiguous_comma) {
  write_file("h.csv", header + "1,a,\"1,250\",failed\n");
  CHECK_THAT(run_shell("sooner replay h.csv"), ExitsWith{2, "h.csv:2: … '1,250' … thousands separator"});
}

TEST_MATRIX(Replay, names_the_line_of_a_malformed_row,
            (row, "2,a,10", "2,a,10,passed,x", "x,a,10,passed", "2,,10,passed", "2,a,-1,passed",
             "2,a,nan,passed", "2,a,10,maybe", "1,a,10,passed", "2,\"a,10,passed", "2,a\"b,10,passed")) {
  write_file("h.csv", example + "\n" + row + "\n3,a,10,passed\n");
  CHECK_THAT(run_shell("sooner replay h.csv"), ExitsWith{2, "h.csv:7: "});
}

TEST(Replay, rejects_invalid_flags) {
  write_file("h.csv", example);
  CHECK_THAT(run_shell("sooner replay h.csv --tune lower=2"), ExitsWith{0});
  CHECK_THAT(run_shell("sooner replay h.csv --tune lowre=2"), ExitsWith{2, "no knob 'lowre'"});
  CHECK_THAT(run_shell("sooner replay h.csv --policy static --policy declared --order o"),
             ExitsWith{2, "one policy"});
  CHECK_THAT(run_shell("sooner replay h.csv --order ./h.csv"), ExitsWith{2, "overwrite"});
  CHECK_THAT(run_shell("sooner replay absent"), ExitsWith{2, "absent … No such file"});
  CHECK_THAT(run_shell("sooner rerun"), ExitsWith{2, "replay"});
}

TEST_MATRIX(Replay, leaks_no_future_result_to_a_policy,
            (policy, "adaptive", "static", "shortest", "failed-first", "jaccard")) {
  // The last run is replayed twice. Its tests from some point on get other results the second time.
  const auto replay_with_changes = [&](const std::set<std::string>& changed) {
    std::mt19937 random(1);
    std::string csv = "run,test,duration_ms,verdict,signature\n";
    for (int number = 1; number <= 5; ++number) {
      for (int test = 0; test < 40; ++test) {
        const std::string key = std::to_string(number) + ",t" + std::to_string(test);
        const bool is_changed = changed.contains(key);
        csv += key + "," + std::to_string(100 + random() % 900 + (is_changed ? 5000 : 0));
        csv += (random() % 4 == 0) != is_changed ? ",failed" : ",passed";
        csv += ",a=" + std::to_string(test % 5) + " b=" + std::to_string(test / 5) + "\n";
      }
    }
    write_file("h.csv", csv);
    run_checked("sooner replay h.csv --order o.csv --policy " + policy);
    return split_lines(read_file("o.csv"));
  };
  const Lines first = replay_with_changes({});
  REQUIRE_EQ(first.size(), 201);
  const Lines second = replay_with_changes({first.end() - 25, first.end()});
  CHECK_EQ(Lines(first.begin(), first.end() - 24), Lines(second.begin(), second.end() - 24));
}

TEST(Replay, learns_from_earlier_runs_unless_the_history_is_disabled) {
  write_file("h.csv", header + "2,a,10,passed\n2,b,10,failed\n1,a,10,passed\n1,b,10,failed\n");
  run_checked("sooner replay h.csv --order with && sooner replay h.csv --no-history --order without");
  CHECK_EQ(read_file("with"), "run,test\n1,a\n1,b\n2,b\n2,a\n");
  CHECK_EQ(read_file("without"), "run,test\n1,a\n1,b\n2,a\n2,b\n");
}

TEST(Replay, reads_a_history_database_in_declared_order) {
  for (int run_index = 0; run_index < 3; ++run_index) run_checked("scripted 'Plain.*'", 1);
  CHECK_THAT(run_shell("sooner replay history.db"),
             ExitsWith{0, "3 runs of 7 tests, 3 with a failure … adaptive … failed-first … optimum"});
  run_checked("sooner replay history.db --policy declared --order o.csv");
  CHECK_THAT(read_file("o.csv"),
             ContainsInOrder{"3,Plain.passes/n=3\n3,Plain.fails\n3,Plain.comes_later/n=1\n"});
}
