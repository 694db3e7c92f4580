// The codec, the record log, and the verdicts that events lead to.
#include <random>
#include <sooner/sooner.hpp>
#include <thread>

#include "lib/common/codec.hpp"
#include "lib/process/child_process.hpp"
#include "lib/process/shared_memory.hpp"
#include "lib/runtime/verdict.hpp"
#include "lib/worker/record_log.hpp"

using namespace sooner;
using namespace std::literals;

namespace {

struct Sample {
  int number = 0;
  double real = 0;
  std::string text;
  std::optional<Duration> timeout;
  std::vector<Parameter> parameters;
  std::variant<bool, std::string> choice;

  bool operator==(const Sample&) const = default;
  auto tie_fields() { return std::tie(number, real, text, timeout, parameters, choice); }
};

Sample generate_sample(std::mt19937& random) {
  const auto generate_bytes = [&] {
    std::string bytes(random() % 200, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  Sample sample{
      static_cast<int>(random()), static_cast<double>(random()) / -7, generate_bytes(), {}, {}, true};
  if (random() % 2 == 0) sample.timeout = Duration(static_cast<std::int64_t>(random()) << 20);
  while (random() % 3 != 0) sample.parameters.push_back({generate_bytes(), generate_bytes()});
  if (random() % 2 == 0) sample.choice = generate_bytes();
  return sample;
}

EventRecord make_problem(ProblemKind kind, Phase phase = Phase::body, std::string_view message = "it broke") {
  return {phase, ProblemFound{kind, message}};
}

TestOutcome compute_outcome(const std::vector<EventRecord>& records, std::uint32_t failed_check_count = 0) {
  return compute_verdict({}, records, failed_check_count);
}

TestOutcome compute_expected_failure(const std::vector<EventRecord>& records) {
  TestMetadata metadata;
  metadata.expected_failure = "bug 7";
  return compute_verdict(metadata, records, 0);
}

std::string get_message(const std::string& record) {
  return std::string(std::get<ProblemFound>(decode<EventRecord>(record).value().event).message);
}

}  // namespace

TEST(Codec, writes_varints_sizes_and_variant_indexes) {
  CHECK_EQ(encode(300), "\xac\x02");
  CHECK_EQ(encode(Parameter{"a", "bc"}), "\1a\2bc");
  CHECK_EQ(encode(std::variant<bool, std::string>("x")), "\1\1x");
}

TEST(Codec, round_trips_any_bytes_and_numbers) {
  std::mt19937 random(1);
  for (int count = 0; count < 300; ++count) {
    const Sample sample = generate_sample(random);
    REQUIRE(decode<Sample>(encode(sample)) == sample);
  }
}

TEST(Codec, rejects_every_truncation_and_trailing_bytes) {
  std::mt19937 random(2);
  const std::string bytes = encode(generate_sample(random));
  for (std::size_t size = 0; size < bytes.size(); ++size) REQUIRE(!decode<Sample>(bytes.substr(0, size)));
  CHECK(!decode<Sample>(bytes + 'x'));
}

TEST(Codec, rejects_values_that_do_not_fit_their_type) {
  CHECK(!decode<std::uint8_t>(encode(256)));
  CHECK(!decode<bool>(encode(2)));
  CHECK(!decode<TestEvent>(encode(99)));
  CHECK(!decode<std::vector<Parameter>>(encode(std::uint64_t{1} << 60)));
}

TEST_FIXTURE(EventLog) {
  std::vector<std::string> read_all(RecordLog::Unfinished unfinished = RecordLog::Unfinished::wait) {
    return log->read(offset, log->size(), unfinished);
  }

  SharedMemory<RecordLog> log;
  std::uint32_t offset = 0;
};

TEST(EventLog, returns_each_record_once_in_order) {
  log->append(make_problem(ProblemKind::fault, Phase::body, "\xff\0first"sv));
  CHECK_EQ(read_all(), std::vector{encode(make_problem(ProblemKind::fault, Phase::body, "\xff\0first"sv))});
  log->append(make_problem(ProblemKind::error, Phase::set_up, "second"));
  const std::vector<std::string> records = read_all();
  REQUIRE_EQ(records.size(), 1);
  CHECK_EQ(get_message(records[0]), "second");
}

TEST(EventLog, outlives_the_process_that_wrote_it) {
  ChildProcess::start([&] {
    log->append(make_problem(ProblemKind::fault, Phase::body, "last words"));
    raise(SIGKILL);
  }).wait();
  CHECK_EQ(get_message(read_all().at(0)), "last words");
}

TEST(EventLog, keeps_the_records_of_concurrent_threads_whole) {
  {
    std::vector<std::jthread> threads;
    for (const char letter : "abcd"sv) {
      threads.emplace_back([&, letter] {
        for (std::size_t size = 1; size <= 200; ++size)
          log->append(make_problem(ProblemKind::fault, Phase::body, std::string(size, letter)));
      });
    }
  }
  std::map<char, std::size_t> sizes;
  for (const std::string& record : read_all()) {
    const std::string message = get_message(record);
    ++sizes[message[0]];
    REQUIRE_EQ(message, std::string(sizes[message[0]], message[0]));
  }
  CHECK_EQ(sizes, std::map<char, std::size_t>{{'a', 200}, {'b', 200}, {'c', 200}, {'d', 200}});
}

TEST(EventLog, still_takes_a_problem_after_a_flood_of_notes) {
  const std::string note(1 << 20, 'n');
  for (int count = 0; count < 10'000; ++count) log->append({Phase::body, NoteAdded{note}});
  log->append(make_problem(ProblemKind::fault, Phase::body, note));
  CHECK_EQ(get_message(read_all().back()), note.substr(0, 1000));
}

TEST(EventLog, reads_an_incomplete_record_as_invalid_only_when_final) {
  log->append(make_problem(ProblemKind::fault));
  CHECK(log->read(offset, log->size() - 4, RecordLog::Unfinished::stop).empty());
  CHECK_EQ(log->read(offset, log->size() - 4, RecordLog::Unfinished::wait), std::vector{""s});
}

TEST(EventLog, is_not_emptied_while_it_has_unread_records) {
  log->append(make_problem(ProblemKind::fault));
  read_all();
  log->append(make_problem(ProblemKind::fault, Phase::body, "late"));
  CHECK(!log->clear(offset));
  CHECK_EQ(get_message(read_all().at(0)), "late");
  CHECK(log->clear(offset));
  CHECK_EQ(log->size(), 0);
}

TEST(ComputeVerdict, passes_a_test_whose_events_are_only_informative) {
  const TestOutcome outcome =
      compute_outcome({{Phase::body, NoteAdded{"a note", true}},
                       {Phase::body, RestartRequired{"it changed the umask"}},
                       {Phase::body, SignatureItemRecorded{"id", "a\0b"sv}},
                       {Phase::body, PropertySet{PropertyScope::suite, "key", "value"}}});
  CHECK_EQ(outcome.verdict, Verdict::passed);
  CHECK_EQ(outcome.message, "");
  CHECK(outcome.note == "a note" && outcome.is_note_urgent);
  CHECK_EQ(outcome.restart_reason, "it changed the umask");
  CHECK(outcome.recorded_items == std::vector<Parameter>{{"id", "a\0b"s}});
  CHECK(outcome.properties.at(0).scope == PropertyScope::suite && outcome.properties[0].value == "value");
}

TEST(ComputeVerdict, ranks_a_failure_above_an_error_above_a_skip) {
  const EventRecord skip{Phase::body, TestSkipped{"no device"}};
  CHECK_EQ(compute_outcome({skip}).verdict, Verdict::skipped);
  CHECK_EQ(compute_outcome({make_problem(ProblemKind::error), skip}).verdict, Verdict::error);
  CHECK_EQ(compute_outcome({make_problem(ProblemKind::failed_check), make_problem(ProblemKind::error), skip})
               .verdict,
           Verdict::failed);
}

TEST(ComputeVerdict, makes_a_problem_in_a_set_up_an_error_of_its_scope) {
  for (const auto& [phase, scope] : {std::pair(Phase::set_up, FailureScope::test),
                                     {Phase::fixture_set_up, FailureScope::fixture},
                                     {Phase::worker_set_up, FailureScope::program}}) {
    const TestOutcome outcome = compute_outcome({make_problem(ProblemKind::failed_check, phase)});
    CHECK_EQ(outcome.verdict, Verdict::error);
    CHECK_EQ(outcome.failure_scope, scope);
  }
}

TEST(ComputeVerdict, keeps_the_location_as_fields_and_names_the_phase) {
  const TestOutcome outcome = compute_outcome(
      {{Phase::tear_down, ProblemFound{ProblemKind::failed_check, "x failed", {"a:1: b.cpp", 12}}}});
  CHECK_EQ(outcome.message, "(in TEAR_DOWN) a:1: b.cpp:12: x failed");
  CHECK(outcome.problems.at(0).get_location() == SourceLocation{"a:1: b.cpp", 12});
}

TEST(ComputeVerdict, fails_a_test_that_died_between_counting_a_check_and_reporting_it) {
  const TestOutcome outcome = compute_outcome({}, 1);
  CHECK_EQ(outcome.verdict, Verdict::failed);
  CHECK_EQ(outcome.message, "1 check failed, and 0 are shown (--full-values shows more).");
}

TEST(ComputeVerdict, lets_only_a_failed_check_satisfy_expect_failure) {
  const EventRecord check = make_problem(ProblemKind::failed_check);
  CHECK_EQ(compute_expected_failure({check}).verdict, Verdict::passed);
  CHECK_EQ(compute_expected_failure({}).verdict, Verdict::failed);
  CHECK_EQ(compute_expected_failure({check, make_problem(ProblemKind::fault)}).verdict, Verdict::failed);
  CHECK_EQ(compute_expected_failure({check, make_problem(ProblemKind::error)}).verdict, Verdict::error);
}

TEST(ComputeVerdict, separates_external_checks_from_the_rest_of_the_message) {
  const TestOutcome outcome =
      compute_outcome({make_problem(ProblemKind::fault, Phase::body, "before"),
                       {Phase::body, ProblemFound{ProblemKind::external_check, "1 != 2", {"t.cpp", 3}}},
                       {Phase::body, BacktraceSymbolized{"after"}}});
  CHECK_EQ(outcome.message, "before\nt.cpp:3: Failure\n1 != 2\nafter");
  CHECK_EQ(outcome.message_without_external_checks, "before\nafter");
}

TEST(ComputeVerdict, names_the_temp_directory_of_a_failure_and_removes_none) {
  const EventRecord directory{Phase::body, TempDirectoryCreated{temp_dir()}};
  CHECK_EQ(compute_outcome({directory}).temp_directory, temp_dir());
  CHECK(std::filesystem::exists(temp_dir()));
  CHECK(compute_outcome({directory, make_problem(ProblemKind::fault)}).message.ends_with(temp_dir()));
}
