"""Each public header compiles alone, when included twice, and after other people's macros."""

import re

from sources import code_of, read_sources
from support import HOST_COMMAND, NVCC_COMMAND, ROOT, Case, needs_nvcc, setting

HEADERS = [path.removeprefix("include/") for path in read_sources("include")]
MANUAL = " ".join(page.read_text(encoding="utf-8") for page in (ROOT / "doc").rglob("*.md"))
NAMES = [header.removeprefix("skepu/compat/") for header in HEADERS]
DOCUMENTED = [name for name in NAMES if f"<{name}>" in MANUAL or name.startswith("skepu-lib/")]
SYSTEM = ["complex.h", "signal.h", "sys/param.h", "sys/sysmacros.h", "termios.h", "unistd.h"]
X11 = ["X11/Xlib.h", "X11/Xutil.h"]
QT_AND_X11 = ["None", "Bool", "NoValue", "slots", "signals", "emit", "foreach", "forever"]


def users_macros() -> list[str]:
    """The short names in capitals that the headers use, and some that programs like."""
    code = " ".join(code_of(text) for text in read_sources("include").values())
    used = set(re.findall(r"\b[A-Z][A-Z0-9]{0,3}\b", code)) - {"EOF", "NAN", "FILE"}
    return sorted(used | {"SIZE", "STEPS", "COUNT", "LENGTH", "BLOCK_SIZE", "WIDTH", "DIM"})


class HeaderCase(Case):
    def check_after_macros(self, headers: list[str], *command: object) -> None:
        lines = [f"#include <{name}>" for name in SYSTEM]
        lines += [f"#if __has_include(<{name}>)\n#include <{name}>\n#endif" for name in X11]
        lines += [f"#undef {name}\n#define {name} 0" for name in QT_AND_X11]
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

    def test_every_file_has_the_kernel_by_which_a_gpu_is_probed(self) -> None:
        source = self.scratch() / "probe.cu"
        source.write_text("#include <skepu/device/kernel_image.hpp>\n")
        ptx = self.output_of(*NVCC_COMMAND, "--ptx", source, "-o", "-", cwd=source.parent)
        self.assertRegex(ptx, r"\.entry \w*emptyKernel")

    def test_the_kernels_and_cub_ignore_macros(self) -> None:
        self.check_after_macros(DOCUMENTED, *NVCC_COMMAND, "--ptx")
