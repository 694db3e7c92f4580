"""Measures sooner run on many binaries, and on many test files."""

import shutil
from statistics import median

from measure import SCRATCH, SOONER, format_figure, time_command, print_comparison, time_commands
from running import build_many_googletest, build_many_tests

BINARY_COUNT = 200
TEST_COUNT = 50
FILE_COUNT = 200


def measure_binaries() -> None:
    (SCRATCH / "project").mkdir()
    lines = []
    for number in range(BINARY_COUNT):
        shutil.copy(SCRATCH / build_many_tests(), SCRATCH / "project" / f"sooner{number}")
        peer_binary = shutil.copy(SCRATCH / build_many_googletest(), SCRATCH / "project" / f"peer{number}")
        for test in range(TEST_COUNT):
            lines.append(f'add_test(t{number}.{test} "{peer_binary}" --gtest_filter=Suite0.test{test})\n')
    (SCRATCH / "project" / "CTestTestfile.cmake").write_text("".join(lines))

    paths = " ".join(f"project/sooner{number}" for number in range(BINARY_COUNT))
    sooner_command = f"env TESTS={TEST_COUNT} {SOONER} run {paths}"
    peer_command = f"env TESTS={TEST_COUNT} ctest -j2 --test-dir project"
    commands = {"list": f"{sooner_command} --list", "sooner": f"{sooner_command} -j2", "ctest": peer_command}
    durations = time_commands(commands, round_count=3)
    listing_seconds = format_figure(durations["list"])
    print(f"| Listing {BINARY_COUNT} binaries of {TEST_COUNT} tests | {listing_seconds} s | | |")
    print_comparison("Running them, `-j2`", durations["sooner"], durations["ctest"], "s", "CTest")


def measure_files() -> None:
    suite = SCRATCH / "suite"
    suite.mkdir()
    (suite / "TEST.ROOT").touch()
    for number in range(FILE_COUNT):
        action, value = ("@compile/fail", "nullptr") if number % 4 == 0 else ("@run main", "0")
        code = f'#include <cstdio>\nint main() {{ std::puts("{number}"); return {value}; }}\n'
        (suite / f"t{number}.cpp").write_text(f"// @test\n// {action}\n{code}")
    first_seconds = time_command(f"{SOONER} run suite")
    cached_seconds = median(time_command(f"{SOONER} run suite") for _ in range(5))
    print_comparison(
        f"{FILE_COUNT} test files again, a quarter of which must not compile",
        cached_seconds,
        first_seconds,
        "s",
        "The first run",
    )


def measure() -> None:
    measure_binaries()
    measure_files()
