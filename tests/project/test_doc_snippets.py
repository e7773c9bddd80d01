"""Every C++ block in the manual is cut from a file that is compiled."""

import re
import textwrap
from pathlib import Path

from support import HOST_COMMAND, ROOT, Case

BLOCK = re.compile(
    r"^[ \t]*(?P<fence>```+) *(?:cpp|c\+\+|cxx|cuda)(?!\w)[^\n]*\n(?P<code>.*?)^[ \t]*(?P=fence)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
ORIGIN = re.compile(r"\s*<!-- from (\S+) -->\s*")
FOREIGN = re.compile(r"thrust/|cufft")


def is_run_of(code: str, source: str) -> bool:
    """Whether `code` is some neighbouring lines of `source`, but for their common indentation."""
    wanted = textwrap.dedent(code).splitlines()
    lines = source.splitlines(keepends=True)
    return bool(code.strip()) and any(
        textwrap.dedent("".join(lines[at : at + len(wanted)])).splitlines() == wanted
        for at in range(len(lines))
    )


def faults_in(page: str, root: Path) -> list[str]:
    found = []
    for block in BLOCK.finditer(page):
        before = page[: block.start()].splitlines()
        line = len(before) + 1
        origin = ORIGIN.fullmatch(before[-1]) if before else None
        if origin is None:
            found.append(f"{line}: no line <!-- from path/to/file.cpp --> before the block")
        elif not (root / origin[1]).is_file():
            found.append(f"{line}: there is no file {origin[1]}")
        elif not is_run_of(block["code"], (root / origin[1]).read_text(encoding="utf-8")):
            found.append(f"{line}: the block is not a run of lines of {origin[1]}")
    return found


class Manual(Case):
    def test_blocks_match_their_files(self) -> None:
        paths = [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]
        pages = {path.relative_to(ROOT): path.read_text(encoding="utf-8") for path in paths}
        self.assertTrue(any(BLOCK.search(page) for page in pages.values()))
        found = [f"{path}:{f}" for path, page in pages.items() for f in faults_in(page, ROOT)]
        self.assertEqual(found, [], "\n".join(["", *found]))

    def test_pages_name_the_headers_that_their_blocks_need(self) -> None:
        source = self.scratch() / "page.cpp"
        for path in [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]:
            page = path.read_text(encoding="utf-8")
            code = "".join(block["code"] for block in BLOCK.finditer(page))
            names = set(re.findall(r"\b(?:std|skepu(?:::(?:blas|io|util))?)::\w+\b(?!::)", code))
            names -= {"skepu::blas", "skepu::io", "skepu::portable", "skepu::util"}
            if not names:
                continue
            headers = {"skepu/skepu.hpp", *re.findall(r"(?:`|#include )<([a-z][\w./-]*)>", page)}
            lines = [f"#include <{name}>" for name in sorted(headers) if not FOREIGN.match(name)]
            source.write_text(
                "\n".join([*lines, *(f"using {name};" for name in sorted(names)), ""])
            )
            with self.subTest(str(path.relative_to(ROOT))):
                self.output_of(*HOST_COMMAND, "-fsyntax-only", source)


class PlantedSamples(Case):
    def faults(self, code: str, origin: str = "<!-- from a.cpp -->") -> str:
        root = self.scratch()
        (root / "a.cpp").write_text("int main() {\n  a();\n\n  if (b)\n    c();\n}\n")
        return "".join(faults_in(f"Text\n{origin}\n```cpp\n{code}```\n", root))

    def test_a_run_of_lines_passes(self) -> None:
        self.assertEqual(self.faults("a();\n\nif (b)\n  c();\n"), "")

    def test_anything_else_is_found(self) -> None:
        for code in ["a();\nif (b)\n", "a()\n", "if (b)\nc();\n", "\n"]:
            with self.subTest(code):
                self.assertIn("3: the block is not a run of lines", self.faults(code))
        self.assertIn("no line <!-- from", self.faults("a();\n", origin=""))
        self.assertIn("no file b.cpp", self.faults("a();\n", origin="<!-- from b.cpp -->"))
