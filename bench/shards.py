"""How evenly --timings splits the tests of CI histories, each test at its mean duration."""

import csv
import gzip
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from measure import SCRATCH
from running import build_many_tests

SHARD_COUNTS = (2, 3, 5, 8, 16, 32, 48, 64)


def read_mean_durations(history: str) -> list[float]:
    samples: defaultdict[str, list[float]] = defaultdict(list)
    with gzip.open(history, "rt") as file:
        for row in csv.DictReader(file):
            samples[row["test"]].append(float(row["duration_ms"]))
    return [fmean(durations) for durations in samples.values()]


def compute_max_excess(program: str, durations: list[float]) -> float:
    """Return the slowest shard's relative excess over the lower bound: an even share or the longest test."""

    def list_tests(*flags: str) -> list[str]:
        command = ["env", f"TESTS={len(durations)}", program, "--list", "--no-history", *flags]
        return subprocess.check_output(command, cwd=SCRATCH, text=True).split()

    timings = dict(zip(list_tests(), durations))
    events: list[dict[str, object]] = [{"event": "start", "tests": len(timings)}]
    events += [
        dict(event="test", name=name, verdict="passed", duration_ms=ms) for name, ms in timings.items()
    ]
    events += [{"event": "summary", "exit_code": 0}]
    (SCRATCH / "timings.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))

    def compute_excess(count: int) -> float:
        parts = (
            list_tests(f"--shard={part + 1}/{count}", "--timings=timings.jsonl") for part in range(count)
        )
        slowest = max(sum(timings[name] for name in part) for part in parts)
        return slowest / max(sum(durations) / count, *durations) - 1

    return max(map(compute_excess, SHARD_COUNTS))


def measure(histories: list[str]) -> None:
    for path in histories:
        excess = compute_max_excess(build_many_tests(), read_mean_durations(path))
        print(f"| {Path(path).name.split('.')[0]} | {excess:.2%} |")
