#!/usr/bin/env python3
"""Draws the ratios that have a target, from the programs' --benchmark_out files. Needs matplotlib.

usage: plot.py <picture.svg> <results.json>...
"""

import json
import posixpath
import sys
from pathlib import Path

# A row is the benchmarks that begin alike and have one peer and one target.
Row = tuple[str, str, float]


def ratios_in(files: list[Path]) -> dict[Row, list[float]]:
    """Each row is named by the path that its benchmarks' names have in common."""
    rows: dict[Row, dict[str, float]] = {}
    for file in files:
        for run in json.loads(file.read_text(encoding="utf-8"))["benchmarks"]:
            if "ratio" not in run or run["target"] == 0:
                continue
            name = run["name"].split("/iterations")[0]
            parts = name.split("/")
            start = "/".join(parts[:2] if parts[0] in ("gpu", "cpu") else parts[:1])
            row = (start, run["label"], round(run["target"], 2))
            rows.setdefault(row, {})[name] = run["ratio"]
    return {
        (posixpath.commonpath(list(ratios)), peer, target): list(ratios.values())
        for (_, peer, target), ratios in rows.items()
    }


def draw(rows: dict[Row, list[float]], picture: Path) -> None:
    from matplotlib import pyplot  # type: ignore[import-not-found,unused-ignore]

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "skepu", "font.size": 8})
    figure, axes = pyplot.subplots(figsize=(8, 0.8 + 0.17 * len(rows)), layout="constrained")
    points = [(ratio, y, row[2]) for y, row in enumerate(rows) for ratio in rows[row]]
    axes.plot([row[2] for row in rows], range(len(rows)), "|k", markersize=9, label="Target")
    for label, style, misses in ("Met", "o", False), ("Missed", "X", True):
        chosen = [(ratio, y) for ratio, y, target in points if (ratio > target) == misses]
        axes.plot([x for x, _ in chosen], [y for _, y in chosen], style, markersize=4, label=label)
    axes.set_yticks(range(len(rows)), [f"{name} : {peer}" for name, peer, _ in rows])
    axes.set_ylim(len(rows), -1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Our time over the peer's")
    axes.grid(linewidth=0.3)
    axes.legend()
    figure.savefig(picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    draw(ratios_in([Path(name) for name in sys.argv[2:]]), Path(sys.argv[1]))
