"""A default build has vector instructions for the functions that the manual says it has."""

import platform
import re

from support import HOST_COMMAND, Case, run

FLAGS = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-S", "-o", "-"]

# Each skeleton's function has an instruction that no other has.
PROGRAM = """
#include <skepu/portable.hpp>
#include <skepu/skepu.hpp>
namespace portable = skepu::portable;
float call(skepu::Vector<float>& a, skepu::Vector<double>& b) {
  skepu::Map([](float x) { return x > 0 ? std::sqrt(x) : x * x; })(a, a);
  skepu::Map([](double x) {
    for (int k = 0; k < 100; ++k) x = 1 / (x + 1);
    return x;
  })(b, b);
  skepu::MapOverlap([](skepu::Region1D<double> r) { return std::sqrt(r(-1) + r(1)); })(b, b);
  return skepu::MapReduce(
      [](float x) { return portable::sin(portable::exp(x)) / portable::log(x); },
      std::plus<float>())(a);
}
"""


class Vectors(Case):
    def test_branches_roots_loops_and_portable_functions_vectorise(self) -> None:
        if platform.machine() != "x86_64":
            self.skipTest("the instruction sets are those of x86-64")
        if "clang" in run(HOST_COMMAND[0], "--version").stdout:
            self.skipTest("Clang vectorises neither a loop round another, nor portable::sin")
        source = self.scratch() / "program.cpp"
        source.write_text(PROGRAM)
        code = self.output_of(*HOST_COMMAND, *FLAGS, source)
        used = set(re.findall(r"\t(v\w+)\t.*%([yz])mm", code))
        for instruction in ["vsqrtps", "vdivpd", "vsqrtpd", "vdivps"]:
            self.assertLessEqual({(instruction, "y"), (instruction, "z")}, used)
        self.assertIn("_ZGVdN8v_skepu_sinf", code)
        self.assertIn("_ZGVeN16v_skepu_sinf", code)
