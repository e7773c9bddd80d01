"""An unmarked program reaches the GPU, from an installed copy: with MARK, and with Clang."""

import json
import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from support import BUILD, CXX, HERE, NVCC, ROOT, Case, has_gpu, needs_nvcc, run, setting

CMAKE = setting("CMAKE")
CLANG = os.environ.get("SKEPU_TEST_CLANG", "")

PROJECT = """
cmake_minimum_required(VERSION 3.24)
project(ported LANGUAGES CXX)
find_package(skepu REQUIRED)
skepu_add_executable(ported MARK main.cpp)
target_include_directories(ported PRIVATE "my headers")
target_compile_definitions(ported PRIVATE START=20)
"""

MAIN = """\
#include <skepu>
#include "step.hpp"
auto map = skepu::Map([](int x) {
  return step(x);
});
int main() {
  skepu::Vector<int> v(1, START);
  std::cout << map(v, v)(0) << " on " << map.lastBackend().getType() << " at " << __FILE__
            << ':' << __LINE__ << '\\n';
}
"""


@unittest.skipUnless(setting("INSTALL") == "1", "SKEPU_INSTALL is off")
class Route(Case):
    def configure(self, source: Path, *options: str, cmake: str = CMAKE) -> Path:
        folder = self.scratch()
        self.output_of(CMAKE, "--install", BUILD, "--prefix", folder / "prefix")
        command = [cmake, "-S", source, "-B", folder / "build", "-G", setting("GENERATOR")]
        command += [f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}", f"-DCMAKE_CXX_COMPILER={CXX}"]
        if NVCC:
            command += [f"-DCUDAToolkit_ROOT={Path(NVCC).parents[1]}"]
        self.output_of(*command, *options, CUDAFLAGS="", CUDAARCHS="" if has_gpu() else "75")
        return folder / "build"

    def on_a_device(self, *command: object) -> str:
        emulated = "0" if NVCC and has_gpu() else "1"
        # An emulated device runs any function. Without one, the error names a function's faults.
        self.assertNotIn("host only", run(*command, SKEPU_BACKEND="cuda").stderr)
        return self.output_of(*command, SKEPU_BACKEND="cuda", SKEPU_EMULATED_DEVICES=emulated)


class Mark(Route):
    @unittest.skipUnless(setting("MARK") == "1", "skepu-mark was not built, for want of libclang")
    def test_sources_stay_untouched_and_a_changed_header_is_marked_again(self) -> None:
        source = self.scratch().resolve() / "my project"
        (source / "my headers").mkdir(parents=True)
        (source / "CMakeLists.txt").write_text(PROJECT)
        (source / "main.cpp").write_text(MAIN)
        header = source / "my headers/step.hpp"
        header.write_text("inline int step(int x) { return x + 1; }\n")
        build = self.configure(source)
        self.output_of(CMAKE, "--build", build)
        self.assertEqual(
            self.on_a_device(build / "bin/ported"), f"21 on CUDA at {source}/main.cpp:9\n"
        )
        self.assertEqual((source / "main.cpp").read_text(), MAIN)
        self.assertNotIn("Marking", self.output_of(CMAKE, "--build", build))

        header.write_text("\ninline int step(int x) { return y; }\n")
        failed = run(CMAKE, "--build", build)
        self.assertNotEqual(failed.returncode, 0)
        self.assertRegex(
            failed.stdout + failed.stderr, rf"(?m)^{re.escape(str(header))}[(:]2\b.*error"
        )

        header.write_text("#include <algorithm>\ninline int step(int x) { return std::min(x, 7); }")
        self.output_of(CMAKE, "--build", build)
        self.assertRegex(self.on_a_device(build / "bin/ported"), "^7 on CUDA")

    def test_without_libclang_it_says_what_to_install(self) -> None:
        source = self.scratch()
        embedded = PROJECT.replace(
            "find_package(skepu REQUIRED)", f'add_subdirectory("{ROOT}" skepu)'
        )
        (source / "CMakeLists.txt").write_text(embedded)
        (source / "main.cpp").write_text(MAIN)
        options = ["-DSKEPU_LIBCLANG=", "-DSKEPU_ENABLE_CUDA=OFF"]
        done = run(
            CMAKE, "-S", source, "-B", source / "build", "-G", setting("GENERATOR"), *options
        )
        self.assertRegex(" ".join(done.stderr.split()), "MARK needs skepu-mark.*libclang-dev")


@needs_nvcc
@unittest.skipUnless(shutil.which(CLANG), "SKEPU_TEST_CLANG names no Clang that compiles CUDA")
class Clang(Route):
    def test_plain_lambdas_get_kernels_with_exact_roots_and_none_is_taken_for_another(self) -> None:
        cmake = os.environ.get("SKEPU_TEST_CMAKE", CMAKE)
        options = [f"-DCMAKE_CUDA_COMPILER={CLANG}", "-DCMAKE_BUILD_TYPE=Release"]
        build = self.configure(HERE / "consumer/clang", *options, cmake=cmake)
        self.output_of(cmake, "--build", build)
        program = build / "bin/with_clang"
        self.assertEqual(self.on_a_device(program), "0 wrong on CUDA\n")

        (entry,) = json.loads((build / "compile_commands.json").read_text())
        words = shlex.split(entry["command"])
        ptx = self.output_of(*words, "--cuda-device-only", "-S", "-o", "-", cwd=build)
        self.assertEqual(set(re.findall(r"\bsqrt\.\w+", ptx)), {"sqrt.rn"})
        # The host asks for a kernel by its name. By the lambdas' numbers alone it would find one.
        names = r"_ZN5skepu6detail3gpu13forEachKernel\w+"
        asked = set(re.findall(f"\0({names})(?=\0)", program.read_bytes().decode("latin-1")))
        missing = asked - set(re.findall(names, ptx))
        self.assertEqual(["renumbered" in name for name in missing], [True, True])
        if has_gpu():
            self.assertIn("__CUDA_ARCH__", run(program, "renumbered", SKEPU_BACKEND="cuda").stderr)
