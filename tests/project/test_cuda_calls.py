"""No CUDA call goes unchecked, and the library launches kernels in one place."""

import re

from sources import code_of, read_sources
from support import Case

DEFINES_THE_CHECKS = "include/skepu/device/cuda_check.hpp"
LAUNCHER = "include/skepu/cuda/launch.cuh"

CALL = re.compile(r"(?:::\s*)?\b(cuda[A-Z]\w*)\s*(?:<[^;(){}]*>\s*)?\(")
CHECK = re.compile(r"\b(?:CudaSafeCall|CHECK_CUDA|CudaTryCall|CudaCleanupCall)\s*\(\s*\Z")
NO_STATUS = {"cudaGetErrorName", "cudaGetErrorString"}


def calls_in(code: str) -> list[re.Match[str]]:
    return [c for c in CALL.finditer(code) if c[1] not in NO_STATUS and not c[1].endswith("_t")]


def after_arguments(code: str, start: int) -> str:
    """What follows the argument list that was opened just before `start`."""
    depth = 1
    for at in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[at], 0)
        if depth == 0:
            return code[at + 1 :].lstrip()
    return ""


def unchecked_calls(text: str) -> list[str]:
    """The calls that are not the whole argument of a check, as "line: name"."""
    code = code_of(text)
    return [
        f"{len(code[: call.end()].splitlines())}: {call[1]}"
        for call in calls_in(code)
        if not CHECK.search(code, 0, call.start())
        or not after_arguments(code, call.end()).startswith(")")
    ]


def launches(text: str) -> list[str]:
    return re.findall(r"<<<|\bcu(?:da)?Launch\w*Kernel\w*", code_of(text))


def ends_in_check(text: str) -> bool:
    """Whether the block that launches runs on to a last statement `CudaCheckError();`."""
    ending = r"\bcudaLaunchKernelEx\b(?:(?!\breturn\b)[^{}])*;\s*CudaCheckError\(\);\s*\}"
    return re.search(ending, code_of(text)) is not None


class Sources(Case):
    def test_every_call_is_checked(self) -> None:
        sources = read_sources("include", "src", "tools", "bench", "examples", "doc/snippets")
        del sources[DEFINES_THE_CHECKS]
        self.assertGreater(sum(len(calls_in(code_of(text))) for text in sources.values()), 20)
        found = [f"{path}:{c}" for path, text in sources.items() for c in unchecked_calls(text)]
        self.assertEqual(found, [])

    def test_one_function_launches_and_then_checks(self) -> None:
        sources = read_sources("include", "src")
        found = {path: launches(text) for path, text in sources.items() if launches(text)}
        self.assertEqual(found, {LAUNCHER: ["cudaLaunchKernelEx"]})
        self.assertTrue(ends_in_check(sources[LAUNCHER]))


class PlantedSamples(Case):
    def test_unchecked_calls_are_found(self) -> None:
        for sample in [
            "cudaFree(p);",
            "::cudaFree (p);",
            "if (cudaFree(p) != cudaSuccess) fail();",
            "auto status = cudaFree(p); CudaSafeCall(status);",
            "CudaSafeCall(wrap(cudaFree(p)));",
            "CudaSafeCall(cudaFree(p), cudaSuccess);",
            "CudaSafeCall(cudaSetDevice(cudaFree(p)));",
            "MyCudaSafeCall(cudaFree(p));",
            "/* CudaSafeCall( */ cudaFree(p);",
            "int n = 1'000; cudaFree(p); char c = 'x';",
            'puts("//"); cudaFree<int>(p);',
        ]:
            with self.subTest(sample):
                self.assertEqual(unchecked_calls("\n" + sample), ["2: cudaFree"])

    def test_checked_calls_and_mentions_pass(self) -> None:
        for sample in [
            "CudaSafeCall(\n    cudaFree(f(p)));",
            "CHECK_CUDA(::cudaFree(p));",
            "if (CudaTryCall(cudaFree(p)) != cudaSuccess) CudaCleanupCall(cudaFree(q));",
            'log("cudaFree(p)");  // cudaFree(p)',
        ]:
            with self.subTest(sample):
                self.assertEqual(unchecked_calls(sample), [])

    def test_launches_are_found(self) -> None:
        self.assertEqual(
            launches("k<<<1, 1>>>(); cudaLaunchKernel(k);"), ["<<<", "cudaLaunchKernel"]
        )

    def test_a_launch_without_its_check_is_found(self) -> None:
        launch = "{ CudaSafeCall(cudaLaunchKernelEx(&c, k)); "
        self.assertTrue(ends_in_check(launch + "CudaCheckError(); }"))
        self.assertFalse(ends_in_check(launch + "} void f() { g(); CudaCheckError(); }"))
        self.assertFalse(ends_in_check(launch + "if (a) return; CudaCheckError(); }"))
