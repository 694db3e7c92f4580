"""Measures the default order after an edit: how soon a mutant's first failure comes, and what that costs."""

import json
import resource
import shutil
import subprocess
import time
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from statistics import mean, median

import projects
from impact import (
    create_environment,
    measure_seconds_to_failure,
    reset_history,
    run_and_get_results,
    wrap_with_limits,
)
from measure import SCRATCH, format_figure, print_comparison, time_command
from mutants import generate_mutants
from projects import Build


@dataclass
class FirstFailure:
    # Skipped tests do not count.
    position: int
    seconds: float


def find_first_failure(binary: Path, *flags: str) -> FirstFailure | None:
    """Run `binary` on a copy of original.db until a test fails. Return None if none does."""
    command = wrap_with_limits([str(binary), "--report=jsonl", reset_history("original.db"), *flags])
    environment = create_environment()
    position = 1
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=SCRATCH, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        for event in (json.loads(line) for line in process.stdout if line.startswith(b"{")):
            if event["event"] == "early_failure" or event.get("verdict") in ("failed", "error"):
                failure = FirstFailure(position, time.perf_counter() - start)
                process.kill()
                return failure
            position += event.get("verdict") == "passed"
    return None if process.returncode == 0 else FirstFailure(position, time.perf_counter() - start)


def measure_mutants(build: Build, mutant_count: int) -> None:
    """Try `mutant_count` mutants, each after one run of the original. Report all that any test catches."""
    build.compile_adapter()
    results = run_and_get_results(build.link("original", {}), reset_history())
    shutil.copy(SCRATCH / "mutant.db", SCRATCH / "original.db")
    durations = [result["duration_ms"] / 1000 for result in results.values()]
    # A mutant may hang. For GoogleTest that counts as a failure after the time of a whole run.
    timeout_flag = f"--timeout={2 * max(durations) + 1:.1f}s"
    native_timeout = 2 * sum(durations) + 1
    failures: list[FirstFailure] = []
    native_seconds: list[float] = []
    for mutant in islice(generate_mutants(build, "change order"), mutant_count):
        failure = find_first_failure(build.link("mutant", mutant.replaced_objects), timeout_flag)
        if failure is None:
            print(f"{mutant.title}: survives", flush=True)
            continue
        native = str(build.link("native", mutant.replaced_objects, adapted=False))
        start = time.perf_counter()
        seconds = measure_seconds_to_failure([native], native_timeout)
        if seconds is None and time.perf_counter() - start < native_timeout:
            print(f"{mutant.title}: {failure}, but GoogleTest passes, so that test is flaky", flush=True)
            continue
        failures.append(failure)
        native_seconds.append(seconds or sum(durations))
        print(f"{mutant.title}: {failure}, GoogleTest {native_seconds[-1]:.3f} s", flush=True)
    if not failures:
        return
    title = f"{build.name}, {len(failures)} of {mutant_count} mutants"
    position = median(failure.position for failure in failures)
    print(f"| {title}: position of the first failure | {position:g} of {len(results)} | | |")
    times = [failure.seconds for failure in failures]
    print_comparison(f"{title}: median time", median(times), median(native_seconds), "s", "GoogleTest")
    print_comparison(f"{title}: mean time", mean(times), mean(native_seconds), "s", "GoogleTest")


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare_with_no_recording(title: str, binary: Path, history_source: str, round_count: int = 11) -> None:
    """Print the median wall and CPU time of `binary` with and without --no-change-order."""
    flags = ("", "--no-change-order")
    wall_times: dict[str, list[float]] = {flag: [] for flag in flags}
    cpu_times: dict[str, list[float]] = {flag: [] for flag in flags}
    for _, flag in product(range(round_count), flags):
        command = f"{binary} -q {reset_history(history_source)} {flag}"
        cpu_start = get_child_cpu_seconds()
        wall_times[flag].append(time_command(command))
        cpu_times[flag].append(get_child_cpu_seconds() - cpu_start)
    wall, plain_wall = (median(wall_times[flag]) for flag in flags)
    cpu, plain_cpu = (median(cpu_times[flag]) for flag in flags)
    ratios = [f"{wall / plain_wall:.2f}", f"{cpu / plain_cpu:.2f}"]
    cells = [title, f"{format_figure(plain_wall * 1000)} ms", *ratios]
    print(f"| {' | '.join(cells)} |", flush=True)


def measure_costs(build: Build) -> None:
    build.compile_adapter()
    original = build.link("original", {})
    compare_with_no_recording(f"{build.name}, first run", original, "")
    history_flag = reset_history()
    for _ in range(2):
        time_command(f"{original} -q {history_flag}")
    shutil.copy(SCRATCH / "mutant.db", SCRATCH / "original.db")
    compare_with_no_recording(f"{build.name}, unchanged", original, "original.db")
    # The run must pass, so that both sides do the same work.
    mutants = (build.link("mutant", mutant.replaced_objects) for mutant in generate_mutants(build, "cost"))
    survivor = next(binary for binary in mutants if find_first_failure(binary, "--timeout=5s") is None)
    compare_with_no_recording(f"{build.name}, after an edit", survivor, "original.db")


def measure(mutant_count: int = 10) -> None:
    yaml_cpp_builds = [Build(projects.get_yaml_cpp_project(), "g++", level) for level in ("-O0", "-O2")]
    for build in (*yaml_cpp_builds, Build(projects.get_leveldb_project(), "g++", "-O2")):
        measure_mutants(build, mutant_count)
    for build in yaml_cpp_builds:
        measure_costs(build)
