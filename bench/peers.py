"""One suite, written for each framework and run with its default flags."""


from dataclasses import dataclass

from measure import PEER_CFLAGS, PEER_LIBS, SCRATCH
from measure import format_figure, query_pkg_config, format_ratio, time_command, time_commands
from running import register_with_ctest

TEST_COUNT = 1000
CHECK_COUNT = 50_000_000


WORK = """#include <cstdio>
#include <cstdlib>
#include <string>
const std::string kind = std::getenv("KIND") ? std::getenv("KIND") : "";
const bool prints = kind == "print", crashes = kind == "crash", fails = kind == "fail";
int work(int n) {
  if (prints) std::printf("%100d\\n", n);
  if (crashes && n % 100 == 5) std::abort();
  return fails ? -1 : n;
}
"""


@dataclass
class Framework:
    name: str
    header: str
    test: str
    check: str
    cflags: str
    libraries: str
    listing: str
    junit: str
    survives_crashes: bool = False

    def write_tests(self, file: str, bodies: list[str]) -> str:
        """Write a file of tests, and return the command that compiles it."""
        tests = [f"{self.test.format(n // 100, n)} {{ {body} }}\n" for n, body in enumerate(bodies)]
        text = f"#include <{self.header}>\nint work(int);\n" + "".join(tests)
        (SCRATCH / f"{self.name}_{file}.cpp").write_text(text)
        return f"g++ -std=c++20 -w {self.cflags} -c {self.name}_{file}.cpp"

    def format_link_command(self, file: str) -> str:
        return f"g++ {self.name}_{file}.o work.o -o {self.name}_{file} {self.libraries}"


def list_frameworks() -> list[Framework]:
    return [
        Framework(
            "sooner",
            "sooner/sooner.hpp",
            "TEST(Suite{}, test{})",
            "CHECK({} == {});",
            query_pkg_config("--cflags", "sooner"),
            query_pkg_config("--libs", "sooner"),
            "--list",
            "--report junit:out.xml",
            survives_crashes=True,
        ),
        Framework(
            "GoogleTest",
            "gtest/gtest.h",
            "TEST(Suite{}, test{})",
            "EXPECT_EQ({}, {});",
            PEER_CFLAGS,
            f"{PEER_LIBS} -lgtest_main -lgtest",
            "--gtest_list_tests",
            "--gtest_output=xml:out.xml",
        ),
        Framework(
            "GoogleTest-static",
            "gtest/gtest.h",
            "TEST(Suite{}, test{})",
            "EXPECT_EQ({}, {});",
            "",
            "-lgtest_main -lgtest",
            "--gtest_list_tests",
            "--gtest_output=xml:out.xml",
        ),
        Framework(
            "doctest",
            "doctest/doctest.h",
            'TEST_CASE("Suite{}.test{}")',
            "CHECK({} == {});",
            PEER_CFLAGS,
            "doctest_main.o",
            "--list-test-cases",
            "--reporters=junit --out=out.xml",
        ),
        Framework(
            "Catch2",
            "catch2/catch_test_macros.hpp",
            'TEST_CASE("Suite{}.test{}")',
            "CHECK({} == {});",
            PEER_CFLAGS,
            f"{PEER_LIBS} -lCatch2Main -lCatch2",
            "--list-tests",
            "--reporter junit::out=out.xml",
        ),
        Framework(
            "Criterion",
            "criterion/criterion.h",
            "Test(Suite{}, test{})",
            "cr_expect_eq({}, {});",
            "-include cstdint",
            "-lcriterion",
            "--list",
            "--xml=out.xml",
            survives_crashes=True,
        ),
    ]


class Table:
    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        print(f"| | {' | '.join(columns)} | Ratio to the best peer |")

    def add_row(self, title: str, figures: dict[str, float], scale: float = 1e3) -> None:
        cells = [format_figure(figures[name] * scale) if name in figures else "" for name in self.columns]
        best = min(value for name, value in figures.items() if name != "sooner")
        print(f"| {title} | {' | '.join(cells)} | {format_ratio(figures['sooner'], best)} |", flush=True)


def time_runs(commands: dict[str, str], expects_failure: bool = False) -> dict[str, float]:
    """Return the seconds of each command: a median, or one run if it starts a process for each test."""
    slow = {name: commands[name] for name in commands if name in ("Criterion", "CTest")}
    fast = {name: commands[name] for name in commands if name not in slow}
    return time_commands(fast, 21, expects_failure) | time_commands(slow, 1, expects_failure)


def measure_builds(frameworks: list[Framework], table: Table) -> None:
    (SCRATCH / "work.cpp").write_text(WORK)
    (SCRATCH / "doctest_main.cpp").write_text("#include <doctest/doctest.h>\n")
    time_command(f"g++ -O2 {PEER_CFLAGS} -c work.cpp doctest_main.cpp -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN")
    small, large = {}, {}
    for framework in frameworks:
        checks = [framework.check.format(f"work({n})", n) for n in range(TEST_COUNT)]
        small[framework.name] = framework.write_tests("small", [" ".join(checks[n::100]) for n in range(100)])
        large[framework.name] = framework.write_tests("suite", checks)
        time_command(framework.write_tests("one", checks[:1]))
        loop = f"for (int n = 0; n < {CHECK_COUNT}; ++n) {{ {framework.check.format('work(n)', 'n')} }}"
        time_command(framework.write_tests("checks", [loop]) + " -O2")
    table.add_row("Compiling 100 tests of 10 checks, ms", time_commands(small, round_count=3))
    table.add_row(
        f"Compiling the suite, {TEST_COUNT:,} tests of one check, ms", time_commands(large, round_count=1)
    )
    table.add_row(
        "Linking it, ms",
        time_commands(
            {framework.name: framework.format_link_command("suite") for framework in frameworks},
            round_count=5,
        ),
    )
    for framework in frameworks:
        time_command(framework.format_link_command("checks"))
        time_command(framework.format_link_command("one") + " -s")
    sizes = {
        framework.name: float((SCRATCH / f"{framework.name}_one").stat().st_size) for framework in frameworks
    }
    static = {name: size for name, size in sizes.items() if name not in ("GoogleTest", "Catch2", "Criterion")}
    table.add_row("A stripped binary of one test, KB", static, 1 / 1024)


def measure() -> None:
    frameworks = list_frameworks()
    table = Table([framework.name for framework in frameworks] + ["CTest"])
    measure_builds(frameworks, table)

    def get_commands(file: str) -> dict[str, str]:
        return {framework.name: f"./{framework.name}_{file}" for framework in frameworks}

    table.add_row(
        "A passing check, ns", time_commands(get_commands("checks"), round_count=3), 1e9 / CHECK_COUNT
    )
    table.add_row("Running one test, ms", time_commands(get_commands("one"), round_count=201))

    names = [f"Suite{n // 100}.test{n}" for n in range(TEST_COUNT)]
    ctest = register_with_ctest(f'"{SCRATCH}/GoogleTest_suite"', names, "ctest_suite") + " -j2"
    isolated = {
        framework.name: f"./{framework.name}_suite" for framework in frameworks if framework.survives_crashes
    } | {"CTest": ctest}
    for title, kind, selected in (
        ("Running the suite", "pass", get_commands("suite") | isolated),
        ("With a line of output from each test", "print", get_commands("suite") | isolated),
        ("With every test failing", "fail", get_commands("suite") | isolated),
        ("With one test in 100 crashing", "crash", isolated),
    ):
        runs = {name: f"env KIND={kind} {command}" for name, command in selected.items()}
        table.add_row(f"{title}, ms", time_runs(runs, expects_failure=kind in ("fail", "crash")))

    fresh = isolated | {"sooner": "./sooner_suite --isolation fresh"}
    table.add_row("A process for each test, ms", time_runs(fresh))
    in_process = {
        framework.name: f"./{framework.name}_suite"
        for framework in frameworks
        if not framework.survives_crashes
    }
    in_process["sooner"] = "./sooner_suite --isolation none --no-history -q"
    table.add_row("`--isolation none --no-history -q`, ms", time_commands(in_process, round_count=51))
    junit = {framework.name: f"./{framework.name}_suite {framework.junit}" for framework in frameworks}
    table.add_row("Running it with a JUnit report, ms", time_runs(junit))
    listing = {framework.name: f"./{framework.name}_suite {framework.listing}" for framework in frameworks}
    table.add_row("Listing it, ms", time_commands(listing, round_count=51))
