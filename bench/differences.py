"""The time to explain why two large values differ."""

import json
import shlex

from measure import BENCH, SCRATCH, format_figure, query_pkg_config, time_command


def measure() -> None:
    source = shlex.quote(str(BENCH / "programs" / "differences.cpp"))
    for level in ("-O0", "-O2"):
        time_command(f"g++ -std=c++20 {level} {source} {query_pkg_config('--cflags', '--libs', 'sooner')}")
        time_command("./a.out -j1 --no-history --report jsonl:differences.jsonl", expects_failure=True)
        for event in map(json.loads, (SCRATCH / "differences.jsonl").read_text().splitlines()):
            if event["event"] == "test":
                duration = format_figure(event["duration_ms"])
                print(f"| {event['name']}, {level} | {duration} ms | {len(event['message']):,} bytes |")
