"""Runs the tests of the kernels under compute-sanitizer's memcheck and racecheck.

usage: sanitize_gpu.py <build folder> <regular expression for "tool.program">
"""

import os
import re
import subprocess
import sys
from pathlib import Path

TOOLS = {
    # Some tests make CUDA calls fail on purpose, and the library checks every status itself.
    "memcheck": ["--report-api-errors", "no"],
    # It checks shared memory, which only the folds use.
    "racecheck": ["--kernel-name", "kns=fold"],
}

# A launch takes about a millisecond under these tools, so the tests that repeat the same kernels
# under thousands of cuts or random calls are left out, as are those whose kernels fault on purpose.
RUNS = [
    ("memcheck", "skeleton_tests", "*/CUDA:Device*-*LargeTest*:*Property*:*EveryPairOfCuts*"),
    ("memcheck", "device_debug_tests", "*/CUDA"),
    ("memcheck", "cuda_tests", "GpuRuntimeTest.*-*PooledMemory*"),
    ("racecheck", "device_debug_tests", "*/FoldTest.*/CUDA"),
    ("racecheck", "skeleton_tests", "*/ReduceTest.*/CUDA:*/OrderTest.Float*SumsHave*/CUDA"),
]


def passes(build: Path, tool: str, program: str, tests: str) -> bool:
    print(f"==> {tool}: {program}", flush=True)
    report = build / "test-results" / f"{tool}.{program}.json"
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *TOOLS[tool]]
    command = [f"{build}/bin/{program}", f"--gtest_filter={tests}", f"--gtest_output=json:{report}"]
    environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}
    return subprocess.run([*sanitizer, *command], env=environment, check=False).returncode == 0


def main(build: Path, only: str) -> int:
    runs = [run for run in RUNS if re.search(only, f"{run[0]}.{run[1]}")]
    if not runs:
        sys.exit(f"No sanitizer run matches {only}")
    failed = [f"{run[1]} ({run[0]})" for run in runs if not passes(build, *run)]
    if failed:
        sys.exit(f"Failed under compute-sanitizer: {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
