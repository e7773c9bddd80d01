"""The small examples give the right values on the back end that SKEPU_BACKEND names."""

import functools
import math
import re
import struct
import unittest

from png_codec import GREY, decode_grey, encode
from support import (
    BUILD,
    HAS_OPENMP,
    ROOT,
    Case,
    needs_examples,
    needs_nvcc,
    needs_png,
    run,
    setting,
)

BIN = BUILD / "bin"

Point = tuple[float, float]
ERRORS: dict[str, str] = {}


def shade(row: int, column: int) -> int:
    re, im = -2.25 + column * 3 / 1024, 1.125 - row * 3 / 1024
    x = y = 0.0
    for step in range(500):
        if x * x + y * y > 4:
            return 255 * step // (step + 16)
        x, y = x * x - y * y + re, 2 * x * y + im
    return 0


def squared_distance(a: Point, b: Point) -> float:
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])


@functools.cache
def k_means() -> str:
    """What the example prints before the name of its back end, by plain loops and exact sums."""
    state, draws = 0, []
    for _ in range(2 * 4000):
        state = (state * 0x5DEECE66D + 5) % 2**48
        draws.append(1.25 * (state / 2**48))
    points = [(i % 4 + draws[2 * i], i // 4 % 2 + draws[2 * i + 1]) for i in range(4000)]
    centres, last, steps = points[:8], math.inf, 0
    while True:
        clusters: list[list[Point]] = [[] for _ in centres]
        errors: list[list[float]] = [[] for _ in centres]
        for point in points:
            distances = [squared_distance(point, centre) for centre in centres]
            nearest = distances.index(min(distances))
            clusters[nearest].append(point)
            errors[nearest].append(distances[nearest])
        centres = [
            (math.fsum(x for x, _ in own) / len(own), math.fsum(y for _, y in own) / len(own))
            for own in clusters
        ]
        cost = sum(map(math.fsum, errors))
        if cost >= last:
            break
        last, steps = cost, steps + 1
    lines = [
        f"{len(clusters[c]):4} points around {x:.17g} {y:.17g}\n"
        for c, (x, y) in enumerate(centres)
    ]
    return f"{''.join(lines)}{steps} steps"


@functools.cache
def plainest_hash(name: str) -> str:
    output = run(BIN / name, SKEPU_BACKEND="cpu", SKEPU_INSTRUCTION_SET="baseline").stdout
    return str(re.findall(r"Hash: ([0-9a-f]{16}\n)", output)[0])


@needs_examples
class OnCpu(Case):
    backend = "CPU"
    emulated_devices = "0"

    def example(self, name: str, *arguments: object) -> str:
        return self.output_of(
            BIN / name,
            *arguments,
            SKEPU_BACKEND=self.backend,
            SKEPU_EMULATED_DEVICES=self.emulated_devices,
        )

    def without_hash(self, name: str) -> str:
        """What an example prints before its hash, which must be the same everywhere."""
        text, found = self.example(name).split("Hash: ")
        self.assertEqual(found, plainest_hash(name))
        return text

    def test_dot_product(self) -> None:
        self.assertEqual(self.example("dot_product"), f"a . b = 125000 on {self.backend}\n")

    def test_matrix_vector(self) -> None:
        self.assertEqual(self.example("matrix_vector"), f"A x = 6 14 22 on {self.backend}\n")

    def test_monte_carlo(self) -> None:
        self.assertEqual(
            self.without_hash("monte_carlo"),
            "Black-Scholes: 8.0214\n"
            f"Monte Carlo:   8.0204 +- 0.0064 from 4194304 paths on {self.backend}\n",
        )

    def test_k_means(self) -> None:
        self.assertEqual(self.example("k_means"), f"{k_means()} on {self.backend}\n")

    @unittest.skipUnless(setting("MARK") == "1", "skepu-mark was not built, for want of libclang")
    def test_unmarked_copies_print_the_same_when_built_with_mark(self) -> None:
        for name in ["k_means", "monte_carlo", "nbody"]:
            self.assertEqual(self.example(f"unmarked_{name}"), self.example(name))

    def test_life(self) -> None:
        # A glider moves one cell down and one to the right in four generations.
        glider = {(0, 1), (1, 2), (2, 0), (2, 1), (2, 2)}
        cells = {((i + 15) % 8, (j + 15) % 16) for i, j in glider}
        board = ["".join(".#"[(i, j) in cells] for j in range(16)) for i in range(8)]
        self.assertEqual(
            self.example("life").splitlines(), [*board, f"60 generations on {self.backend}"]
        )

    def test_nbody(self) -> None:
        # The ring turns as a whole. Each body is pulled inwards by the sum of the others.
        n, softening = 1000, 0.01
        gaps = [2 * math.sin(math.pi * k / n) for k in range(1, n)]
        speed = math.sqrt(sum(d * d / 2 / (d * d + softening) ** 1.5 for d in gaps) / n)
        found = re.fullmatch(
            rf"Body 0 is at radius (\S+) and angle (\S+) on {self.backend}\n",
            self.without_hash("nbody"),
        )
        assert found
        self.assertAlmostEqual(float(found[1]), 1, delta=2e-4)
        self.assertAlmostEqual(float(found[2]), speed * 0.5, delta=2e-4)

    @needs_png
    def test_heat(self) -> None:
        path = self.scratch() / "heat.png"
        self.assertEqual(self.example("heat", path), f"Wrote {path}, computed on {self.backend}\n")
        rows = decode_grey(path.read_bytes())
        self.assertEqual((len(rows), len(rows[0])), (256, 384))

        def reached(x: int, lo: int, hi: int) -> float:
            """The heat equation's own solution along one axis, after 1,000 steps of 0.2."""
            width = math.sqrt(4 * 0.2 * 1000)
            return (math.erf((hi - 0.5 - x) / width) - math.erf((lo - 0.5 - x) / width)) / 2

        for i, j in [(128, 192), (96, 128), (70, 200), (140, 270), (0, 0)]:
            exact = 255 * reached(i, 96, 160) * reached(j, 128, 256)
            self.assertAlmostEqual(rows[i][j], exact, delta=1)

    def checked_picture(self, name: str) -> tuple[float, list[list[int]]]:
        """The error that an example reports, which must be the same everywhere, and its picture."""
        path = self.scratch() / "out.png"
        wrote, error = self.example(name, path).splitlines()
        self.assertEqual(wrote, f"Wrote {path}, computed on {self.backend}")
        self.assertEqual(error, ERRORS.setdefault(name, error))
        return float(error.split(": ")[1]), [list(row) for row in decode_grey(path.read_bytes())]

    @needs_png
    def test_dam_break(self) -> None:
        change, rows = self.checked_picture("dam_break")
        self.assertLess(change, 1e-13)
        # In 32 s the front, a little faster than sqrt(g), has come 110 cells from radius 30.
        self.assertGreater(rows[70][90 + 125], 160)
        self.assertEqual(rows[70][90 + 190], 128)

    @needs_png
    def test_channel_flow(self) -> None:
        error, rows = self.checked_picture("channel_flow")
        self.assertLess(error, 1e-3)
        for i, row in enumerate(rows):
            y = (i + 0.5) / 32
            self.assertEqual(len(set(row)), 1)
            self.assertAlmostEqual(row[0], 1000 * y * (1 - y), delta=1.25)

    @needs_png
    def test_edges(self) -> None:
        rows = [[(i * i + 3 * j + i * j) % 97 for j in range(37)] for i in range(11)]
        source, result = self.scratch() / "in.png", self.scratch() / "out.png"
        source.write_bytes(encode([[(value,) for value in row] for row in rows], GREY))

        def at(i: int, j: int) -> int:
            return rows[min(max(i, 0), 10)][min(max(j, 0), 36)]

        def strength(i: int, j: int) -> int:
            weights = {-1: 1, 0: 2, 1: 1}.items()
            across = sum(w * (at(i + k, j + 1) - at(i + k, j - 1)) for k, w in weights)
            down = sum(w * (at(i + 1, j + k) - at(i - 1, j + k)) for k, w in weights)
            return min(abs(across) + abs(down), 255)

        self.assertEqual(
            self.example("edges", result, source), f"Wrote {result}, computed on {self.backend}\n"
        )
        expected = [[strength(i, j) for j in range(37)] for i in range(11)]
        self.assertEqual(decode_grey(result.read_bytes()), expected)

    @needs_png
    def test_mandelbrot(self) -> None:
        path = self.scratch() / "the set.png"
        self.assertEqual(
            self.example("mandelbrot", path), f"Wrote {path}, drawn on {self.backend}\n"
        )
        rows = decode_grey(path.read_bytes())
        self.assertEqual((len(rows), len(rows[0])), (768, 1024))
        for row in [0, 100, 301, 384, 767]:
            self.assertEqual(rows[row], [shade(row, column) for column in range(1024)])

    @needs_png
    def test_summed_area(self) -> None:
        rows = [[(7 * i * i + 13 * j + i * j) % 256 for j in range(37)] for i in range(11)]
        source, result = self.scratch() / "in.png", self.scratch() / "out.png"
        source.write_bytes(encode([[(value,) for value in row] for row in rows], GREY))

        def mean(i: int, j: int, r: int) -> int:
            near = rows[max(i - r, 0) : i + r + 1]
            box = [value for row in near for value in row[max(j - r, 0) : j + r + 1]]
            return sum(box) // len(box)

        for radius in [0, 2, 100]:
            self.assertEqual(
                self.example("summed_area", radius, result, source),
                f"The samples sum to {sum(map(sum, rows))} on {self.backend}\n",
            )
            expected = [[mean(i, j, radius) for j in range(37)] for i in range(11)]
            self.assertEqual(decode_grey(result.read_bytes()), expected)


@unittest.skipUnless(HAS_OPENMP, "this build has no OpenMP back end")
class OnOpenMP(OnCpu):
    backend = "OpenMP"


class OnEmulatedDevice(OnCpu):
    backend = "CUDA"
    emulated_devices = "1"


class OnEmulatedDevicesAndCpu(OnCpu):
    backend = "Hybrid"
    emulated_devices = "3"


class OnGpu(OnCpu):
    backend = "CUDA"

    def setUp(self) -> None:
        self.need_gpu()


@needs_examples
class MultiGpu(Case):
    def check_three_devices(self, **variables: str) -> None:
        points = 600_000
        output = self.output_of(BIN / "multi_gpu", points, 30, cwd=BUILD, **variables)
        rows = [line.split() for line in output.splitlines() if re.match(r" +\d", line)]
        self.assertEqual([row[0] for row in rows], ["0", "1", "2", "3"])
        self.assertEqual(len({(row[1], row[2]) for row in rows}), 1)
        # The far tenth of the points pulls the median a little way from (1, 2).
        x, y = struct.unpack(">ff", bytes.fromhex(rows[0][1] + rows[0][2]))
        self.assertAlmostEqual(x, 1.126, delta=0.01)
        self.assertAlmostEqual(y, 2, delta=0.01)
        for row in rows[1:]:
            self.assertEqual(row[3:5], [str(8 * points), "0"])
            self.assertEqual([float(busy) > 0 for busy in row[6:]], [True] * int(row[0]))

    def test_emulated_devices(self) -> None:
        self.check_three_devices(SKEPU_EMULATED_DEVICES="3")

    def test_logical_devices(self) -> None:
        self.need_gpu()
        self.check_three_devices(SKEPU_DEVICES="0,0,0")

    def test_a_bad_count_is_named(self) -> None:
        done = run(BIN / "multi_gpu", "1e6")
        self.assertEqual(done.returncode, 1)
        self.assertIn('"1e6" is no whole number', done.stderr)


@needs_examples
@needs_nvcc
class ThrustMemory(Case):
    program = "thrust_memory"
    output = "1000000 squares, sorted by Thrust, sum to 332833500000; 0 bytes were copied\n"

    def test_result(self) -> None:
        self.need_gpu()
        self.assertEqual(self.output_of(BIN / self.program), self.output)

    def test_says_that_it_needs_a_gpu(self) -> None:
        for variables in [{"CUDA_VISIBLE_DEVICES": ""}, {"SKEPU_EMULATED_DEVICES": "1"}]:
            done = run(BIN / self.program, cwd=BUILD, **variables)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn("needs a GPU", done.stderr)


@unittest.skipUnless(setting("CUFFT") == "1", "the example that uses cuFFT was not built")
class LowPass(ThrustMemory):
    program = "low_pass"
    output = "The hiss is gone from 65536 samples; 0 bytes were copied\n"


@needs_examples
class BadIndex(Case):
    def report(self, program: str, **variables: str) -> str:
        done = run(BIN / program, cwd=BUILD, **variables)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        return done.stderr

    def test_the_checked_build_says_what_the_manual_shows(self) -> None:
        report = self.report("bad_index_checked")
        self.assertIn("iteration 0: index 4294967295", report)
        self.assertIn(report, (ROOT / "doc/debugging.md").read_text())

    def test_the_report_names_the_call_when_synchronous(self) -> None:
        self.need_gpu()
        self.assertRegex(self.report("bad_index"), 'IllegalAddress(.|\n)*Map "gather"')
        self.assertRegex(
            self.report("bad_index", SKEPU_SYNC="1"), 'In flight: +Map "gather"\n +NVML'
        )


@needs_png
class Failures(Case):
    def test_mandelbrot_names_a_file_that_it_cannot_write(self) -> None:
        path = self.scratch() / "no folder" / "set.png"
        done = run(BIN / "mandelbrot", path)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f'cannot save "{path}": No such file', done.stderr)
