"""Makes small, seeded mutations in a project's sources."""

import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from projects import Build

# The import above has put selftest/integration on the path.
from mutations import list_candidates


@dataclass
class Mutant:
    title: str
    replaced_objects: dict[Path, Path]


def generate_mutants(build: Build, seed: str) -> Iterator[Mutant]:
    """Yield mutants that compile to a changed object file. Each source file is equally likely."""
    generator = random.Random(seed)
    sources = [source for source in build.project.library if not source.stem.startswith("test")]
    by_file = [found for source in sources if (found := list(list_candidates(source)))]
    while True:
        source, number, new_line = generator.choice(generator.choice(by_file))
        lines = source.read_text().split("\n")
        lines[number] = new_line
        # The copy keeps the original's name, in the symbol table and in __FILE__.
        copy, target = build.directory / source.name, build.directory / "mutant.o"
        copy.write_text("\n".join(lines))
        flags = [f"-I{source.parent}", f"-fmacro-prefix-map={build.directory}={source.parent}"]
        compiled = subprocess.run([*build.compiler, *flags, "-c", copy, "-o", target], capture_output=True)
        if compiled.returncode == 0 and target.read_bytes() != build.objects[source].read_bytes():
            yield Mutant(f"{source.name}:{number + 1}: {new_line.strip()}", {source: target})
