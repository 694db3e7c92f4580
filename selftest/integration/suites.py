"""Builds other projects' GoogleTest suites from Debian's sources, each with and without the adapter."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
LIBRARY = BUILD / "installed" / "lib" / "libsooner.a"
GOOGLETEST = Path("/usr/src/googletest/googletest")


@dataclass
class Suite:
    name: str
    sources: list[Path]
    flags: list[str]
    libraries: list[str] = field(default_factory=list)
    consecutive_run_count: int = 0
    can_be_shuffled: bool = True


def fetch_source_package(package: str) -> Path:
    """Unpack the Debian source `package` and return its directory. The system's apt state is unchanged."""
    directory = BUILD / "sources"
    if not list(directory.glob(f"{package}-*/")):
        (directory / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        line_format = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"
        lines = subprocess.check_output(
            ["apt-get", "indextargets", "--format", line_format, "Identifier: Packages"]
        )
        (directory / "sources.list").write_bytes(lines)
        settings = [
            f"Dir::Etc::SourceList={directory}/sources.list",
            "Dir::Etc::SourceParts=-",
            f"Dir::State::Lists={directory}/lists",
            "Dir::Cache::pkgcache=",
            "Dir::Cache::srcpkgcache=",
        ]
        for command in (["update"], ["source", package]):
            arguments = ["apt-get", "-qq", *(f"-o={setting}" for setting in settings), *command]
            subprocess.run(arguments, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    return next(directory.glob(f"{package}-*/"))


def get_sample_suites() -> list[Suite]:
    directory = GOOGLETEST / "samples"
    with_gtest_main = [*directory.glob("sample[1-8]_unittest.cc"), *directory.glob("sample[1-8].cc")]
    return [
        Suite("samples", sorted(with_gtest_main), [], ["-lgtest_main"]),
        Suite("sample9", [directory / "sample9_unittest.cc"], []),
        Suite("sample10", [directory / "sample10_unittest.cc"], []),
    ]


def get_yaml_cpp_suites() -> list[Suite]:
    root = fetch_source_package("yaml-cpp")
    sources = sorted([*root.glob("src/**/*.cpp"), *root.glob("test/**/*.cpp")])
    # This release uses the fixed-width integers without including their header.
    flags = ["-include", "cstdint", *(f"-I{root / name}" for name in ("include", "src", "test"))]
    return [Suite("yaml-cpp", sources, flags, consecutive_run_count=10)]


def get_opencc_suites() -> list[Suite]:
    """Several of its tests read a file that an earlier one has written."""
    root = fetch_source_package("opencc")
    (root / "src" / "opencc_config.h").write_text("#define OPENCC_ENABLE_DARTS\n")
    sources = sorted(path for path in (root / "src").glob("*.cpp") if path.stem != "py_opencc")
    macros = {"PKGDATADIR": root / "data", "CMAKE_SOURCE_DIR": root, "PROJECT_BINARY_DIR": root}
    # Debian's RapidJSON has an invalid template that is never instantiated.
    flags = ["-Wno-template-body", "-include", "cstdint", "-DENABLE_DARTS", f"-I{root}/deps/darts-clone"]
    flags += [f'-D{name}="{value}"' for name, value in macros.items()]
    libraries = ["-lgtest_main", "-lmarisa"]
    return [Suite("opencc", sources, flags, libraries, consecutive_run_count=10, can_be_shuffled=False)]


def get_leveldb_suites() -> list[Suite]:
    root = fetch_source_package("leveldb")
    all_sources = [
        path for part in ("db", "table", "util", "helpers") for path in (root / part).rglob("*.cc")
    ]
    library = [path for path in all_sources if not path.stem.endswith(("_test", "_windows", "leveldbutil"))]
    flags = ["-O1", "-DLEVELDB_PLATFORM_POSIX", f"-I{root}", f"-I{root / 'include'}"]
    selected = ["cache", "corruption", "env", "env_posix", "log", "memenv", "recovery", "table"]
    tests = [
        path for path in all_sources if path.stem.removesuffix("_test") in selected and path not in library
    ]
    return [Suite(f"leveldb-{test.stem}", [test, *library], flags) for test in sorted(tests)]


def build_suite(suite: Suite, prefix: Path, has_native: bool = True) -> tuple[Path, Path]:
    """Return the native binary and the adapted one. `prefix` is where GoogleTest is installed."""
    directory = BUILD / "integration" / prefix.name
    directory.mkdir(parents=True, exist_ok=True)
    environment = {**os.environ, "PKG_CONFIG_PATH": str(BUILD / "installed" / "lib" / "pkgconfig")}

    def query_module(*arguments: str) -> list[str]:
        command = ["pkg-config", *arguments, "sooner-gtest"]
        return subprocess.check_output(command, env=environment, text=True).split()

    compiler = ["g++", "-std=c++17", "-w", "-pthread", f"-I{prefix}/include", *query_module("--cflags")]

    def compile_once(source: Path, flags: list[str]) -> Path:
        target = directory / ("-".join(source.parts[-3:]) + ".o")
        inputs = [source, *([LIBRARY] if b"<sooner/" in source.read_bytes() else [])]
        if not target.exists() or any(target.stat().st_mtime < path.stat().st_mtime for path in inputs):
            subprocess.run([*compiler, *flags, "-c", source, "-o", target], check=True)
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(lambda source: compile_once(source, suite.flags), suite.sources))
    adapter = compile_once(Path(*query_module("--variable=source")), ["-O2"])
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *suite.libraries, "-lgmock", "-lgtest"]
    native, adapted = directory / f"{suite.name}-native", directory / suite.name
    if has_native:
        subprocess.run([*compiler, *objects, "-o", native, *libraries], check=True)
    subprocess.run(
        [*compiler, *objects, adapter, "-o", adapted, *query_module("--libs"), *libraries], check=True
    )
    return native, adapted
