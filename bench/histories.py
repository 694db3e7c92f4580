"""Scores the policies on CI histories, and cross-validates the heuristics of the adaptive policy."""

import subprocess
from pathlib import Path
from statistics import fmean

from measure import INSTALLED

# The value 0 disables the heuristic of each knob.
KNOB_VALUES = {
    "raise": (0.15, 0.3, 0.6),
    "item_weight": (0.1, 0.2, 0.4),
    "place_weight": (0.4, 0.8, 1.2),
    "cohort_weight": (0.35, 0.7, 1.4),
    "together_weight": (0.2, 0.4, 0.8),
}


def compute_apfdc(history: str, *flags: str) -> dict[str, float]:
    table = subprocess.check_output([str(INSTALLED / "bin" / "sooner"), "replay", history, *flags], text=True)
    return {row.split()[0]: float(row.split()[1]) for row in table.splitlines()[2:]}


def print_row(name: str, figures: list[float], format_spec: str) -> None:
    print(
        f"| {name} | " + " | ".join(f"{figure:{format_spec}}" for figure in [*figures, fmean(figures)]) + " |"
    )


def compute_held_out_gains(histories: list[str], knob: str) -> list[float]:
    """Return the gain of `knob` on each history, at the value that is best on all the other histories."""
    scores = {
        value: [
            compute_apfdc(path, "--policy=adaptive", f"--tune={knob}={value}")["adaptive"]
            for path in histories
        ]
        for value in (0, *KNOB_VALUES[knob])
    }
    gains = []
    for held_out in range(len(histories)):
        best = max(scores.values(), key=lambda row: sum(row) - row[held_out])
        gains.append(best[held_out] - scores[0][held_out])
    return gains


def measure(histories: list[str]) -> None:
    print("| | " + " | ".join(Path(path).name.split(".")[0] for path in histories) + " | mean |")
    tables = [compute_apfdc(path) for path in histories]
    for policy in tables[0]:
        print_row(f"`{policy}`", [table[policy] for table in tables], ".3f")
    first_runs = [
        compute_apfdc(path, "--policy", "adaptive", "--no-history")["adaptive"] for path in histories
    ]
    print_row("`adaptive --no-history`", first_runs, ".3f")
    for knob in KNOB_VALUES:
        print_row(f"`{knob}`", compute_held_out_gains(histories, knob), "+.4f")
