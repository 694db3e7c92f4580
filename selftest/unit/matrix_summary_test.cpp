// The sentences that say which rows of a matrix or a table fail.
#include <sooner/sooner.hpp>

#include <bit>

#include "lib/report/matrix_summary.hpp"
#include "lib/runner/events.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace {

using sooner::Verdict;
using Strings = std::vector<std::string>;

/// Summarizes a matrix of volts=5|12|24 and mode=ac|dc. `letters` has p, f, e or s for the verdict of each
/// row.
Strings summarize_matrix(std::string_view letters) {
  FakeCatalog catalog{Strings()};
  sooner::TestMetadata metadata;
  metadata.axes = {{"volts", {"5", "12", "24"}}, {"mode", {"ac", "dc"}}};
  catalog.add_test("M.t", metadata);
  std::vector<Verdict> verdicts;
  for (const char letter : letters)
    verdicts.push_back(sooner::all_verdicts.at(std::string_view("pfes").find(letter)));
  return sooner::summarize_matrices(catalog.selection, verdicts);
}

TEST(MatrixSummary, names_the_values_that_the_failed_rows_share) {
  CHECK_EQ(summarize_matrix("ppffpp"), Strings{"M.t fails whenever volts=12 (2 rows)"});
  CHECK_EQ(summarize_matrix("pppfpf"), Strings{"M.t fails whenever volts=12|24 and mode=dc (2 rows)"});
  CHECK_EQ(summarize_matrix("epepep"), Strings{"M.t errors whenever mode=ac (3 rows)"});
  CHECK_EQ(summarize_matrix("pfpppp"), Strings());
}

TEST(MatrixSummary, names_the_field_that_the_failed_rows_of_a_table_share) {
  FakeCatalog catalog{Strings()};
  sooner::TestMetadata metadata;
  metadata.axes = {{"row", {"#0", "#1", "#2", "#3"}}};
  metadata.row_fields = {{"mode", {"", "ac", "dc"}, {1, 2, 1, 2}},
                         {"volts", {"", "1", "2", "3"}, {1, 2, 1, 3}}};
  catalog.add_test("M.t", metadata);
  const std::vector verdicts{Verdict::passed, Verdict::failed, Verdict::passed, Verdict::failed};
  CHECK_EQ(sooner::summarize_matrices(catalog.selection, verdicts),
           Strings{"M.t fails whenever mode=dc (2 rows)"});
}

TEST(MatrixSummary, takes_no_error_or_skip_as_a_counter_example) {
  CHECK_EQ(summarize_matrix("ffesff"), Strings{"M.t fails in every row that has a verdict (4 rows)"});
}

TEST(MatrixSummary, matches_every_failed_row_and_no_passed_row) {
  const Strings volts{"5", "12", "24"};
  const Strings modes{"ac", "dc"};
  for (unsigned failed_rows = 0; failed_rows < 64; ++failed_rows) {
    if (std::popcount(failed_rows) < 2) continue;
    std::string letters;
    for (int row = 0; row < 6; ++row) letters += (failed_rows >> row & 1) != 0 ? 'f' : 'p';
    std::string matched_letters = "pppppp";
    for (const std::string& sentence : summarize_matrix(letters)) {
      const std::string condition = sentence.substr(0, sentence.find('('));
      for (int row = 0; row < 6; ++row) {
        const bool matches_volts = !condition.contains("volts=") || condition.contains(volts[row / 2]);
        const bool matches_mode = !condition.contains("mode=") || condition.contains(modes[row % 2]);
        if (matches_volts && matches_mode) matched_letters[row] = 'f';
      }
    }
    CHECK_EQ(matched_letters, letters);
  }
}

}  // namespace
