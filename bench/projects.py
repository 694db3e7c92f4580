"""Builds yaml-cpp's and leveldb's tests as one binary each, in which one file can be swapped."""

import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import BENCH, BUILD, query_pkg_config

sys.path.append(str(BENCH.parent / "selftest" / "integration"))
import suites  # noqa: E402


@dataclass
class Project:
    name: str
    library: list[Path]
    tests: list[Path]
    flags: list[str]
    libraries: list[str]


def get_yaml_cpp_project() -> Project:
    suite = suites.get_yaml_cpp_suites()[0]
    tests = [source for source in suite.sources if "test" in source.parts[-3:]]
    library = [source for source in suite.sources if source not in tests]
    return Project(suite.name, library, tests, suite.flags, [])


def get_leveldb_project() -> Project:
    root = suites.fetch_source_package("leveldb")
    suite = suites.get_leveldb_suites()[0]
    tests = [path for part in ("db", "table", "util", "helpers") for path in (root / part).rglob("*_test.cc")]
    # These two need a main of their own.
    tests = sorted(path for path in tests if path.stem not in ("env_posix_test", "env_windows_test"))
    flags = [flag for flag in suite.flags if not flag.startswith("-O")]
    return Project("leveldb", sorted(suite.sources[1:]), tests, flags, ["-lgtest_main", "-lbenchmark"])


class Build:
    """The object files of `project` for one compiler and optimization level, cached between runs."""

    def __init__(self, project: Project, compiler: str, level: str) -> None:
        self.project = project
        self.name = f"{project.name} {compiler} {level}"
        self.directory = BUILD / "bench" / "projects" / self.name.replace(" ", "_")
        self.directory.mkdir(parents=True, exist_ok=True)
        self.compiler = [compiler, "-std=c++17", level, "-w", "-pthread", *project.flags]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            sources = project.tests + project.library
            self.objects = dict(zip(sources, pool.map(self.compile_once, sources)))

    def compile_once(self, source: Path) -> Path:
        target = self.directory / f"{source.parent.name}-{source.stem}.o"
        # Each of leveldb's test files has a main.
        flags = [f"-Dmain=main_of_{source.stem}"] if source.name.endswith("_test.cc") else []
        if not target.exists():
            subprocess.run([*self.compiler, *flags, "-c", source, "-o", f"{target}.new"], check=True)
            Path(f"{target}.new").rename(target)
        return target

    def compile_adapter(self) -> None:
        source = query_pkg_config("--variable=source", "sooner-gtest")
        flags = shlex.split(query_pkg_config("--cflags", "sooner-gtest"))
        subprocess.run([*self.compiler, *flags, "-c", source, "-o", self.directory / "adapter.o"], check=True)

    def link(self, name: str, replaced_objects: dict[Path, Path], adapted: bool = True) -> Path:
        objects = list({**self.objects, **replaced_objects}.values())
        adapter = [
            str(self.directory / "adapter.o"),
            *shlex.split(query_pkg_config("--libs", "sooner-gtest")),
        ]
        linker = "-fuse-ld=lld" if "clang" in self.name else "-fuse-ld=bfd"
        libraries = [*(adapter if adapted else []), *self.project.libraries, "-lgmock", "-lgtest"]
        subprocess.run(
            [*self.compiler, linker, *objects, "-o", self.directory / name, *libraries], check=True
        )
        return self.directory / name
