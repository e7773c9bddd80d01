"""Without SKEPU_CHECKED, a check and a proxy's range check leave no trace in the generated code."""

from support import HOST_COMMAND, NVCC_COMMAND, Case, needs_nvcc

PROGRAM = """
#include <skepu/skepu.hpp>
#ifdef BARE
#define CHECK(condition)
#define VEC(v, i) v.data[i]
#define MAT(m, i, j) m.data[i * m.cols + j]
#else
#define CHECK(condition) SKEPU_CHECK(condition)
#define VEC(v, i) v(i)
#define MAT(m, i, j) m(i, j)
#endif

void use(skepu::Vector<float>& out, const skepu::Vector<std::size_t>& in,
         const skepu::Vector<float>& vector, const skepu::Matrix<float>& matrix, float limit) {
  skepu::Map(SKEPU_LAMBDA((std::size_t i, const skepu::Vec<float>& v, const skepu::Mat<float>& m) {
    CHECK(v(i) < limit);
    return VEC(v, i) * MAT(m, i, i);
  }))(out, in, vector, matrix);
}
"""


class ChecksOffCase(Case):
    def instructions(self, *command: str) -> list[str]:
        source = self.scratch() / "program.cpp"
        source.write_text(PROGRAM)
        self.output_of(*command, "-O3", source.name, "-o", "code", cwd=source.parent)
        lines = [line.split() for line in (source.parent / "code").read_text().splitlines()]
        # Labels and registers are numbered in the order in which the compiler met things.
        return [words[0] for words in lines if words and words[0][0].isalpha() and len(words) > 1]

    def check(self, *command: str) -> None:
        bare = self.instructions(*command, "-DBARE")
        self.assertGreater(len(bare), 20)
        self.assertEqual(self.instructions(*command), bare)
        self.assertGreater(len(self.instructions(*command, "-DSKEPU_CHECKED")), len(bare))


class UnderHostCompiler(ChecksOffCase):
    def test_the_code_is_that_of_bare_pointers(self) -> None:
        self.check(*HOST_COMMAND, "-S")


@needs_nvcc
class UnderNvcc(ChecksOffCase):
    def test_the_kernel_is_that_of_bare_pointers(self) -> None:
        self.check(*NVCC_COMMAND, "--ptx")
