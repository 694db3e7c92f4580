"""Tests sooner with the real programs that build it, run it and read its reports."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = ROOT / "build" / "installed"
WORK_DIRECTORY = ROOT / "build" / "consumers"
FIRST_TEST = "#include <sooner/sooner.hpp>\nTEST(First, passes) { CHECK(1 + 1 == 2); }\n"
MANY_TESTS = """#include <sooner/sooner.hpp>
#include <cstdlib>
TEST_MATRIX(Many, rows, (a, 0, 1, 2, 3, 4), (b, 0, 1, 2, 3)) { CHECK(a * b < 12 || !std::getenv("BUG")); }
"""


def run_shell(script: str, directory: Path, expected: str = "") -> str:
    """Run `script` and return its output. Exit unless it succeeds and matches the regex `expected`."""
    environment = {**os.environ, "ROOT": str(ROOT), "INSTALLED": str(INSTALLED)}
    environment["HERE"] = str(Path(__file__).resolve().parent)
    environment["PKG_CONFIG_PATH"] = str(INSTALLED / "lib" / "pkgconfig")
    environment["PATH"] += f":{INSTALLED / 'bin'}"
    command = ["bash", "-ec", f"exec 2>&1; {script}"]
    process = subprocess.run(command, cwd=directory, env=environment, stdout=subprocess.PIPE, text=True)
    if process.returncode != 0 or not re.search(expected, process.stdout, re.DOTALL):
        sys.exit(f"{script}\ngave {process.returncode}; expected {expected!r}:\n{process.stdout[-4000:]}")
    return process.stdout


def create_project(name: str, files: dict[str, str]) -> Path:
    directory = WORK_DIRECTORY / name
    shutil.rmtree(directory, ignore_errors=True)
    for path, text in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text)
    return directory


def create_cmake_project(name: str, dependency_commands: str) -> Path:
    cmake_lists = f"""cmake_minimum_required(VERSION 4.4)
        project(first CXX)
        {dependency_commands}
        enable_testing()
        add_executable(t t.cpp)
        target_link_libraries(t sooner::sooner)
        sooner_discover_tests(t)"""
    return create_project(name, {"t.cpp": FIRST_TEST, "CMakeLists.txt": cmake_lists})


CTEST = "cmake -G Ninja -B out $FLAGS && cmake --build out && ctest --test-dir out"
PKG_CONFIG = """flags=$(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs sooner)
    ${CXX:-c++} -std=c++20 t.cpp $flags; ./a.out"""


def check_dist() -> None:
    directory = create_cmake_project("dist", "find_package(sooner REQUIRED)")
    script = f"""git clone -q "$ROOT" clone && meson setup clone/out clone
        meson dist -C clone/out --no-tests
        tar xf clone/out/meson-dist/*.xz && rm -rf clone
        meson setup built sooner-*/ --prefix "$PWD/prefix" && meson install -C built && rm -rf built sooner-*/
        {PKG_CONFIG}
        FLAGS=-DCMAKE_PREFIX_PATH=$PWD/prefix; {CTEST}"""
    run_shell(script, directory, r"1 passed.*First.passes \.+ +Passed")


def check_wrap() -> None:
    files = {
        "t.cpp": FIRST_TEST,
        "subprojects/sooner.wrap": f"[wrap-git]\nurl = {ROOT.as_uri()}\nrevision = HEAD\n"
        "[provide]\ndependency_names = sooner, sooner-weave, sooner-gtest\n",
        "meson.build": "project('first', 'cpp', default_options: ['cpp_std=c++20'])\n"
        "test('t', executable('t', 't.cpp', dependencies: dependency('sooner')))\n",
    }
    script = "meson setup out --force-fallback-for=sooner && meson test -C out -v"
    run_shell(script, create_project("wrap", files), "Cloning.*1 passed")


def check_fetch() -> None:
    head = run_shell("git rev-parse HEAD", ROOT).strip()
    dependency_commands = f"""include(FetchContent)
        FetchContent_Declare(sooner GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG {head})
        FetchContent_MakeAvailable(sooner)"""
    run_shell(CTEST, create_cmake_project("fetch", dependency_commands), r"First.passes \.+ +Passed")


def check_conda() -> None:
    """Build with conda-forge's libraries and Meson, and run the selftests of that build."""
    excluded = [
        # These need static libraries to seal. With a shared Abseil, impact analysis selects more tests.
        "Installed.binaries_need_only*",
        "Consumers.may_link_their_own*",
        "Edits.select_all_where_the_code*",
        "Edits.select_just_the_tests*",
        # The current CLI11 has another layout of the help, and splits an argument in brackets.
        "Manual.has_the_help*",
        "Selection.of_a_pattern_in_brackets*",
        # These include fmt after sooner, which finds no formatter from fmt 12 on.
        "Verdicts.*/program=values/*",
        "Installed.a_formatter_needs_only*",
    ]
    exclusions = shlex.join(f"--exclude={pattern}" for pattern in excluded)
    script = f"""micromamba create -qy -p "$PWD/env" -c conda-forge fmt libabseil cli11 meson
        mkdir bin && ln -s "$PWD/env/bin/meson" bin
        export PATH=$PWD/bin:$PATH PKG_CONFIG_PATH=$PWD/modules
        mkdir modules && ln -s "$PWD"/env/*/pkgconfig/{{fmt,CLI11,absl_*}}.pc modules
        meson setup built "$ROOT" --prefix "$PWD/built/installed" -Ddevelopment=true -Dwerror=true
        ninja -C built -j "$(nproc)" install
        mkdir libraries && ln -s "$PWD"/env/lib/libabsl_* libraries
        LD_LIBRARY_PATH=$PWD/libraries built/selftest/selftest --quiet {exclusions}"""
    run_shell(script, create_project("conda", {"t.cpp": FIRST_TEST}), r"\d+ passed, 0 failed")


def build_many_tests(name: str) -> Path:
    directory = create_project(name, {"t.cpp": MANY_TESTS})
    run_shell("c++ -std=c++20 t.cpp -o t $(pkg-config --cflags --libs sooner)", directory)
    return directory


def wrap_in_network_namespace(script: str) -> str:
    """Return a command that runs `script` in a new network namespace with only the loopback interface."""
    return f"unshare --net --pid --fork --mount-proc bash -ec 'ip link set lo up; {script}'"


def format_forwarding_rules(language: str) -> str:
    """Return rules for `language` that forward to the native ones, which Bazel would otherwise download."""
    kinds = ["library", "binary", "import", "toolchain", "toolchain_suite" if language == "cc" else "runtime"]
    rules = [f"{language}_{kind}" for kind in kinds]
    return "".join(f"def {rule}(**given):\n    native.{rule}(**given)\n" for rule in rules)


def check_bazel() -> None:
    stubs = ("rules_cc", "remote_coverage_tools", "rules_java")
    files = {
        "WORKSPACE": "".join(f'local_repository(name = "{name}", path = "stubs/{name}")\n' for name in stubs),
        **{f"stubs/{name}/{file}": "" for name in stubs for file in ("WORKSPACE", "cc/BUILD", "java/BUILD")},
        **{f"stubs/rules_{kind}/{kind}/defs.bzl": format_forwarding_rules(kind) for kind in ("cc", "java")},
        "stubs/remote_coverage_tools/BUILD": "".join(
            f'filegroup(name = "{name}", visibility = ["//visibility:public"])\n'
            for name in ("coverage_report_generator", "lcov_merger")
        ),
        "BUILD": """
cc_library(name = "sooner", srcs = ["sooner/lib/libsooner-main.a", "sooner/lib/libsooner.a"],
           hdrs = glob(["sooner/include/**"]), includes = ["sooner/include"], linkopts = ["-pthread"])
cc_test(name = "many", srcs = ["t.cpp"], copts = ["-std=c++20"], deps = [":sooner"], shard_count = 3)\n""",
        "t.cpp": MANY_TESTS,
    }
    directory = create_project("bazel", files)
    test = 'bazel --batch --output_user_root="$PWD/../bazel-out" test //:many'
    cases = 'echo cases $(cat bazel-testlogs/many/*/test.xml | grep -c "<testcase")'
    script = f"{test}; {cases}; {test} --test_filter=Many.rows/a=1/*; {cases}; ! {test} --test_env=BUG=1"
    expected = "PASSED.*cases 20.*cases 4.*FAILED in 1 out of 3"
    run_shell(f'cp -r "$INSTALLED" sooner; {wrap_in_network_namespace(script)}', directory, expected)


def check_slurm() -> None:
    run_shell(
        wrap_in_network_namespace('bash "$HERE/slurm.sh"'),
        build_many_tests("slurm"),
        "sbatch: 1.*19 passed, 1 failed",
    )


def check_reports() -> None:
    directory = build_many_tests("reports")
    run_shell("! BUG=1 ./t --report junit:run.xml --report html:run.html", directory)
    count = "from junitparser import *; s = JUnitXml.fromfile('run.xml'); s.update_statistics()"
    count += "; print(s.tests, s.failures)"
    run_shell(f'/usr/bin/python3 -c "{count}"', directory, "^20 1")

    lines = [{"event": "start", "tests": 100_000, "workers": 8, "policy": "adaptive"}]
    for number in range(100_000):
        x, y = divmod(number, 400)
        test = {"name": f"Big.grid/x={x}/y={y}", "fixture": "Big", "parameters": {"x": str(x), "y": str(y)}}
        verdict = "failed" if x == 7 and y % 3 == 0 else "passed"
        test |= {"event": "test", "verdict": verdict, "message": "", "output": "<img src=x>"}
        lines.append(test | dict(number=number, duration_ms=1, started_ms=number // 8, worker=number % 8))
    lines.append({"event": "summary", "exit_code": 1})
    (directory / "big.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    run_shell("! sooner merge big.jsonl --report html:big.html", directory)

    chromium = "timeout 60 chromium --headless --no-sandbox --user-data-dir=profile --window-size=1200,1500"
    visible = "sed /application.json/q | cut -c-20000"
    pages = {
        "run.html": "19 passed, 1 failed.*<td.*>F</td>",
        "big.html#x=7/y=39": "134 failed.*11 of 100,000",
    }
    for page, expected in pages.items():
        browse = f'{chromium} "file://$PWD/{page}"'
        script = f"{browse} --dump-dom >dom; <dom {visible}; {browse} --screenshot={page[:3]}.png"
        assert "<img" not in run_shell(wrap_in_network_namespace(script), directory, expected)


CONSUMERS = {
    "dist": check_dist,
    "wrap": check_wrap,
    "fetch": check_fetch,
    "conda": check_conda,
    "bazel": check_bazel,
    "slurm": check_slurm,
    "reports": check_reports,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(CONSUMERS):
        sys.exit(f"Unknown consumer {unknown.pop()}. Choose from: {', '.join(CONSUMERS)}")
    for name in sys.argv[1:] or CONSUMERS:
        CONSUMERS[name]()
        print(f"{name}: works", flush=True)
