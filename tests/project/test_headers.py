"""Each public header compiles alone, when included twice, and after other people's macros."""

import re

from sources import code_of, read_sources
from support import HOST_COMMAND, NVCC_COMMAND, Case, needs_nvcc, setting

HEADERS = [path.removeprefix("include/") for path in read_sources("include")]
DOCUMENTED = [
    *(header.removeprefix("skepu/compat/") for header in HEADERS if "/compat/" in header),
    "skepu/algorithms.hpp",
    "skepu/lib/portable_math.hpp",
    "skepu/skepu.hpp",
    "skepu/src/timer_linux.h",
]
SYSTEM = ["complex.h", "signal.h", "sys/param.h", "sys/sysmacros.h", "termios.h", "unistd.h"]
SYSTEM += ["X11/Xlib.h", "X11/Xutil.h"]
QT = ["slots", "signals", "emit", "foreach", "forever"]


def users_macros() -> list[str]:
    """The short names in capitals that the headers use, and some that programs like."""
    code = " ".join(code_of(text) for text in read_sources("include").values())
    used = set(re.findall(r"\b[A-Z][A-Z0-9]{0,3}\b", code)) - {"EOF", "NAN", "FILE"}
    return sorted(used | {"SIZE", "STEPS", "COUNT", "LENGTH", "BLOCK_SIZE", "WIDTH", "DIM"})


class HeaderCase(Case):
    def check_after_macros(self, headers: list[str], *command: object) -> None:
        lines = [f"#include <{name}>" for name in SYSTEM]
        lines += [f"#define {name}" for name in QT]
        lines += [f"#undef {name}\n#define {name} 1024" for name in users_macros()]
        lines += [f"#include <{name}>" for name in headers]
        lines += [f"static_assert({name} == 1024);" for name in users_macros()]
        lines += ["#if !defined None || !defined slots", "#error lost", "#endif"]
        source = self.scratch() / "macros.cpp"
        source.write_text("\n".join([*lines, ""]))
        self.output_of(*command, source, cwd=source.parent)

    def check(self, headers: list[str], *command: object) -> None:
        self.assertTrue(headers)
        source = self.scratch() / "alone.cpp"
        for header in headers:
            with self.subTest(header):
                name = header.removeprefix("skepu/compat/")
                source.write_text(f"#include <{name}>\n" * 2)
                self.output_of(*command, source, cwd=source.parent)


class UnderHostCompiler(HeaderCase):
    def test_each_header_stands_alone(self) -> None:
        headers = [header for header in HEADERS if not header.endswith(".cuh")]
        self.check(headers, *HOST_COMMAND, "-fsyntax-only", "-Wall", "-Wextra", "-Werror")

    def test_each_documented_header_ignores_and_keeps_macros(self) -> None:
        for header in DOCUMENTED:
            with self.subTest(header):
                self.check_after_macros([header], *HOST_COMMAND, "-std=gnu++20", "-fsyntax-only")

    @needs_nvcc
    def test_the_cuda_checks_need_no_nvcc(self) -> None:
        toolkit = [f"-isystem{folder}" for folder in setting("CUDA_INCLUDES").split(":")]
        headers = ["skepu/device/cuda_check.hpp", "error_gpu.h"]
        self.check(headers, *HOST_COMMAND, *toolkit, "-DSKEPU_CUDA", "-fsyntax-only")


@needs_nvcc
class UnderNvcc(HeaderCase):
    def test_each_cuda_header_stands_alone(self) -> None:
        headers = [header for header in HEADERS if header.endswith(".cuh")]
        self.check([*headers, "skepu"], *NVCC_COMMAND, "--ptx")

    def test_the_kernels_and_cub_ignore_macros(self) -> None:
        self.check_after_macros(DOCUMENTED, *NVCC_COMMAND, "--ptx")
