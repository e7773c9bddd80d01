"""The build under test, as CMakeLists.txt describes it, and ways to run programs against it."""

import ctypes
import os
import subprocess
import tempfile
import unittest
from pathlib import Path


def setting(name: str) -> str:
    return os.environ[f"SKEPU_PROJECT_{name}"]


ROOT = Path(__file__).resolve().parents[2]
HERE = Path(__file__).resolve().parent
BUILD = Path(setting("BUILD"))
DATA = Path(os.environ.get("SKEPU_TEST_DATA", os.devnull))  # Unless it is set, no file is there.
CXX = setting("CXX")
NVCC = setting("NVCC")
HAS_OPENMP = setting("OPENMP") == "1"

needs_nvcc = unittest.skipUnless(NVCC, "this build has no CUDA back end")
needs_examples = unittest.skipUnless(setting("EXAMPLES") == "1", "SKEPU_BUILD_EXAMPLES is off")
needs_png = unittest.skipUnless(
    setting("PNG") == "1", "the examples that use libpng were not built"
)

_COMMON = ["-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/include/skepu/compat"]
HOST_COMMAND = [CXX, *_COMMON, *(["-DSKEPU_OPENMP", "-fopenmp"] if HAS_OPENMP else [])]
# Without the package's --Werror=cross-execution-space-call: the headers must refuse on their own.
NVCC_COMMAND = [NVCC, f"-ccbin={CXX}", *_COMMON, "-DSKEPU_CUDA", "--extended-lambda", "-x", "cu"]


def run(*command: object, cwd: Path = BUILD, **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs a program with `variables` as the only SKEPU_ settings in its environment."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SKEPU_")}
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**inherited, "LC_ALL": "C", **variables},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def has_gpu() -> bool:
    """Asks the driver, so that a library which overlooks a GPU fails its tests, not skips them."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0


class Case(unittest.TestCase):
    def scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="skepu-")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def output_of(self, *command: object, cwd: Path = BUILD, **variables: str) -> str:
        """What a program that must succeed prints."""
        done = run(*command, cwd=cwd, **variables)
        self.assertEqual(done.returncode, 0, f"{done.args}\n{done.stdout}{done.stderr}")
        return done.stdout

    def need_gpu(self) -> None:
        if NVCC and has_gpu():
            return
        reason = "this machine has no GPU" if NVCC else "this build has no CUDA back end"
        if os.environ.get("SKEPU_TEST_REQUIRE_GPU") == "1":
            self.fail(f"SKEPU_TEST_REQUIRE_GPU is set, but {reason}")
        self.skipTest(reason)
