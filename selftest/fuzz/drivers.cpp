// Fuzz targets for the output of other programs.
#include <absl/strings/escaping.h>

#include <cassert>
#include <numeric>

#include "lib/common/codec.hpp"
#include "lib/lite/messages.hpp"
#include "lib/sources/lite/frame_reader.hpp"
#include "lib/sources/projects/cmake_regex.hpp"
#include "lib/sources/projects/meson_protocols.hpp"
#include "lib/sources/projects/test_tally.hpp"
#include "selftest/fuzz/targets.hpp"
#include "selftest/unit/framework_samples.hpp"

namespace sooner::fuzz {
namespace {

using framework_samples::Sample;
using framework_samples::samples;

/// Returns the verdicts and messages of the entry and its tests, if `report` arrives in parts of `part_size`.
std::vector<std::pair<Verdict, std::string>> tally_report(const Sample& sample, std::string_view report,
                                                          std::size_t part_size) {
  const std::vector<ListedTest> tests = list_tests(sample);
  const std::vector<std::size_t> indexes{0, 1};
  const std::unique_ptr<ReportParser> parser = sample.driver->make_parser(tests, indexes);
  std::vector<FrameworkEvent> events;
  for (std::size_t offset = 0; offset < report.size(); offset += part_size)
    parser->parse(report.substr(offset, part_size), events);
  TestTally tally(indexes);
  for (FrameworkEvent& event : events) tally.add_event(std::move(event), {});
  Attempt entry;
  entry.verdict = Verdict::passed;
  tally.finish(entry, "exited with code 0", parser->take_unfinished_test());
  assert(entry.parts.size() == indexes.size());
  std::vector<std::pair<Verdict, std::string>> results{{entry.verdict, entry.message}};
  for (const Attempt& part : entry.parts) results.emplace_back(part.verdict, part.message);
  return results;
}

/// Returns the messages and then the text of `stream`, which arrives in parts of `part_size`.
std::vector<std::string> split_frames(std::string_view stream, std::size_t part_size) {
  std::vector<std::string> parts;
  FrameReader reader;
  for (std::size_t offset = 0; offset < stream.size(); offset += part_size)
    reader.read(stream.substr(offset, part_size),
                [&](std::string message) { parts.push_back(std::move(message)); });
  reader.finish();
  parts.push_back(reader.take_output());
  return parts;
}

}  // namespace

void parse_framework_listing(const std::string& input) {
  for (const Sample& sample : samples) {
    const auto tests = sample.driver->parse_listing({}, input, sample.listing_exit_code << 8);
    if (!tests || tests->empty()) continue;
    for (const ListedTest& test : *tests)
      assert(test.suite_name_size == std::string::npos || test.suite_name_size < test.name.size());
    std::vector<std::size_t> indexes((tests->size() + 1) / 2);
    std::ranges::iota(indexes, 0);
    std::ignore = sample.driver->make_subset_call({}, *tests, indexes);
    assert(sample.driver->make_parser(*tests, indexes) != nullptr);
  }
}

void parse_framework_report(const std::string& input) {
  for (const Sample& sample : samples) {
    assert(tally_report(sample, input, input.size() + 1) ==
           tally_report(sample, input, 1 + input.size() % 23));
    std::ignore = sample.driver->find_unfinished_test(input);
  }
}

void parse_meson_protocols(const std::string& input) {
  std::ignore = compute_tap_verdict(input);
  std::ignore = compute_rust_verdict(input);
  assert(is_failure_or_error(compute_tap_verdict("not ok\n" + input).verdict));
}

/// The first line is a pattern, and the rest is the text.
void search_regex(const std::string& input) {
  const std::string text = input.c_str();  // NOLINT(readability-redundant-string-cstr)
  const std::size_t end = std::min(text.find('\n'), text.size());
  std::ignore = search_cmake_regex(text.substr(0, end), text.substr(end));
  assert(search_cmake_regex(escape_cmake_regex(text.substr(0, std::min(end, 100UL))), text).value_or(false));
}

void read_lite_frames(const std::string& input) {
  const std::vector<std::string> parts = split_frames(input, input.size() + 1);
  assert(parts == split_frames(input, 1 + input.size() % 7));
  for (const std::string& bytes : {parts.front(), input}) {
    const std::optional<lite::Message> message = decode<lite::Message>(bytes);
    assert(!message || decode<lite::Message>(encode(*message)));
  }
}

std::vector<std::string> list_output_seeds() {
  std::vector<std::string> seeds{
      "TAP version 13\n1..2\nok 1 a # SKIP x\n  ---\n  ...\nnot ok 2 # TODO\nBail out!\n",
      "test a ... ok\ntest b ... FAILED\ntest c ... ignored\n", "^(a|[b-d]+)*x?\\.[^]z]$\nabx.y"};
  for (const Sample& sample : samples) seeds.insert(seeds.end(), {sample.listing, sample.report});
  for (const lite::Message& message :
       std::vector<lite::Message>{lite::TestDeclared{}, lite::ProgramStarted{1, {"x"}}, lite::TestCompleted{},
                                  EventRecord{Phase::body, ProblemFound{ProblemKind::error, "x"}}}) {
    seeds.push_back(encode(message));
    seeds.push_back(concat("text", lite::frame_marker, absl::BytesToHexString(encode(message)), "\r\n"));
  }
  return seeds;
}

}  // namespace sooner::fuzz
