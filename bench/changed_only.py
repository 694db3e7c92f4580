"""Measures the CPU time of --changed-only against that of plain runs: on a first run, and over mutants."""

import json
import os
import resource
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from itertools import islice
from statistics import median

import projects
from impact import get_failed_names, reset_history, wrap_with_limits
from measure import SCRATCH, build_program, print_comparison, query_pkg_config
from mutants import generate_mutants
from projects import Build
from running import GOOGLETEST


@dataclass
class Measurement:
    cpu_seconds: float
    test_count: int
    failed_names: set[str]


def get_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_run(command: list[str], test_count: int = 0) -> Measurement:
    """Run `command` on one worker, with `test_count` in the environment variable TESTS."""
    start = get_children_cpu_seconds()
    output = subprocess.run(
        wrap_with_limits([*command, "-j1", "--report=jsonl"]),
        cwd=SCRATCH,
        env={**os.environ, "TESTS": str(test_count)},
        capture_output=True,
    ).stdout
    cpu_seconds = get_children_cpu_seconds() - start
    events = [json.loads(line) for line in output.splitlines() if line.startswith(b"{")]
    results = {event["name"]: event for event in events if event["event"] == "test"}
    return Measurement(cpu_seconds, len(results), get_failed_names(results))


def compare_first_runs(title: str, command: list[str], test_count: int = 0) -> None:
    plain, recording = [], []
    for _ in range(5):
        plain.append(measure_run([*command, reset_history()], test_count).cpu_seconds)
        recording.append(measure_run([*command, reset_history(), "--changed-only"], test_count).cpu_seconds)
    print_comparison(f"First run, {title}", median(recording), median(plain), "s", "Plain")


@cache
def create_yaml_cpp_build(level: str) -> Build:
    build = Build(projects.get_yaml_cpp_project(), "g++", level)
    build.compile_adapter()
    return build


def measure_first_run() -> None:
    native = build_program("short", query_pkg_config("--cflags", "--libs", "sooner"))
    compare_first_runs("2,000 tests of 0.2 ms", shlex.split(native), 2000)
    source = query_pkg_config("--variable=source", "sooner-gtest")
    flags = query_pkg_config("--cflags", "--libs", "sooner-gtest")
    adapted = build_program("short", f"-DGOOGLETEST {source} {flags} {GOOGLETEST}", "short_adapted")
    for count in (2000, 10000):
        compare_first_runs(f"{count:,} GoogleTest tests of 0.2 ms", shlex.split(adapted), count)
    for level in ("-O0", "-O2"):
        build = create_yaml_cpp_build(level)
        compare_first_runs(build.name, [str(build.link("original", {}))])


def compare_mutant_runs(build: Build, count: int) -> None:
    """Run `count` mutants, each from the history of the original. The first runs count towards the totals."""
    # A mutant may make hundreds of tests loop forever, which would measure only the timeout.
    flags = ["--timeout=1s", "--budget=5s"]
    original = str(build.link("original", {}))
    plain_seconds = measure_run([original, reset_history(), *flags]).cpu_seconds
    shutil.copy(SCRATCH / "mutant.db", SCRATCH / "plain.db")
    first = measure_run([original, reset_history(), "--changed-only", *flags])
    shutil.copy(SCRATCH / "mutant.db", SCRATCH / "recorded.db")

    selective_seconds = first.cpu_seconds
    failing_count = missed_count = 0
    for mutant in islice(generate_mutants(build, "changed only"), count):
        binary = str(build.link("mutant", mutant.replaced_objects))
        plain = measure_run([binary, reset_history("plain.db"), *flags])
        selective = measure_run([binary, reset_history("recorded.db"), "--changed-only", *flags])
        # A slow test may time out under load, so a miss must fail again, alone and with a longer timeout.
        missed = {
            name
            for name in plain.failed_names - selective.failed_names
            if measure_run([binary, "--no-history", "--timeout=20s", name]).failed_names
        }
        plain_seconds += plain.cpu_seconds
        selective_seconds += selective.cpu_seconds
        failing_count += len(plain.failed_names)
        missed_count += len(missed)
        print(
            f"{mutant.title[:60]}: {selective.test_count} of {first.test_count} selected, "
            f"{len(plain.failed_names)} failing, {len(missed)} missed, "
            f"{selective.cpu_seconds:.2f} s against {plain.cpu_seconds:.2f} s",
            flush=True,
        )
    title = f"{count} mutants of {build.name}: {missed_count} of {failing_count} failures missed"
    print_comparison(title, selective_seconds, plain_seconds, "s", "Plain")


def measure_mutants(count: int = 40) -> None:
    for level in ("-O0", "-O2"):
        compare_mutant_runs(create_yaml_cpp_build(level), count)
