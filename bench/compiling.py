"""The time to compile a file of 100 tests with 10 checks each."""

from measure import PEER_CFLAGS, SCRATCH, query_pkg_config, print_comparison, time_commands

SOONER = "#include <sooner/sooner.hpp>\n"
DOCTEST = "#include <doctest/doctest.h>\n"
FAST_DOCTEST = "#define DOCTEST_CONFIG_SUPER_FAST_ASSERTS\n" + DOCTEST
GOOGLETEST = "#include <gtest/gtest.h>\n"

INTEGERS = "int value(int);\n"
CONTAINERS = """#include <string>
#include <vector>
std::string text(int);
std::vector<int> list(int);
"""
STRUCTS = """#include <string>
#include <vector>
struct Order { int id; double price; std::string symbol; bool operator==(const Order&) const = default; };
struct Point { int x, y; bool operator==(const Point&) const = default; };
Order text(int);
Point list(int);
"""


def format_test_file(header: str, check: str, declarations: str) -> str:
    test = 'TEST_CASE("t{}")' if "doctest" in header else "TEST(Suite, t{})"
    lines = [header, declarations]
    for number in range(100):
        lines.append(test.format(number) + " {")
        for n in range(number * 10, number * 10 + 10):
            call = "value" if declarations == INTEGERS else ("text", "list")[n % 2]
            lines.append(check.format(f"{call}({n})", n if declarations == INTEGERS else f"{call}({n + 1})"))
        lines.append("}")
    return "\n".join(lines) + "\n"


def measure() -> None:
    files = {
        "check": format_test_file(SOONER, "CHECK({} == {});", INTEGERS),
        "check_eq": format_test_file(SOONER, "CHECK_EQ({}, {});", INTEGERS),
        "containers": format_test_file(SOONER, "CHECK({} == {});", CONTAINERS),
        "structs": format_test_file(SOONER, "CHECK({} == {});", STRUCTS),
        "doctest_structs": format_test_file(DOCTEST, "CHECK({} == {});", STRUCTS),
        "doctest": format_test_file(DOCTEST, "CHECK({} == {});", INTEGERS),
        "doctest_fast": format_test_file(FAST_DOCTEST, "CHECK_EQ({}, {});", INTEGERS),
        "doctest_containers": format_test_file(DOCTEST, "CHECK({} == {});", CONTAINERS),
        "googletest": format_test_file(GOOGLETEST, "EXPECT_EQ({}, {});", INTEGERS),
    }
    headers = {"header": SOONER, "doctest_header": DOCTEST}
    for name, text in (files | headers).items():
        (SCRATCH / f"{name}.cpp").write_text(text)

    adapter = query_pkg_config("--variable=source", "sooner-gtest")
    (SCRATCH / "googletest_header.cpp").write_text(GOOGLETEST)
    for level in ("-O0", "-O2"):
        command = f"g++ {level} {query_pkg_config('--cflags', 'sooner')} {PEER_CFLAGS} -c"
        durations = time_commands(
            {"adapter": f"{command} {adapter}", "header": f"{command} googletest_header.cpp"}, 3
        )
        print_comparison(
            f"The adapter, g++ {level}", durations["adapter"], durations["header"], "s", "gtest.h alone"
        )

    for compiler in ("g++", "clang++-22"):
        command = f"{compiler} -std=c++20 {query_pkg_config('--cflags', 'sooner')} {PEER_CFLAGS} -c"
        for level in ("-O0", "-O2"):
            durations = time_commands(
                {name: f"{command} {level} {name}.cpp" for name in files}, round_count=3
            )
            for title, sooner_file, peer_file, peer in (
                ("`CHECK(a == b)`", "check", "doctest", "doctest"),
                ("`CHECK(a == b)`", "check", "googletest", "GoogleTest"),
                ("`CHECK_EQ`", "check_eq", "doctest_fast", "doctest, fastest mode"),
                ("Strings and vectors", "containers", "doctest_containers", "doctest"),
                ("Structs", "structs", "doctest_structs", "doctest"),
            ):
                print_comparison(
                    f"{title}, {compiler} {level}",
                    durations[sooner_file] * 1e3,
                    durations[peer_file] * 1e3,
                    "ms",
                    peer,
                )
        durations = time_commands({name: f"{command} {name}.cpp" for name in headers}, round_count=41)
        header, doctest_header = (durations[name] * 1e3 for name in headers)
        print_comparison(f"The header alone, {compiler}", header, doctest_header, "ms", "doctest")
