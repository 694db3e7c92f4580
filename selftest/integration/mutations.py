"""Finds the one-line mutations of a source file."""

import re
from collections.abc import Iterator
from pathlib import Path

MUTATIONS = [
    (r" == ", " != "),
    (r" != ", " == "),
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" && ", " || "),
    (r" \|\| ", " && "),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"(?<=if \()!", ""),
    # These change data as well as code: numbers, the entries of tables, and literals.
    (r"(?<![\w.])(\d+)(?![\w.])", r"(\1 + 1)"),
    (r"\b(0x[0-9a-f]+)\b", r"(\1 ^ 1)"),
    (r'(?<=[ (])"[^"\\]([^"\\]*)"', r'"~\1"'),
    (r"'[^'\\]'", "'~'"),
]


def list_candidates(source: Path) -> Iterator[tuple[Path, int, str]]:
    for number, line in enumerate(source.read_text().split("\n")):
        code = line.split("//")[0]
        if code.lstrip().startswith(("#", "*", "/*", "assert")):
            continue
        for pattern, replacement in MUTATIONS:
            if re.search(pattern, code):
                yield source, number, re.sub(pattern, replacement, code, count=1)
