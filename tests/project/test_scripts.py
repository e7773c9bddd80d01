"""The scripts refuse bad arguments before they build anything, and count every skip."""

import json
import os
import sys

from support import ROOT, Case, run

SCRIPTS = ROOT / "scripts"
SUMMARY = SCRIPTS / "lib/summary.py"

JUNIT = """<testsuite>
  <testcase name="old" status="run"><system-out>a.cpp:1: Skipped\nno GPU\n</system-out></testcase>
  <testcase name="new" status="run"><system-out/></testcase>
  <testcase name="single" status="run"><system-out/></testcase>
  <testcase name="absent" status="notrun"><system-out>no Python\n</system-out></testcase>
</testsuite>"""


class Arguments(Case):
    def test_help_works_from_any_folder(self) -> None:
        for name in ["demo", "lint", "test"]:
            output = self.output_of(SCRIPTS / name, "--help", cwd=self.scratch())
            self.assertIn(f"usage: scripts/{name}", output)

    def test_bad_arguments_are_named(self) -> None:
        for name, *arguments in [
            ("demo", "--fast"),
            ("demo", "a.png", "b.png", "c.png"),
            ("lint", "spelling"),
            ("test", "--large", "--gpus"),
            ("test", "--only"),
        ]:
            with self.subTest(name=name, arguments=arguments):
                done = run(SCRIPTS / name, *arguments)
                self.assertEqual(done.returncode, 1)
                self.assertIn(arguments[-1], done.stderr)

    def test_a_gpu_run_fails_without_a_gpu(self) -> None:
        stand_in = self.scratch() / "nvidia-smi"
        stand_in.write_text("#!/bin/sh\necho No devices found.\n")
        stand_in.chmod(0o755)
        done = run(SCRIPTS / "test", "--gpu", PATH=f"{stand_in.parent}:{os.environ['PATH']}")
        self.assertEqual(done.returncode, 1)
        self.assertIn("finds no GPU", done.stderr)


class Summary(Case):
    def test_skips_are_counted_by_reason(self) -> None:
        folder = self.scratch()
        (folder / "ctest.xml").write_text(JUNIT)
        for name, details in [("old", {}), ("new", {"skipped": [{"message": "a.cpp:1\nno GPU"}]})]:
            cases = [{"result": "COMPLETED"}, {"result": "SKIPPED", **details}]
            (folder / f"{name}.json").write_text(json.dumps({"testsuites": [{"testsuite": cases}]}))
        self.assertEqual(
            self.output_of(sys.executable, SUMMARY, folder),
            "\nTest cases: 3 ran, 3 skipped\n     2  no GPU\n     1  no Python\n",
        )

    def test_a_run_of_nothing_fails(self) -> None:
        done = run(sys.executable, SUMMARY, self.scratch())
        self.assertEqual((done.returncode, done.stdout), (1, "\nTest cases: 0 ran, 0 skipped\n"))
