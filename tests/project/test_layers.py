"""Includes point down only, and the main header stays light."""

import re

from sources import includes_of, read_sources
from support import Case

# From the lowest up. Each may include those before it, but not one that stands in the same set.
LAYERS = [
    {"core"},
    {"runtime"},
    {"device"},
    {"cluster"},
    {"memory", "host", "cuda"},
    {"containers", "tune"},
    {"io", "exec/call"},
    {"exec/select"},
    {"exec/schedule"},
    {"exec/ranks"},
    {"exec"},  # The driver.
    {"exec/combine", "tune/calls", "bind"},
    {"patterns"},
    {"skeletons"},
    {"skepu.hpp"},
    {"lib"},
    {"algorithms.hpp", "portable.hpp"},
    {"compat", "src"},  # include/skepu/src/ holds SkePU's name for the timer.
]
BELOW = {layer: set().union(*LAYERS[:i]) for i, level in enumerate(LAYERS) for layer in level}
for layer in BELOW:
    if layer not in ("bind", "patterns"):  # Only these name a kernel.
        BELOW[layer] -= {"cuda"}
    if layer.startswith(("exec", "tune")):  # The engine knows buffers, and no element type.
        BELOW[layer] -= {"containers", "io"}

# What only the driver may ask about other ranks.
RANKS = re.compile(r"\b(isCollective\w*|rankInfo|Collective|runOverRanks|Exchange)\b")
HEAVY = re.compile(r"(cub|thrust|nlohmann|fmt)/.*|\w*intrin\.h|ranges|mutex|algorithm")


def layer_of(path: str) -> str:
    parts = re.sub(r"^(include/skepu|src|skepu)/", "", path).split("/")
    is_split = parts[0] in ("exec", "tune") and len(parts) > 2
    return "/".join(parts[:2]) if is_split else parts[0]


def upward_includes(sources: dict[str, str]) -> list[str]:
    ours = {re.sub(r"^(include/skepu/compat|include|src)/", "", path) for path in sources}
    found = []
    for path, text in sources.items():
        layer = layer_of(path)
        if layer not in BELOW:
            found.append(f"{path} is in no layer")
            continue
        for name in includes_of(text):
            is_ours = name in ours or name.startswith("skepu/")
            if ".." in name or (is_ours and layer_of(name) not in BELOW[layer] | {layer}):
                found.append(f"{path} includes {name}")
    return found


def heavy_includes(sources: dict[str, str]) -> list[str]:
    """The costly headers that skepu.hpp, or any of ours that it reaches, names itself."""
    reached = ["include/skepu/skepu.hpp"]
    found = []
    for path in reached:
        for name in includes_of(sources[path]):
            if HEAVY.fullmatch(name):
                found.append(f"{path} includes {name}")
            elif name.startswith("skepu/") and f"include/{name}" not in reached:
                reached.append(f"include/{name}")
    return found


class Sources(Case):
    def test_includes_point_down(self) -> None:
        sources = read_sources("include", "src")
        self.assertLessEqual(set(BELOW), {layer_of(path) for path in sources})
        self.assertEqual(upward_includes(sources), [])

    def test_no_pattern_talks_to_other_ranks(self) -> None:
        for path, text in read_sources("include", "src").items():
            if layer_of(path) in ("patterns", "skeletons"):
                self.assertIsNone(RANKS.search(text), path)

    def test_main_header_is_light(self) -> None:
        self.assertEqual(heavy_includes(read_sources("include")), [])


class PlantedSamples(Case):
    def test_upward_and_sideways_includes_are_found(self) -> None:
        sources = read_sources("include", "src")
        for path, name in [
            ("include/skepu/core/x.hpp", "skepu/runtime/log.hpp"),
            ("include/skepu/host/x.hpp", "skepu/containers/vector.hpp"),
            ("include/skepu/cuda/x.cuh", "skepu/host/fold.hpp"),
            ("include/skepu/containers/x.hpp", "skepu/cuda/launch.cuh"),
            ("include/skepu/exec/x.hpp", "skepu/skepu.hpp"),
            ("include/skepu/exec/x.hpp", "../skeletons/map.hpp"),
            ("src/device/cuda/x.cpp", "memory/copies.hpp"),
            ("src/runtime/x.cpp", "device/device.hpp"),
            ("src/exec/schedule/x.cpp", "exec/ranks/rank_call.hpp"),
            ("src/exec/x.cpp", "skepu/patterns/scan.hpp"),
            ("src/exec/combine/x.cpp", "skepu/containers/vector.hpp"),
            ("src/tune/x.cpp", "tune/calls/call_trial.hpp"),
            ("include/skepu/bind/x.hpp", "skepu/patterns/launch.hpp"),
            ("src/memory/x.cpp", "skepu"),
        ]:
            with self.subTest(path=path, name=name):
                found = upward_includes({**sources, path: f'#include "{name}"\n'})
                self.assertIn(f"{path} includes {name}", found)

    def test_a_new_folder_must_be_given_a_layer(self) -> None:
        self.assertEqual(upward_includes({"src/new/x.cpp": ""}), ["src/new/x.cpp is in no layer"])

    def test_a_heavy_header_is_found_at_depth(self) -> None:
        sources = {
            "include/skepu/skepu.hpp": '#include "skepu/core/x.hpp"\n',
            "include/skepu/core/x.hpp": "#include <vector>\n#  include <cub/cub.cuh>\n",
        }
        self.assertEqual(heavy_includes(sources), ["include/skepu/core/x.hpp includes cub/cub.cuh"])
