"""Checks that GoogleTest's flags give a tool the same output and exit code with and without the adapter."""

import difflib
import re
import subprocess
from pathlib import Path

import suites

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
FLAGS = [
    "--gtest_color=no",
    "--gtest_color=YES --gtest_filter=First.Prints:First.Fails-Numbers*",
    "--gtest_print_time=0",
    "--gtest_brief=1 --gtest_filter=First.Fails",
    "--gtest_filter=First.Prints",
    "--gtest_list_tests",
]
# Each is a flag of GoogleTest 1.18, with the exit code and the number of tests that a mixed binary must give.
NEWER_FLAGS = [
    ("--gtest_fail_if_no_test_linked --gtest_fail_if_no_test_selected", 0, 3),
    ("--gtest_fail_if_no_test_selected --gtest_filter=Absent", 1, 0),
    ("--gtest_total_shards=2 --gtest_shard_index=0", 0, 2),
    ("--gtest_total_shards=2 --gtest_shard_index=1", 0, 1),
    ("--gtest_repeat=0", 0, 0),
]


def run_program(binary: Path, flags: str) -> tuple[int, str]:
    command = [str(binary), *flags.split()]
    process = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    # The color of a note is not compared.
    output = re.sub(r"\x1b\[0;33m(Note:.*\n)\x1b\[m", r"\1", process.stdout)
    output = output.replace("\x1b[0;", "\x1b[").replace("\x1b[1;", "\x1b[").replace("\x1b[0m", "\x1b[m")
    return process.returncode, re.sub(r"\(\d+ ms", "(N ms", output)


def compare_output(prefix: Path) -> list[str]:
    """Return the differences between the native and the adapted binary."""
    suite = suites.Suite("flags", [PROGRAMS / "flagged_googletest.cpp"], [], ["-lgtest_main"])
    binaries = suites.build_suite(suite, prefix)
    differences: list[str] = []
    for flags in FLAGS:
        outcomes = [run_program(binary, flags) for binary in binaries]
        native, adapted = (f"exit code {code}\n{text}" for code, text in outcomes)
        differences += difflib.unified_diff(native.split("\n"), adapted.split("\n"), flags, lineterm="")
    return differences


def check_newer_flags(prefix: Path) -> list[str]:
    """Return the flags that do not act on tests written for sooner as they do on GoogleTest's."""
    suite = suites.Suite("mixed", [PROGRAMS / "three_tests.cpp"], ["-std=c++20"], ["-lgtest_main"])
    _, adapted = suites.build_suite(suite, prefix, has_native=False)
    differences = []
    for flags, expected_code, expected_count in NEWER_FLAGS:
        code, output = run_program(adapted, flags)
        if (code, output.count("[       OK ]")) != (expected_code, expected_count):
            differences.append(f"{flags}: exit code {code}\n{output}")
    return differences


def check_flags(prefix: Path) -> bool:
    differences = compare_output(prefix)
    if "total_shards" in (prefix / "include/gtest/gtest.h").read_text():
        differences += check_newer_flags(prefix)
    print(f"flags: {len(differences)} differences", *differences, sep="\n", flush=True)
    return not differences
