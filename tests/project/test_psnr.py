"""The PSNR example reads every kind of PNG exactly, and refuses what it cannot read."""

import math
import random
import re
import struct
import zlib
from pathlib import Path

from png_codec import (
    CHANNELS,
    GREY,
    GREY_ALPHA,
    PALETTE,
    RGB,
    RGBA,
    Pixel,
    Rows,
    body,
    chunk,
    encode,
    header,
)
from support import BUILD, DATA, HAS_OPENMP, Case, needs_png, run

PSNR = BUILD / "bin" / "psnr"
ROW = re.compile(r"^(\w+) +(\d+) +([\d.]+|inf) +\d+\.\d+ +\d+\.\d+  (.+)$", re.MULTILINE)
EMULATED = {"SKEPU_EMULATED_DEVICES": "1"}


def noise(channels: int, levels: int, seed: int = 1) -> list[list[Pixel]]:
    """13 x 11 pixels, so that rows end inside a byte and every interlace pass is ragged."""
    draw = random.Random(seed).randrange
    return [[tuple(draw(levels) for _ in range(channels)) for _ in range(13)] for _ in range(11)]


def samples(rows: Rows, scale: int = 1) -> list[int]:
    return [sample * scale for row in rows for pixel in row for sample in pixel]


class PsnrCase(Case):
    def file(self, data: bytes, name: str = "an image.png") -> Path:
        path = self.scratch() / name
        path.write_bytes(data)
        return path

    def rows(self, *paths: Path, **variables: str) -> dict[str, tuple[int, str, str]]:
        """The squared error, the PSNR and the hardware, by back end."""
        output = self.output_of(PSNR, *paths, cwd=BUILD, **variables)
        return {name: (int(error), db, on) for name, error, db, on in ROW.findall(output)}

    def check_everywhere(self, paths: list[Path], error: int, decibels: str) -> None:
        backends = ["CPU", "CUDA", "Hybrid", *["OpenMP"] * HAS_OPENMP]
        expected = dict.fromkeys(backends, (error, decibels))
        rows = self.rows(*paths, **EMULATED)
        self.assertEqual({name: row[:2] for name, row in rows.items()}, expected)

    def check(self, files: list[bytes], a: list[int], b: list[int], peak: int = 255) -> None:
        error = sum((x - y) ** 2 for x, y in zip(a, b))
        decibels = 10 * math.log10(peak**2 * len(a) / error) if error else math.inf
        self.check_everywhere([self.file(data) for data in files], error, f"{decibels:.6f}")


@needs_png
class Values(PsnrCase):
    def test_every_depth_and_colour_type(self) -> None:
        kinds = [(GREY, 1), (GREY, 2), (GREY, 4)]
        kinds += [(kind, bits) for kind in (GREY, GREY_ALPHA, RGB, RGBA) for bits in (8, 16)]
        for kind, bits in kinds:
            with self.subTest(kind=kind, bits=bits):
                a, b = (noise(CHANNELS[kind], 2**bits, seed) for seed in (1, 2))
                peak = 65535 if bits == 16 else 255
                scale = peak // (2**bits - 1)
                files = [encode(a, kind, bits), encode(b, kind, bits, interlaced=True)]
                self.check(files, samples(a, scale), samples(b, scale), peak)

    def test_palettes(self) -> None:
        for bits in (1, 2, 4, 8):
            with self.subTest(bits=bits):
                colours = [(i, 255 - i, i * 7 % 256) for i in range(2**bits)]
                indices, other = noise(1, 2**bits), noise(3, 256)
                palette = chunk(b"PLTE", bytes(samples([colours])))
                files = [encode(indices, PALETTE, bits, bits == 2, palette), encode(other, RGB)]
                self.check(files, samples([[colours[i] for i in samples(indices)]]), samples(other))

    def test_transparency_chunks_count_as_alpha(self) -> None:
        palette = chunk(b"PLTE", bytes([1, 2, 3, 4, 5, 6])) + chunk(b"tRNS", bytes([100]))
        files = [encode([[(0,), (1,)]], PALETTE, extra=palette), encode([[(0, 0, 0)] * 2], RGB)]
        self.check(files, [1, 2, 3, 100, 4, 5, 6, 255], [0, 0, 0, 255] * 2)

        key = chunk(b"tRNS", struct.pack(">H", 7))
        files = [encode([[(7,), (9,)]], GREY, extra=key), encode([[(7,), (9,)]], GREY)]
        self.check(files, [7, 0, 9, 255], [7, 255, 9, 255])

    def test_opaque_alpha_does_not_count(self) -> None:
        files = [encode([[(1, 2, 3, 255)]], RGBA), encode([[(0, 0, 0)]], RGB)]
        self.check(files, [1, 2, 3], [0, 0, 0])

    def test_grey_against_deeper_colour(self) -> None:
        grey, colour = noise(1, 256), noise(3, 65536)
        widened = [sample for sample in samples(grey, 257) for _ in range(3)]
        files = [encode(grey, GREY), encode(colour, RGB, 16)]
        self.check(files, widened, samples(colour), 65535)
        self.check(files[::-1], widened, samples(colour), 65535)

    def test_gamma_and_profiles_are_ignored_and_equal_images_are_infinite(self) -> None:
        rows = noise(3, 256)
        colour_space = chunk(b"gAMA", struct.pack(">I", 100_000)) + chunk(b"iCCP", b"nonsense")
        files = [encode(rows, RGB, extra=colour_space), encode(rows, RGB)]
        self.check(files, samples(rows), samples(rows))

    def test_the_largest_errors_do_not_overflow(self) -> None:
        files = [encode([[(value,)] * 300] * 300, GREY, 16) for value in (0, 65535)]
        self.check(files, [0] * 90_000, [65535] * 90_000, 65535)

    def test_one_image_meets_its_sixteen_levels(self) -> None:
        for bits, band in [(8, 16), (16, 4096)]:
            rows = noise(3, 2**bits)
            levels = [x // band * band + band // 2 for x in samples(rows)]
            self.check([encode(rows, RGB, bits)], samples(rows), levels, 2**bits - 1)

    def test_photographs_agree_with_numpy(self) -> None:
        images = DATA / "images"
        if not images.is_dir():
            self.skipTest("the sample photographs are absent; set SKEPU_TEST_DATA to their folder")
        self.check_everywhere([images / "camera.png"], 5_444_263, "34.956812")
        self.check_everywhere([images / "coffee.png"], 15_539_611, "34.789727")


@needs_png
class Report(PsnrCase):
    def test_an_emulated_device_is_called_so(self) -> None:
        rows = self.rows(**EMULATED)
        self.assertIn("emulated", rows["CUDA"][2])
        self.assertEqual(rows["CUDA"][:2], rows["CPU"][:2])
        self.assertGreater(rows["CPU"][0], 0)

    def test_a_gpu_agrees_with_the_cpu(self) -> None:
        self.need_gpu()
        rows = self.rows()
        self.assertNotIn("emulated", rows["CUDA"][2])
        self.assertEqual(rows["CUDA"][:2], rows["CPU"][:2])

    def test_a_missing_back_end_is_explained(self) -> None:
        self.assertRegex(self.output_of(PSNR, CUDA_VISIBLE_DEVICES=""), r"\nCUDA +unavailable: \w+")

    def test_the_environment_picks_one_back_end(self) -> None:
        self.assertEqual(list(self.rows(SKEPU_BACKEND="cpu")), ["CPU"])

    def test_help_states_the_rules(self) -> None:
        self.assertRegex(self.output_of(PSNR, "--help"), r"(?s)usage.*Depth.*Grey.*Alpha")


@needs_png
class Refusals(PsnrCase):
    good = encode(noise(3, 256), RGB)

    def check_refused(self, message: str, *arguments: object, **variables: str) -> None:
        done = run(PSNR, *arguments, cwd=BUILD, **variables)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertIn(message, done.stderr)
        self.assertNotRegex(done.stdout, ROW)

    def test_paths_that_are_no_file(self) -> None:
        folder = self.scratch()
        missing = folder / "missing.png"
        self.check_refused(f"{missing}: cannot open it: No such file", missing)
        self.check_refused(f"{missing}: cannot open it", self.file(self.good), missing)
        self.check_refused(f"{folder}: cannot read it: Is a directory", folder)

    def test_bad_contents(self) -> None:
        pixel = zlib.compress(b"\0\0")
        grey = header(1, 1, GREY, 8)
        key = chunk(b"tRNS", b"\0\0")
        cases = [
            (b"", "the file is empty"),
            (b"GIF89a, or some such", "not a PNG file"),
            (self.good[:100] + bytes([self.good[100] ^ 1]) + self.good[101:], "the PNG is damaged"),
            (grey + body(pixel[:-1] + bytes([pixel[-1] ^ 1])), "the PNG is damaged"),
            (grey + key[:-1] + bytes([key[-1] ^ 1]) + body(pixel), "the PNG is damaged"),
            (grey + chunk(b"tRNS", b"\0") + body(pixel), "the PNG is damaged"),
            (encode([[(1,)]], PALETTE, extra=chunk(b"PLTE", b"abc")), "the PNG is damaged"),
            (header(0, 1, GREY, 8) + body(pixel), "the PNG is damaged"),
            (header(16_000, 16_000, RGBA, 16) + body(pixel), "the PNG is damaged"),
            (header(100_000, 100_000, GREY, 8) + body(pixel), "too large"),
            (header(2**31 - 1, 2**31 - 1, RGBA, 16) + body(pixel), "too large"),
        ]
        cases += [(self.good[:size], "the PNG is cut short") for size in (4, 8, 20, 100, -12, -1)]
        for number, (data, cause) in enumerate(cases):
            with self.subTest(number=number, cause=cause):
                path = self.file(data)
                self.check_refused(f"{path}: {cause}", path)

    def test_different_sizes_with_equal_areas(self) -> None:
        wide, tall = self.file(encode([[(0,)] * 2], GREY)), self.file(encode([[(0,)]] * 2, GREY))
        self.check_refused(f"differ in size: {wide} is 2 x 1, but {tall} is 1 x 2", wide, tall)

    def test_bad_command_lines(self) -> None:
        self.check_refused("c.png: too many images", "a.png", "b.png", "c.png")
        self.check_refused("unknown option --fast", "--fast")
        self.check_refused("SKEPU_BACKEND", SKEPU_BACKEND="abacus")
