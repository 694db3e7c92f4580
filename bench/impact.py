"""Measures impact analysis: what it misses and saves on mutants, and what it costs."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from itertools import islice, product
from math import ceil
from pathlib import Path
from statistics import mean, median
from typing import Any

import projects
from measure import SCRATCH, format_figure, time_command, print_comparison, time_commands
from mutants import generate_mutants
from projects import Build
from running import build_many_tests

MUTANT_COUNTS = {"yaml-cpp": 25, "leveldb": 13}
# Slower tests are left out.
MAX_TEST_SECONDS = {"yaml-cpp": 2.0, "leveldb": 0.1}
Results = dict[str, dict[str, Any]]


def create_environment() -> dict[str, str]:
    """Return an environment with an empty TEST_TMPDIR, where a leveldb mutant may have left files."""
    directory = SCRATCH / "work"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    return {**os.environ, "TEST_TMPDIR": str(directory)}


def wrap_with_limits(command: list[str]) -> list[str]:
    """Return `command` with memory and file size limits, because a mutant may allocate without bound."""
    return ["prlimit", "--as=3000000000", "--fsize=1000000000", "--core=0", *command]


def run_and_get_results(binary: Path, *flags: str) -> Results:
    command = wrap_with_limits([str(binary), "--report=jsonl", *flags])
    output = subprocess.run(command, cwd=SCRATCH, env=create_environment(), capture_output=True).stdout
    events = [json.loads(line) for line in output.splitlines() if line.startswith(b"{")]
    return {event["name"]: event for event in events if event["event"] == "test"}


def get_failed_names(results: Results) -> set[str]:
    return {name for name, result in results.items() if result["verdict"] in ("failed", "error")}


def reset_history(source_name: str = "") -> str:
    for old in SCRATCH.glob("mutant.db*"):
        old.unlink()
    if source_name:
        shutil.copy(SCRATCH / source_name, SCRATCH / "mutant.db")
    return "--history=mutant.db"


@dataclass
class Outcome:
    failing: int
    missed: int
    share_of_tests: float
    share_of_time: float


def run_mutants(build: Build, fraction: float) -> list[Outcome]:
    build.compile_adapter()
    original = build.link("original", {})
    timeout_seconds = MAX_TEST_SECONDS[build.project.name]
    first = run_and_get_results(original, "--no-history", f"--timeout={timeout_seconds}s")
    slow = get_failed_names(first) | {
        name for name in first if first[name]["duration_ms"] > 1000 * timeout_seconds
    }
    flags = [f"--timeout={timeout_seconds + 1}s", *(f"--exclude={name}" for name in slow)]
    recorded = run_and_get_results(original, "--changed-only", reset_history(), *flags)
    shutil.copy(SCRATCH / "mutant.db", SCRATCH / "original.db")
    seconds = {name: first[name]["duration_ms"] / 1000 for name in recorded}

    outcomes = []
    count = ceil(fraction * MUTANT_COUNTS[build.project.name])
    for mutant in islice(generate_mutants(build, build.name), count):
        binary = build.link("mutant", mutant.replaced_objects)
        command = [str(binary), "--changed-only", "--list", reset_history("original.db"), *flags]
        listing = subprocess.run(
            wrap_with_limits(command), cwd=SCRATCH, env=create_environment(), capture_output=True, text=True
        )
        # A mutant that cannot even list its tests fails whatever is selected.
        selected = seconds.keys() & listing.stdout.splitlines() if listing.returncode == 0 else set(seconds)
        # Tests that hang take long, so the selected ones are only counted for a while. The rest all run.
        failing = get_failed_names(run_and_get_results(binary, "--no-history", "--budget=3s", *flags))
        rest = [f"--exclude={name}" for name in selected]
        suspects = get_failed_names(run_and_get_results(binary, "--no-history", *flags, *rest)) | (
            failing - selected
        )
        # A test that fails only after another has polluted its state does not count as missed.
        missed = {
            name
            for name in suspects
            if get_failed_names(run_and_get_results(binary, "--no-history", *flags, name))
        }
        if missed:
            print(f"{build.name}: {mutant.title} fails tests that were left out: {sorted(missed)}")
        share_of_time = sum(seconds[name] for name in selected) / sum(seconds.values())
        share = len(selected) / len(seconds)
        outcomes.append(Outcome(len(failing | missed), len(missed), share, share_of_time))
    return outcomes


def measure_mutants(fraction: float = 1) -> None:
    factories = (projects.get_yaml_cpp_project, projects.get_leveldb_project)
    for create_project, compiler, level in product(factories, ("g++", "clang++-22"), ("-O0", "-O2")):
        build = Build(create_project(), compiler, level)
        outcomes = run_mutants(build, fraction)
        cells = [
            len(outcomes),
            sum(outcome.failing for outcome in outcomes),
            sum(outcome.missed for outcome in outcomes),
            f"{mean(outcome.share_of_tests for outcome in outcomes):.0%}",
            f"{mean(outcome.share_of_time for outcome in outcomes):.0%}",
        ]
        print(f"| {build.name} | {' | '.join(map(str, cells))} |", flush=True)


def measure_seconds_to_failure(command: list[str], timeout_seconds: float) -> float | None:
    """Return the seconds until `command` prints a failure or crashes, or None on a pass or a timeout."""
    start = time.perf_counter()
    arguments = ["timeout", str(timeout_seconds), "stdbuf", "-oL", *wrap_with_limits(command)]
    with subprocess.Popen(
        arguments, cwd=SCRATCH, env=create_environment(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        for line in process.stdout:
            if line.startswith((b" FAIL ", b"[  FAILED  ]")):
                elapsed = time.perf_counter() - start
                process.terminate()
                return elapsed
    return None if process.returncode in (0, 124) else time.perf_counter() - start


def measure_recording() -> None:
    build = Build(projects.get_leveldb_project(), "g++", "-O2")
    build.compile_adapter()
    original = build.link("original", {})
    times = []
    for flags in (["--no-history"], ["--changed-only", reset_history()]):
        start = time.perf_counter()
        run_and_get_results(original, *flags)
        times.append(time.perf_counter() - start)
    print_comparison("Recording all of leveldb's tests", times[1], times[0], "s", "Not recording")


def get_code_megabytes(binary: Path) -> float:
    sections = subprocess.check_output(["size", "-A", binary], text=True).splitlines()
    return sum(int(line.split()[1]) for line in sections if line.startswith(".text")) / 1e6


def link_tenfold_binary(build: Build) -> Path:
    """Link `build` with nine more copies of its code, which have local symbols and never run."""
    combined_object = build.directory / "whole.o"
    subprocess.run(
        ["ld", "-r", "--force-group-allocation", "-o", combined_object, *build.objects.values()], check=True
    )
    copies = {}
    for number in range(9):
        copies[Path(f"copy{number}")] = copy = build.directory / f"copy{number}.o"
        hidden = ["-w", "-L", "*", "-R", ".init_array", "--weaken"]
        subprocess.run(["objcopy", *hidden, combined_object, copy], check=True)
    return build.link("tenfold", copies)


def measure_costs() -> None:
    empty = build_many_tests()
    count = 2000
    commands = {"plain": "", "recording": "--changed-only"}
    fresh = f"sh -c 'rm -f cost.db*; TESTS={count} {empty} -j1 -q --history cost.db {{}}'"
    times = time_commands({name: fresh.format(flag) for name, flag in commands.items()}, 5)
    added = (times["recording"] - times["plain"]) / count
    print(f"| Recording an empty test | {format_figure(added * 1000)} ms |")

    build = Build(projects.get_yaml_cpp_project(), "g++", "-O0")
    build.compile_adapter()
    original = build.link("original", {})
    fresh = f"sh -c 'rm -f cost.db*; {original} -q --history cost.db {{}}'"
    times = time_commands({name: fresh.format(flag) for name, flag in commands.items()}, 3)
    count = len(run_and_get_results(original, "--no-history"))
    added = (times["recording"] - times["plain"]) / count
    print(f"| Recording a test of yaml-cpp | {format_figure(added * 1000)} ms |")
    unchanged_seconds = median(
        time_command(f"{original} -q --history cost.db --changed-only") for _ in range(11)
    )
    milliseconds = format_figure(unchanged_seconds * 1000)
    print(f"| `--changed-only` on yaml-cpp, with nothing changed | {milliseconds} ms |")

    for binary, cores in product(
        (original, link_tenfold_binary(build)), ("0", f"0-{(os.cpu_count() or 1) - 1}")
    ):
        listing = f"taskset -c {cores} {binary} --list --history none.db"
        times = time_commands({"plain": listing, "analysing": f"{listing} --changed-only"}, 5)
        size = get_code_megabytes(binary)
        rate = format_figure(size / (times["analysing"] - times["plain"]))
        print(f"| Fingerprinting {size:.1f} MB of code on cores {cores} | {rate} MB/s |", flush=True)
