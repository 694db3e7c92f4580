// The CMake package, with the real CMake and CTest.
#include <nlohmann/json.hpp>

#include "selftest/harness.hpp"

TEST_FIXTURE(CMake, sooner::tag("compiles")) {
  static CommandResult configure_project(const std::string& commands, const std::string& languages = "CXX") {
    write_file("CMakeLists.txt",
               "cmake_minimum_required(VERSION 4.4)\nproject(p " + languages + ")\n" + commands);
    return run_shell("cmake -G Ninja -B out -DCMAKE_PREFIX_PATH=$BUILD/installed");
  }

  /// Builds the target t from `source`. The CMake `commands` follow its definition.
  static void build_project(const std::string& source, const std::string& commands) {
    write_file("t.cpp", "#include <sooner/sooner.hpp>\n#include <cstdio>\n#include <cstdlib>\n" + source);
    REQUIRE_THAT(configure_project(
                     "set(CMAKE_CXX_SCAN_FOR_MODULES OFF)\nfind_package(sooner REQUIRED)\nenable_testing()\n"
                     "add_executable(t t.cpp)\ntarget_link_libraries(t sooner::sooner)\n" +
                     commands),
                 ExitsWith{0});
    run_checked("cmake --build out");
  }

  /// Returns each test's properties, as JSON.
  static std::map<std::string, Record> list_properties() {
    std::map<std::string, Record> tests;
    const auto listing =
        nlohmann::json::parse(run_checked("ctest --test-dir out --show-only=json-v1").output);
    for (const auto& test : listing["tests"]) {
      for (const auto& property : test["properties"])
        tests[test["name"]][property["name"]] = property["value"].dump();
    }
    return tests;
  }
};

TEST(CMake, checks_versions_and_components) {
  CHECK_THAT(configure_project(
                 "find_package(sooner 0.3...99 REQUIRED COMPONENTS gtest OPTIONAL_COMPONENTS x)", "NONE"),
             ExitsWith{0});
  CHECK_THAT(
      configure_project("find_package(sooner REQUIRED)\nfind_package(sooner REQUIRED COMPONENTS x)", "NONE"),
      ExitsWith{1, "no component x"});
  for (const std::string version : {"0.1...<0.3", "0.1...0.3", "99"})
    CHECK_THAT(configure_project("find_package(sooner " + version + " REQUIRED)", "NONE"),
               ExitsWith{1, "version"});
}

TEST(CMake, turns_annotations_into_properties) {
  build_project(R"(TEST(A, locks, sooner::exclusive("port;80"), sooner::tag("db"), sooner::priority(3)) {}
    TEST(A, waits, sooner::timeout(2000)) {}
    TEST(A, is_unlimited, sooner::timeout(0)) {}
    TEST(A, is_disabled, sooner::disabled("no device")) {})",
                "sooner_discover_tests(t PROPERTIES LABELS \"all;fast\" TIMEOUT 7)");
  auto tests = list_properties();
  CHECK_EQ(tests["A.locks"]["RESOURCE_LOCK"], R"(["port;80"])");
  CHECK_EQ(tests["A.locks"]["LABELS"], R"(["all","db","fast"])");
  CHECK_EQ(tests["A.locks"]["COST"], "3.0");
  CHECK_EQ(tests["A.locks"]["TIMEOUT"], "7.0");
  CHECK_THAT(tests["A.locks"]["DEF_SOURCE_LINE"], ContainsInOrder{"/t.cpp:4"});
  CHECK_EQ(tests["A.waits"]["LABELS"], R"(["all","fast"])");
  CHECK_EQ(tests["A.waits"]["TIMEOUT"], "2600.0");
  CHECK_EQ(tests["A.is_unlimited"]["TIMEOUT"], "0.0");
  CHECK_EQ(tests["A.is_disabled"]["DISABLED"], "true");
}

TEST(CMake, runs_tests_as_add_test_would) {
  build_project(R"(
    struct Rig {
      Rig() { std::puts("rig opened"); if (!std::getenv("RIG") || !std::getenv("LAUNCHED")) std::exit(0); }
      ~Rig() { std::puts("rig closed"); }
    } rig;
    TEST(A, is_emulated) { std::puts("attempt"); CHECK(std::getenv("EMULATED")); }
    TEST(A, skips) { SKIP("no device"); }
    TEST(B, is_not_listed) { FAIL(); })",
                R"(set(CMAKE_CROSSCOMPILING TRUE)
    sooner_discover_tests(t EXTRA_ARGS A.* PROPERTIES ENVIRONMENT "RIG=1;OTHER=2")
    sooner_discover_tests(t TEST_PREFIX unconfigured_)
    set_target_properties(t PROPERTIES TEST_LAUNCHER "env;LAUNCHED=1" CROSSCOMPILING_EMULATOR "env;EMULATED=1"))");
  CHECK_THAT(run_shell("ctest --test-dir out -R ^A -V -- --repeat 2"),
             ExitsWith{0, "attempt … attempt … A.is_emulated … Passed … A.skips … Skipped … out of 2"});
  CHECK_THAT(run_shell("ctest --test-dir out -E ^A"),
             ExitsWith{8, "unconfigured_t_CANNOT_LIST_ITS_TESTS … Failed"});
}

TEST(CMake, links_libraries_of_tests_whole) {
  for (const std::string name : {"Static", "Shared"})
    write_file(name + ".cpp",
               "#include <sooner/sooner.hpp>\nTEST(" + name + ", is_linked) { CHECK(1 == 1); }");
  build_project("", R"(add_library(static_cases STATIC Static.cpp)
    add_library(shared_cases SHARED Shared.cpp)
    target_link_libraries(static_cases PRIVATE sooner::sooner)
    target_link_libraries(shared_cases PRIVATE $<COMPILE_ONLY:sooner::sooner>)
    target_link_options(t PRIVATE LINKER:--as-needed)
    sooner_link_tests(t static_cases shared_cases))");
  CHECK_THAT(run_shell("out/t --policy declared -j1"),
             ExitsWith{0, "Shared.is_linked … Static.is_linked … 2 passed"});
}
