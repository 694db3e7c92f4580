"""Configures and builds projects from Debian's sources with their own build systems, and mutates them."""

import random
import shutil
import subprocess
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path

from mutations import list_candidates
from suites import BUILD, fetch_source_package

SOONER = BUILD / "installed" / "bin" / "sooner"


@dataclass
class RealProject:
    package: str
    uses_meson: bool
    options: list[str]
    # Globs for the sources to mutate.
    library: list[str]
    # CTest entries that are omitted because they take too long to repeat.
    ignored_entries: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return BUILD / "projects" / self.package

    def configure(self) -> None:
        """Copy the sources to `root`, and configure and build them in its directory "out"."""
        if not (self.root / "out" / "build.ninja").exists():
            shutil.rmtree(self.root, ignore_errors=True)
            shutil.copytree(fetch_source_package(self.package), self.root, symlinks=True)
            # The bundled fmt is incomplete in Debian's spdlog, and its rules remove it too.
            shutil.rmtree(self.root / "include/spdlog/fmt/bundled", ignore_errors=True)
            cmake = ["cmake", "-G", "Ninja", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "-S", ".", "-B", "out"]
            command = ["meson", "setup", "out"] if self.uses_meson else cmake
            subprocess.run([*command, *self.options], cwd=self.root, stdout=subprocess.DEVNULL, check=True)
        if self.ignored_entries:
            setting = f"set(CTEST_CUSTOM_TESTS_IGNORE {' '.join(self.ignored_entries)})\n"
            (self.root / "out" / "CTestCustom.cmake").write_text(setting)
        result = self.build()
        if result.returncode != 0:
            raise SystemExit(f"{self.package} does not build:\n{result.stderr[-3000:]}")

    def build(self) -> subprocess.CompletedProcess[str]:
        command = [str(SOONER), "run", "--build", "out", "--list"]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, errors="replace")

    def generate_mutants(self, seed: str) -> Generator[str, None, None]:
        """Build each seeded mutant, and yield its title. Close the generator to restore the file."""
        generator = random.Random(seed)
        sources = sorted(path for glob in self.library for path in self.root.glob(glob))
        library = (source for source in sources if "test" not in source.name)
        by_file = [found for source in library if (found := list(list_candidates(source)))]
        while True:
            source, number, new_line = generator.choice(generator.choice(by_file))
            original = source.read_text()
            lines = original.split("\n")
            lines[number] = new_line
            source.write_text("\n".join(lines))
            try:
                if self.build().returncode == 0:
                    yield f"{source.name}:{number + 1}: {new_line.strip()}"
            finally:
                source.write_text(original)


LEVELDB = RealProject(
    "leveldb",
    False,
    ["-DCMAKE_CXX_FLAGS=-O1 -w -std=c++17", "-DCMAKE_CXX_STANDARD=17", "-DLEVELDB_BUILD_BENCHMARKS=OFF"],
    ["db/*.cc", "table/*.cc"],
    ["db_test", "autocompact_test"],
)
PROJECTS = [
    RealProject(
        "argagg",
        False,
        ["-DARGAGG_BUILD_EXAMPLES=OFF", "-DARGAGG_BUILD_DOCS=OFF", "-DARGAGG_TEST_COMPILE_FLAGS=-w"],
        ["include/argagg/argagg.hpp"],
    ),
    RealProject(
        "spdlog",
        False,
        [
            "-DSPDLOG_BUILD_TESTS=ON",
            "-DSPDLOG_FMT_EXTERNAL=ON",
            "-DSPDLOG_BUILD_EXAMPLE=OFF",
            "-DCMAKE_BUILD_TYPE=None",
        ],
        ["include/spdlog/logger-inl.h", "include/spdlog/details/file_helper-inl.h"],
    ),
    LEVELDB,
    RealProject(
        "wf-config",
        True,
        ["--buildtype=plain", "-Dtests=enabled", "-Dcpp_args=-include algorithm -include cstdint"],
        ["src/*.cpp"],
    ),
    RealProject(
        "cairomm",
        True,
        ["--buildtype=plain", "-Dbuild-tests=true", "-Dbuild-examples=false", "-Dboost-shared=true"],
        ["cairomm/context.cc"],
    ),
]
