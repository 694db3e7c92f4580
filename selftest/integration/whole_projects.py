"""Checks that each entry of real projects gets from `sooner run` the verdict of ctest or meson test."""

import argparse
import json
import subprocess
import sys
from contextlib import closing
from xml.etree import ElementTree

from real_projects import PROJECTS, SOONER, RealProject

RUN_COUNT = 5
# A mutant may hang.
CTEST_TIMEOUT_SECONDS = 30


def get_native_verdicts(project: RealProject) -> dict[str, bool]:
    """Return for each entry whether it fails."""
    out = project.root / "out"
    if project.uses_meson:
        subprocess.run(["meson", "test", "--no-rebuild"], cwd=out, stdout=subprocess.DEVNULL)
        results = map(json.loads, (out / "meson-logs" / "testlog.json").read_text().splitlines())
        return {
            result["name"].split(" / ")[-1]: result["result"] not in ("OK", "SKIP", "EXPECTEDFAIL")
            for result in results
        }
    command = ["ctest", "-j2", f"--timeout={CTEST_TIMEOUT_SECONDS}", "--output-junit", "ctest.xml"]
    subprocess.run(command, cwd=out, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    cases = ElementTree.parse(out / "ctest.xml").iter("testcase")
    return {case.attrib["name"]: case.attrib["status"] == "fail" for case in cases}


def get_sooner_verdicts(project: RealProject) -> tuple[dict[str, bool], int]:
    """Return for each entry whether it fails, and the number of tests."""
    command = [str(SOONER), "run", "out", "-j2", "--report=jsonl", f"--timeout={CTEST_TIMEOUT_SECONDS}s"]
    result = subprocess.run(command, cwd=project.root, stdout=subprocess.PIPE, text=True)
    tests = [event for event in map(json.loads, result.stdout.splitlines()) if event["event"] == "test"]
    verdicts: dict[str, bool] = {}
    for test in tests:
        entry = test["name"].split(":")[0]
        verdicts[entry] = verdicts.get(entry, False) or test["verdict"] not in ("passed", "skipped")
    if result.returncode != int(any(verdicts.values())):
        verdicts["the exit code"] = True
    return verdicts, len(tests)


def compare_verdicts(project: RealProject, title: str) -> bool:
    expected = get_native_verdicts(project)
    differences: list[str] = []
    for _ in range(RUN_COUNT):
        actual, test_count = get_sooner_verdicts(project)
        differences += sorted({name for name, _ in actual.items() ^ expected.items()})
    counts = f"{len(expected)} entries, {sum(expected.values())} fail, {test_count} tests"
    print(
        f"{project.package}, {title}: {counts}, {len(differences)} differences {differences or ''}",
        flush=True,
    )
    return bool(expected) and not differences


def check_project(project: RealProject, mutant_count: int) -> bool:
    project.configure()
    outcomes = [compare_verdicts(project, "unchanged")]
    with closing(project.generate_mutants("verdicts")) as mutants:
        outcomes += [compare_verdicts(project, next(mutants)) for _ in range(mutant_count)]
    return all(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="default: all")
    parser.add_argument("--mutant-count", type=int, default=3)
    arguments = parser.parse_args()
    projects = [
        project for project in PROJECTS if project.package in (arguments.packages or [project.package])
    ]
    outcomes = [check_project(project, arguments.mutant_count) for project in projects]
    sys.exit(0 if outcomes and all(outcomes) else 1)


if __name__ == "__main__":
    main()
