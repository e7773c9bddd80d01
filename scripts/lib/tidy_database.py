"""Writes a compile database with one plain C++ command for each file, and lists those files.

usage: tidy_database.py <output folder> <host-only build> <build with CUDA> <.cpp file>...

A file takes its command from the host-only build if it can, else from the build with CUDA unless
nvcc compiles it there. A .cpp file that neither knows borrows the library's own flags.
"""

import json
import shlex
import sys
from pathlib import Path

Entry = dict[str, str]


def main(output: Path, builds: list[Path], sources: list[Path]) -> None:
    known: list[Entry] = [
        entry
        for build in builds
        for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    ]
    chosen: dict[Path, Entry] = {}
    for entry in known:
        if " -x cu " not in entry["command"]:
            chosen.setdefault(Path(entry["file"]).resolve(), entry)

    model = known[0]
    for source in set(sources) - {Path(entry["file"]).resolve() for entry in known}:
        words = [str(source) if w == model["file"] else w for w in shlex.split(model["command"])]
        chosen[source] = {**model, "file": str(source), "command": shlex.join(words)}

    output.mkdir(parents=True, exist_ok=True)
    (output / "compile_commands.json").write_text(json.dumps(list(chosen.values()), indent=2))
    print("\n".join(entry["file"] for entry in chosen.values()))


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    main(paths[0], paths[1:3], paths[3:])
