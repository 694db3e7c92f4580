"""Measures weave on a number generator and on weak-memory bugs, beside a stress loop and Relacy."""

import shlex
import subprocess
from statistics import median

from measure import BENCH, SCRATCH, build_program, query_pkg_config, time_command, print_comparison


RELACY_FLAGS = "-std=c++14 -w -U_FORTIFY_SOURCE"


def read_figures(command: str) -> list[float]:
    output = subprocess.check_output(shlex.split(command), cwd=SCRATCH, text=True)
    return [float(word) for word in output.split("figures")[1].split("\n")[0].split()]


def measure_medians(commands: list[str], round_count: int) -> list[list[float]]:
    """Return the median figures of each command over `round_count` interleaved rounds."""
    samples = [[read_figures(command) for command in commands] for _ in range(round_count)]
    return [[median(values) for values in zip(*command_samples)] for command_samples in zip(*samples)]


def build_woven(program: str) -> str:
    """Build `program` from bench/programs with sooner-weave, and return the command that runs it."""
    source = shlex.quote(str(BENCH / "programs" / program))
    time_command(f"g++ -std=c++20 -O2 -c {source}.cpp {query_pkg_config('--cflags', 'sooner-weave')}")
    time_command(f"g++ {program}.o -o {program} {query_pkg_config('--libs', 'sooner-weave')}")
    return f"./{program} --no-history --live-output"


def measure_weak_memory() -> None:
    commands = [build_woven("weak_woven"), build_program("weak_relacy", RELACY_FLAGS)]
    weave, relacy = measure_medians(commands, 3)
    print(f"| Weak-memory bugs found | {weave[0]:.0f} | Relacy: {relacy[0]:.0f} | |")
    print(f"| False alarms on their repairs | {weave[1]:.0f} | Relacy: {relacy[1]:.0f} | |")
    print_comparison("Exhausting those repairs", 1e6 * weave[2], 1e6 * relacy[2], "µs", "Relacy")


def measure() -> None:
    measure_weak_memory()
    woven = f"{build_woven('woven')} Generator."
    relacy = build_program("relacy", RELACY_FLAGS)
    stressed = build_program("stressed", "-pthread")

    weave, caught, stress = measure_medians([f"{woven}is_searched*", f"{woven}is_caught", stressed], 3)
    print_comparison(
        "A schedule", 1e6 * weave[0] / weave[1], 1e6 * stress[0] / stress[1], "µs", "Real threads"
    )
    peer = "Real threads" if stress[2] else "Real threads, without finding it"
    print_comparison(
        "Finding the naive generator's bug", caught[0], stress[1] / max(stress[2], 1), "runs", peer
    )
    for threads in (2, 3):
        prefix = f"env THREADS={threads}"
        weave, peer_figures = measure_medians([f"{prefix} {woven}is_exhausted", f"{prefix} {relacy}"], 3)
        title = f"Exhausting {threads} threads: {weave[1]:,.0f} schedules"
        print_comparison(
            title, 1e6 * weave[0], 1e6 * peer_figures[0], "µs", f"Relacy, {peer_figures[1]:,.0f} schedules"
        )
