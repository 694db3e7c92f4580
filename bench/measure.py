"""Builds programs from the installed copy, and times commands side by side."""

import os
import shlex
import subprocess
import time
from pathlib import Path
from statistics import median

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
INSTALLED = BUILD / "installed"
SOONER = shlex.quote(str(INSTALLED / "bin" / "sooner"))
SCRATCH = BUILD / "bench" / "scratch"
_CONDA = shlex.quote(str(BUILD / "bench" / "conda"))
# These select the current releases of the peers.
PEER_CFLAGS = f"-isystem {_CONDA}/include"
PEER_LIBS = f"-L{_CONDA}/lib -Wl,-rpath,{_CONDA}/lib"


def query_pkg_config(*arguments: str) -> str:
    environment = {**os.environ, "PKG_CONFIG_PATH": str(INSTALLED / "lib" / "pkgconfig")}
    return subprocess.check_output(["pkg-config", *arguments], env=environment, text=True).strip()


def time_command(command: str, expects_failure: bool = False) -> float:
    """Return the seconds that `command` takes in SCRATCH. Exit if its code contradicts `expects_failure`."""
    arguments = shlex.split(command)
    start = time.perf_counter()
    code = subprocess.call(arguments, cwd=SCRATCH, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    elapsed = time.perf_counter() - start
    if (code != 0) != expects_failure:
        raise SystemExit(f"Unexpected exit code {code} in {SCRATCH}: {command}")
    return elapsed


def wrap_with_time(command: str) -> str:
    return f"/usr/bin/time -q -f %M -o peak {command}"


def read_peak_megabytes() -> float:
    """Return the peak resident memory of the largest process of the last `wrap_with_time` command."""
    return int((SCRATCH / "peak").read_text()) / 1024


def measure_peak_megabytes(command: str) -> float:
    time_command(wrap_with_time(command))
    return read_peak_megabytes()


def time_commands(
    commands: dict[str, str], round_count: int, expects_failure: bool = False
) -> dict[str, float]:
    """Return the median seconds of each command. The runs are interleaved, so that load affects all alike."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(round_count):
        for name, command in commands.items():
            samples[name].append(time_command(command, expects_failure))
    return {name: median(times) for name, times in samples.items()}


def build_program(program: str, libraries: str, name: str = "") -> str:
    """Build `program` from bench/programs, and return the command that runs it."""
    name = name or program
    time_command(
        f"g++ -std=c++20 -O2 {shlex.quote(str(BENCH / 'programs' / program))}.cpp -o {name} {libraries}"
    )
    return f"./{name}"


def format_figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_ratio(sooner_value: float, peer_value: float) -> str:
    return (
        f"1/{peer_value / sooner_value:,.1f}"
        if sooner_value < peer_value
        else f"{sooner_value / peer_value:.2f}"
    )


def print_comparison(title: str, sooner_value: float, peer_value: float, unit: str, peer: str) -> None:
    cells = [
        title,
        f"{format_figure(sooner_value)} {unit}",
        f"{peer}: {format_figure(peer_value)} {unit}",
        format_ratio(sooner_value, peer_value),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
