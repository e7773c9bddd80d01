"""skepu-mark marks what can run on a GPU, leaves the rest with a reason, and harms no file."""

import re
import subprocess
import unittest
from pathlib import Path

from support import BUILD, HOST_COMMAND, NVCC_COMMAND, ROOT, Case, run, setting

FLAGS = [f"-I{ROOT}/include", f"-I{ROOT}/include/skepu/compat"]

PRELUDE = """\
#include <complex>
#include <skepu>
using namespace skepu;
Vector<int> v(3);
Vector<float> f(3);
"""

# A line of code that makes a skeleton, with the reason that it must be given.
LEFT_ON_THE_HOST = {
    "int n; int a1(int x) { return x + n; } void b1() { Map(a1)(v, v); }": "variable n",
    "int a2(int x) { static int n; return ++n; } void b2() { Map(a2)(v, v); }": "variable n",
    "int a3(int x) { std::cout << x; return x; } void b3() { Map(a3)(v, v); }": "SKEPU_PRINTF",
    'int a4(int x) { return printf("."); } void b4() { Map(a4)(v, v); }': "SKEPU_PRINTF",
    "int h5(int); int a5(int x) { return h5(x); } void b5() { Map(a5)(v, v); }": "another file",
    "int a6(int x) { return x ? a6(x - 1) : rand(); } void b6() { Map(a6)(v, v); }": "rand",
    "int a7(int x) { return x ? a7(x - 1) : 0; } void b7() { Map(a7)(v, v); }": "calls itself",
    "float a8(float x) { return x * 0.1L; } void b8() { Map(a8)(f, f); }": "long double",
    "int a9(int x) { return std::vector<int>(x).size(); } void b9() { Map(a9)(v, v); }": "vector",
    "void c1(int (*g)(int)) { Map(g)(v, v); }": "a pointer whose value",
    "void c2(int k) { Map([&](int x) { return x + k; })(v, v); }": "k may change",
    "struct C3 { int k; void go() { Map([this](int) { return k; })(v, v); } };": "`this`",
    "struct C4 { virtual int operator()(int) const; }; void c4() { Map(C4())(v, v); }": "virtual",
    "void c5() { struct L { int operator()(int) { return 1; } }; Map(L())(v, v); }": "local",
    "float c6(float x) { return EXP(x); } void d6() { Map(c6)(f, f); }": "inside a macro",
    "DEFINE(c7) void d7() { Map(c7)(v, v); }": "declared by a macro",
    "int same(int x) { return x; } void d8() { APPLY_SAME; }": "a macro passes it",
    "float c9(float x) { return tgammaf(x); } void d9() { Map(c9)(f, f); }": "other bits",
    "void g1() { Map([](int x) { return std::complex<float>(x).real(); })(f, v); }": "complex",
    "const int t2[] = {rand()}; void g2() { Map([](int x) { return t2[x]; })(v, v); }": "t2",
    "struct K { static constexpr int t[] = {1}; }; int e3(int x) { return K::t[x]; }"
    " void g3() { Map(e3)(v, v); }": "plain const at namespace scope",
    "template <class T> int e4(T x) { return sizeof(x + x); }"
    " int g4() { Map(e4<int>)(v, v); return e4(std::string()); }": "string",
    "struct In { int k; In() : k(rand()) {} }; struct Out { In in; };"
    " void g5() { Map([](int) { Out out; return out.in.k; })(v, v); }": "rand",
    "struct D { ~D(); }; void g6() { Map([](int x) { D d; return x; })(v, v); }": "destructor",
    "void g7() { Map<1>([](int x, int (*g)(int)) { return g(x); })(v, v, same); }": "a function",
    "struct G8 { G8(int k) { Map([k](int x) { return x + k; })(v, v); } };": "under nvcc",
    "auto g9() { const int k = 2; return Map([](int x) { return x + k; })(v, v); }": "under nvcc",
}
MACROS = """\
#define EXP(x) std::exp(x)
#define DEFINE(name) int name(int x) { return x; }
#define APPLY_SAME Map(same)(v, v)
"""

# A line of code, with a part of what it must become.
MARKED = {
    "[[nodiscard]] static int a1(int x) { return x; } void b1() { Map(a1)(v, v); }": (
        "[[nodiscard]] SKEPU_FUNCTION static int a1"
    ),
    "template <class T, int N = (1 > 0)> requires std::is_integral_v<T> && (N > 0) T a2(T x)"
    " { return x; } void b2() { Map(a2<int>)(v, v); }": "(N > 0) SKEPU_FUNCTION T a2",
    "template <class T> T a3(T x) { return x; } template <> float a3(float) { return 1; }"
    " void b3() { Map(a3<int>)(v, v); a3(1.f); }": "template <> SKEPU_FUNCTION float a3",
    "struct S { int at(int) const; int operator()(int x) const { return at(x); } };"
    " int S::at(int x) const { return x; } void b4() { Map(S())(v, v); }": (
        "SKEPU_FUNCTION int at(int) const;"
    ),
    "float a5(float x) { return powf(x, 2) + ::sinf(1.); } void b5() { Map(a5)(f, f); }": (
        "skepu::portable::pow<float, float>(x, 2) + skepu::portable::sin<float>(1.)"
    ),
    "int get(Vec<int> all) { return all(0); } int a6(Vec<int>, Vec<int> all);"
    " int a6(Vec<int> none, Vec<int> all) { return get(all); } void b6() { Map(a6)(v, v, v); }": (
        "int a6(const Vec<int>&, const Vec<int>& all);"
    ),
    "void set(Vec<int> all) { all(0) = 1; } int a7(const Vec<int> all) { set(all); return 0; }"
    " void b7() { Map(a7)(f, v); }": "int a7(const Vec<int> all)",
    "int a8(const Vec<int> p, Vec<int> q, Vec<int> r) { int& x = r[0]; auto copy = q;"
    " return x = p.data[0] = ++copy(0); } void b8() { Map(a8)(f, v, v, v); }": (
        "int a8(const Vec<int> p, Vec<int> q, Vec<int> r)"
    ),
    "struct Z { int k; Z() : k(3) {} }; struct W { Z z[2]; };"
    " void b9() { Map([](int) { W w; return w.z[1].k; })(v, v); }": "SKEPU_FUNCTION Z()",
    "struct Sum { int k; Sum& operator+=(Sum s) { k += s.k; return *this; } };"
    " void c1(Matrix<Sum>& m) { MapPairs([](int a, int) { return Sum{a}; })(m, v, v); }": (
        "SKEPU_FUNCTION Sum& operator+="
    ),
    "void c2() { Reduce([](auto a, auto b) { return std::max(a, b); })(v); }": (
        "SKEPU_LAMBDA((auto a, auto b) { return skepu::portable::max(a, b); })"
    ),
    "namespace n { auto c3 = [](int x) -> float { assert(x); return x * M_PI; }; }"
    " void d3() { Map(n::c3)(f, v); }": "auto c3 = skepu::fn<lambda_",
    "int c4(int x) { return x; } void d4() { Map(fn<c4>)(v, v); }": "SKEPU_FUNCTION int c4",
    "void c5(auto g) { Map(g)(v, v); } void d5() { c5([](int x) { return x; }); }": (
        "c5(SKEPU_LAMBDA((int x)"
    ),
    "struct P { int k; bool operator<(P p) const { return k < p.k; } };"
    " void c6() { Map([](int x) { return std::min(P{x}, P{2}).k; })(v, v); }": (
        "SKEPU_FUNCTION bool operator<"
    ),
    "template <class T> struct Own { static T g(T x) { return x; }"
    " decltype(Map(g)) m = Map(g); }; void c7() { Own<int>().m(v, v); }": "m = Map(skepu::fn<g>)",
}


@unittest.skipUnless(setting("MARK") == "1", "skepu-mark was not built, for want of libclang")
class Tool(Case):
    def mark(self, source: Path, *options: object) -> subprocess.CompletedProcess[str]:
        return run(BUILD / "bin/skepu-mark", *options, source, "--", *FLAGS, cwd=source.parent)

    def source(self, text: str, name: str = "main.cpp") -> Path:
        path = self.scratch() / name
        path.write_bytes(text.encode())
        return path

    def ported(self, text: str) -> tuple[Path, str]:
        """The file after --write, and the notes."""
        source = self.source(text)
        done = self.mark(source, "--write")
        self.assertEqual((done.returncode, done.stdout), (0, ""), done.stderr)
        return source, done.stderr

    def check_final(self, source: Path) -> None:
        """A second run changes nothing, and the compiler that checks most accepts the file."""
        again = self.mark(source)
        self.assertEqual((again.returncode, again.stdout), (0, ""), again.stderr)
        compiler = [*NVCC_COMMAND, "-Ofc=max", "-c"] if setting("NVCC") else [*HOST_COMMAND, "-c"]
        self.output_of(*compiler, source, cwd=source.parent)

    def test_what_a_gpu_cannot_run_stays_on_the_host_with_its_line_and_reason(self) -> None:
        start = PRELUDE + MACROS
        source, notes = self.ported(start + "\n".join(LEFT_ON_THE_HOST) + "\n")
        for number, (line, reason) in enumerate(LEFT_ON_THE_HOST.items(), start.count("\n") + 1):
            with self.subTest(line):
                note = f"(?m)^main.cpp:{number}: note: .* stays on the host.*{re.escape(reason)}"
                self.assertRegex(notes, note)
        self.assertNotRegex(source.read_text(), "SKEPU_(FUNCTION|LAMBDA|CONSTANT)|portable")
        self.check_final(source)

    def test_each_kind_of_declaration_gets_its_mark(self) -> None:
        source, notes = self.ported(PRELUDE + "\n".join(MARKED) + "\n")
        self.assertEqual(notes, "")
        for line, part in MARKED.items():
            with self.subTest(line):
                self.assertIn(part, source.read_text())
        self.check_final(source)

    def test_skeletons_that_must_have_one_type_keep_it(self) -> None:
        source, notes = self.ported(
            PRELUDE + "int a(int x) { return x; } int b(int) { return 1; } float c(float x);\n"
            "float c(float x) { return x; } void use() { auto m = Map(a); m = Map(b); Map(c); }\n"
        )
        self.assertIn("the same type as another", notes)
        self.assertIn("m = Map(a); m = Map(b); Map(skepu::fn<c>);", source.read_text())

    def test_lambda_is_not_moved_to_where_its_words_mean_something_else(self) -> None:
        text = PRELUDE + (
            "#define K 1\nconst int k = 1; namespace n { int g(int x) { return x; } }\n"
            "int g(long) { return 0; }\n"
            "struct A { static const int k = 2; A(); };\n"
            "A::A() { Map([](int) { return k; })(v, v); }\n"
            "auto b() { using n::g; Map([](int x) { return g(x); })(v, v); }\n"
            "auto c() {\n#undef K\n#define K 2\nMap([](int) { return K; })(v, v); }\n"
        )
        source, notes = self.ported(text)
        self.assertEqual(notes.count("stays on the host under nvcc"), 3)
        self.assertNotIn("lambda_", source.read_text())

    def test_diff_changes_no_file_and_a_port_keeps_the_mark_and_line_ends_of_windows(self) -> None:
        text = (
            "\ufeff" + PRELUDE + "// Größe.\nfloat a(float x) { return expf(x); }\nauto m = Map(a);"
        )
        source = self.source(text.replace("\n", "\r\n"), "a $file.cpp")
        before = source.read_bytes()
        self.assertIn("+auto m = Map(skepu::fn<a>);", self.mark(source).stdout)
        self.assertEqual(source.read_bytes(), before)
        self.mark(source, "--write")
        text = text.replace("<skepu>\n", "<skepu>\n#include <skepu/portable.hpp>\n")
        text = text.replace("float a(", "SKEPU_FUNCTION float a(").replace("(a)", "(skepu::fn<a>)")
        expected = text.replace("expf", "skepu::portable::exp").replace("\n", "\r\n")
        self.assertEqual(source.read_bytes(), expected.encode())

    def test_file_that_does_not_parse_is_left_as_it_was(self) -> None:
        text = PRELUDE + "int a(int x) { return x; }\nauto m = Map(a);\nint b = nothing;\n"
        source = self.source(text)
        done = self.mark(source, "--write")
        self.assertEqual((done.returncode, source.read_text()), (1, text))
        self.assertRegex(done.stderr, "nothing is marked.*main.cpp:8:.*nothing")

    def test_missing_file_and_wrong_options_get_a_message(self) -> None:
        missing = self.mark(self.scratch() / "none.cpp")
        self.assertEqual(missing.returncode, 1)
        self.assertRegex(missing.stderr, "none.cpp.*No such file")
        wrong = self.mark(self.source(""), "--wrte")
        self.assertEqual(wrong.returncode, 2)
        self.assertIn("usage: skepu-mark", wrong.stderr)
