"""A project's own floating-point flags are refused or overridden, and never change a result."""

import json
import platform
import shlex
import subprocess

from support import BUILD, Case, needs_nvcc, run

UNSAFE_FLAGS = [
    "-ffast-math",
    "-Ofast",
    "-funsafe-math-optimizations",
    "-fassociative-math -fno-signed-zeros -fno-trapping-math",
    "-freciprocal-math",
    "-ffinite-math-only",
    "-fno-signed-zeros",
]

# Each of those flags simplifies one of these functions.
PROGRAM = """
#include <skepu/core/annotations.hpp>
float regrouped(float a, float b) { return (a + b) - a; }
float divided(float a) { return a / 3; }
float signless(float a) { return a + 0; }
bool isNan(float a) { return a != a; }
"""

KERNEL = "__global__ void kernel(float* a) { a[0] = a[1] / a[2] + sqrtf(a[3]) * a[4]; }"


class Flags(Case):
    def command_for(self, folder: str) -> list[str]:
        """The compiler and the flags with which this build makes the objects in a folder."""
        entries = json.loads((BUILD / "compile_commands.json").read_text())
        commands = [entry["command"] for entry in entries if folder in entry["command"]]
        if not commands:
            self.skipTest(f"this build has no {folder}")
        words = shlex.split(commands[0])
        end = min(words.index(word) for word in ("-o", "-c"))
        return [word for word in words[:end] if not word.startswith(("-O", "-g"))]

    def compile(self, command: list[str], text: str) -> subprocess.CompletedProcess[str]:
        source = self.scratch() / "program.cpp"
        source.write_text(text)
        return run(*command, source.name, "-o", "-", cwd=source.parent)

    def host_command_for(self, folder: str) -> list[str]:
        return [*self.command_for(folder), "-S"]

    def with_flags(self, command: list[str], flags: str) -> list[str]:
        """CMake puts a project's flags before those of its targets."""
        return [command[0], "-O2", *flags.split(), *command[1:]]

    def test_equal_bits_get_the_same_code_or_an_error_that_names_the_other_target(self) -> None:
        command = self.host_command_for("value_objects.dir")
        plain = self.compile(self.with_flags(command, ""), PROGRAM)
        self.assertEqual(plain.returncode, 0, plain.stderr)
        for flags in UNSAFE_FLAGS:
            with self.subTest(flags):
                done = self.compile(self.with_flags(command, flags), PROGRAM)
                if done.returncode == 0:
                    self.assertEqual(done.stdout, plain.stdout)
                else:
                    self.assertIn("link skepu::fast", done.stderr)

    def test_the_library_itself_ignores_them(self) -> None:
        command = self.host_command_for("skepu_objects.dir")
        plain = self.compile(self.with_flags(command, ""), PROGRAM)
        self.assertEqual(plain.returncode, 0, plain.stderr)
        for flags in UNSAFE_FLAGS:
            with self.subTest(flags):
                done = self.compile(self.with_flags(command, flags), PROGRAM)
                self.assertEqual(done.stdout, plain.stdout, done.stderr)

    def test_a_later_flag_cannot_bring_back_fused_complex_products(self) -> None:
        if platform.machine() != "x86_64":
            self.skipTest("the flags are for x86")
        program = (
            PROGRAM + "struct C { double re, im; };\n"
            "void mul(C* out, C a, C b) { *out = {a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re}; }"
        )
        command = [*self.host_command_for("value_objects.dir"), "-O3"]
        for flag in ["-march=x86-64-v3", "-march=x86-64-v4", "-mfma", "-mfma4", "-mavx512vl"]:
            with self.subTest(flag):
                done = self.compile([*command, flag], program)
                if done.returncode == 0:
                    self.assertIn("vmul", done.stdout)
                    self.assertNotIn("vfm", done.stdout)
                else:
                    self.assertIn("link skepu::fast", done.stderr)

    @needs_nvcc
    def test_use_fast_math_leaves_a_kernels_arithmetic_exact(self) -> None:
        command = [*self.command_for("unfused_objects.dir"), "--ptx"]
        command = [word for word in command if not word.startswith("--generate-code")]
        done = self.compile(self.with_flags(command, "--use_fast_math"), KERNEL)
        for instruction in ["div.rn.f32", "sqrt.rn.f32", "mul.rn.f32", "add.rn.f32"]:
            self.assertIn(instruction, done.stdout, done.stderr)
