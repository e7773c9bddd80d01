"""Runs clang-tidy on .cpp files, each with a plain C++ command.

usage: tidy.py <cores> <work folder> <host-only build> <build with CUDA> <.cpp file>...

Most of clang-tidy's time goes to the standard headers. So files with equal flags are first checked
as one, and only where that has a finding are they checked alone, which then decides.
"""

import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Flags = tuple[str, ...]

MOST_IN_A_GROUP = 40
WARNINGS = (
    "-Wreserved-identifier",
    "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
)
STANDS_ALONE = re.compile(
    r'^(#define|extern "C"|#include "support/operator_new.hpp")', re.MULTILINE
)
LAST_INCLUDE = re.compile(r"(?s:.*)^#include .*\n(\n*#endif.*\n)*", re.MULTILINE)
# A file with one unnamed namespace, which lasts to its end.
ALL_PRIVATE = re.compile(r"(?s:(?!\n}  // namespace\n).)*(\n}  // namespace.*)+\n")
ROOT = Path(__file__).resolve().parents[2]


def flags_for(sources: list[Path], builds: list[Path]) -> dict[Path, Flags]:
    """From the first build that compiles a file without nvcc. One that no build knows borrows the
    library's flags, and one that only nvcc compiles is left out."""
    known: dict[Path, Flags] = {}
    for_nvcc = set()
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
            source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
            if " -x cu " in entry["command"]:
                for_nvcc.add(source)
            else:
                own = words[1 : words.index("-o")]
                known.setdefault(source, tuple(word for word in own if not word.startswith("-O")))
    library = next(iter(known.values()))
    return {s: known.get(s, library) for s in sources if s in known or s not in for_nvcc}


def stands_alone(text: str) -> bool:
    """Whether the file cannot be joined to others, or put in a namespace."""
    is_program_in_namespace = "\nint main(" in text and re.search(r"\nnamespace \w+ {", text)
    return bool(is_program_in_namespace or STANDS_ALONE.search(text))


def grouped(flags: dict[Path, Flags]) -> list[list[Path]]:
    """The largest groups come first, so that a parallel run ends evenly."""
    alike: dict[tuple[Path, Flags], list[Path]] = defaultdict(list)
    for source in flags:
        is_alone = stands_alone(source.read_text(encoding="utf-8"))
        # The private names of the library's files differ only within a folder.
        top = source.relative_to(ROOT).parts[0]
        folder = source.parent if top == "src" else ROOT / top
        alike[source if is_alone else folder, flags[source]].append(source)
    groups = [
        files[first : first + MOST_IN_A_GROUP]
        for files in alike.values()
        for first in range(0, len(files), MOST_IN_A_GROUP)
    ]
    return sorted(groups, key=len, reverse=True)


def isolated(source: Path, number: int) -> str:
    """The text, with the names of a program or of a test in a namespace of their own."""
    text = source.read_text(encoding="utf-8")
    if "\nint main(" in text and (includes := LAST_INCLUDE.match(text)):
        return f"{includes[0]}namespace file{number} {{\n{text[includes.end() :]}}}\n"
    if source.stem.endswith("_test") and ALL_PRIVATE.fullmatch(text):
        return text.replace("\nnamespace {\n", f"\nnamespace file{number} {{\n")
    return text


def joined(group: list[Path]) -> str:
    """The text itself, since some checks see only the main file, less what an earlier file has
    included."""
    lines: list[str] = []
    for number, source in enumerate(group):
        own = isolated(source, number).splitlines()
        for line in set(own) & set(lines):
            if line.startswith("#include"):
                own.remove(line)  # Once, so that a file's own repetition is still found.
        lines += own
    return "\n".join([*lines, ""])


def findings(group: list[Path], flags: Flags, work: Path) -> str:
    """What clang-tidy says if it fails, and else nothing."""
    source, options = group[0], []
    if len(group) > 1:
        # It is shown the joined text in the first file's place, under that folder's settings.
        text = work / "_".join(source.parts[-3:])
        text.write_text(joined(group), encoding="utf-8")
        place = {"name": str(source), "type": "file", "external-contents": str(text)}
        overlay = text.with_suffix(".json")
        overlay.write_text(
            json.dumps({"version": 0, "use-external-names": False, "roots": [place]})
        )
        # One file's names would shadow another's, and a `main` in a namespace would have to return
        # a value. The compiler has checked each file for both.
        extra = ["-Wno-shadow", "-Wno-return-type", *{f"-iquote{file.parent}" for file in group}]
        options = [f"--vfsoverlay={overlay}", *(f"--extra-arg={flag}" for flag in extra)]
    command = ["clang-tidy-14", "--quiet", *options, str(source), "--", *flags, *WARNINGS]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return f"{done.stdout}{done.stderr}{source}: failed\n" if done.returncode != 0 else ""


def main(cores: int, work: Path, builds: list[Path], sources: list[Path]) -> int:
    work.mkdir(parents=True, exist_ok=True)
    flags = flags_for(sources, builds)

    def check(group: list[Path]) -> str:
        together = findings(group, flags[group[0]], work)
        if not together or len(group) == 1:
            return together
        alone = "".join(findings([source], flags[source], work) for source in group)
        if not alone:
            reason = next(iter(re.findall(r"error: (.*)", together)), together)
            print(f"{group[0]} and its group had to be checked alone, which is slow: {reason}")
        return alone

    with ThreadPoolExecutor(cores) as pool:
        found = "".join(pool.map(check, grouped(flags)))
    print(found, end="")
    return 1 if found else 0


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[2:]]
    sys.exit(main(int(sys.argv[1]), paths[0], paths[1:3], paths[3:]))
