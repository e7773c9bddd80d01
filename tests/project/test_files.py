"""We read what NumPy and SciPy write, and they read what we write."""

import gzip
import importlib
import importlib.util
import io
import itertools
import os
import resource
import struct
import subprocess
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path
from typing import Any
from unittest import mock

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

    def convert(self, container: str, source: str, target: str, *array: str) -> Path:
        """Has the library load and save. Raises OSError with its message if it refuses."""
        command = [os.environ["SKEPU_PROJECT_CONVERTER"], container, source, target, *array]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        if done.returncode == 1:
            raise OSError(done.stderr)
        return self.folder / target

    def loaded(self, container: str, source: str, *array: str) -> Array:
        return np.load(self.convert(container, source, "out.npy", *array))

    def assert_refused(self, cause: str, name: str, contents: bytes) -> None:
        (self.folder / name).write_bytes(contents)
        with self.assertRaisesRegex(OSError, cause):
            self.convert("matrix:float64", name, "out.npy")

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

    def test_a_vector_takes_one_column_or_one_row(self) -> None:
        values = self.random.normal(size=5)
        for shape in [(5, 1), (1, 5)]:
            np.save(self.folder / "in.npy", values.reshape(shape))
            self.assert_equal(np.load(self.convert("vector:float64", "in.npy", "out.npy")), values)

    def test_what_is_no_array_of_numbers_is_refused(self) -> None:
        for array, cause in [
            (np.array([{}, 1], dtype=object), "pickled"),
            (np.zeros(2, dtype=[("x", "f4")]), "records"),
            (np.array(["text"]), "not supported"),
            (np.zeros(2, dtype="datetime64[s]"), "not supported"),
            (np.zeros((2, 2)), "2 dimensions"),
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


class Tables(FileCase):
    def test_both_ways_with_each_delimiter(self) -> None:
        a = self.random.normal(size=(40, 7)) * 10.0 ** self.random.integers(-300, 300, (40, 7))
        a[0, :3] = [np.nan, -np.inf, 5e-324]
        for name, delimiter in [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", " "), ("a.csv.gz", ",")]:
            np.savetxt(self.folder / name, a, delimiter=delimiter, header="Run 1", footer="End")
            self.assert_equal(self.loaded("matrix:float64", name), a)
            saved = self.convert("matrix:float64", "out.npy", name)
            self.assert_equal(np.loadtxt(saved, delimiter=delimiter), a)


class Npz(FileCase):
    def test_arrays_both_ways(self) -> None:
        a, b = self.random.normal(size=(3, 50, 4)).astype("f4").T, np.arange(70_000.0)
        for save, limit in itertools.product([np.savez, np.savez_compressed], [2**31, 0]):
            with mock.patch("zipfile.ZIP64_LIMIT", limit):  # With 0, as for an archive over 2 GiB.
                save(self.folder / "one.npz", a)
                save(self.folder / "two.npz", a=a, b=b.reshape(-1, 1))
            self.assert_equal(self.loaded("tensor3:float32", "one.npz"), a)
            self.assert_equal(self.loaded("vector:float64", "two.npz", "b"), b)
        with np.load(self.convert("tensor3:float32", "two.npz", "out.npz", "a")) as saved:
            self.assert_equal(saved["arr_0"], a)
        self.assert_equal(self.loaded("tensor3:float32", "out.npz"), a)
        for name, cause in [("", 'arrays "a", "b". Name the one'), ("c", 'no array "c"')]:
            with self.assertRaisesRegex(OSError, cause):
                self.loaded("vector:float64", "two.npz", name)

    def test_each_sparse_format_both_ways(self) -> None:
        places = self.random.integers(0, [[12], [18]], (2, 90))  # Some are repeated.
        a = sparse.coo_matrix((self.random.integers(1, 9, 90) / 4, places), shape=(12, 18))
        forms = [a.copy(), a.tocsr(), a.tocsc(), a.tobsr((2, 3)), a.todia()]
        for matrix in [*forms, sparse.csr_matrix((4, 5))]:
            with self.subTest(matrix.format):
                sparse.save_npz(self.folder / "in.npz", matrix)
                self.assert_equal(self.loaded("matrix:float64", "in.npz"), matrix.toarray())
                result = sparse.load_npz(self.convert("sparse:float64", "in.npz", "out.npz"))
                self.assert_equal(result.toarray(), matrix.toarray())
                self.assertEqual(result.nnz, matrix.tocsr().nnz)

    def test_a_sparse_matrix_with_bad_indices_is_refused(self) -> None:
        good: dict[str, object] = {
            "format": b"csr",
            "shape": [2, 2],
            "data": [1, 2],
            "indices": [0, 1],
            "indptr": [0, 1, 2],
        }
        changes: list[tuple[str, dict[str, object]]] = [
            ('"indices": element 1 is 2', {"indices": [0, 2]}),
            ('"indices": .* is -1', {"indices": [0, -1]}),
            ('"indptr": element 2 is 3', {"indptr": [0, 1, 3]}),
            ('"indptr": element 2 is below', {"indptr": [0, 2, 1]}),
            ('"indptr": it has 2 elements', {"indptr": [0, 2]}),
            ('"lil" is none of', {"format": "lil"}),
            ("the limit for each", {"shape": [2**40, 2]}),
        ]
        for cause, change in changes:
            np.savez(file := io.BytesIO(), **{**good, **change})
            self.assert_refused(cause, "in.npz", file.getvalue())

    def test_damage_is_found(self) -> None:
        np.savez(file := io.BytesIO(), np.ones((20, 20)))
        whole = file.getvalue()
        self.assert_refused("checksum", "in.npz", whole[:999] + b"x" + whole[1000:])
        self.assert_refused("cut", "in.npz", whole[:-30])


class Gzip(FileCase):
    def test_each_format_both_ways(self) -> None:
        a = self.random.normal(size=(300, 200))  # As text, more than one block of each buffer.
        np.save(self.folder / "a.npy", a)
        for name in ["b.npy", "b.npz", "b.mtx", "b.csv"]:
            plain = self.convert("matrix:float64", "a.npy", name).read_bytes()
            packed = self.convert("matrix:float64", "a.npy", name + ".gz")
            self.assertEqual(gzip.decompress(packed.read_bytes()), plain)
            packed.write_bytes(gzip.compress(plain[:99], 1) + gzip.compress(plain[99:], 1))
            self.assert_equal(self.loaded("matrix:float64", packed.name), a)

    def test_damage_is_found(self) -> None:
        np.save(self.folder / "a.npy", np.ones((20, 20)))
        for name in ["b.npy.gz", "b.mtx.gz", "b.csv.gz"]:
            whole = self.convert("matrix:float64", "a.npy", name).read_bytes()
            self.assert_refused("cut", name, whole[:-1])
            self.assert_refused("damaged", name, whole[:-8] + bytes(4) + whole[-4:])
        with tarfile.open(self.folder / "a.tar.gz", "w:gz") as archive:
            archive.add(self.folder / "a.npy", "a.npy")
        self.assert_refused("tar archive", "a.tar.gz", (self.folder / "a.tar.gz").read_bytes())

    def test_a_saved_constant_stays_within_the_ratio_that_loads(self) -> None:
        np.save(self.folder / "a.npy", np.zeros(1 << 19))
        packed = self.convert("vector:float64", "a.npy", "a.npy.gz").read_bytes()
        self.assertEqual(gzip.decompress(packed), (self.folder / "a.npy").read_bytes())
        self.assertLess(8 << 19, 100 * len(packed))

    def test_a_small_file_cannot_unpack_to_something_huge(self) -> None:
        def header(*shape: int) -> bytes:
            fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file := io.BytesIO(), fields)
            return file.getvalue()

        filler = gzip.compress(b"1\n" * (1 << 19)) * 4096  # 4 GiB
        banner = b"%%MatrixMarket matrix array real general\n"
        limit = "more than the limit, which is 256.0 MiB or 100 times"
        for name, start, cause in [
            ("a.npy.gz", header(2, 2), "more follows than the header claims"),
            ("a.npy.gz", header(1 << 28, 2), limit),
            ("a.mtx.gz", banner + b"2 2\n", "but more follow"),
            ("a.mtx.gz", banner + b"1073741824 2\n", limit),
            ("a.csv.gz", b"", limit),
        ]:
            self.assert_refused(cause, name, gzip.compress(start) + filler)

        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.npy", header(2, 2) + bytes(1 << 20))
        for claim, cause in [(1 << 31, limit), (len(header(2, 2)) + 32, "does not unpack to")]:
            forged = bytearray(file.getvalue())
            struct.pack_into("<I", forged, forged.rindex(b"PK\1\2") + 24, claim)
            self.assert_refused(cause, "a.npz", bytes(forged))
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 512 << 10)  # KiB
