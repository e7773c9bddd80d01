#!/usr/bin/env python3
"""Times the compilation of small programs beside their peers: the least of several turns each."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "bench" / "compile_time"
DOT = ROOT / "examples" / "dot_product.cpp"

COMMON = ["-std=c++20", "-O3", "-DNDEBUG", "-c"]
SKEPU = [f"-I{ROOT / 'include'}", "-DSKEPU_OPENMP"]
GXX = ["g++", *COMMON]
HOST_FLAGS = ["-fopenmp", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
GXX_SKEPU = [*GXX, *SKEPU, *HOST_FLAGS]
NVCC = ["nvcc", *COMMON, "-arch=sm_90", "-x", "cu"]
NVCC_SKEPU = [
    *NVCC,
    *SKEPU,
    "-DSKEPU_CUDA",
    "--extended-lambda",
    "--fmad=false",
    "-Xcompiler=" + ",".join(HOST_FLAGS),
]


def seconds(command: list[str], source: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([*command, str(source), "-o", f"{folder}/out.o"], check=True)
        return time.perf_counter() - start


def compare(
    ours: list[str], peer: list[str], peer_source: Path, limits: dict[Path, float], turns: int
) -> None:
    times: dict[Path, list[float]] = {source: [] for source in (peer_source, *limits)}
    for _ in range(turns):
        for source, readings in times.items():
            readings.append(seconds(peer if source == peer_source else ours, source))
    base = min(times[peer_source])
    for source, limit in limits.items():
        best = min(times[source])
        verdict = ": MISSED" if best / base > limit else ""
        print(
            f"{ours[0]:5} {source.name:18} {best:6.2f} s / {base:5.2f} s {peer_source.name:14}"
            f" = {best / base:5.2f}  (at most {limit}{verdict})",
            flush=True,
        )


def main() -> None:
    include_only, ten_calls = SAMPLES / "include_only.cpp", SAMPLES / "ten_calls.cpp"
    compare(GXX_SKEPU, GXX, SAMPLES / "baseline.cpp", {DOT: 3, include_only: 2, ten_calls: 12}, 5)
    if shutil.which("nvcc") is None:
        print("nvcc is not on the PATH, so its times are not measured.")
        return
    limits = {DOT: 0.5, include_only: 0.4, ten_calls: 2}
    compare(NVCC_SKEPU, NVCC, SAMPLES / "thrust_dot.cu", limits, 2)


if __name__ == "__main__":
    main()
