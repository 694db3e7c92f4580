"""Checks that real GoogleTest suites get from sooner the verdicts that they get natively."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import flags
import suites

SUITES = {
    "samples": suites.get_sample_suites,
    "yaml-cpp": suites.get_yaml_cpp_suites,
    "opencc": suites.get_opencc_suites,
    "leveldb": suites.get_leveldb_suites,
}


def run_and_read_report(command: list[str]) -> str:
    with tempfile.TemporaryDirectory() as directory:
        null_device = subprocess.DEVNULL
        subprocess.run(
            command,
            cwd=directory,
            env={**os.environ, "TMPDIR": directory, "TEST_TMPDIR": directory},
            stdout=null_device,
            stderr=null_device,
            check=False,
        )
        return (Path(directory) / "report").read_text()


def get_native_verdicts(binary: Path) -> dict[str, str]:
    report = json.loads(run_and_read_report([str(binary), "--gtest_output=json:report"]))
    return {
        f"{suite['name']}.{test['name']}": "failed"
        if "failures" in test
        else "passed"
        if test["result"] == "COMPLETED"
        else "skipped"
        for suite in report["testsuites"]
        for test in suite["testsuite"]
    }


def get_sooner_verdicts(command: list[str]) -> dict[str, str]:
    events = [
        json.loads(line) for line in run_and_read_report([*command, "--report=jsonl:report"]).splitlines()
    ]
    run_failures = {event["where"]: event["message"] for event in events if event["event"] == "run_failure"}
    return {event["name"]: event["verdict"] for event in events if event["event"] == "test"} | run_failures


def compare_verdicts(title: str, expected: dict[str, str], commands: dict[str, list[str]]) -> bool:
    differences = [
        f"  {label}: {name}: {verdict}"
        for label, command in commands.items()
        for name, verdict in sorted(expected.items() ^ get_sooner_verdicts(command).items())
    ]
    heading = f"{title}: {len(expected)} tests, {len(commands)} runs, {len(differences)} differences"
    print(heading, *differences, sep="\n", flush=True)
    return bool(expected) and not differences


def check_suite(suite: suites.Suite, prefix: Path) -> bool:
    native, adapted = suites.build_suite(suite, prefix)
    policies = ["declared", "adaptive", *(["random"] if suite.can_be_shuffled else [])]
    flag_sets = [f"-j{jobs} --policy {policy}" for jobs in (1, 2) for policy in policies]
    with tempfile.TemporaryDirectory() as history_directory:
        command = [str(adapted), f"--history={history_directory}/history.db"]
        commands = {f"run {index + 1}": command for index in range(suite.consecutive_run_count)}
        commands |= {flag_set: command + flag_set.split() for flag_set in flag_sets}
        return compare_verdicts(suite.name, get_native_verdicts(native), commands)


def check_combined_run(selected: list[suites.Suite], prefix: Path) -> bool:
    pairs = [suites.build_suite(suite, prefix) for suite in selected]
    expected = {
        f"{adapted.name}:{name}": verdict
        for native, adapted in pairs
        for name, verdict in get_native_verdicts(native).items()
    }
    paths = [str(adapted) for _, adapted in pairs]
    command = [str(suites.BUILD / "installed" / "bin" / "sooner"), "run", *paths]
    return compare_verdicts(
        "All as one run", expected, {label: command + label.split() for label in ("-j1", "-j2")}
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=f"flags, or any of {', '.join(SUITES)}")
    parser.add_argument(
        "--googletest", type=Path, default=Path("/usr"), help="GoogleTest's installation prefix"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - {"flags", *SUITES}:
        parser.error(f"there is no suite {unknown.pop()}")
    names, prefix = options.names or ["flags", *SUITES], options.googletest.resolve()
    print(f"With the GoogleTest in {prefix}:", flush=True)
    selected = [suite for name in names if name in SUITES for suite in SUITES[name]()]
    results = [check_suite(suite, prefix) for suite in selected]
    if selected:
        results.append(check_combined_run(selected, prefix))
    if "flags" in names:
        results.append(flags.check_flags(prefix))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
