"""Measures `sooner run` on untouched CMake projects, beside ctest."""

import re
import shutil
import signal
import subprocess
import time
from contextlib import closing
from statistics import median

import projects  # noqa: F401 (It puts selftest/integration on the path.)
from measure import SCRATCH, SOONER, print_comparison, time_command, time_commands
from real_projects import LEVELDB

ENTRY_COUNT = 5000
SOONER_FAILURE = rb'"event":"early_failure"|"verdict":"(failed|error)"'
CTEST_FAILURE = rb"\*\*\*(Failed|Exception|Timeout)|Subprocess aborted"


def measure_seconds_to_line(command: str, pattern: bytes) -> float | None:
    """Return when `command` first prints a line that matches `pattern`, and interrupt it then."""
    start = time.perf_counter()
    arguments = ["bash", "-c", f"exec {command}"]
    with subprocess.Popen(
        arguments, cwd=SCRATCH, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        if not any(re.search(pattern, line) for line in process.stdout):
            return None
        seconds = time.perf_counter() - start
        process.send_signal(signal.SIGINT)
        process.communicate()
        return seconds


def measure_real_project(mutant_count: int) -> None:
    LEVELDB.configure()
    out = LEVELDB.root / "out"
    sooner_command = f"{SOONER} run {out} -j2 --timeout=30s --history=run.db"
    ctest_command = f"ctest --test-dir {out} -j2 --timeout 30"
    commands = {"sooner": sooner_command, "ctest": ctest_command}
    time_commands(commands, round_count=1)
    durations = time_commands(commands, round_count=3)
    print_comparison("leveldb, a passing run", durations["sooner"], durations["ctest"], "s", "CTest")

    # Both tools start each mutant with the history of the passing runs.
    histories = [SCRATCH / "run.db", out / "Testing" / "Temporary" / "CTestCostData.txt"]
    copies = [shutil.copy(history, f"{history}.original") for history in histories]
    waits = []
    with closing(LEVELDB.generate_mutants("wait")) as mutants:
        for _ in range(mutant_count):
            title = next(mutants)
            for copy, history in zip(copies, histories):
                shutil.copy(copy, history)
            wait = measure_seconds_to_line(f"{sooner_command} --report=jsonl", SOONER_FAILURE)
            peer_wait = measure_seconds_to_line(ctest_command, CTEST_FAILURE) if wait else None
            print(f"{title}: {wait}, CTest {peer_wait}", flush=True)
            if wait and peer_wait:
                waits.append((wait, peer_wait))
    if waits:
        title = f"leveldb, the median wait for a failure, over {len(waits)} of {mutant_count} mutants"
        print_comparison(
            title, median(wait[0] for wait in waits), median(wait[1] for wait in waits), "s", "CTest"
        )


def measure_many_entries() -> None:
    (SCRATCH / "entries").mkdir()
    lines = (
        f'add_test(suite{number % 50}.test{number} "/bin/true" {number})\n' for number in range(ENTRY_COUNT)
    )
    (SCRATCH / "entries" / "CTestTestfile.cmake").write_text("".join(lines))
    sooner_command = f"{SOONER} run entries -j2 --history=entries.db"
    run_seconds = time_command(sooner_command)
    print_comparison(
        f"Running {ENTRY_COUNT:,} entries",
        run_seconds,
        time_command("ctest --test-dir entries -j2"),
        "s",
        "CTest",
    )
    listing_seconds = median(time_command("ctest --test-dir entries --show-only=json-v1") for _ in range(3))
    start_seconds = median(
        measure_seconds_to_line(f"{sooner_command} --report=jsonl", b'"verdict"') or 0 for _ in range(3)
    )
    print_comparison("Until the first result", start_seconds, listing_seconds, "s", "CTest's listing")


def measure(mutant_count: int = 10) -> None:
    measure_many_entries()
    measure_real_project(mutant_count)
