"""Whole programs under mpiexec: how they start, how they end, and that they give the same bits."""

import json
import os
import re
import subprocess
import unittest

from support import BUILD, HAS_OPENMP, Case, needs_png, run, setting

BIN = BUILD / "bin"
MPIEXEC = setting("MPIEXEC")
JOB = BIN / "rank_job"

needs_mpi = unittest.skipUnless(MPIEXEC, "this build has no MPI; pass --mpi")


def on_ranks(ranks: int, *command: object) -> tuple[object, ...]:
    """A job that hangs ends with status 124."""
    return ("timeout", "-k", 10, 120, MPIEXEC, "-n", ranks, *command)


@needs_mpi
class Lives(Case):
    def lines_of(self, ranks: int, program: str, **variables: str) -> list[str]:
        """Of a job that must succeed in silence. Ranks print in any order."""
        done = run(*on_ranks(ranks, JOB, program), cwd=BUILD, **variables)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return sorted(done.stdout.splitlines())

    def errors_of(self, ranks: int, program: str) -> str:
        done = run(*on_ranks(ranks, JOB, program))
        self.assertNotIn(done.returncode, (0, 124, 137), done.stderr)
        return done.stderr

    def test_starts_lazily_and_globals_outlive_it(self) -> None:
        for ranks in (1, 2, 5):
            self.assertEqual(self.lines_of(ranks, "lazily"), [f"4950 on {ranks}"])

    def test_runs_without_a_launcher(self) -> None:
        self.assertEqual(self.output_of(JOB, "lazily"), "4950 on 1\n")

    def test_runs_alone_in_an_interactive_shell_of_slurm(self) -> None:
        shell = {"JOBID": "7", "STEP_ID": "0", "STEP_NUM_TASKS": "1", "NODELIST": "node"}
        variables = {f"SLURM_{name}": value for name, value in shell.items()}
        self.assertEqual(self.output_of(JOB, "lazily", cwd=BUILD, **variables), "4950 on 1\n")

    def test_the_profile_says_how_device_data_travelled(self) -> None:
        for aware, path in [("0", "staged through the host"), ("1", "device memory directly")]:
            done = run(
                *on_ranks(2, JOB, "lazily"),
                SKEPU_PROFILE="1",
                SKEPU_BACKEND="cuda",
                SKEPU_EMULATED_DEVICES="1",
                SKEPU_CUDA_AWARE_MPI=aware,
            )
            self.assertEqual(done.stderr.count(path), 1, done.stderr)

    def test_ranks_may_be_told_to_ignore_each_other(self) -> None:
        self.assertEqual(self.lines_of(2, "lazily", SKEPU_USE_MPI="0"), ["4950 on 1"] * 2)

    def test_program_may_start_and_end_mpi(self) -> None:
        self.assertEqual(self.lines_of(3, "by-itself"), ["4950 on 3", *["9900"] * 3])

    def test_thread_level_is_checked(self) -> None:
        done = run(*on_ranks(2, JOB, "one-thread"))
        self.assertEqual((done.returncode, done.stdout), (0, "4950 on 2\n1 thread\n"))
        self.assertEqual(done.stderr.count("Call MPI_Init_thread with MPI_THREAD_FUNNELED"), 1)

    def test_each_communicator_is_a_job(self) -> None:
        self.assertEqual(self.lines_of(5, "halves"), ["45 on 2", "4950 on 3"])

    def test_late_communicator_is_refused(self) -> None:
        self.assertIn("already has a communicator", self.errors_of(2, "late-communicator"))

    def test_only_the_main_thread_joins(self) -> None:
        first, *refusals = self.lines_of(2, "another-thread")
        self.assertEqual(first, "4950 on 2")
        self.assertEqual(["only the main thread" in line for line in refusals], [True, True])

    def test_rank_that_leaves_is_named(self) -> None:
        self.assertIn("rank 1 is at the end of its program", self.errors_of(3, "leaving"))
        self.assertIn("rank 0 is at the end of its program", self.errors_of(3, "exiting"))

    def test_uncaught_exception_ends_the_job_with_its_message(self) -> None:
        self.assertIn("rank 1 gives up", self.errors_of(3, "throwing"))

    def test_pointer_to_another_ranks_element_stops_the_job(self) -> None:
        for variables in ({}, {"SKEPU_BACKEND": "cuda", "SKEPU_EMULATED_DEVICES": "1"}):
            done = run(*on_ranks(2, JOB, "kept-pointer"), cwd=BUILD, **variables)
            self.assertNotIn(done.returncode, (0, 124, 137), done.stderr)
            self.assertEqual(done.stdout, "4950 on 2\n")
            self.assertRegex(done.stderr, r"used a pointer.*rank 0 lacks elements.*flush\(\)")

    def check_fault(self, **variables: str) -> None:
        done = run(*on_ranks(2, JOB, "faulting"), cwd=BUILD, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(sorted(done.stdout.splitlines()), ["4950 on 2"] * 2 + ["DeviceError"] * 2)

    def test_fault_of_one_emulated_device_reaches_all(self) -> None:
        self.check_fault(SKEPU_EMULATED_DEVICES="1")

    def test_fault_of_one_ranks_kernel_reaches_all(self) -> None:
        self.need_gpu()
        self.check_fault()

    def test_all_ranks_get_the_standard_input(self) -> None:
        done = subprocess.run(
            [str(word) for word in on_ranks(3, JOB, "input")],
            input="plate 3 7 8 9\n",
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual(done.stdout, "plate 9 end\n" * 3)

    @unittest.skipUnless(HAS_OPENMP, "this build has no OpenMP back end")
    def test_ranks_share_out_the_cores(self) -> None:
        each = max(len(os.sched_getaffinity(0)) // 2, 1)
        expected = os.environ.get("OMP_NUM_THREADS", str(each))
        self.assertEqual(self.lines_of(2, "threads"), [expected] * 2)
        self.assertEqual(self.lines_of(2, "threads", OMP_NUM_THREADS="7"), ["7"] * 2)

    def test_one_profile_and_a_trace_for_each_rank(self) -> None:
        folder = self.scratch()
        trace = str(folder / "run.json")
        done = run(*on_ranks(3, JOB, "lazily"), SKEPU_PROFILE="1", SKEPU_TRACE=trace)
        self.assertEqual(done.stderr.count("skepu profile"), 1)
        self.assertRegex(done.stderr, r"rank 0 of 3.*sent 0 bytes in 0 messages.* 5 status exch")
        traces = sorted(folder.iterdir())
        self.assertEqual([path.name for path in traces], [f"run.rank{r}.json" for r in range(3)])
        for path in traces:
            self.assertIn("Reduce (job.cpp", json.dumps(json.loads(path.read_text("utf-8"))))


@needs_mpi
class SameBits(Case):
    def jobs(self) -> list[tuple[int, dict[str, str]]]:
        emulated = {"SKEPU_BACKEND": "cuda", "SKEPU_EMULATED_DEVICES": "2"}
        return [(1, {}), (2, {}), (3, emulated), (5, {})]

    @unittest.skipUnless(setting("APPLICATIONS") == "1", "the applications were not built")
    def test_applications(self) -> None:
        saved = self.scratch() / "x.npy"

        def outcome(*command: object, **variables: str) -> tuple[str, bytes]:
            text = self.output_of(*command, "--save", saved, cwd=BUILD, **variables)
            return re.sub(r"(Back end|Time):.*\n", "", text), saved.read_bytes()

        for name in ("cg", "components", "pagerank"):
            alone = outcome(BIN / name, SKEPU_BACKEND="cpu")
            self.assertIn("Hash", alone[0])
            for ranks, variables in self.jobs():
                with self.subTest(name=name, ranks=ranks):
                    saved.unlink()
                    self.assertEqual(outcome(*on_ranks(ranks, BIN / name), **variables), alone)

    @unittest.skipUnless(setting("APPLICATIONS") == "1", "the applications were not built")
    def test_particles_and_nas_benchmarks(self) -> None:
        lines = ["two_stream --cells 17 --per-cell 4", "npb ep", "npb cg", "npb mg", "npb is"]
        for name, *arguments in map(str.split, lines):
            command = [BIN / name, *arguments]
            alone = re.findall("Hash: .*", self.output_of(*command, SKEPU_BACKEND="cpu"))
            self.assertEqual(len(alone), 1)
            variables = self.jobs()[0][1]
            text = self.output_of(*on_ranks(4, *command), cwd=BUILD, **variables)
            self.assertEqual(re.findall("Hash: .*", text), alone, command)

    @needs_png
    def test_pictures(self) -> None:
        picture = self.scratch() / "picture.png"
        for name in ("heat", "edges", "mandelbrot"):
            self.output_of(BIN / name, picture, SKEPU_BACKEND="cpu")
            alone = picture.read_bytes()
            for ranks, variables in self.jobs():
                with self.subTest(name=name, ranks=ranks):
                    picture.unlink()
                    job = on_ranks(ranks, BIN / name, picture)
                    text = self.output_of(*job, cwd=BUILD, **variables)
                    self.assertEqual(text.count("Wrote"), 1)
                    self.assertEqual(picture.read_bytes(), alone)


class SameBitsOnGpu(SameBits):
    def jobs(self) -> list[tuple[int, dict[str, str]]]:
        return [(2, {"SKEPU_BACKEND": "cuda"})]

    def setUp(self) -> None:
        self.need_gpu()
