"""What a run costs beyond the tests' own work."""

import shlex
import subprocess
from functools import cache

from measure import (
    BENCH,
    BUILD,
    SCRATCH,
    build_program,
    measure_peak_megabytes,
    query_pkg_config,
    print_comparison,
    time_commands,
)

LARGE_COUNT = 100_000
SMALL_COUNT = 1000
GOOGLETEST = "-lgtest -pthread"


@cache
def build_many_tests() -> str:
    return build_program("many", query_pkg_config("--cflags", "--libs", "sooner"))


@cache
def build_many_googletest() -> str:
    return build_program("many", f"-DGOOGLETEST {GOOGLETEST}", "many_googletest")


@cache
def build_many_adapted() -> str:
    source = query_pkg_config("--variable=source", "sooner-gtest")
    flags = query_pkg_config("--cflags", "--libs", "sooner-gtest")
    return build_program("many", f"-DGOOGLETEST {source} {flags} {GOOGLETEST}", "many_adapted")


def register_with_ctest(command: str, names: list[str], directory: str) -> str:
    """Register a process for each of `names`, as gtest_discover_tests does. Return the ctest command."""
    (SCRATCH / directory).mkdir(exist_ok=True)
    lines = [f"add_test([=[{name}]=] {command} [=[--gtest_filter={name}]=])\n" for name in names]
    (SCRATCH / directory / "CTestTestfile.cmake").write_text("".join(lines))
    return f"ctest --test-dir {directory}"


def register_empty_tests() -> str:
    names = [f"Suite{n // 100}.test{n}" for n in range(SMALL_COUNT)]
    return f"env TESTS={SMALL_COUNT} " + register_with_ctest(
        f'"{SCRATCH / build_many_googletest()}"', names, "ctest_empty"
    )


def measure_isolation() -> None:
    sooner_command = build_many_tests() + " -j1 --policy declared"
    commands = {
        "ctest": (SMALL_COUNT, register_empty_tests()),
        "googletest": (LARGE_COUNT, build_many_googletest()),
        "agent": (LARGE_COUNT, sooner_command),
        "fork": (5 * SMALL_COUNT, build_program("forking", "")),
        "fresh": (5 * SMALL_COUNT, f"{sooner_command} --isolation fresh --history fresh.db"),
        "none": (LARGE_COUNT, f"{sooner_command} --isolation none --no-history"),
        "million": (10 * LARGE_COUNT, f"{sooner_command} --history million.db"),
    }
    sized = {name: f"env TESTS={n} {command}" for name, (n, command) in commands.items()}
    durations = time_commands(sized, round_count=5)
    microseconds = {name: durations[name] / n * 1e6 for name, (n, _) in commands.items()}
    print_comparison("An empty test, `agent`", microseconds["agent"], microseconds["ctest"], "µs", "CTest")
    print_comparison("An empty test, `fresh`", microseconds["fresh"], microseconds["ctest"], "µs", "CTest")
    print_comparison("The same", microseconds["fresh"], microseconds["fork"], "µs", "A bare fork and exit")
    print_comparison(
        "An empty test, `none`", microseconds["none"], microseconds["googletest"], "µs", "GoogleTest"
    )
    print_comparison(
        "An empty test among 1,000,000", microseconds["million"], microseconds["agent"], "µs", "among 100,000"
    )
    for run in ("a first run", "a later run"):
        compared = (f"{sooner_command} --history memory.db", build_many_googletest())
        memory = [measure_peak_megabytes(f"env TESTS={LARGE_COUNT} {command}") for command in compared]
        print_comparison(f"Peak memory, 100,000 tests, {run}", memory[0], memory[1], "MB", "GoogleTest")


def measure_workers() -> None:
    busy = build_program("busy", query_pkg_config("--cflags", "--libs", "sooner"))
    durations = time_commands({"one": f"{busy} -j1", "two": f"{busy} -j2"}, round_count=3)
    print_comparison(
        "200 CPU-bound tests, two workers", durations["two"], durations["one"], "s", "one worker"
    )


def measure_history() -> None:
    flags = query_pkg_config("--cflags", "--libs", "sooner")
    matrix = build_program("matrix", flags)
    durations = time_commands({"sooner": matrix, "ctest": register_empty_tests()}, round_count=9)
    row_microseconds, ctest = durations["sooner"] / LARGE_COUNT * 1e6, durations["ctest"] / SMALL_COUNT * 1e6
    print_comparison("A row of a 100,000-row matrix, default flags", row_microseconds, ctest, "µs", "CTest")


def measure_costly_tests() -> None:
    costly = build_program("costly", query_pkg_config("--cflags", "--libs", "sooner"))
    for jobs in (1, 2):
        command = f"{costly} -j{jobs} 'Fixture*'"
        durations = time_commands({"peer": f"{command} --policy declared", "sooner": command}, round_count=3)
        print_comparison(
            f"Ten 200 ms set-ups, `-j{jobs}`", durations["sooner"], durations["peer"], "s", "declared order"
        )
    command = f"{costly} -j2 Mixed.long 'Mixed.short*'"
    durations = time_commands({"peer": f"{command} --policy given", "sooner": command}, round_count=3)
    print_comparison(
        "300 short tests and a long one, `-j2`", durations["sooner"], durations["peer"], "s", "longest first"
    )


def measure_googletest() -> None:
    adapted = build_many_adapted()
    durations = time_commands(
        {"ctest": register_empty_tests(), "sooner": f"env TESTS={SMALL_COUNT} {adapted}"}, round_count=5
    )
    print_comparison(
        "One of 1,000 empty tests",
        durations["sooner"] / SMALL_COUNT * 1e6,
        durations["ctest"] / SMALL_COUNT * 1e6,
        "µs",
        "CTest",
    )

    subprocess.run([BENCH.parent / "dev", "integration", "yaml-cpp"], check=True, stdout=subprocess.DEVNULL)
    yaml = shlex.quote(str(BUILD / "integration" / "usr" / "yaml-cpp"))
    names = subprocess.check_output(f"{yaml} --list --policy declared", shell=True, text=True).splitlines()
    native = f"{yaml}-native"
    ctest = register_with_ctest(f'"{native}"', names, "ctest_yaml")
    durations = time_commands({"sooner": yaml, "GoogleTest": native, "CTest": ctest}, round_count=5)
    for peer in ("GoogleTest", "CTest"):
        print_comparison(f"yaml-cpp's {len(names)} tests", durations["sooner"], durations[peer], "s", peer)


def measure_junit() -> None:
    sooner_command = f"env TESTS={LARGE_COUNT} " + build_many_tests() + " --no-history"
    peer_command = f"env TESTS={LARGE_COUNT} " + build_many_googletest()
    commands = {"sooner": sooner_command, "sooner+": f"{sooner_command} --report junit:sooner.xml"}
    commands |= {"peer": peer_command, "peer+": f"{peer_command} --gtest_output=xml:peer.xml"}
    durations = time_commands(commands, round_count=11)
    added = [(durations[f"{name}+"] - durations[name]) * 1e3 for name in ("sooner", "peer")]
    print_comparison("What JUnit adds to a run of 100,000 tests", added[0], added[1], "ms", "GoogleTest")


def measure_search() -> None:
    subprocess.run([BUILD / "bench" / "search"], check=True)
