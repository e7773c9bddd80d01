"""Runs the tests of the kernels under compute-sanitizer's memcheck and racecheck.

usage: sanitize_gpu.py <build folder> <regular expression for the names of the runs>
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# racecheck checks shared memory, which only these kernels use.
SHARING = (
    "fold",
    "scan",
    "histogram",
    "scatter",
    "Slices",
    "Buckets",
    "Parts",
    "split",
    "stripSteps",
)
TOOLS = {
    # Some tests make CUDA calls fail on purpose, and the library checks every status itself.
    "memcheck": ["--report-api-errors", "no", "--track-stream-ordered-races", "all"],
    "racecheck": [f"--kernel-name=kns={name}" for name in SHARING],
}

# A launch takes about a millisecond under these tools, so the tests that repeat the same kernels
# under thousands of cuts or random calls are left out, as are those that fault or fork on purpose.
ONE = {"SKEPU_DEVICES": "0"}
SEVERAL = {"SKEPU_DEVICES": "0,0,0"}
CAPPED = {**ONE, "SKEPU_DEVICE_MEMORY": "1M"}
SLOW = (
    "*LargeTest*:*Property*:*EveryPairOfCuts*:*AnySmallCa*:"
    "*.FaultReaches*:*.StrayAccess*:*ForkTest*"
)
# The sanitizer allocates on the heap as it works, which these tests would count.
HEAP = "*HeapTest*"
LARGE = "*.Large*"
RUNS_AND_BINS = "*/ByKeyTest.TheOperator*/CUDA:*/HistogramTest.Takes*/CUDA"
# Most of a run's time is the sanitizer's own work on the host.
RUNS_AT_ONCE = 4


class Run(NamedTuple):
    name: str  # The tool, a dot, and anything.
    program: str
    tests: str
    devices: dict[str, str]


RUNS = [
    Run("memcheck.engine", "engine_tests", f"*/CUDA:Device*-{SLOW}", ONE),
    Run(
        "memcheck.engine-several", "engine_tests", f"*/CUDAAll:Several*-{SLOW}:*/Threads*", SEVERAL
    ),
    Run("memcheck.skeletons", "skeleton_tests", f"*/CUDA:Device*-{SLOW}", ONE),
    Run("memcheck.several", "skeleton_tests", f"*/CUDAAll:Several*-{SLOW}", SEVERAL),
    Run("memcheck.capped", "engine_tests", "Capped*-*Threads*", CAPPED),
    Run("memcheck.tuning", "tune_tests", "DeviceTuning*", SEVERAL),
    Run("memcheck.debug", "device_debug_tests", f"*/CUDA-{SLOW}", ONE),
    Run("memcheck.checked", "checked_tests", "*/CUDA", ONE),
    Run("memcheck.runtime", "cuda_tests", "GpuRuntimeTest.*-*PooledMemory*:*Beyond*", ONE),
    Run("memcheck.products", "product_tests", "*/CUDA:*/CUDAAll:Several*", SEVERAL),
    Run("memcheck.blas", "blas_tests", f"*/CUDA-{HEAP}", ONE),
    Run("memcheck.library", "library_tests", "*/CUDA", ONE),
    Run("memcheck.algorithms", "algorithm_tests", f"*/CUDA:*/CUDAAll:Several*-{LARGE}", SEVERAL),
    Run("memcheck.parts", "algorithm_tests", "GpuScatterTest.BucketsOfAFew*", ONE),
    Run("memcheck.sweep", "product_tests", "GpuProductTest.*", ONE),
    Run("racecheck.parts", "algorithm_tests", "GpuScatterTest.BucketsOfAFew*", ONE),
    Run("racecheck.sweep", "product_tests", "GpuProductTest.*", ONE),
    Run("racecheck.algorithms", "algorithm_tests", RUNS_AND_BINS, ONE),
    Run("racecheck.scatter", "algorithm_tests", "*/ScatterTest.Sorted*/CUDA", ONE),
    Run("racecheck.products", "product_tests", "*/ProductTest.Sparse*/CUDA", ONE),
    Run("racecheck.debug", "device_debug_tests", "*/FoldTest.*/CUDA", ONE),
    Run("racecheck.skeletons", "skeleton_tests", "*/ReduceTest.*/CUDA", ONE),
    Run("racecheck.order", "engine_tests", "*/OrderTest.Float*SumsHave*/CUDA", ONE),
    Run("racecheck.steps", "engine_tests", "*/FieldsTest.LargeLinesAndVolumes*/CUDA", ONE),
    Run("racecheck.scan", "engine_tests", "*/ScanTest.Floats*/CUDA", ONE),
    Run("racecheck.several", "skeleton_tests", "*/ReduceTest.*/CUDAAll", SEVERAL),
]


def passes(build: Path, run: Run) -> bool:
    tool = run.name.split(".")[0]
    report = build / "test-results" / f"{run.name}.json"
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *TOOLS[tool]]
    flags = ["--gtest_brief=1", f"--gtest_filter={run.tests}", f"--gtest_output=json:{report}"]
    command = [*sanitizer, f"{build}/bin/{run.program}", *flags]
    environment = {**os.environ, **run.devices, "OMP_WAIT_POLICY": "passive"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    print(f"==> {run.name}\n{done.stdout}{done.stderr}", end="", flush=True)
    return done.returncode == 0


def main(build: Path, only: str) -> int:
    runs = [run for run in RUNS if re.search(only, run.name)]
    if not runs:
        sys.exit(f"No sanitizer run matches {only}")
    with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
        results = pool.map(lambda run: passes(build, run), runs)
    failed = [run.name for run, passed in zip(runs, results, strict=True) if not passed]
    if failed:
        sys.exit(f"Failed under compute-sanitizer: {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
