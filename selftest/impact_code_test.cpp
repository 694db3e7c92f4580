// Which tests an edit to the code selects.
#include <algorithm>
#include <random>
#include <set>

#include "lib/impact/decode_cache.hpp"
#include "selftest/harness.hpp"

namespace {

using Names = std::set<std::string>;

/// Runs `./t --changed-only` with `flags`, which also updates the recorded dependencies, and returns the
/// names of the selected tests. The current test fails if the analysis falls back to running every test.
Names run_selected_tests(const std::string& flags = "") {
  const CommandResult result = run_with_report("./t --changed-only " + flags);
  CHECK_THAT(result, ExitsWith{0});
  CHECK_THAT(result.output, DoesNotContain{"Every test runs"});
  const Lines names = result.get_names();
  return {names.begin(), names.end()};
}

/// Checks that all four tests of `./t` are selected because code that runs before the first test has changed.
void check_start_up_change_selects_all() {
  const Lines lines = run_checked("./t --changed-only --explain").get_lines();
  CHECK_EQ(lines.size(), 4);
  for (const std::string& line : lines) CHECK_THAT(line, ContainsInOrder{"(before the first test, "});
}

Names filter_by_prefix(const std::string& prefix, Names names) {
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
  return names;
}

// Random bytes have so many distinct prefixes that the decode cache also fills up and is reset.
TEST(Shapes, agree_with_the_decoder_on_any_bytes) {
  const sooner::Decoder decoder;
  sooner::impact::DecodeCache shapes;
  std::minstd_rand random;
  std::string bytes;
  for (int round = 0; round < 500'000; ++round) {
    // Each input keeps a prefix of the previous one, so that cached prefixes recur with other suffixes.
    bytes.resize(std::min<std::size_t>(bytes.size(), random() % 4));
    for (const std::size_t size = 1 + random() % 15; bytes.size() < size;)
      bytes += static_cast<char>(random());
    sooner::Instruction decoded;
    const sooner::impact::InstructionLayout* shape = shapes.find(bytes, decoder);
    REQUIRE_EQ(shape != nullptr, decoder.decode(bytes, decoded));
    if (shape == nullptr) continue;
    REQUIRE_EQ(shape->mnemonic, decoded.mnemonic);
    REQUIRE_EQ(shape->length, decoded.length);
    REQUIRE_EQ(shape->displacement.read_value(bytes), decoded.raw.disp.value);
    REQUIRE_EQ(shape->immediate.read_value(bytes), decoded.raw.imm[0].value.s);
  }
}

struct Toolchain {
  std::string name;
  std::string compiler;
  std::string flags;
};

TEST_FIXTURE(Edits, sooner::tag("compiles")) {};

TEST_CASES(Edits, select_just_the_tests_that_reach_them,
           std::vector<Toolchain>{{"gcc", "g++", "-O0"},
                                  {"gcc-optimised", "g++",
                                   "-O2 -fcf-protection -fstack-protector-all -Wl,-z,pack-relative-relocs"},
                                  {"gcc-fixed", "g++", "-O2 -fno-pie -no-pie -fuse-ld=lld"},
                                  {"gcc-lto", "g++", "-O2 -flto -fno-plt"},
                                  {"clang-fixed", "clang++-22", "-O0 -fno-pie -no-pie"},
                                  {"clang-folded", "clang++-22",
                                   "-O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=safe,--gc-sections"}}) {
  const auto edit = [&](const std::string& edits) {
    build_test_program("changing.cpp", row.flags + " " + edits, row.compiler);
  };
  edit("");
  const Names all_names = run_selected_tests();
  CHECK_EQ(run_selected_tests(), Names());
  edit("-DEDIT_LINES");
  // A biased pointer points into whichever symbol the linker put there, so any edit may select its test.
  const auto remove_biased_tests = [](Names names) {
    std::erase_if(names, [](const std::string& name) { return name.starts_with("B.pointer_"); });
    return names;
  };
  CHECK_EQ(remove_biased_tests(run_selected_tests()), Names{"New.between_others/row=1"});
  edit("-DEDIT_A");
  CHECK_EQ(remove_biased_tests(run_selected_tests()), filter_by_prefix("A", all_names));
  edit("-DEDIT_A -DEDIT_B");
  CHECK_EQ(run_selected_tests(), filter_by_prefix("B", all_names));
}

TEST_CASES(Edits, to_a_googletest_suite_select_just_the_tests_that_reach_them,
           std::vector<Toolchain>{{"gcc", "g++", "-O0"}, {"clang", "clang++-22", "-O2"}}) {
  const std::string compiler = row.compiler + " -std=c++17 " + row.flags;
  run_checked(row.compiler +
              " -std=c++17 -c $(pkg-config --variable=source sooner-gtest) -o adapter.o "
              "$(pkg-config --cflags sooner-gtest)");
  const auto edit = [&](const std::string& number) {
    run_checked(compiler + " -DEDIT=" + number +
                " $SOURCES/selftest/programs/changing_googletest.cpp adapter.o -o t "
                "$(pkg-config --libs sooner-gtest) -lgtest_main -lgmock -lgtest && "
                "{ [ ! -e first.db ] || cp first.db history.db; }");
  };
  edit("0");
  const Names all_names = run_selected_tests();
  run_checked("cp history.db first.db");
  CHECK_EQ(run_selected_tests("-j2"), Names());
  edit("1");
  CHECK_EQ(run_selected_tests(), Names{"Plain.is_new"});
  edit("2");
  CHECK_EQ(run_selected_tests(), Names{"Plain.triples", "Prepared.works"});
  edit("3");
  CHECK_EQ(run_selected_tests(), all_names);
}

TEST_MATRIX(Edits, before_the_first_test_select_all, (compiler, "g++", "clang++-22"), (level, "-O0", "-O2")) {
  const std::string source = R"(
    #include <cstdlib>
    TEST(T, first) {}
    static int mode = setenv("MODE", EDIT > 0 ? "b" : "a", 1);
    TEST(T, second) {}
    int* boxed = new int(EDIT > 1 ? 6 : 5);
    TEST(T, third) {}
    #if EDIT > 2
    [[gnu::constructor]] void early() { srand(1); }
    #endif
    [[gnu::noinline]] int rows() { return rand() % 1 + (EDIT > 3 ? 2 : 1); }
    TEST(T, fourth, sooner::priority(rows())) {}
    #if EDIT > 4
    extern "C" int getpagesize() noexcept { return 4096; }
    #endif
  )";
  for (int edit = 0; edit <= 5; ++edit) {
    INFO("edit ", edit);
    build_test_program(source, std::string(level) + " -DEDIT=" + std::to_string(edit), compiler);
    if (edit > 0) check_start_up_change_selects_all();
    CHECK_EQ(run_selected_tests().size(), 4);
  }
  CHECK_EQ(run_selected_tests(), Names());
}

TEST_MATRIX(Edits, to_an_initializer_are_not_classified_as_registration, (compiler, "g++", "clang++-22"),
            (level, "-O0", "-O2")) {
  const std::string source = R"(
    #include <string>
    #include <vector>
    volatile double wide = 4, high = 2;
    double w = wide, h = high;
    double ratio = EDIT > 0 ? h / w : w / h;
    TEST(T, first) {}
    int narrowed = EDIT > 1 ? static_cast<int>(static_cast<signed char>(static_cast<int>(wide))) : static_cast<unsigned char>(static_cast<int>(wide));
    TEST(T, second) {}
    int logtest_level = static_cast<int>(wide) * (EDIT > 2 ? 7 : 6);
    TEST(T, third) {}
    std::vector<std::string> names;
    struct Fill { Fill() { names.emplace_back("x"); names.emplace_back(EDIT > 3 ? "bob" : "ann"); } } fill;
    TEST(T, fourth) {}
  )";
  for (int edit = 0; edit <= 4; ++edit) {
    INFO("edit ", edit);
    build_test_program(source, std::string(level) + " -DEDIT=" + std::to_string(edit), compiler);
    if (edit > 0) check_start_up_change_selects_all();
    CHECK_EQ(run_selected_tests().size(), 4);
  }
  CHECK_EQ(run_selected_tests(), Names());
}

TEST(Edits, to_a_shared_library_count_by_function_unless_it_is_stripped) {
  write_file("library.cpp", R"(
    extern const int table[] = {1, EDIT > 1 ? 3 : 2};
    int first(int x) { return x * (EDIT > 0 ? 3 : 2); }
    int second(int x) { return x + 10; }
  )");
  const auto edit = [](const std::string& flags) {
    run_checked("g++ -shared -fPIC -O2 library.cpp -o libown.so " + flags);
  };
  edit("-DEDIT=0");
  build_test_program(R"(
    extern const int table[];
    int first(int), second(int);
    TEST(T, first) { CHECK(first(1) > 0); }
    TEST(T, second) { CHECK(second(1) > 0); }
    TEST(T, table) { CHECK(table[1] > 0); }
  )",
                     "-L. -lown -Wl,-rpath,$PWD");
  run_selected_tests();
  edit("-DEDIT=1");
  CHECK_THAT(run_shell("./t --changed-only --explain"), ExitsWith{0, "T.first  (changed: first(int)"});
  CHECK_EQ(run_selected_tests(), Names{"T.first"});
  edit("-DEDIT=2");
  CHECK_THAT(run_shell("./t --changed-only --explain"), ExitsWith{0, "T.table  (changed: table"});
  CHECK_EQ(run_selected_tests(), Names{"T.table"});

  edit("-DEDIT=2 -s");
  CHECK_EQ(run_selected_tests().size(), 3);
  CHECK_EQ(run_selected_tests(), Names());
  edit("-DEDIT=1 -s");
  CHECK_THAT(run_shell("./t --changed-only --explain"),
             ExitsWith{0, "T.second  (before the first test, changed: libown.so"});
}

constexpr const char* three_tests = R"(
  #include <cstdlib>
  [[gnu::noinline]] int shared() { return EDIT; }
  TEST(T, a_untouched, sooner::priority(5)) {}
  TEST(T, b) { CHECK(shared() < 2); }
  TEST(T, c) { CHECK(shared() >= 0); }
)";

TEST(Edits, select_a_test_until_it_has_passed) {
  build_test_program(three_tests, "-DEDIT=0");
  run_selected_tests();
  build_test_program(three_tests, "-DEDIT=1");
  CHECK_THAT(run_shell("./t --changed-only --list | sort"), ExitsWith{0, "T.b\nT.c\n"});
  CHECK_EQ(run_selected_tests("T.b"), Names{"T.b"});
  // A rebuild with no change to the code does not clear the pending run of T.c either.
  build_test_program(std::string("\n\n") + three_tests, "-DEDIT=1");
  CHECK_THAT(run_shell("./t --changed-only --budget 0s"), ExitsWith{1, "left out 2 of 3 tests"});
  CHECK_EQ(run_selected_tests("--isolation none"), Names{"T.c"});
  CHECK_EQ(run_selected_tests(), Names{"T.c"});
  CHECK_EQ(run_selected_tests(), Names());

  build_test_program(three_tests, "-DEDIT=2");
  CHECK_EQ(run_with_report("./t --changed-only").get_names("failed"), Lines{"T.b"});
  CHECK_EQ(run_with_report("./t --changed-only").get_names(), Lines{"T.b"});
}

TEST(Edits, move_their_tests_to_the_front_under_every_policy) {
  build_test_program(three_tests, "-DEDIT=0");
  CHECK_EQ(run_with_report("./t -j1 --changed-first").get_names().front(), "T.a_untouched");
  build_test_program(three_tests, "-DEDIT=1");
  for (const char* policy : {"adaptive", "jaccard", "declared", "random"}) {
    INFO(policy);
    const Lines lines =
        run_checked(std::string("./t --changed-first --explain --policy ") + policy).get_lines();
    REQUIRE_EQ(lines.size(), 3);
    CHECK_THAT(lines[0], ContainsInOrder{"changed: shared()"});
    CHECK_THAT(lines[2], ContainsInOrder{"T.a_untouched"});
  }
  const CommandResult result = run_with_report("./t -j1 --changed-first");
  CHECK_EQ(result.get_names().back(), "T.a_untouched");
  CHECK_EQ(result.get_test("T.b")["reason"], "changed: shared()");
  CHECK_THAT(run_checked("./t --changed-first --explain").output, DoesNotContain{"changed: "});
}

TEST(Edits, select_a_test_for_all_that_its_threads_have_ever_run) {
  const std::string source = R"(
    #include <thread>
    #include <unistd.h>
    [[gnu::noinline]] int rare() { return EDIT > 1; }
    [[gnu::noinline]] int usual() { return EDIT > 0; }
    TEST(T, races) { std::thread([] { usual(); if (fcntl(9, F_GETFD) >= 0) rare(); }).join(); }
  )";
  build_test_program("#include <fcntl.h>\n" + source, "-DEDIT=0");
  run_selected_tests("9</dev/null");
  for (const char* edit : {"-DEDIT=1", "-DEDIT=2"}) {
    build_test_program("#include <fcntl.h>\n" + source, edit);
    CHECK_EQ(run_selected_tests(), Names{"T.races"});
  }
}

TEST(Edits, are_tracked_in_a_program_that_starts_with_threads) {
  const std::string source = std::string(R"(
    #include <thread>
    #include <unistd.h>
    static bool started = (std::thread([] { for (;;) pause(); }).detach(), true);
  )") + three_tests;
  build_test_program(source, "-DEDIT=0");
  run_selected_tests();
  build_test_program(source, "-DEDIT=1");
  CHECK_EQ(run_selected_tests(), Names{"T.b", "T.c"});
}

TEST(Edits, are_recorded_without_repeating_a_slow_set_up_or_hiding_a_teardown_failure) {
  build_test_program(R"(
    #include <cstdio>
    #include <unistd.h>
    int leaked = 0;
    TEST_FIXTURE(Slow) { FIXTURE_SET_UP() { std::puts("setting up"); usleep(500'000); } };
    TEST_MATRIX(Slow, rows, (row, 1, 2, 3, 4)) {}
    TEST_FIXTURE(Tidy) { FIXTURE_TEAR_DOWN() { CHECK_EQ(leaked, 0); } };
    TEST(Tidy, leaks) { ++leaked; }
  )");
  CHECK_THAT(run_shell("./t --changed-only -j1 --live-output 'Slow.*' | grep -c 'setting up'"),
             ExitsWith{0, "1\n"});
  CHECK_EQ(run_selected_tests("'Slow.*'"), Names());
  for (int run_index = 0; run_index < 2; ++run_index)
    CHECK_THAT(run_shell("./t --changed-only"), ExitsWith{1, "in FIXTURE_TEAR_DOWN"});
}

TEST(Edits, select_all_where_the_code_cannot_be_read_or_patched) {
  build_test_program(three_tests, "-DEDIT=0");
  run_selected_tests();
  const auto check_fallback = [](const std::string& command, const std::string& reason) {
    CHECK_THAT(run_shell(command + " --changed-only"),
               ExitsWith{0, "Every test runs, because " + reason + " … 3 passed"});
  };
  check_fallback("strip -o stripped t && ./stripped", "the binary is stripped");
  check_fallback("strip -x -o stripped t && ./stripped", "the binary has code without a symbol");
  check_fallback("gdb -q -batch -ex run --args ./t", "code cannot be patched under a debugger");
  check_fallback("./t --no-history", "there is no history");
  CHECK_EQ(run_selected_tests(), Names());
  build_test_program(three_tests, "-DEDIT=0 -static");
  check_fallback("./t", "the binary is linked statically");
}

}  // namespace
