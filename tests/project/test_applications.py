"""The applications agree with plain Python, with the same bits on every back end."""

import gzip
import math
import random
import re
import statistics
import struct
import unittest
import zlib
from collections.abc import Sequence
from pathlib import Path

from png_codec import GREY, GREY_ALPHA, RGB, body, decode_grey, encode, header
from support import BUILD, DATA, HAS_OPENMP, Case, needs_png, run, setting

BIN = BUILD / "bin"

needs_applications = unittest.skipUnless(
    setting("APPLICATIONS") == "1", "the examples are off, or CLI11 was not found"
)
needs_data = unittest.skipUnless(
    (DATA / "matrices").is_dir(), "the sample matrices are absent; set SKEPU_TEST_DATA"
)

Entries = dict[tuple[int, int], float]
Plane = list[list[int]]


def fields_of(output: str) -> dict[str, str]:
    return dict(re.findall(r"^([A-Z][\w ]+): +(.*)$", output, re.MULTILINE))


def values_in(path: Path) -> list[float]:
    if path.suffix == ".npy":
        data = path.read_bytes()
        return [x for (x,) in struct.iter_unpack("<d", data[data.index(b"\n", 10) + 1 :])]
    lines = [line for line in path.read_text().splitlines() if not line.startswith("%")]
    return [float(line) for line in lines[1:]]


def fnv1a(values: list[float]) -> str:
    result = 0xCBF29CE484222325
    for byte in struct.pack(f"<{len(values)}d", *values):
        result = (result ^ byte) * 0x100000001B3 % 2**64
    return f"{result:016x}"


def times(a: Entries, x: Sequence[float]) -> list[float]:
    y = [0.0] * len(x)
    for (i, j), value in a.items():
        y[i] += value * x[j]
    return y


def dominant(n: int) -> Entries:
    """Symmetric and diagonally dominant, with one full row."""
    draw = random.Random(n)
    a: Entries = {}
    for i in range(1, n):
        for j in (0, draw.randrange(i)):
            a[i, j] = a[j, i] = draw.uniform(-1, 1)
    sums = times({at: abs(value) for at, value in a.items()}, [1] * n)
    return a | {(i, i): sums[i] + 0.1 for i in range(n)}


def pagerank(n: int, links: Entries, damping: float) -> list[float]:
    out = times(links, [1] * n)
    moves = {(j, i): weight / out[i] for (i, j), weight in links.items()}
    ranks = [1 / n] * n
    for _ in range(200):
        stranded = sum(rank for rank, total in zip(ranks, out) if total == 0)
        ranks = [(1 - damping) / n + damping * (x + stranded / n) for x in times(moves, ranks)]
    return ranks


def near(plane: Plane, i: int, j: int) -> int:
    return plane[min(max(i, 0), len(plane) - 1)][min(max(j, 0), len(plane[0]) - 1)]


def convolved(plane: Plane, weights: Sequence[float], down: int, offset: float) -> Plane:
    def at(i: int, j: int) -> int:
        taps = enumerate(weights, -(len(weights) // 2))
        total = sum(w * near(plane, i + d * down, j + d - d * down) for d, w in taps)
        return min(max(int(total + offset), 0), 255)

    return [[at(i, j) for j in range(len(plane[0]))] for i in range(len(plane))]


def blurred(plane: Plane, sigma: float) -> Plane:
    radius = math.ceil(3 * sigma)
    bell = [math.exp(-((d / sigma) ** 2) / 2) for d in range(-radius, radius + 1)]
    weights = [w / sum(bell) for w in bell]
    return convolved(convolved(plane, weights, 0, 0.5), weights, 1, 0.5)


def median(plane: Plane, radius: int) -> Plane:
    span = range(-radius, radius + 1)
    return [
        [
            statistics.median_low(near(plane, i + y, j + x) for y in span for x in span)
            for j in range(len(plane[0]))
        ]
        for i in range(len(plane))
    ]


def edges(plane: Plane) -> Plane:
    x, y = (
        convolved(convolved(plane, [0.25, 0.5, 0.25], 1 - down, 0.5), [-1, 0, 1], down, 127.5)
        for down in (0, 1)
    )
    return [
        [max(int(255 - 2 * math.hypot(u - 127.5, v - 127.5)), 0) for u, v in zip(*rows)]
        for rows in zip(x, y)
    ]


def decode_rgb(file: bytes) -> list[Plane]:
    """PNG's filters treat each channel alone, so each is decoded as a grey image."""
    width, height = struct.unpack_from(">II", file, 16)
    assert file.startswith(header(width, height, RGB, 8))
    raw = zlib.decompressobj().decompress(file[file.index(b"IDAT") + 4 :])
    lines = [raw[at : at + 3 * width + 1] for at in range(0, len(raw), 3 * width + 1)]
    channels = [b"".join(line[:1] + line[c::3] for line in lines) for c in (1, 2, 3)]
    return [decode_grey(header(width, height, GREY, 8) + body(zlib.compress(c))) for c in channels]


class ApplicationCase(Case):
    def matrix(self, rows: int, entries: Entries, cols: int = 0) -> Path:
        path = self.scratch() / "a.mtx"
        lines = [f"{i + 1} {j + 1} {value!r}\n" for (i, j), value in entries.items()]
        banner = "%%MatrixMarket matrix coordinate real general"
        path.write_text(f"{banner}\n{rows} {cols or rows} {len(lines)}\n{''.join(lines)}")
        return path

    def vector(self, values: Sequence[float]) -> Path:
        path = self.scratch() / "b.mtx"
        banner = f"%%MatrixMarket matrix array real general\n{len(values)} 1\n"
        path.write_text(banner + "".join(f"{value!r}\n" for value in values))
        return path

    def fails(self, status: int, message: str, name: str, *arguments: object) -> str:
        done = run(BIN / name, *arguments)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertRegex(done.stderr, f"^{name}: .*{message}")
        return done.stdout


@needs_applications
class OnCpu(ApplicationCase):
    flags = "--backend cpu"
    variable = ("SKEPU_EMULATED_DEVICES", "0")
    place = "CPU, 1 thread"

    def printed(self, name: str, *arguments: object) -> str:
        """Runs it here, and checks that one core prints the very same."""
        expected = self.output_of(BIN / name, *arguments, "--backend", "cpu")
        variables = dict([self.variable], OMP_WAIT_POLICY="passive")
        output = self.output_of(BIN / name, *arguments, *self.flags.split(), cwd=BUILD, **variables)
        self.assertRegex(fields_of(output)["Back end"], f"^{self.place}")
        varying = re.compile("(Back end|Time|Mop/s):.*")
        self.assertEqual(varying.sub("", output), varying.sub("", expected))
        return output

    def application(self, name: str, saved: Path, *arguments: object) -> str:
        """Also checks that one core saves the very same."""
        self.output_of(BIN / name, *arguments, "--save", saved, "--backend", "cpu")
        expected_file = saved.read_bytes()
        saved.unlink()
        output = self.printed(name, *arguments, "--save", saved)
        self.assertEqual(saved.read_bytes(), expected_file)
        return output

    def assert_close(self, actual: Sequence[float], wanted: Sequence[float], most: float) -> None:
        self.assertEqual(len(actual), len(wanted))
        self.assertTrue(all(abs(a - b) <= most for a, b in zip(actual, wanted)), (actual, wanted))

    def test_cg_finds_a_known_solution(self) -> None:
        a, wanted = dominant(1025), [math.sin(i) for i in range(1025)]
        b, saved = times(a, wanted), self.scratch() / "x.mtx"
        arguments = [self.matrix(1025, a), "--rhs", self.vector(b), "--tolerance", 1e-12]
        fields = fields_of(self.application("cg", saved, *arguments))
        x = values_in(saved)
        self.assert_close(x, wanted, 1e-9)
        residual = math.dist(times(a, x), b) / math.hypot(*b)
        self.assertLess(residual, 1.01e-12)
        self.assertAlmostEqual(float(fields["Residual"]), residual, delta=1e-14)
        self.assertEqual(fields["Norm of x"], f"{math.hypot(*wanted):#.10g}")
        self.assertEqual(fields["Hash of x"], fnv1a(x))

    @needs_data
    def test_cg_gives_scipys_solution_of_the_power_network(self) -> None:
        saved = self.scratch() / "x.npy"
        fields = fields_of(self.application("cg", saved, DATA / "matrices/1138_bus.mtx"))
        self.assertEqual(fields["Norm of x"], "9573.843125")
        self.assertAlmostEqual(values_in(saved)[0], 0.777835442, delta=1e-8)
        self.assertAlmostEqual(int(fields["Steps"]), 2600, delta=150)

    def test_pagerank_with_dangling_nodes_and_weights(self) -> None:
        draw, n = random.Random(5), 257
        links = {
            (draw.randrange(200), int(n * draw.random() ** 3)): draw.uniform(0.1, 9)
            for _ in range(900)
        }
        saved = self.scratch() / "ranks.npy"
        arguments = [self.matrix(n, links), "--weighted", "--damping", 0.7, "--top", 5]
        output = self.application("pagerank", saved, *arguments)
        wanted = pagerank(n, links, 0.7)
        self.assert_close(values_in(saved), wanted, 1e-10)
        dangling = n - len({i for i, _ in links})
        self.assertIn(f"{n} nodes ({dangling} dangling), {len(links)} links", output)
        best = sorted(range(n), key=lambda i: -wanted[i])[:5]
        listed = [line.split() for line in output.split("Rank\n")[1].splitlines()]
        self.assertEqual(listed, [[str(i + 1), f"{wanted[i]:.6e}"] for i in best])

    def test_components_of_shuffled_paths(self) -> None:
        nodes = list(range(1025))
        random.Random(7).shuffle(nodes)
        paths = [nodes[:1], nodes[1:3], nodes[3:300], nodes[300:]]
        links = {link: 1.0 for path in paths for link in zip(path, path[1:])}
        saved = self.scratch() / "labels.mtx"
        fields = fields_of(self.application("components", saved, self.matrix(1025, links)))
        labels = {node: min(path) for path in paths for node in path}
        self.assertEqual(values_in(saved), [labels[node] for node in range(1025)])
        self.assertEqual((fields["Components"], fields["Largest"]), ("4", "725 nodes"))
        self.assertLess(int(fields["Rounds"]), 20)

    def test_two_streams_grow_at_the_rate_of_linear_theory(self) -> None:
        fields = fields_of(self.printed("two_stream", "--cells", 65, "--per-cell", 8))
        self.assertAlmostEqual(float(fields["Growth"].split()[0]), 8**-0.5, delta=0.002)

    def test_nas_benchmarks_give_nasas_values(self) -> None:
        # For EP the sum of X, for CG the eigenvalue, for MG a norm, and for IS the checks passed.
        published = {"ep": -3.247834652034740e3, "cg": 8.5971775078648, "mg": 0.5307707005734e-4}
        for kernel, wanted in (published | {"is": 51}).items():
            fields = fields_of(self.printed("npb", kernel, "--class", "S"))
            self.assertEqual(fields["Verified"], "yes")
            self.assertAlmostEqual(float(fields["Result"].split()[0]) / wanted, 1, delta=1e-10)

    @needs_png
    def test_image_pipeline(self) -> None:
        draw = random.Random(3)
        rows = [
            [tuple(draw.randrange(100) + 150 * (j > c * i) for c in (1, 2, 3)) for j in range(37)]
            for i in range(19)
        ]
        source, saved = self.scratch() / "in.png", self.scratch() / "out.png"
        source.write_bytes(encode(rows, RGB))
        arguments = [source, "--blur", 0.8, "--median", 2]
        planes = [[[pixel[c] for pixel in row] for row in rows] for c in range(3)]
        planes = [median(blurred(plane, 0.8), 2) for plane in planes]

        self.output_of(BIN / "image_pipeline", *arguments, "--no-edges", "--save", saved)
        self.assertEqual(decode_rgb(saved.read_bytes()), planes)
        self.application("image_pipeline", saved, *arguments)
        grey = [[sum(pixel) // 3 for pixel in zip(*lines)] for lines in zip(*planes)]
        self.assertEqual(decode_grey(saved.read_bytes()), edges(grey))


@unittest.skipUnless(HAS_OPENMP, "this build has no OpenMP back end")
class OnSixteenThreads(OnCpu):
    flags = "--backend openmp --threads 16"
    place = "OpenMP, 16 threads"


class OnEmulatedDevices(OnCpu):
    flags = "--backend cuda --devices 3"
    variable = ("SKEPU_EMULATED_DEVICES", "3")
    place = r"CUDA, 3 devices \(emulated\)"


class OnEmulatedDeviceAndCpu(OnCpu):
    flags = "--backend hybrid"
    variable = ("SKEPU_EMULATED_DEVICES", "1")
    place = r"Hybrid, .* 1 device \(emulated\)"


class OnGpu(OnCpu):
    flags = "--backend cuda"
    variable = ("SKEPU_DEVICES", "0")
    place = r"CUDA, 1 device \((?!emulated)"

    def setUp(self) -> None:
        self.need_gpu()


class OnLogicalDevices(OnGpu):
    flags = "--backend cuda --devices 3"
    variable = ("SKEPU_DEVICES", "0,0,0")
    place = r"CUDA, 3 devices \((?!emulated)"


@needs_applications
class Cg(ApplicationCase):
    def test_an_unfit_matrix_is_named(self) -> None:
        unit = {(0, 0): 1.0, (1, 1): 1.0}
        b = self.vector([1, -2])
        for message, path in [
            ("is 2 x 3", self.matrix(2, unit, cols=3)),
            ("is 0 x 0", self.matrix(0, {})),
            ("diagonal entry 2 is 0", self.matrix(2, {(0, 0): 1})),
            (r"\(1, 2\) is 0.5, but \(2, 1\) is 0\.", self.matrix(2, unit | {(0, 1): 0.5})),
            (r"\(2, 2\) is inf", self.matrix(2, unit | {(1, 1): math.inf})),
            ("not positive definite: step 1", self.matrix(2, unit | {(0, 1): 3, (1, 0): 3})),
            ("overflowed", self.matrix(2, {(0, 0): 1e-310, (1, 1): 1e-310})),
            ("No such file", self.scratch() / "a.mtx"),
        ]:
            with self.subTest(message):
                self.assertEqual(self.fails(1, f"a.mtx.*{message}", "cg", path, "--rhs", b), "")

    def test_a_piped_or_compressed_matrix_and_a_table_give_the_same(self) -> None:
        a, b = self.matrix(3, dominant(3)), self.vector([1, -2, 0.5])
        packed, table = self.scratch() / "a.mtx.gz", self.scratch() / "b.csv"
        packed.write_bytes(gzip.compress(a.read_bytes()))
        table.write_text("Loads\n\nb\n1\n-2\n0.5\n")
        wanted = fields_of(self.output_of(BIN / "cg", a, "--rhs", b))["Hash of x"]
        for script in ['"$0" "$1" --rhs "$2"', 'zcat "$1" | "$0" /dev/stdin --rhs "$2"']:
            output = self.output_of("sh", "-c", script, BIN / "cg", packed, table)
            self.assertEqual(fields_of(output)["Hash of x"], wanted)

    def test_an_unfit_right_hand_side_is_named(self) -> None:
        a = self.matrix(3, dominant(3))
        self.fails(1, "2 values, but the matrix has 3 rows", "cg", a, "--rhs", self.vector([1, 2]))
        self.fails(1, "value 2 is nan", "cg", a, "--rhs", self.vector([1, math.nan, 2]))

    def test_without_convergence_nothing_is_saved(self) -> None:
        a, saved = self.matrix(100, dominant(100)), self.scratch() / "x.npy"
        output = self.fails(3, "Raise --max-steps", "cg", a, "--max-steps", 3, "--save", saved)
        self.assertEqual(fields_of(output)["Steps"], "3")
        # The steps' own residual falls below any tolerance, but the true one does not.
        self.fails(3, "Rounding keeps it", "cg", a, "--tolerance", 1e-20, "--save", saved)
        self.assertFalse(saved.exists())

    def test_the_size_of_the_right_hand_side_changes_no_digit(self) -> None:
        a, saved = self.matrix(33, dominant(33)), self.scratch() / "x.npy"
        self.output_of(BIN / "cg", a, "--save", saved)
        x = values_in(saved)
        for factor in [0, 2.0**-900, 2.0**900]:
            self.output_of(BIN / "cg", a, "--rhs", self.vector([factor] * 33), "--save", saved)
            self.assertEqual(values_in(saved), [factor * value for value in x])

    @needs_data
    def test_a_matrix_that_is_stored_in_full(self) -> None:
        output = self.output_of(BIN / "cg", DATA / "matrices/ani1.mtx", "--tolerance", 1e-13)
        self.assertEqual(fields_of(output)["Norm of x"], "56.11959766")

    def test_its_own_matrix_is_the_laplacian(self) -> None:
        saved = self.scratch() / "x.npy"
        self.output_of(BIN / "cg", "--save", saved)
        x = values_in(saved)
        self.assertAlmostEqual(4 * x[0] - x[1] - x[100], 1, delta=1e-6)
        self.assertAlmostEqual(4 * x[250] - x[249] - x[251] - x[150] - x[350], 1, delta=1e-6)


@needs_applications
class PageRank(ApplicationCase):
    def test_without_weights_any_value_but_zero_is_a_link(self) -> None:
        links = {(0, 1): -3.0, (0, 2): 8.0, (1, 2): 0.5, (2, 2): 1.0}
        graph, saved = self.matrix(4, links | {(3, 0): 0}), self.scratch() / "ranks.mtx"
        self.output_of(BIN / "pagerank", graph, "--save", saved)
        wanted = pagerank(4, dict.fromkeys(links, 1), 0.85)
        self.assertLess(math.dist(values_in(saved), wanted), 1e-9)
        self.fails(1, "link from 1 to 2 .* negative", "pagerank", graph, "--weighted")

    def test_nodes_with_no_links_tie_in_their_order(self) -> None:
        output = self.output_of(BIN / "pagerank", self.matrix(2, {}))
        self.assertEqual(output.split()[-4:], ["1", "5.000000e-01", "2", "5.000000e-01"])

    def test_its_own_graph_has_one_and_two_on_top(self) -> None:
        self.assertEqual(self.output_of(BIN / "pagerank", "--top", 2).split()[-4::2], ["1", "2"])

    def test_failures(self) -> None:
        self.fails(1, "is 2 x 3", "pagerank", self.matrix(2, {}, cols=3))
        swinging = self.matrix(3, {(0, 1): 1, (1, 0): 1, (2, 0): 1})
        self.fails(3, "after 50 steps", "pagerank", swinging, "--damping", 1, "--max-steps", 50)


@needs_applications
@needs_png
class ImagePipeline(ApplicationCase):
    def test_deep_grey_is_rounded_and_alpha_gets_a_warning(self) -> None:
        source, saved = self.scratch() / "in.png", self.scratch() / "out.png"
        source.write_bytes(encode([[(128, 0), (129, 9), (65535, 9)]], GREY_ALPHA, bits=16))
        stages = ["--blur", 0, "--median", 0, "--no-edges"]
        self.fails(0, "transparency is ignored", "image_pipeline", source, *stages, "--save", saved)
        self.assertEqual(decode_grey(saved.read_bytes()), [[0, 1, 255]])

    def test_a_failed_save_leaves_the_old_file_whole(self) -> None:
        saved = self.scratch() / "out.png"
        saved.write_text("old")
        limited = 'trap "" XFSZ; ulimit -f 1; exec "$@"'
        done = run("sh", "-c", limited, "sh", BIN / "image_pipeline", "--save", saved)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f'cannot save "{saved}": File too large', done.stderr)
        self.assertEqual([path.read_text() for path in saved.parent.iterdir()], ["old"])

    def test_failures(self) -> None:
        self.fails(2, "--save is required", "image_pipeline")
        saved = self.scratch() / "out.png"
        self.fails(1, "b.mtx: not a PNG", "image_pipeline", self.vector([1]), "--save", saved)


@needs_applications
class CommandLine(ApplicationCase):
    def test_each_has_help(self) -> None:
        names = ["cg", "components", "npb", "pagerank", "two_stream"]
        for name in [*names, *(["image_pipeline"] if setting("PNG") == "1" else [])]:
            self.assertRegex(self.output_of(BIN / name, "--help"), f"Usage: {name}(.|\n)*--backend")

    def test_a_bad_flag_is_named(self) -> None:
        self.fails(2, "gpu not in", "cg", "--backend", "gpu")
        self.fails(2, "--fast", "cg", "--fast")
        self.fails(2, "kernel is required", "npb")
        self.fails(2, "D not in {S,A,B,C}", "npb", "mg", "--class", "D")
        self.fails(2, "the path is empty", "cg", "")
        for value in ["nan", "0,1", "2"]:
            self.fails(2, f'"{value}" is no number from 0 to 1', "pagerank", "--damping", value)
        self.fails(2, '"-1" is no whole number', "pagerank", "--top=-1")
        self.fails(1, "--devices is 64, but", "cg", "--devices", 64)

    def test_a_bad_place_to_save_is_found_before_the_work(self) -> None:
        self.assertEqual(self.fails(1, "End it in .npy, .npz", "cg", "--save", "x.xls"), "")
        nowhere = self.scratch() / "none" / "x.npy"
        self.assertEqual(self.fails(1, "folder does not exist", "pagerank", "--save", nowhere), "")

    def test_the_flag_overrides_the_environment(self) -> None:
        variables = {"SKEPU_BACKEND": "cuda", "SKEPU_EMULATED_DEVICES": "1"}
        for flags, place in [([], "CUDA"), (["--backend", "CPU"], "CPU")]:
            output = self.output_of(BIN / "pagerank", *flags, cwd=BUILD, **variables)
            self.assertIn(f"Back end: {place}", output)
