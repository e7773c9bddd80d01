"""A user's CMake project builds against the library, however it gets it, and keeps its settings."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

from support import (
    BUILD,
    CXX,
    HAS_OPENMP,
    HERE,
    NVCC,
    ROOT,
    Case,
    has_gpu,
    needs_nvcc,
    run,
    setting,
)

CMAKE = setting("CMAKE")
PROJECT = HERE / "consumer"
NVCC_FLAG = re.compile(r"-Xcompiler|--extended-lambda|--fmad|--Werror|--generate-code")
# The package's one warning flag is there to make a silently empty kernel an error. Its two -fno-
# flags are for the vector loops.
LEAKED_FLAG = re.compile(
    r"-W|--Werror(?!=cross-exec)|-O|-march|-DNDEBUG|-Xcompiler=-[WO]"
    r"|-fno-(?!math-errno|trapping-math)"
)

needs_pkg_config = unittest.skipUnless(shutil.which("pkg-config"), "pkg-config is not installed")


def must(*command: object, cwd: Path = BUILD) -> None:
    done = run(*command, cwd=cwd, CXXFLAGS="", CUDAFLAGS="")
    if done.returncode != 0:
        raise AssertionError(f"{done.args}\n{done.stdout}{done.stderr}")


class Consumer(Case):
    """The checks that hold for every way of getting the library."""

    folder: ClassVar[Path]
    has_cuda = bool(NVCC)
    levels: tuple[str, ...] = ()

    @classmethod
    def provide_library(cls) -> list[str]:
        """Returns the options that tell the project where the library is."""
        raise NotImplementedError

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="skepu consumer "))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        options = [f"-DCMAKE_CXX_COMPILER={CXX}", "-DCMAKE_BUILD_TYPE=", *cls.provide_library()]
        if cls.has_cuda:
            options += [f"-DCUDAToolkit_ROOT={Path(NVCC).parents[1]}"]
            options += [f"-DCMAKE_CUDA_ARCHITECTURES={setting('ARCHITECTURES').replace(',', ';')}"]
            options += [f"-DMIXED_LEVELS={';'.join(cls.levels)}"]
        else:
            options += ["-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"]
        build = cls.folder / "build"
        must(CMAKE, "-S", PROJECT, "-B", build, "-G", setting("GENERATOR"), *options)
        # Other tests run beside this one, so it takes a part of the machine.
        must(CMAKE, "--build", build, "--parallel", max(1, len(os.sched_getaffinity(0)) // 2))

    def commands(self) -> dict[str, list[str]]:
        """The compiler's command line for each of the user's objects, as "target/source"."""
        found = {}
        for entry in json.loads((self.folder / "build/compile_commands.json").read_text()):
            source = Path(entry["file"])
            if PROJECT in source.parents:
                target = re.findall(r"CMakeFiles/(\w+)\.dir", entry["command"])[-1]
                found[f"{target}/{source.name}"] = shlex.split(entry["command"])
        self.assertGreaterEqual(len(found), 4)
        return found

    def test_plain_targets_run(self) -> None:
        for name in ["plain_skepu", "plain_fast"]:
            self.assertEqual(self.output_of(self.folder / "build/plain" / name), "100\n")

    def test_the_helper_picks_the_compiler(self) -> None:
        expected = "nvcc 100\n" if self.has_cuda else "host 100\n"
        self.assertEqual(self.output_of(self.folder / "build/bin/with_helper"), expected)

    def test_host_files_keep_their_compiler_and_get_no_nvcc_flag(self) -> None:
        for name, words in self.commands().items():
            if not self.has_cuda or name.startswith(("plain", "host")):
                self.assertEqual(words[0], CXX, name)
                self.assertEqual([word for word in words if NVCC_FLAG.match(word)], [], name)

    def test_no_warning_or_optimisation_flag_leaks(self) -> None:
        for name, words in self.commands().items():
            own = [f"-{level}" for level in self.levels if f"_{level}/" in name]
            self.assertEqual([word for word in words if LEAKED_FLAG.match(word)], own, name)

    def test_only_the_fast_target_may_contract(self) -> None:
        commands = self.commands()
        self.assertIn("-ffp-contract=off", commands["plain_skepu/main.cpp"])
        self.assertNotIn("-ffp-contract=off", commands["plain_fast/main.cpp"])
        if self.has_cuda:
            flags = {"--fmad=false", "-Xcompiler=-ffp-contract=off"}
            self.assertLessEqual(flags, set(commands["with_helper/sum.cu"]))

    def check_plugins(self, backend: str, **variables: str) -> None:
        folder = self.folder / "build/plugins"
        plugins = [folder / "libfirst.so", folder / "libsecond.so"]
        launches = int(backend == "cuda")
        done = run(
            folder / "loader", plugins[0], backend, cwd=BUILD, SKEPU_PROFILE="1", **variables
        )
        self.assertEqual(done.stdout, f"4000010 after {2 * launches} launches\n", done.stderr)
        self.assertEqual((done.returncode, done.stderr.count("skepu profile")), (0, 1))
        self.assertIn("Map (plugin.cpp", done.stderr)
        self.assertIn("Reduce (loader.cpp", done.stderr)

        script = PROJECT / "plugins/from_python.py"
        self.assertEqual(
            self.output_of(sys.executable, script, *plugins, backend, cwd=BUILD, **variables),
            f"4000000 after {3 * launches} launches\n8000000 in the child\n",
        )

    @unittest.skipUnless(HAS_OPENMP, "this build has no OpenMP")
    def test_plugins_share_one_runtime_on_threads(self) -> None:
        self.check_plugins("openmp", OMP_NUM_THREADS="2")

    def test_plugins_share_one_runtime_on_an_emulated_device(self) -> None:
        self.check_plugins("cuda", SKEPU_EMULATED_DEVICES="1")


class MixedConsumer(Consumer):
    """Also a program with one file from each compiler, in both link orders."""

    def check_mixed(self, backend: str, launches: int, **variables: str) -> None:
        for name in [
            f"{part}_first_{level}" for part in ("host", "device") for level in self.levels
        ]:
            with self.subTest(name):
                program = self.folder / "build/mixed" / name
                self.assertRegex(
                    self.output_of(program, backend, cwd=BUILD, **variables),
                    rf"\A10100 on {backend}, (sizes .*)\n10100 on CPU, \1\n{launches} launches\n\Z",
                )

    @needs_nvcc
    def test_mixed_on_the_cpu(self) -> None:
        self.check_mixed("CPU", 0)

    @needs_nvcc
    def test_mixed_on_an_emulated_device(self) -> None:
        self.check_mixed("CUDA", 2, SKEPU_EMULATED_DEVICES="1")

    def test_mixed_on_a_gpu(self) -> None:
        self.need_gpu()
        self.check_mixed("CUDA", 2)

    def test_plugins_share_one_runtime_on_a_gpu(self) -> None:
        self.need_gpu()
        self.check_plugins("cuda")


@unittest.skipUnless(setting("INSTALL") == "1", "SKEPU_INSTALL is off")
class Installed(MixedConsumer):
    levels = ("O0", "O2")

    @classmethod
    def provide_library(cls) -> list[str]:
        must(CMAKE, "--install", BUILD, "--prefix", cls.folder / "staged")
        prefix = (cls.folder / "staged").rename(cls.folder / "moved")
        return ["-DINSTALLED=ON", f"-DCMAKE_PREFIX_PATH={prefix}"]

    def flags_from_pkg_config(self, package: str, *options: str) -> list[str]:
        # A Makefile cannot use a path with spaces.
        (prefix := self.scratch() / "prefix").symlink_to(self.folder / "moved")
        (file,) = prefix.glob(f"lib*/**/{package}.pc")
        command = ["pkg-config", *options, "--cflags", "--libs", package]
        return shlex.split(self.output_of(*command, PKG_CONFIG_PATH=str(file.parent)))

    @needs_pkg_config
    def test_a_makefile_can_use_the_host_compiler(self) -> None:
        program = self.scratch() / "program"
        flags = self.flags_from_pkg_config("skepu")
        self.assertIn("-ffp-contract=off", flags)
        must(CXX, PROJECT / "plain/main.cpp", *flags, "-o", program)
        self.assertEqual(self.output_of(program), "100\n")

    @needs_nvcc
    @needs_pkg_config
    def test_a_makefile_can_use_nvcc(self) -> None:
        program = self.scratch() / "program"
        default = self.flags_from_pkg_config("skepu-nvcc")
        self.assertLessEqual({"--fmad=false", "-gencode=arch=compute_80,code=sm_80"}, set(default))
        one = "--define-variable=architectures=-arch=sm_75"
        sources = [PROJECT / "helper/main.cpp", PROJECT / "helper/sum.cu"]
        flags = self.flags_from_pkg_config("skepu-nvcc", one)
        must(NVCC, f"-ccbin={CXX}", *sources, *flags, "-o", program)
        backend = "cuda" if has_gpu() else "auto"
        self.assertEqual(self.output_of(program, SKEPU_BACKEND=backend), "host 100\n")

    def architectures_for(self, gpus: str, languages: str = "CXX", *options: str) -> str:
        """What a project gets, also when it is configured again, where nvidia-smi lists `gpus`."""
        folder = self.scratch()
        (folder / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{gpus}'\n")
        (folder / "nvidia-smi").chmod(0o755)
        (folder / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.24)\nproject(x LANGUAGES {languages})\n"
            'find_package(skepu REQUIRED)\nmessage(STATUS "got ${CMAKE_CUDA_ARCHITECTURES}")\n'
        )
        command = [CMAKE, "-S", folder, "-B", folder / "build", "-G", setting("GENERATOR")]
        first = [f"-DCMAKE_PREFIX_PATH={self.folder / 'moved'}", f"-DCMAKE_CXX_COMPILER={CXX}"]
        first += [f"-DCUDAToolkit_ROOT={Path(NVCC).parents[1]}", f"-DCMAKE_CUDA_COMPILER={NVCC}"]
        path = f"{folder}:{os.environ['PATH']}"
        text = self.output_of(*command, *first, *options, PATH=path, CUDAARCHS="")
        text += self.output_of(*command, CUDAARCHS="")
        (found,) = set(re.findall(r"-- got (.*)", text))
        return str(found)

    @needs_nvcc
    def test_kernels_are_built_for_the_gpus_that_nvcc_supports(self) -> None:
        self.assertEqual(self.architectures_for(r"6.1\n8.9\n8.9\n8.0\n"), "89;80")

    @needs_nvcc
    def test_without_such_a_gpu_they_are_built_for_all(self) -> None:
        self.assertEqual(self.architectures_for(r"6.1\n", "CXX CUDA"), "75-real;80-real;90")

    @needs_nvcc
    def test_the_projects_own_architecture_stays(self) -> None:
        own = "-DCMAKE_CUDA_ARCHITECTURES=75"
        self.assertEqual(self.architectures_for(r"9.0\n", "CXX CUDA", own), "75")


@unittest.skipUnless(shutil.which("git"), "git is not installed")
class Fetched(MixedConsumer):
    levels = ("O0",)

    @classmethod
    def provide_library(cls) -> list[str]:
        # A new repository, since the tree may have changes, or no history at all.
        origin = cls.folder / "origin"
        for name in ["cmake", "include", "src", "tools/mark"]:
            shutil.copytree(ROOT / name, origin / name)
        shutil.copy(ROOT / "CMakeLists.txt", origin)
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        must(*git, "init", "--initial-branch=main", cwd=origin)
        must(*git, "add", ".", cwd=origin)
        must(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "The library", cwd=origin)
        return [f"-DGIT_URL={origin.as_uri()}"]

    @needs_nvcc
    @unittest.skipUnless(shutil.which("clang++-14"), "Clang 14 is not installed")
    def test_nvcc_keeps_cxx_20_where_the_host_compiler_defaults_to_14(self) -> None:
        build = self.scratch()
        options = [
            "-DCMAKE_CXX_COMPILER=clang++-14",
            f"-DCUDAToolkit_ROOT={Path(NVCC).parents[1]}",
            f"-DGIT_URL={(self.folder / 'origin').as_uri()}",
        ]
        must(CMAKE, "-S", PROJECT, "-B", build, "-G", setting("GENERATOR"), *options)
        entries = json.loads((build / "compile_commands.json").read_text())
        (command,) = (entry["command"] for entry in entries if entry["file"].endswith("sum.cu"))
        self.assertEqual(set(re.findall(r" -std=(\S+)", command)), {"c++20"})


class WithoutCuda(Consumer):
    """As a subdirectory and a shared library, where no toolkit is found."""

    has_cuda = False

    @classmethod
    def provide_library(cls) -> list[str]:
        return [f"-DSOURCE_TREE={ROOT}", "-DBUILD_SHARED_LIBS=ON"]
