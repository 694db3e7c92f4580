// sooner-lite: its flags and its frames directly, and its installed files with each toolchain.
#include <fnmatch.h>

#include <random>

#include "lib/lite/options.hpp"
#include "lib/sources/lite/frame_reader.hpp"
#include "selftest/harness.hpp"

namespace {

struct LiteToolchain {
  std::string name;
  std::string compiler;
  std::string launcher = {};
};

const std::string lite_flags = " -std=c++20 -Wall -Wextra -Werror -DLITE $(pkg-config --cflags sooner-lite) ";

void compile_lite_library(const LiteToolchain& toolchain) {
  run_checked(toolchain.compiler + lite_flags + "-c $(pkg-config --variable=source sooner-lite) -o sooner.o");
}

void link_lite_program(const LiteToolchain& toolchain, const std::string& source) {
  run_checked(toolchain.compiler + lite_flags + "$SOURCES/selftest/" + source + " sooner.o -o t.exe");
}

void check_misbehaving_tests(const LiteToolchain& toolchain) {
  link_lite_program(toolchain, "programs/lite.cpp");
  const std::string command = toolchain.launcher + " ./t.exe ";
  CHECK_THAT(run_shell(command + "--policy declared Ordinary"),
             ExitsWith{1, "REQUIRE(1 == 2) failed … 1 passed, 1 failed, 1 error, 1 skipped"});
  CHECK_THAT(run_shell(command + "Fatal.exits"), ExitsWith{1, "Fatal.exits … called exit"});
  CHECK_THAT(run_shell(command + "Fatal.crashes"), ExitsWith{1, "CHECK(false) failed … SIGSEGV"});
  if (toolchain.name != "windows")
    CHECK_THAT(run_shell(command + "Children"), ExitsWith{1, "1 passed, 1 failed"});
  CHECK_THAT(run_shell(command + "--tag none"), ExitsWith{2, "no test has the tag"});
  CHECK_THAT(run_shell(command + "Matrix"), ExitsWith{1, "FAIL … moved up … 3 failed"});
  CHECK_THAT(run_shell(command + "Matrix --fail-fast"), ExitsWith{1, "1 failed … not run"});
  check_expectations(
      run_with_report("sooner run --launcher '" + toolchain.launcher + "' t.exe --exclude Matrix"));
}

void check_runtime(const LiteToolchain& toolchain) {
  compile_lite_library(toolchain);
  for (const std::string program : {"checks", "values", "fixtures"}) {
    CAPTURE(program);
    link_lite_program(toolchain, "test_programs/" + program + ".cpp");
    const CommandResult result = run_with_report("sooner run --launcher '" + toolchain.launcher + "' t.exe");
    CHECK_GT(result.get_names().size(), 15);
    CHECK(result.get_events("run_failure").empty());
    check_expectations(result);
  }
  check_misbehaving_tests(toolchain);
}

TEST_FIXTURE(LiteBuild, sooner::tag("compiles"), sooner::priority(5)) {};

}  // namespace

// libc++ is linked statically, because Debian may pair its headers with an older shared library.
TEST_CASES(LiteBuild, passes_the_selftests_of_the_runtime,
           std::vector<LiteToolchain>{
               {"gcc", "g++"},
               {"clang",
                "clang++-22 -stdlib=libc++ -static-libstdc++ -fuse-ld=lld-22 -l:libc++abi.a "
                "-Wno-unused-command-line-argument"}}) {
  check_runtime(row);
}

TEST_CASES(LiteBuild, passes_them_on_other_platforms,
           std::vector<LiteToolchain>{
               {"windows", "x86_64-w64-mingw32-g++-posix -static -Wa,-mbig-obj", "env WINEDEBUG=-all wine"},
               {"aarch64", "aarch64-linux-gnu-g++ -static", "qemu-aarch64"}},
           sooner::disabled("./dev integration lite runs it")) {
  check_runtime(row);
}

TEST(LiteBuild, needs_only_cmake_and_neither_exceptions_nor_rtti) {
  write_file("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 4.4)
    project(p CXX)
    add_compile_options(-fno-exceptions -fno-rtti)
    set(SOONER_MESON "")
    include(FetchContent)
    FetchContent_Declare(sooner SOURCE_DIR "$ENV{SOURCES}")
    FetchContent_MakeAvailable(sooner)
    add_executable(t "$ENV{SOURCES}/selftest/programs/lite.cpp")
    target_link_libraries(t sooner::lite)
    set_target_properties(t PROPERTIES TEST_LAUNCHER "env;A=1")
    enable_testing()
    add_test(NAME unit COMMAND t))");
  CHECK_THAT(run_checked("cmake -G Ninja -B out").output,
             ContainsInOrder{"sooner::sooner is sooner-lite … Meson"});
  run_checked("cmake --build out -j1");
  CHECK_THAT(run_shell("out/t --policy declared Ordinary"),
             ExitsWith{1, "REQUIRE(1 == 2) failed … 1 passed, 1 failed"});
  const CommandResult result = run_with_report("sooner run out --exclude Matrix");
  CHECK_EQ(result.get_test("unit:Fatal.hangs")["verdict"], "failed");
  check_expectations(result);
}

TEST(LiteGlob, agrees_with_fnmatch) {
  std::mt19937 random(1);
  const Lines pieces{"a", "b", "c", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "\\*", "."};
  for (int count = 0; count < 5000; ++count) {
    std::string glob;
    std::string name;
    for (auto size = random() % 5; size > 0; --size) glob += pieces[random() % pieces.size()];
    for (auto size = random() % 5; size > 0; --size) name += "abc*]."[random() % 6];
    CAPTURE(glob, name);
    REQUIRE_EQ(sooner::lite::match_glob(glob, name), fnmatch(glob.c_str(), name.c_str(), 0) == 0);
  }
}

TEST(LiteFlags, are_parsed_or_refused) {
  const auto parse = [](Lines words) {
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    return sooner::lite::parse_options(arguments);
  };
  const sooner::lite::Options options = parse({"A", "--tag=x", "--seed", "7", "-q", "--", "-B"});
  CHECK_EQ(options.patterns, Lines{"A", "-B"});
  CHECK(options.tags == Lines{"x"} && options.seed == 7U && options.quiet);
  CHECK_THROWS_WITH(parse({"--tag"}), "needs a value");
  CHECK_THROWS_WITH(parse({"--seed=-1"}), "write an integer");
  CHECK_THROWS_WITH(parse({"--jobs=2"}), "no flag --jobs=2");
}

TEST_MATRIX(FrameReader, separates_messages_from_output, (chunk_size, 1U, 7U, 1000U)) {
  const std::string marker(sooner::lite::frame_marker);
  const std::string bytes = "a\036\036soon" + marker + "4142\r\nb\r\n" + marker + "41x\n" + marker + "43";
  sooner::FrameReader reader;
  Lines messages;
  for (std::size_t offset = 0; offset < bytes.size(); offset += chunk_size)
    reader.read(bytes.substr(offset, chunk_size),
                [&](const std::string& message) { messages.push_back(message); });
  reader.finish();
  CHECK_EQ(messages, Lines{"AB", ""});
  CHECK_EQ(reader.take_output(), "a\036\036soonb\nx\n" + marker + "43");
}
