"""Measures sooner-lite beside doctest and GoogleTest, with the same compiler flags."""

from measure import (
    PEER_CFLAGS,
    PEER_LIBS,
    SCRATCH,
    print_comparison,
    query_pkg_config,
    time_command,
    time_commands,
)

TEST_COUNT = 1000
CHECK_COUNT = 5
# For each framework: its header, a test, and a check.
SYNTAX = {
    "lite": ("sooner/sooner.hpp", "TEST(Suite{}, test{})", "CHECK(work({0}) == {0});"),
    "doctest": ("doctest/doctest.h", 'TEST_CASE("Suite{}.test{}")', "CHECK(work({0}) == {0});"),
    "googletest": ("gtest/gtest.h", "TEST(Suite{}, test{})", "EXPECT_EQ(work({0}), {0});"),
}


def write_tests(framework: str, test_count: int) -> str:
    """Write a file of `test_count` tests, and return its name."""
    header, test, check = SYNTAX[framework]
    lines = [f"#include <{header}>", "int work(int n) { return n; }"]
    for number in range(test_count):
        checks = " ".join(check.format(number + offset) for offset in range(CHECK_COUNT))
        lines.append(f"{test.format(number // 100, number)} {{ {checks} }}")
    name = f"{framework}_{test_count}.cpp"
    (SCRATCH / name).write_text("\n".join(lines) + "\n")
    return name


def measure() -> None:
    (SCRATCH / "doctest.cpp").write_text(
        "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n"
    )
    compiler = f"g++ -std=c++20 {query_pkg_config('--cflags', 'sooner-lite')} {PEER_CFLAGS}"
    sources = {"lite": query_pkg_config("--variable=source", "sooner-lite"), "doctest": "doctest.cpp"}
    sizes, library_seconds, suite_seconds = {}, {}, {}
    for name, source in sources.items():
        time_command(f"{compiler} -Os -s {write_tests(name, 1)} {source} -o {name}_small")
        sizes[name] = (SCRATCH / f"{name}_small").stat().st_size / 1000
        library_seconds[name] = time_command(f"{compiler} -c {source} -o {name}.o")
        tests_seconds = time_command(f"{compiler} {write_tests(name, TEST_COUNT)} {name}.o -o {name}")
        suite_seconds[name] = library_seconds[name] + tests_seconds
    for title, figures, unit in (
        ("A stripped binary of one test, -Os", sizes, "KB"),
        ("Compiling the implementation, -O0", library_seconds, "s"),
        ("Building the suite from nothing, -O0", suite_seconds, "s"),
    ):
        print_comparison(title, figures["lite"], figures["doctest"], unit, "doctest")

    time_command(
        f"{compiler} {write_tests('googletest', TEST_COUNT)}  {PEER_LIBS} -lgtest_main -lgtest -o googletest"
    )
    time_command(f"{compiler} -O2 -c {sources['lite']} -o optimized.o")
    time_command(f"{compiler} lite_{TEST_COUNT}.cpp optimized.o -o optimized")
    durations = time_commands({name: f"./{name}" for name in ("lite", "optimized", "googletest")}, 41)
    for title, name in (("Running the suite", "lite"), ("The same, with sooner.cpp at -O2", "optimized")):
        print_comparison(title, durations[name] * 1e3, durations["googletest"] * 1e3, "ms", "GoogleTest")
