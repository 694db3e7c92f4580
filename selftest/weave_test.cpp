// End-to-end tests of weave.
#include "selftest/harness.hpp"

namespace {

/// Builds ./t from `sources` with the sooner-weave flags. Relative paths start at the test's directory.
CommandResult build_woven(const std::string& sources, const std::string& compiler = "g++",
                          const std::string& extra_link_flags = "") {
  return run_shell(compiler + " -std=c++20 -c $(pkg-config --cflags sooner-weave) " + sources + " && " +
                   compiler + " *.o -o t $(pkg-config --libs sooner-weave) " + extra_link_flags);
}

std::string extract_replay_flag(const std::string& message) {
  const std::string flag = "--weave-replay=";
  const std::size_t start = message.find(flag);
  REQUIRE(start != std::string::npos);
  return message.substr(start, message.find_first_of(" \n", start) - start);
}

void check_classics(const CommandResult& result) {
  CHECK_GE(result.get_names("failed").size(), 20);
  for (Record test : result.get_events("test")) {
    INFO(test["name"], "\n", test["message"]);
    const bool is_repaired = test["name"].ends_with("true");
    CHECK_EQ(test["verdict"], is_repaired ? "passed" : "failed");
    if (!is_repaired) CHECK_THAT(test["message"], ContainsInOrder{test["summary"] + " … --weave-replay="});
  }
}

TEST_FIXTURE(Weave, sooner::tag("compiles")) {};

TEST(Weave, finds_the_classic_bugs_and_passes_their_repairs) {
  check_classics(run_with_report("classics -j1"));
}
TEST(Weave, runs_all_that_the_standard_library_offers) { check_expectations(run_with_report("woven -j1")); }
TEST(Weave, reaches_the_same_outcomes_with_and_without_reduction) {
  CHECK_THAT(run_shell("generated -j1"), ExitsWith{0, "2 passed"});
}

TEST(Weave, follows_the_cpp_memory_model) { CHECK_THAT(run_shell("litmus -j1"), ExitsWith{0, "4 passed"}); }

TEST(Weave, does_the_same_when_clang_optimises) {
  REQUIRE_THAT(build_woven("-O2 $SOURCES/selftest/test_programs/{classics*,woven*}.cpp", "clang++-22"),
               ExitsWith{0});
  check_classics(run_with_report("./t -j1 'Classic.*' --exclude '*twenty_threads/repaired=true'"));
  check_expectations(run_with_report("./t -j1 --exclude 'Classic.*' --exclude '*blocks_forever'"));
}

TEST_MATRIX(Weave, finds_the_bugs_of_the_sample, (compiler, "g++", "clang++-22"), (level, "-O0", "-O2")) {
  REQUIRE_THAT(
      build_woven(std::string(level) + " -Wall -Werror $SOURCES/samples/generator_test.cpp", compiler),
      ExitsWith{0});
  const CommandResult result = run_with_report("./t");
  const std::string name = "Generator.gives_unique_numbers/T=";
  CHECK_THAT(
      result.get_test(name + "NaiveGenerator")["message"],
      ContainsInOrder{"CHECK(a != b) failed … thread 1 … | thread 2\n … generator.hpp:13 load atomic 1: 0"});
  CHECK_THAT(result.get_test(name + "CleverGenerator")["message"],
             ContainsInOrder{"generator.hpp:30 store atomic 2: 0"});
  CHECK_THAT(result.get_test(name + "LockedGenerator")["note"], ContainsInOrder{"exhausted all orders"});
  CHECK_THAT(result.get_test("Generator.survives_a_late_reset")["message"],
             ContainsInOrder{"generator.hpp:30 stop at the breakpoint"});
}

TEST(Weave, replays_each_failure_in_a_new_process) {
  for (Record first : run_with_report("classics -j1 '*=false'").get_events("test")) {
    INFO(first["name"]);
    Record again =
        run_with_report("classics " + extract_replay_flag(first["message"])).get_test(first["name"]);
    const auto get_trace = [](const std::string& message) {
      return message.substr(0, message.find(extract_replay_flag(message)));
    };
    CHECK_EQ(get_trace(again["message"]), get_trace(first["message"]));
  }
}

TEST(Weave, gives_the_same_failure_for_a_token_every_time) {
  const std::string token =
      extract_replay_flag(run_with_report("classics '*.aba/*=false'").get_events("test").at(0)["message"]);
  CHECK_THAT(run_shell("classics --repeat 1000 " + token),
             ExitsWith{1, "1000 of 1000 attempts failed or errored"});
  // Each new process takes long to read the debug information.
  CHECK_THAT(run_shell(": ${REPLAYS:=20}; for i in $(seq $REPLAYS); do classics --report jsonl " + token +
                       R"(; done |
                  grep -o '"message":.*weave-replay[^"]*' >messages
                  [[ $(wc -l <messages) == "$REPLAYS" && $(sort -u messages | wc -l) == 1 ]])"),
             ExitsWith{0});
}

TEST(Weave, rejects_a_token_that_does_not_match) {
  const std::string token =
      extract_replay_flag(run_with_report("classics '*.aba/*=false'").get_events("test").at(0)["message"]);
  CHECK_THAT(run_shell("classics " + token.substr(0, token.rfind('-')) + "-a1z3"),
             ExitsWith{1, "The token does not match"});
  CHECK_THAT(run_shell("classics --weave-replay=nonsense"), ExitsWith{2, "is not a token"});
  CHECK_THAT(run_shell("generated " + token), ExitsWith{2, "for none of the selected tests"});
}

TEST(Weave, sees_the_copies_that_gcc_would_inline) {
  REQUIRE_THAT(build_woven("-O2 -D_FORTIFY_SOURCE=2 $SOURCES/selftest/test_programs/woven_memory.cpp"),
               ExitsWith{0});
  check_expectations(run_with_report("./t -j1"));
}

TEST(Weave, finds_a_weakened_memory_order_in_a_boost_queue) {
  write_file("t.cpp", R"(
    #include <boost/lockfree/spsc_queue.hpp>
    #include <boost/lockfree/stack.hpp>
    #include <sooner/weave.hpp>
    TEST(T, queue) {
      CHECK(sooner::weave::explore([] {
        boost::lockfree::spsc_queue<int, boost::lockfree::capacity<2>> queue;
        sooner::weave::threads([&] { for (int i = 0; i < 3;) i += queue.push(i); },
                               [&] { for (int i = 0, value; i < 3;) if (queue.pop(value)) CHECK(value == i++); });
      }).exhausted);
    }
    void push_twice() {
      boost::lockfree::stack<int> stack(2);
      sooner::weave::threads([&] { stack.push(1); }, [&] { stack.push(2); });
    }
    TEST(T, stack) { sooner::weave::explore(push_twice); }
    TEST(T, ignores) { sooner::weave::explore(push_twice, {.ignored_races = {"boost::lockfree::"}}); })");
  REQUIRE_THAT(build_woven("t.cpp"), ExitsWith{0});
  const CommandResult result = run_with_report("./t");
  CHECK_EQ(result.get_names("failed"), Lines{"T.stack"});
  CHECK_THAT(result.get_test("T.stack")["message"],
             ContainsInOrder{"Data race … t.cpp: … within boost::lockfree:: … .ignored_races"});
  REQUIRE_THAT(run_shell("mkdir -p boost/lockfree && sed 's/write_index_.store(next, memory_order_release)/"
                         "write_index_.store(next, memory_order_relaxed)/' "
                         "/usr/include/boost/lockfree/spsc_queue.hpp >boost/lockfree/spsc_queue.hpp"),
               ExitsWith{0});
  REQUIRE_THAT(build_woven("-I. t.cpp"), ExitsWith{0});
  CHECK_THAT(run_shell("./t T.queue"), ExitsWith{1, "Data race"});
}

TEST(Weave, refuses_the_locks_of_a_system_library) {
  write_file("t.cpp", R"(
    #include <stdint.h>
    #include <absl/synchronization/mutex.h>
    #include <sooner/weave.hpp>
    TEST_MATRIX(T, locks, (is_shared, false, true)) {
      sooner::weave::explore([] {
        absl::Mutex mutex;
        int count = 0;
        const auto add = [&] { absl::MutexLock lock(&mutex); if (is_shared) ++count; };
        sooner::weave::threads(add, add);
      });
    })");
  REQUIRE_THAT(build_woven("-w t.cpp", "g++", "-labsl_synchronization"), ExitsWith{0});
  const CommandResult result = run_with_report("./t");
  CHECK_EQ(result.get_names("error").size(), 2);
  for (Record test : result.get_events("test"))
    CHECK_THAT(test["message"], ContainsInOrder{"calls absl:: … in libabsl_synchronization … .trusted"});
}

TEST(Weave, runs_mocks_in_its_threads) {
  write_file("t.cpp", R"(
    #include <sooner/gmock.hpp>
    #include <sooner/weave.hpp>
    struct Door { MOCK_METHOD(int, open, (int)); };
    TEST_MATRIX(T, opens, (is_ordered, false, true)) {
      sooner::weave::explore([] {
        Door door;
        testing::Sequence one, other;
        EXPECT_CALL(door, open(1)).InSequence(one).WillOnce(testing::Return(5));
        EXPECT_CALL(door, open(2)).InSequence(is_ordered ? one : other);
        sooner::weave::threads([&] { CHECK_EQ(door.open(1), 5); }, [&] { door.open(2); });
      }, {.schedules = 500});
    })");
  REQUIRE_THAT(build_woven("t.cpp", "g++", "-lgmock -lgtest"), ExitsWith{0});
  const CommandResult result = run_with_report("./t");
  CHECK_EQ(result.get_names("passed"), Lines{"T.opens/is_ordered=false"});
  CHECK_THAT(result.get_test("T.opens/is_ordered=true")["message"],
             ContainsInOrder{"Unexpected mock function call … --weave-replay="});
}

TEST_MATRIX(Weave, reports_how_to_fix_a_misconfigured_build, (compiler, "g++", "clang++-22")) {
  write_file("count.cpp", "void count(int& n) { n = n + 1; }");
  write_file("t.cpp", R"(
    #include <sooner/weave.hpp>
    void count(int&);
    void scenario() { int n = 0; sooner::weave::threads([&] { count(n); }, [&] { count(n); }); }
    TEST(T, counts) { sooner::weave::explore(scenario); }
    TEST(T, trusts) { sooner::weave::explore(scenario, {.trusted = {"count"}}); })");
  const std::string cc = std::string(compiler) + " -std=c++20 ";
  const std::string instrumented = cc + "$(pkg-config --cflags sooner-weave) ";
  const std::string libs = " -o t $(pkg-config --libs sooner-weave) && ./t ";
  REQUIRE_THAT(run_shell(instrumented + "-c t.cpp && " + cc + "-O2 -c count.cpp"), ExitsWith{0});
  CHECK_THAT(run_shell(cc + "t.o count.o" + libs + "T.counts"),
             ExitsWith{1, "ERROR … calls count, which is not instrumented"});
  CHECK_THAT(run_shell("./t T.trusts"), ExitsWith{0});
  CHECK_THAT(run_shell(cc + "-shared -fPIC count.cpp -o libcount.so && " + cc + "t.o $PWD/libcount.so" +
                       libs + "T.counts"),
             ExitsWith{1, "calls count, which is not instrumented"});
  CHECK_THAT(run_shell(instrumented + "-shared -fPIC -c count.cpp -o c.o 2>/dev/null && " + cc +
                       "-shared c.o -o libcount.so && " + cc + "t.o $PWD/libcount.so" + libs + "T.counts"),
             ExitsWith{1, "Data race … count.cpp:1"});
  CHECK_THAT(run_shell(cc + "$(pkg-config --cflags sooner) t.cpp count.o" + libs),
             ExitsWith{1, "The scenario is not instrumented"});
  CHECK_THAT(run_shell(cc + "t.o count.o $(pkg-config --libs sooner)"),
             ExitsWith{1, "link_with_the_libs_of_sooner_weave"});
  const CommandResult one_step =
      run_shell("setarch -R bash -c '" + instrumented + "t.o count.o" + libs + "'");
  CHECK_NE(one_step.exit_code, 0);
  CHECK_THAT(one_step.output, ContainsInOrder{"Link it in a step of its own"});
}

}  // namespace
