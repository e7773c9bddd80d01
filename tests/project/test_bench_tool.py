"""skepu-bench measures what it is asked to, sums it up rightly, and refuses bad requests early."""

import csv
import json
import os
import re
import statistics
import unittest
from itertools import product
from typing import Any
from xml.etree import ElementTree

from support import BUILD, HAS_OPENMP, Case, run, setting

TOOL = BUILD / "bin/skepu-bench"
WORKLOADS = [
    "triad",
    "sum",
    "dot",
    "row-sums",
    "scan",
    "stencil",
    "poly",
    "poly-sum",
    "black-scholes",
]
SITUATIONS = ["resident", "host", "device"]
HOST = ["cpu", "openmp"] if HAS_OPENMP else ["cpu"]
DEVICES = ["cuda", "cuda-all"]
FIXED = [*HOST, *DEVICES, "hybrid"]
TINY = ["--workload", "sum", "--backend", "cpu", "--situation", "resident", "--size", "100"]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

Json = dict[str, Any]


def fastest(report: Json, case: Json, backends: list[str], time: str = "seconds") -> float:
    """The least time of these back ends for the workload, situation and size of `case`."""
    return min(
        float(result[time])
        for result in report["results"]
        if result["backend"] in backends
        and all(result[key] == case[key] for key in ["workload", "situation", "size"])
    )


@unittest.skipUnless(setting("TOOL") == "1", "skepu-bench was not built")
class Tool(Case):
    def measure(self, *flags: object, **variables: str) -> tuple[Json, str]:
        file = self.scratch() / "report.json"
        text = self.output_of(TOOL, "--quick", "--json", file, *flags, cwd=BUILD, **variables)
        return json.loads(file.read_text(encoding="utf-8")), text


class Measuring(Tool):
    def test_a_sweep_on_emulated_devices(self) -> None:
        sizes = [1, 1001, 3072]
        flags = ["--size", "3k,2^0,1001", "--call-limit", 1000]
        report, text = self.measure(*flags, SKEPU_EMULATED_DEVICES="2", SKEPU_CACHE_SIZE="8K")
        self.assertCountEqual(
            [(r["workload"], r["situation"], r["size"], r["backend"]) for r in report["results"]],
            product(WORKLOADS, SITUATIONS, sizes, [*FIXED, "auto", "tuned"]),
        )
        for result in report["results"]:
            self.assertEqual(result["status"], "measured", result)
            self.assertTrue(0 < result["fastest"] <= result["seconds"] <= result["slowest"], result)
        self.assertTrue(report["machine"]["emulated"])
        self.assertIn("emulated", text)
        self.check_crossovers(report, sizes)
        self.check_bandwidths(report)
        self.check_nearness(report, text)

    def check_crossovers(self, report: Json, sizes: list[int]) -> None:
        groups = {"cpu": ["cpu"], "openmp": ["openmp"], "host": HOST, "devices": DEVICES}
        self.assertEqual(len(report["crossovers"]), len(WORKLOADS) * (3 + HAS_OPENMP))
        for crossover in report["crossovers"]:
            wins = [
                fastest(report, {**crossover, "size": size}, groups[crossover["winner"]])
                < fastest(report, {**crossover, "size": size}, groups[crossover["loser"]])
                for size in sizes
            ]
            expected = next((size for i, size in enumerate(sizes) if all(wins[i:])), None)
            self.assertEqual(crossover["from_size"], expected, crossover)

    def check_bandwidths(self, report: Json) -> None:
        floats = {"triad": 3 * 3072, "sum": 3072, "dot": 2 * 3072, "row-sums": 3072 + 4}
        floats["scan"] = floats["stencil"] = 2 * 3072
        peaks = {peak["backend"]: peak["bytes_per_second"] for peak in report["peaks"]}
        self.assertEqual(len(report["bandwidths"]), len(floats) * len(HOST + DEVICES))
        for entry in report["bandwidths"]:
            backend = entry["backend"]
            seconds = fastest(report, {**entry, "situation": "resident"}, [backend])
            peak = max(peaks[name] for name in (HOST if backend in HOST else [backend]))
            share = 4 * floats[entry["workload"]] / seconds / peak
            if 4 * floats[entry["workload"]] >= 2 * 8192:
                self.assertAlmostEqual(entry["share_of_peak"], share)
            else:
                self.assertIsNone(entry["share_of_peak"])

    def check_nearness(self, report: Json, text: str) -> None:
        self.assertEqual(len(report["nearness"]), 2 * (3 * (len(WORKLOADS) + 1) + 1))
        for entry in report["nearness"]:
            ratios = {
                (r["workload"], r["situation"], r["size"]): r["seconds"] / fastest(report, r, FIXED)
                for r in report["results"]
                if all(entry[key] in (None, r[key]) for key in ["backend", "workload", "situation"])
            }
            mean, at = statistics.geometric_mean(ratios.values()), entry["worst_at"]
            self.assertEqual(entry["cases"], len(ratios))
            self.assertAlmostEqual(entry["geometric_mean"], mean)
            self.assertEqual(entry["worst"], max(ratios.values()))
            self.assertEqual(entry["worst"], ratios[at["workload"], at["situation"], at["size"]])
            self.assertRegex(text, rf" {mean:.3f} +{entry['worst']:.2f} ")
            first = [
                r["first_100_calls"] / fastest(report, r, FIXED, "first_100_calls")
                for r in report["results"]
                if r["backend"] == entry["backend"]
                and (r["workload"], r["situation"], r["size"]) in ratios
            ]
            self.assertEqual(entry["first_100_calls"]["worst"], max(first))

    def test_the_page_opens_with_its_conclusion_and_its_plots(self) -> None:
        file = self.scratch() / "r.html"
        flags = ["-w", "poly", "-b", "cpu,cuda,auto", "-s", "9,99", "--html", file]
        report, _ = self.measure(*flags, SKEPU_EMULATED_DEVICES="1")
        html = file.read_text(encoding="utf-8")
        page = ElementTree.fromstring(re.sub("<meta.*>", "", html))
        size = report["crossovers"][0]["from_size"]
        verdict = f"faster than the CPU from {size} elements" if size else "no faster than the CPU"
        mean = report["nearness"][-1]["geometric_mean"]
        self.assertRegex(
            page.findtext("body/p[@class='conclusion']", ""),
            rf"\AWhen the data stays .* device is {verdict}.*; Auto takes {mean:.2f} times .*\.\Z",
        )
        self.assertLess(html.index("<svg"), html.index("<table"))
        self.assertLess(html.rindex("<svg"), html.index("Crossovers"))

    def test_a_sweep_on_a_gpu(self) -> None:
        self.need_gpu()
        report, text = self.measure("--size", "1001,300001", "--call-limit", 1000)
        self.assertFalse(report["machine"]["emulated"])
        self.assertNotIn("emulated", text)
        on_gpu = [(r["status"], r["ran_on"]) for r in report["results"] if r["backend"] == "cuda"]
        self.assertEqual(on_gpu, [("measured", "cuda:1")] * len(WORKLOADS) * 3 * 2)

    def test_the_sweep_avoids_powers_of_two(self) -> None:
        report, _ = self.measure(*TINY[:-2], "--min-size", 16, "--max-size", "2^8", "--step", 2)
        self.assertEqual([result["size"] for result in report["results"]], [21, 41, 83, 167])

    def test_a_call_over_the_limit_gets_no_figure(self) -> None:
        # 2^20 polynomials are half a billion operations, which no core does in a millisecond.
        flags = ["-w", "poly-sum", "-b", "cpu", "--situation", "host", "--call-limit", 1e-6]
        report, text = self.measure(*flags, "--size", "10,2^25")
        small, large = report["results"]
        self.assertEqual(small["status"], "measured")
        self.assertEqual((large["status"], large["seconds"]), ("not measured", None))
        self.assertIn("not measured", text)

    def test_the_environment_does_not_steer_auto(self) -> None:
        plans = self.scratch() / "plans.json"
        plans.write_text("no plan")
        report, _ = self.measure(
            *["-w", "sum", "-b", "auto,tuned", "--situation", "host", "-s", 5],
            SKEPU_EMULATED_DEVICES="1",
            SKEPU_BACKEND="cuda",
            SKEPU_PLANS=str(plans),
        )
        self.assertEqual([result["ran_on"] for result in report["results"]], ["cpu", "cpu"])
        self.assertEqual(plans.read_text(), "no plan")

    def test_a_wrong_result_fails_the_run_and_gets_no_time(self) -> None:
        file = self.scratch() / "report.json"
        flags = ["-b", "cpu,auto", "--situation", "host", "-s", "500,501", "--json", file]
        done = run(BUILD / "bin/bench_tool_with_a_flaw", *flags)
        self.assertEqual(done.returncode, 1)
        self.assertIn("wrong result: spoiled of 501 on cpu, host: element 500 is", done.stderr)
        self.assertEqual(
            [(r["status"], r["seconds"] is None) for r in json.loads(file.read_text())["results"]],
            [("measured", False)] * 2 + [("wrong", True)] * 2,
        )


class Files(Tool):
    def test_labels_stay_text_and_emulation_is_marked(self) -> None:
        folder = self.scratch()
        start = '=1+1,"</title><script>&é\n\x1b'
        report, text = self.measure(
            *[*TINY, "--label", start + os.fsdecode(b"\xff"), "--svg", folder / "plots"],
            *["--csv", folder / "r.csv", "--html", folder / "r.html"],
            SKEPU_EMULATED_DEVICES="1",
        )
        self.assertEqual(report["label"], start + "\ufffd")
        self.assertNotIn("\x1b", text)

        with (folder / "r.csv").open(encoding="utf-8", newline="") as file:
            (row,) = csv.DictReader(file)
        self.assertEqual((row["label"], row["emulated"]), (f"'{start}\ufffd", "true"))
        self.assertEqual(float(row["seconds"]), report["results"][0]["seconds"])

        html = (folder / "r.html").read_text(encoding="utf-8")
        page = ElementTree.fromstring(re.sub("<meta.*>", "", html))
        self.assertEqual(page.findtext("body/h1"), f"{start[:-2]}  \ufffd")
        self.assertIn("emulated", page.findtext("body/p[@class='warning']", ""))
        self.assertNotRegex(html, r"<script|<link|src=|href=|url\(")

        plot = (folder / "plots/sum-resident.svg").read_text(encoding="utf-8")
        self.assertIn(plot, html)
        self.assertIn("EMULATED", plot)
        self.assertEqual(len(ElementTree.fromstring(plot).findall("{*}circle")), 1)

    def test_a_link_is_written_through(self) -> None:
        link = self.scratch() / "link.csv"
        link.symlink_to("real.csv")
        self.output_of(TOOL, *TINY, "--csv", link)
        self.assertTrue(link.is_symlink())
        self.assertIn("sum,resident,100,400,cpu,measured", link.with_name("real.csv").read_text())

    def test_the_standard_output_is_added_to(self) -> None:
        log = self.scratch() / "log"
        log.write_text("before\n")
        done = run("sh", "-c", '"$@" >> "$0"', log, TOOL, *TINY, "--csv", "/dev/stdout")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(log.read_text(), r"(?s)\Abefore\n.*sum,resident,100,400,cpu,measured")

    def test_a_failed_write_spares_the_other_files(self) -> None:
        file = self.scratch() / "r.csv"
        done = run(TOOL, *TINY, "--json", "/dev/full", "--csv", file)
        self.assertEqual(done.returncode, 2)
        self.assertIn("No space left", done.stderr)
        self.assertIn("measured", file.read_text())


class Requests(Tool):
    def test_bad_ones_are_named_and_change_nothing(self) -> None:
        folder = self.scratch()
        old = folder / "old.json"
        old.write_text("old")
        for *flags, expected in [
            ("--fast", "--fast"),
            ("--workload", "sum,summ", '"summ" is unknown. Choose from triad, sum'),
            ("--backend", "cuda", "cuda is unavailable: "),
            ("--situation", "device", "device is unavailable: "),
            *[("--size", size, f'"{size}" is no size') for size in ["0", "2^99", "1.5M", "4MB"]],
            ("--size", "2^40", "do not fit"),
            ("--size", "9", "--step", "2", "excludes"),
            ("--min-size", "100", "--max-size", "50", "between 100 and 50"),
            ("--step", "1", "--step: 1 is out of range"),
            ("--call-limit", "nan", "--call-limit: nan"),
            ("--csv", "", "--csv: the value is empty"),
            ("--csv", "absent/r.csv", 'cannot save "absent/r.csv"'),
            ("--svg", "plots", "--html", ".", "Is a directory"),
            ("--svg", "old.json", "--svg: cannot save"),
            ("--csv", "./old.json", "is also the file of --json"),
            ("info", "info takes no flags"),
        ]:
            with self.subTest(flags):
                done = run(TOOL, "--json", old, *flags, cwd=folder, **NO_GPU)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertRegex(done.stderr, rf"\Askepu-bench: .*{re.escape(expected)}.*\n\Z")
                self.assertEqual((list(folder.iterdir()), old.read_text()), ([old], "old"))

    def test_an_error_of_the_library_is_one_line(self) -> None:
        done = run(TOOL, "info", SKEPU_EMULATED_DEVICES="many")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, r"\Askepu-bench: .*SKEPU_EMULATED_DEVICES.*many.*\n\Z")

    def test_info_says_why_a_back_end_is_missing(self) -> None:
        without = self.output_of(TOOL, "info", cwd=BUILD, **NO_GPU)
        self.assertRegex(without, r"cuda +one device +missing: \w+")
        emulated = self.output_of(TOOL, "info", SKEPU_EMULATED_DEVICES="1")
        self.assertRegex(emulated, r"(?s)device 0 +emulated.*cuda +one device +available")

    @unittest.skipUnless(setting("INSTALL") == "1", "SKEPU_INSTALL is off")
    def test_the_installed_copy_runs(self) -> None:
        prefix = self.scratch()
        self.output_of(setting("CMAKE"), "--install", BUILD, "--prefix", prefix)
        self.assertIn("Every result was right", self.output_of(prefix / "bin/skepu-bench", *TINY))
