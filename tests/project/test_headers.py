"""Each public header compiles alone, and when included twice."""

from sources import read_sources
from support import HOST_COMMAND, NVCC_COMMAND, Case, needs_nvcc, setting

HEADERS = [path.removeprefix("include/") for path in read_sources("include")]


class HeaderCase(Case):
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
