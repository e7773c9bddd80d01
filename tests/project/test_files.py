"""We read what NumPy and SciPy write, and they read what we write."""

import importlib
import importlib.util
import itertools
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

HAS_SCIPY = importlib.util.find_spec("scipy") is not None
if HAS_SCIPY:  # By name, so that the type checker needs neither package.
    np = importlib.import_module("numpy")
    scipy_io = importlib.import_module("scipy.io")
    sparse = importlib.import_module("scipy.sparse")

Array = Any

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@unittest.skipUnless(HAS_SCIPY, "NumPy and SciPy are not installed")
class FileCase(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="skepu-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(1)

    def convert(self, container: str, source: str, target: str) -> Path:
        """Has the library load and save. Raises OSError with its message if it refuses."""
        command = [os.environ["SKEPU_PROJECT_CONVERTER"], container, source, target]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        if done.returncode == 1:
            raise OSError(done.stderr)
        return self.folder / target

    def assert_equal(self, actual: Array, expected: Array) -> None:
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(actual, expected)


class Npy(FileCase):
    def check(self, container: str, array: Array, version: int = 1) -> None:
        with self.subTest(container, dtype=array.dtype.str, shape=array.shape, version=version):
            with (self.folder / "in.npy").open("wb") as file:
                np.lib.format.write_array(file, array, (version, 0))
            result = np.load(self.convert(container, "in.npy", "out.npy"))
            self.assert_equal(result, array.real.astype(container.split(":")[1]))

    def test_each_type_and_byte_order_converts(self) -> None:
        for code, order in itertools.product(TYPES, "<>"):
            for target in ["bool", "uint8", "int16", "uint64", "float64", "complex64"]:
                values = self.random.integers(0, 2 if target == "bool" else 128, 33)
                self.check(f"vector:{target}", values.astype(order + code))

    def test_reals_round_as_in_numpy(self) -> None:
        self.check("vector:float32", np.arange(2**16, dtype="u2").view("f2"))
        self.check("vector:float32", self.random.normal(size=20_000))
        self.check("vector:float32", self.random.integers(-(2**63), 2**63, 20_000))

    def test_each_version_order_and_shape(self) -> None:
        containers = {2: "matrix:complex128", 3: "tensor3:float32", 4: "tensor4:int64"}
        shapes = [(67, 33), (0, 3), (35, 3, 41), (2, 0, 3), (33, 2, 3, 34)]
        for shape, order, version in itertools.product(shapes, "CF", (1, 2, 3)):
            array = np.array(self.random.integers(-99, 99, shape), dtype=">i4", order=order)
            self.check(containers[len(shape)], array, version)

    def test_complex_numbers_keep_both_parts(self) -> None:
        array = self.random.normal(size=(5, 14)).view("c16")
        for code in ["<c16", ">c16", ">c8"]:
            np.save(self.folder / "in.npy", array.astype(code).T)
            result = np.load(self.convert("matrix:complex128", "in.npy", "out.npy"))
            self.assert_equal(result, array.astype(code).astype("c16").T)

    def test_what_is_no_array_of_numbers_is_refused(self) -> None:
        for array, cause in [
            (np.array([{}, 1], dtype=object), "pickled"),
            (np.zeros(2, dtype=[("x", "f4")]), "records"),
            (np.array(["text"]), "not supported"),
            (np.zeros(2, dtype="datetime64[s]"), "not supported"),
            (np.zeros((2, 1)), "2 dimensions"),
        ]:
            np.save(self.folder / "in.npy", array)
            with self.assertRaisesRegex(OSError, f'"in.npy": byte \\d+: .*{cause}'):
                self.convert("vector:float64", "in.npy", "out.npy")


class Mtx(FileCase):
    def test_each_format_field_and_symmetry(self) -> None:
        whole = self.random.normal(size=(23, 46)).view("c16") * 100
        whole[self.random.random(whole.shape) < 0.8] = 0
        fields = {"complex": whole, "real": whole.real, "integer": whole.real.astype("i8")}
        for field, a in fields.items():
            forms = {"general": a[:17], "symmetric": a + a.T, "skew-symmetric": a - a.T}
            if field == "complex":
                forms["hermitian"] = a + a.conj().T
            for symmetry, matrix in forms.items():
                with self.subTest(field=field, symmetry=symmetry):
                    self.check(sparse.coo_matrix(matrix), matrix, symmetry=symmetry)
                    # Some versions of SciPy wrongly list the diagonal of this one.
                    if (field, symmetry) != ("complex", "skew-symmetric"):
                        self.check(matrix, matrix, symmetry=symmetry)

    def test_repeated_entries_and_patterns(self) -> None:
        places = self.random.integers(0, 9, (2, 200))
        matrix = sparse.coo_matrix((np.ones(200), places), shape=(9, 12))
        for field in ["real", "pattern"]:
            self.check(matrix, matrix.toarray(), field=field)

    def check(self, written: Array, expected: Array, **options: str) -> None:
        scipy_io.mmwrite(self.folder / "in.mtx", written, precision=17, **options)
        expected = expected.astype("c16")
        dense = scipy_io.mmread(self.convert("matrix:complex128", "in.mtx", "out.mtx"))
        self.assert_equal(dense, expected)
        if not expected.imag.any():
            expected = expected.real
        result = scipy_io.mmread(self.convert(f"sparse:{expected.dtype}", "in.mtx", "out.mtx"))
        self.assert_equal(result.toarray(), expected)
