"""Measures how early the default policy covers the pairs of a matrix, and how fast it isolates a fault."""

import itertools
import json
import math
import os
import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from measure import SCRATCH, query_pkg_config, time_command

AXIS_NAMES = "abcdefgh"
FAULT_COUNT = 20

# A row fails if FAULT is "MATRIX AXIS VALUE AXIS VALUE" and the row has both values.
PREAMBLE = """
#include <sooner/sooner.hpp>
#include <cstdio>
#include <cstdlib>
#include <vector>

bool has_fault(int matrix, std::vector<int> values) {
  const char* text = std::getenv("FAULT");
  int fault[5];
  if (text == nullptr) return false;
  std::sscanf(text, "%d %d %d %d %d", fault, fault + 1, fault + 2, fault + 3, fault + 4);
  return matrix == fault[0] && values[fault[1]] == fault[2] && values[fault[3]] == fault[4];
}
"""


@dataclass(frozen=True)
class Shape:
    title: str
    # The axis sizes of each matrix.
    matrices: tuple[tuple[int, ...], ...]
    excluded_patterns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    matrix: int
    values: tuple[int, ...]
    has_failed: bool


SHAPES = [
    Shape("4×5×6×7", ((4, 5, 6, 7),)),
    Shape("9×4×4×5×3", ((9, 4, 4, 5, 3),)),
    Shape("Seven axes of 4", ((4,) * 7,)),
    Shape("12×10×3×2", ((12, 10, 3, 2),)),
    Shape("Six axes of 3", ((3,) * 6,)),
    Shape("5×8×3×6×2×4", ((5, 8, 3, 6, 2, 4),)),
    Shape("11×9×13", ((11, 9, 13),)),
    Shape("7×7×7×7, partly selected", ((7,) * 4,), ("*a=1*b=2*", "*b=0*d=3*", "*c=5*", "*a=6*c=1*")),
    Shape("6×5×4×3 and 7×7×5×2", ((6, 5, 4, 3), (7, 7, 5, 2))),
]


def build_binary(shape: Shape) -> None:
    source = PREAMBLE
    for matrix, sizes in enumerate(shape.matrices):
        names = AXIS_NAMES[: len(sizes)]
        axes = ", ".join(f"({name}, {', '.join(map(str, range(size)))})" for name, size in zip(names, sizes))
        check = f"CHECK(!has_fault({matrix}, {{{', '.join(names)}}}));"
        source += f"TEST_MATRIX(Grid, m{matrix}, {axes}) {{ {check} }}\n"
    (SCRATCH / "grid.cpp").write_text(source)
    time_command(f"g++ -std=c++20 -O1 grid.cpp -o grid {query_pkg_config('--cflags', '--libs', 'sooner')}")


def run_binary(shape: Shape, flags: list[str], fault: str | None = None) -> list[Row]:
    """Return the rows of one run, in finishing order."""
    exclusions = [f"--exclude={pattern}" for pattern in shape.excluded_patterns]
    result = subprocess.run(
        ["./grid", "--report=jsonl", *exclusions, *flags],
        cwd=SCRATCH,
        env={**os.environ, "FAULT": fault} if fault else None,
        capture_output=True,
        text=True,
    )
    if result.returncode != (1 if fault else 0):
        raise SystemExit(f"Unexpected exit code {result.returncode} for {shape.title}: {result.stderr}")
    rows = []
    for event in map(json.loads, result.stdout.splitlines()):
        if event["event"] == "test":
            matrix, *values = map(int, re.findall(r"\d+", event["name"]))
            rows.append(Row(matrix, tuple(values), event["verdict"] == "failed"))
    return rows


def compute_pair_ratio(rows: list[Row]) -> float:
    """Return the mean position at which a pair first runs, over its expected value in a random order."""
    first_positions: dict[object, int] = {}
    row_counts: Counter[object] = Counter()
    for position, row in enumerate(rows, 1):
        for pair in itertools.combinations(enumerate(row.values), 2):
            first_positions.setdefault((row.matrix, pair), position)
            row_counts[row.matrix, pair] += 1
    random_sum = math.fsum((len(rows) + 1) / (count + 1) for count in row_counts.values())
    return sum(first_positions.values()) / random_sum


def count_passes_between_failures(rows: list[Row]) -> int:
    positions = [position for position, row in enumerate(rows) if row.has_failed]
    return positions[-1] - positions[0] + 1 - len(positions)


def draw_faults(rows: list[Row]) -> list[str]:
    """Return seeded values of FAULT, which alternate between one value and two."""
    generator = random.Random(1)
    sorted_rows = sorted(rows, key=lambda row: (row.matrix, row.values))
    faults = []
    for index in range(FAULT_COUNT):
        row = generator.choice(sorted_rows)
        axes = generator.sample(range(len(row.values)), 1 + index % 2)
        faults.append(f"{row.matrix} {axes[0]} {row.values[axes[0]]} {axes[-1]} {row.values[axes[-1]]}")
    return faults


def measure() -> None:
    print("| Shape | Rows | Workers | Pairs, first run | Third run | Passes, mean | Maximum |")
    for index, shape in enumerate(SHAPES):
        build_binary(shape)
        for worker_count in (1, 2):
            jobs = f"-j{worker_count}"
            runs = [run_binary(shape, [jobs, f"--history=grid-{index}{jobs}.db"]) for _ in range(3)]
            pass_counts = [
                count_passes_between_failures(run_binary(shape, [jobs, "--no-history"], fault))
                for fault in draw_faults(runs[0])
            ]
            cells = [
                shape.title,
                f"{len(runs[0]):,}",
                str(worker_count),
                f"{compute_pair_ratio(runs[0]):.3f}",
                f"{compute_pair_ratio(runs[2]):.3f}",
                f"{fmean(pass_counts):.1f}",
                str(max(pass_counts)),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
