"""Generates the files of sooner-lite, by replacing each include of sooner's own files with their text.

Usage: amalgamate.py ROOT OUTPUT_DIRECTORY [--flat]

The headers go to the subdirectory "sooner". With --flat, which is for Meson, they stay beside sooner.cpp.
"""

import re
import sys
from pathlib import Path

OWN_INCLUDE = re.compile(r'^#include (?:<(sooner/.*)>|"(.*)").*\n', re.MULTILINE)
NOTICE = "// A part of sooner-lite. It is generated from sooner's sources, so do not edit it.\n"


def expand_file(root: Path, path: Path, expanded: set[Path]) -> str:
    """Return the text of `path` with its includes expanded, or nothing if it is in `expanded`."""
    if path in expanded:
        return ""
    expanded.add(path)

    def expand_include(match: re.Match[str]) -> str:
        return expand_file(root, root / "include" / match[1] if match[1] else root / match[2], expanded)

    return OWN_INCLUDE.sub(expand_include, path.read_text(encoding="utf-8").replace("#pragma once\n", ""))


def main() -> None:
    root, output_directory = Path(sys.argv[1]), Path(sys.argv[2])
    headers = root / "include/sooner"
    # GoogleTest needs the full library.
    core = {headers / "detail/googletest_death.hpp"}
    texts = {"sooner.hpp": "#pragma once\n" + expand_file(root, headers / "sooner.hpp", core)}
    texts["sooner.cpp"] = '#include "sooner/sooner.hpp"\n' + expand_file(
        root, root / "lib/lite/sooner.cpp", set(core)
    )
    texts["sooner.cpp"] = texts["sooner.cpp"].replace("#pragma GCC system_header\n", "")
    texts["policy.hpp"] = "#pragma once\n" + expand_file(root, headers / "policy.hpp", set())
    expanded = set(core)
    matchers = expand_file(root, headers / "matchers.hpp", expanded)
    regex = expand_file(root, root / "lib/diff/regex.cpp", expanded).replace("\nbool ", "\ninline bool ")
    texts["matchers.hpp"] = '#pragma once\n#include "sooner.hpp"\n' + matchers + regex
    header_directory = output_directory if "--flat" in sys.argv[3:] else output_directory / "sooner"
    header_directory.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        ((output_directory if name.endswith(".cpp") else header_directory) / name).write_text(
            NOTICE + text, encoding="utf-8"
        )


if __name__ == "__main__":
    main()
