"""Measures sooner beside its peers, and prints the rows of docs/performance.md. Run it with ./dev bench."""

import argparse
import shutil
from collections.abc import Callable

import change_order
import changed_only
import compiling
import ctest
import differences
import histories
import impact
import lite
import matrices
import peers
import project
import running
import scale
import shards
import weaving
from measure import SCRATCH

TOPICS: dict[str, Callable[[], None]] = {
    "peers": peers.measure,
    "scale": scale.measure,
    "compiling": compiling.measure,
    "differences": differences.measure,
    "lite": lite.measure,
    "isolation": running.measure_isolation,
    "workers": running.measure_workers,
    "history": running.measure_history,
    "costly": running.measure_costly_tests,
    "googletest": running.measure_googletest,
    "junit": running.measure_junit,
    "search": running.measure_search,
    "matrices": matrices.measure,
    "mutants": impact.measure_mutants,
    "recording": impact.measure_recording,
    "change-order": change_order.measure,
    "impact": impact.measure_costs,
    "changed-only-first": changed_only.measure_first_run,
    "changed-only-mutants": changed_only.measure_mutants,
    "weave": weaving.measure,
    "project": project.measure,
    "ctest": ctest.measure,
}
HISTORY_TOPICS = {"policies": histories.measure, "shards": shards.measure}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", choices=[*TOPICS, *HISTORY_TOPICS, "all"], default="all")
    parser.add_argument("--histories", nargs="+", metavar="CSV.GZ", help="for the topics policies and shards")
    parser.add_argument("--mutant-fraction", type=float, default=1, help="the share of the mutants to try")
    parser.add_argument("--mutant-count", type=int, default=10, help="per build, for ctest and change*")
    arguments = parser.parse_args()
    selected = [*TOPICS, *HISTORY_TOPICS] if "all" in arguments.topics else arguments.topics
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir(parents=True)
    for name in selected:
        print(f"\n## {name}\n", flush=True)
        if name == "mutants":
            impact.measure_mutants(arguments.mutant_fraction)
        elif name == "changed-only-mutants":
            changed_only.measure_mutants(arguments.mutant_count)
        elif name == "change-order":
            change_order.measure(arguments.mutant_count)
        elif name == "ctest":
            ctest.measure(arguments.mutant_count)
        elif name in TOPICS:
            TOPICS[name]()
        elif arguments.histories:
            HISTORY_TOPICS[name](arguments.histories)
        else:
            print("Not measured: it needs --histories.")


if __name__ == "__main__":
    main()
