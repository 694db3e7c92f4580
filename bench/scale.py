"""Each feature at three sizes, through the binary and through sooner run."""

import shutil
from dataclasses import dataclass
from statistics import median

from measure import SCRATCH, SOONER, format_figure, read_peak_megabytes, wrap_with_time, time_command
from running import build_many_adapted, build_many_googletest, build_many_tests

ROUND_COUNTS = {10: 21, 10_000: 3, 1_000_000: 1}
MAX_ESTIMATED_SECONDS = 100
FAILING_KINDS = ("fail", "rare", "crash", "wide", "set-ups")


@dataclass
class Feature:
    name: str
    kind: str = ""
    flags: str = ""
    googletest_flags: str | None = None
    """None if GoogleTest has no equivalent feature."""
    earlier_run_count: int = 0
    is_adapted: bool = False


FEATURES = [
    Feature("Empty tests", googletest_flags=""),
    Feature("Names of 300 bytes", "long", googletest_flags=""),
    Feature("Each prints 1 KB", "print", googletest_flags=""),
    Feature("Each opens a file", "file", googletest_flags=""),
    Feature("All skip", "skip", googletest_flags=""),
    Feature("All fail", "fail", googletest_flags=""),
    Feature("1% fail", "rare", googletest_flags=""),
    Feature("1% fail, after a year of daily runs", "rare", earlier_run_count=365),
    Feature("1% fail, and each records 20 items", "wide", googletest_flags="", earlier_run_count=1),
    Feature("1% crash", "crash"),
    Feature("A resource for every 100", "exclusive"),
    Feature("GoogleTest's, empty", googletest_flags="", is_adapted=True),
    Feature("GoogleTest's, 1% fail, a set-up for every 100", "set-ups", googletest_flags="", is_adapted=True),
    Feature("`--list`", flags="--list", googletest_flags="--gtest_list_tests", earlier_run_count=1),
    Feature("`--explain`", flags="--explain", earlier_run_count=1),
    Feature("`--failed-only`", "rare", "--failed-only", earlier_run_count=1),
    Feature("`--shard 1/8`", flags="--shard 1/8"),
    Feature("`--policy jaccard`", flags="--policy jaccard"),
    Feature("`--isolation fresh`", flags="--isolation fresh"),
    Feature("`junit`", flags="--report junit", googletest_flags="--gtest_output=xml:out"),
    Feature("`gtest-json`", flags="--report gtest-json", googletest_flags="--gtest_output=json:out"),
    *(Feature(f"`{form}`", flags=f"--report {form}") for form in ("jsonl", "tap", "github", "html", "gtest")),
]


def measure_seconds(
    feature: Feature, program: str, flags: str, test_count: int, earlier_run_count: int
) -> float:
    expects_failure = feature.kind in FAILING_KINDS
    shutil.rmtree(SCRATCH / ".sooner", ignore_errors=True)
    # A history keeps only the last three runs of a million tests. The suite changes once a week.
    for day in range(earlier_run_count if test_count < 1_000_000 else min(earlier_run_count, 4), 0, -1):
        time_command(f"env KIND={feature.kind} TESTS={test_count + day // 7} {program} -q", expects_failure)
    command = wrap_with_time(f"env KIND={feature.kind} TESTS={test_count} {program} {flags}")
    return median(time_command(command, expects_failure) for _ in range(ROUND_COUNTS[test_count]))


def measure_series(feature: Feature, program: str) -> list[str]:
    times: list[float] = []
    for test_count in ROUND_COUNTS:
        if test_count == 1_000_000 and times[-1] * 100 > MAX_ESTIMATED_SECONDS:
            return [*(format_figure(duration * 1e3) for duration in times), "not timed"]
        times.append(measure_seconds(feature, program, feature.flags, test_count, feature.earlier_run_count))
    cells = [format_figure(duration * 1e3) for duration in times]
    return [*cells[:-1], f"{cells[-1]} ({format_figure(read_peak_megabytes())} MB)"]


def measure() -> None:
    programs = {False: build_many_tests(), True: build_many_adapted()}
    googletest = build_many_googletest()
    print("| Milliseconds | 10 | 10,000 | 1,000,000 | `run`: 10 | 10,000 | 1,000,000 | GoogleTest: 10,000 |")
    for feature in FEATURES:
        program = programs[feature.is_adapted]
        cells = measure_series(feature, program) + measure_series(feature, f"{SOONER} run {program}")
        flags = feature.googletest_flags
        cells.append(
            ""
            if flags is None
            else format_figure(measure_seconds(feature, googletest, flags, 10_000, 0) * 1e3)
        )
        print(f"| {feature.name} | {' | '.join(cells)} |", flush=True)
