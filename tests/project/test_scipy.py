"""Stencils and `iterate` meet the edges as SciPy's ndimage does."""

import importlib
import importlib.util
import itertools
import unittest

from support import BUILD, Case

# SciPy's names for the modes, and NumPy's.
EDGES = {
    1: ("wrap", "wrap"),
    2: ("nearest", "edge"),
    3: ("constant", "constant"),
    4: ("reflect", "symmetric"),
    5: ("mirror", "reflect"),
}


@unittest.skipUnless(importlib.util.find_spec("scipy"), "SciPy is not installed")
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
