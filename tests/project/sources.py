"""Reading the project's C++ sources as text."""

import re
from pathlib import Path

from support import ROOT

_SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh", ""}
_TOKENS = re.compile(
    r"""//[^\n]* | /\*.*?\*/
      | R"(?P<end>\w*)\(.*?\)(?P=end)"
      | "(?:\\.|[^"\\\n])*"
      | (?P<number>\b\d[\w']*)
      | '(?:\\.|[^'\\\n])*'""",
    re.VERBOSE | re.DOTALL,
)


def read_sources(*folders: str) -> dict[str, str]:
    """The text of each C++ or CUDA file, by its path from the project's root."""
    paths: list[Path] = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    return {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(paths)
        if path.is_file() and path.suffix in _SUFFIXES and not path.name.startswith(".")
    }


def code_of(text: str) -> str:
    """Blanks the comments and the string and character literals, and keeps every position."""
    return _TOKENS.sub(lambda token: token["number"] or re.sub(r"[^\n]", " ", token[0]), text)


def includes_of(text: str) -> list[str]:
    return re.findall(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)[>"]', text, re.MULTILINE)
