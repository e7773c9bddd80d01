"""Stencils, Scatter and the components of a graph agree with NumPy and SciPy."""

import importlib
import importlib.util
import itertools
import math
import unittest

from support import BUILD, DATA, Case, setting

needs_scipy = unittest.skipUnless(importlib.util.find_spec("scipy"), "SciPy is not installed")

# SciPy's names for the modes, and NumPy's.
EDGES = {
    1: ("wrap", "wrap"),
    2: ("nearest", "edge"),
    3: ("constant", "constant"),
    4: ("reflect", "symmetric"),
    5: ("mirror", "reflect"),
}


@needs_scipy
class Ndimage(Case):
    def test_lopsided_weights_under_every_pair_of_modes(self) -> None:
        np = importlib.import_module("numpy")
        ndimage = importlib.import_module("scipy.ndimage")
        random = np.random.default_rng(1)
        files = [self.scratch() / f"{name}.npy" for name in ("grid", "weights", "result")]
        shapes = [((41, 67), (3, 5), 37), ((4, 3), (7, 3), 2)]
        for (shape, size, steps), down, across in itertools.product(shapes, EDGES, EDGES):
            grid, weights = random.integers(0, 1009, shape), random.integers(1, 99, size)
            np.save(files[0], grid)
            np.save(files[1], weights)
            self.output_of(BUILD / "bin" / "correlate", *files, steps, down, across)
            # ndimage takes one mode, so the columns get theirs from NumPy first.
            margin = size[1] // 2 if down != across else 0
            pad = {"constant_values": 5} if across == 3 else {}
            for _ in range(steps):
                wide = np.pad(grid, ((0, 0), (margin, margin)), EDGES[across][1], **pad)
                wide = ndimage.correlate(wide, weights, mode=EDGES[down][0], cval=5)
                grid = wide[:, margin : margin + shape[1]] % 1009
            self.assertEqual(np.load(files[2]).tolist(), grid.tolist(), (shape, down, across))


@needs_scipy
class AddAt(Case):
    def test_sums_are_numpys_but_rounded_once(self) -> None:
        np = importlib.import_module("numpy")
        random = np.random.default_rng(2)
        files = [self.scratch() / f"{name}.npy" for name in ("target", "rows", "columns", "terms")]
        for shape, count in [((1, 1), 5001), ((37, 29), 20_011), ((300, 700), 999), ((2, 3), 0)]:
            rows, columns = (random.integers(0, extent, count) for extent in shape)
            old, terms = random.uniform(-1, 1, shape), random.uniform(-1, 1, count)
            for file, array in zip(files, (old, rows, columns, terms)):
                np.save(file, array)
            self.output_of(BUILD / "bin" / "add_at", *files)
            found, wanted = np.load(files[0]), old.copy()
            np.add.at(wanted, (rows, columns), terms)
            np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-11)
            for i, j in set(zip(rows[:50], columns[:50])):
                exact = math.fsum([old[i, j], *terms[(rows == i) & (columns == j)]])
                self.assertEqual(found[i, j], exact)


@needs_scipy
@unittest.skipUnless(setting("APPLICATIONS") == "1", "the applications were not built")
class Components(Case):
    def check(self, graph: object) -> None:
        np = importlib.import_module("numpy")
        matrix = importlib.import_module("scipy.io").mmread(graph)
        csgraph = importlib.import_module("scipy.sparse.csgraph")
        count, labels = csgraph.connected_components(matrix, directed=False)
        least_nodes = np.unique(labels, return_index=True)[1]
        saved = self.scratch() / "labels.npy"
        output = self.output_of(BUILD / "bin" / "components", graph, "--save", saved)
        self.assertEqual(np.load(saved).tolist(), least_nodes[labels].tolist())
        self.assertIn(f"Components: {count}\nLargest:    {max(np.bincount(labels))} nodes", output)

    def test_random_graphs_around_the_threshold(self) -> None:
        sparse = importlib.import_module("scipy.sparse")
        graph = self.scratch() / "graph.mtx"
        for seed, degree in enumerate([0, 0.3, 0.5, 0.6, 1, 3]):
            matrix = sparse.random(2003, 2003, degree / 2003, random_state=seed)
            importlib.import_module("scipy.io").mmwrite(graph, matrix)
            self.check(graph)

    @unittest.skipUnless((DATA / "matrices").is_dir(), "no samples; set SKEPU_TEST_DATA")
    def test_real_matrices(self) -> None:
        for name in ("1138_bus.mtx", "ani1.mtx"):
            self.check(DATA / "matrices" / name)
