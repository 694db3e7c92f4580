// The runtime's text functions, its printer, its test tree and its executor.
#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <random>
#include <sooner/sooner.hpp>

#include "lib/runtime/printer.hpp"
#include "lib/runtime/test_context.hpp"
#include "lib/runtime/test_executor.hpp"
#include "lib/runtime/usage_error.hpp"
#include "lib/runtime/verdict.hpp"

using namespace sooner;
using namespace std::literals;

namespace {

enum class Signal { red, green = 2 };

template <class T>
std::string print(const T& value) {
  return format_value(detail::make_erased_value(value), {}).text;
}

/// While it exists, the events of this process go to it, and not to the selftest's own worker.
class RecordingSink final : public EventSink {
 public:
  RecordingSink() { attach_event_sink(*this, progress, {}); }
  RecordingSink(const RecordingSink&) = delete;
  ~RecordingSink() override {
    attach_event_sink(*outer_sink_, *outer_progress_, outer_settings_);
    get_test_context().work_item = outer_item_;
  }

  void append(const EventRecord& record) override {
    if (const auto* const problem = std::get_if<ProblemFound>(&record.event))
      log += concat('[', describe_phase(record.phase), ": ", problem->message, ']');
  }

  TestProgress progress{};
  std::string log;

 private:
  EventSink* outer_sink_ = get_test_context().sink;
  TestProgress* outer_progress_ = get_test_context().progress;
  ContextSettings outer_settings_ = get_test_context().settings;
  const WorkItem* outer_item_ = get_test_context().work_item;
};

}  // namespace

TEST(Text, validates_utf8_as_utfcpp_does) {
  std::mt19937 random(1);
  const std::string_view bytes = "a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5";
  for (int count = 0; count < 20'000; ++count) {
    std::string text(1 + random() % 4, '\0');
    for (char& byte : text) byte = bytes[random() % bytes.size()];
    const auto valid_end = utf8::find_invalid(text.begin(), text.end());
    auto cursor = text.begin();
    if (cursor != valid_end) utf8::next(cursor, valid_end);
    INFO(text);
    REQUIRE_EQ(measure_utf8_character(text), cursor - text.begin());
  }
}

TEST(Text, encodes_code_points_and_replaces_invalid_ones) {
  std::string text;
  for (const char32_t code_point : U"A\xe9\x20ac\x1f600\xd800\x110000"sv) append_utf8(text, code_point);
  CHECK_EQ(text, "Aé€😀��");
}

TEST(Text, escapes_what_a_terminal_would_interpret) {
  const std::string_view text = "é\t\n\"\033[2J\x7f\xc2\x9b\xff";
  CHECK_EQ(escape_control_characters(text), "é\t\n\"\\x1b[2J\\x7f\\xc2\\x9b\\xff");
  CHECK_EQ(escape_to_single_line("a\n\"b"), "a\\n\"b");
  CHECK_EQ(escape_string_literal("\"\\\r"), R"(\"\\\r)");
}

TEST(Text, formats_reals_as_fmt_does) {
  std::mt19937_64 random(1);
  for (int count = 0; count < 5000; ++count) {
    const double value = static_cast<double>(static_cast<int>(random() % 20'000) - 10'000) *
                         std::pow(10.0, static_cast<int>(random() % 40) - 20);
    REQUIRE_EQ(format_real(value), fmt::format("{}", value));
  }
  CHECK_EQ(format_real(1e15F), "1000000000000000");
  CHECK_EQ(format_real(-0.0), "-0");
}

TEST(Text, formats_durations_with_three_or_four_digits) {
  CHECK_EQ(format_duration(450us), "0.4ms");
  CHECK_EQ(format_duration(999ms), "999ms");
  CHECK_EQ(format_duration(2047ms), "2.05s");
  CHECK_EQ(format_duration(185s), "3m05s");
  CHECK_EQ(format_duration(62min), "1h02m");
}

TEST(Text, indents_only_lines_that_are_not_empty) {
  CHECK_EQ(indent_lines("a\n\nb", "> "), "> a\n\n> b\n");
  CHECK_EQ(indent_lines("a\n", "> "), "> a\n");
}

TEST(Text, counts_a_transposition_as_one_edit_and_ignores_case) {
  CHECK_EQ(compute_edit_distance("Parser", "pasrer"), 1);
  CHECK_EQ(compute_edit_distance("kitten", "sitting"), 3);
  CHECK_EQ(compute_edit_distance("", "abc"), 3);
}

TEST(Printer, prints_integers_of_128_bits) {
  __extension__ using Wide = unsigned __int128;
  __extension__ using SignedWide = __int128;
  CHECK_EQ(print(~Wide()), "340282366920938463463374607431768211455");
  CHECK_EQ(print(static_cast<SignedWide>(Wide(1) << 127)), "-170141183460469231731687303715884105728");
  CHECK_EQ(print(Wide()), "0");
}

TEST(Printer, names_an_enumerator_or_else_gives_its_number) {
  CHECK_EQ(print(Signal::green), "green");
  CHECK_EQ(print(static_cast<Signal>(1)), "Signal(1)");
}

TEST(Printer, joins_surrogate_pairs_and_replaces_lone_ones) { CHECK_EQ(print(u"😀\xd800"s), "\"😀�\""); }

TEST(Printer, gives_no_label_to_an_address_or_a_truncated_value) {
  const int number = 0;
  CHECK_EQ(format_label(format_value(detail::make_erased_value(&number), {})), std::nullopt);
  CHECK_EQ(format_label(format_value(detail::make_erased_value(std::string(300, 'x')), {})), std::nullopt);
  CHECK_EQ(format_label(format_value(detail::make_erased_value("a\nb"s), {})), "a\\nb");
}

TEST(Rows, vary_the_last_axis_fastest) {
  TestMetadata metadata;
  metadata.axes = {{"volts", {"5", "12"}}, {"mode", {"ac", "dc", "off"}}};
  CHECK_EQ(count_rows({"Meter.reads"}, metadata, 0), 6);
  CHECK_EQ(format_row_name({"Meter.reads"}, metadata, 4), "Meter.reads/volts=12/mode=dc");
}

TEST(Rows, past_the_limit_are_refused_without_overflow) {
  TestMetadata metadata;
  metadata.axes.assign(70, {"bit", {"0", "1"}});
  CHECK_THROWS_AS(count_rows({"Huge.matrix"}, metadata, 0), UsageError);
}

TEST_FIXTURE(BuildTree) {
  void add_test(std::string_view name, std::string_view location,
                detail::MetadataFunction function = nullptr) {
    registry.tests.push_back(
        {{name, parse_location(location), name.find('.')}, MacroBody{nullptr, function, nullptr}});
  }

  std::vector<std::string> list_names() {
    build_tree(registry, tree);
    std::vector<std::string> names;
    for (const WorkItem& item : tree.work_items) names.push_back(item.format_name());
    return names;
  }

  Registry registry;
  TestTree tree;
};

TEST(BuildTree, orders_macros_by_file_and_line_and_then_added_tests) {
  registry.tests.push_back({{"Added.first", {}, 5}, CallableBody{nullptr, nullptr, nullptr}});
  add_test("B.early", "b.cpp:1");
  add_test("A.late", "a.cpp:10");
  add_test("A.early", "a.cpp:9");
  CHECK_EQ(list_names(), std::vector<std::string>{"A.early", "A.late", "B.early", "Added.first"});
}

TEST(BuildTree, numbers_equal_labels) {
  add_test("A.rows", "a.cpp:1", [](detail::MetadataBuilder& builder) {
    detail::add_axis(builder, "n");
    for (const char* const label : {"x", "y", "x"})
      detail::add_axis_value(builder, detail::make_erased_value(label));
  });
  CHECK_EQ(list_names(), std::vector<std::string>{"A.rows/n=x", "A.rows/n=y", "A.rows/n=x#2"});
}

TEST(BuildTree, turns_an_exception_from_annotations_into_the_error_of_one_test) {
  add_test("A.throws", "a.cpp:1",
           [](detail::MetadataBuilder& /*builder*/) { throw std::range_error("no rows"); });
  REQUIRE_EQ(list_names().size(), 1);
  CHECK_EQ(tree.work_items[0].metadata->error,
           "Its rows or annotations threw std::range_error(\"no rows\").");
}

TEST(BuildTree, refuses_a_misspelled_fixture) {
  registry.fixtures.push_back({"\037Parser\0a.cpp:1", &registry, nullptr, nullptr});
  add_test("Pasrer.reads", "a.cpp:2");
  CHECK_THROWS_WITH(list_names(), "Did you mean Parser, at a.cpp:1?");
}

TEST_FIXTURE(Executor) {
  /// Returns hooks that write `name` in capitals to the log as a set-up, and as it is as a teardown.
  HookPair make_hooks(char name, bool throws = false) {
    return {nullptr,
            [=, this] {
              sink->log += static_cast<char>(name - 'a' + 'A');
              if (throws) throw 7;
            },
            [=, this] { sink->log += name; }};
  }

  /// Runs one test with `body` in `fixture`, as a worker would, and returns the log.
  std::string run_test(const std::function<void()>& body) {
    RecordingSink& recording = sink.emplace();
    const TestCase test_case{{"A.b"}, FunctionBody{&body, nullptr}};
    TestExecutor executor(tree, recording.progress);
    if (executor.set_up_worker() && executor.set_up_fixture(&fixture))
      executor.run({&test_case, &fixture, &fixture.metadata, 0});
    executor.tear_down_fixture();
    executor.tear_down_worker();
    std::string log = recording.log;
    sink.reset();
    return log;
  }

  TestTree tree;
  Fixture fixture{"A"};
  std::optional<RecordingSink> sink;
};

TEST(Executor, tears_down_in_the_reverse_order_of_the_set_ups) {
  tree.worker_hooks = {make_hooks('w')};
  fixture.one_time_hooks = {make_hooks('a'), make_hooks('b')};
  CHECK_EQ(run_test([this] { sink->log += '-'; }), "WAB-baw");
}

TEST(Executor, tears_down_only_the_set_ups_that_returned) {
  fixture.one_time_hooks = {make_hooks('a'), make_hooks('b', true), make_hooks('c')};
  CHECK_EQ(run_test([this] { sink->log += '-'; }), "AB[in FIXTURE_SET_UP: Uncaught exception: int]a");
}

TEST(Executor, ends_the_body_at_a_failed_require_and_still_tears_down) {
  fixture.one_time_hooks = {make_hooks('a')};
  const std::string log = run_test([this] {
    REQUIRE(tree.worker_hooks.size() == 1);
    sink->log += '-';
  });
  CHECK(log.starts_with("A[in the test body: REQUIRE(") && log.ends_with("]a"));
}
