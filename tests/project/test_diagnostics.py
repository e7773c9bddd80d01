"""A wrong signature or call gets one compile error, and host-only code never reaches a kernel."""

import os
import re

from support import CXX, HOST_COMMAND, NVCC_COMMAND, ROOT, Case, needs_nvcc, run

PROGRAM = """
#include <%s>
using namespace skepu;

struct Point { int x, y; };
struct Huge { char bytes[(512 << 10) + 1]; };
struct Owner { Owner(); Owner(const Owner&); ~Owner(); };
struct Small { Small(); Small(const Small&); Small(Point); };
struct Tagged { explicit Tagged(int); int tag; };
SKEPU_FUNCTION int twice(int a) { return 2 * a; }
SKEPU_FUNCTION int add(int a, int b) { return a + b; }
SKEPU_FUNCTION int first(const Vec<int>& all) { return all(0); }
template <class T> SKEPU_FUNCTION void put(Target<T> to, T a) { to.put(a, 1); }
%s

void use(Vector<int>& v, const Vector<int>& fixed, Vector<float>& floats, Vector<Point>& points,
         Matrix<int>& m, Tensor3<int>& t, std::ostream& log) {
  %s;
}
"""

RIGHT_CALLS = """
  Map(fn<twice>)(v, fixed);
  Map<1>(fn<add>).setStride(1, 2)(floats, m, 3);
  Map(fn<first>)(v, fixed);
  Map([](Index3D at, const Ten3<int>& all) { return all(at.k, at.j, at.i); }).tune()(t, t);
  Map([](Index1D, Random<1> copy, int a) { return a + copy.get(); })(v, v);
  [[skepu::userconstant]] constexpr int kOne = 1;
  Call([]([[skepu::out]] Vec<int> all) { all(0) = kOne; })(v);
  external(read(fixed, m), [] {}, write(v, t));
  Reduce(fn<add>)(v, m);
  Scan(fn<add>)(v, Map<1>(fn<add>).lazy(Map(fn<twice>).lazy(m), 3));
  Map<1>(fn<add>)(v, v, MapReduce<1>(fn<add>, fn<add>).async(v, Reduce(fn<add>, fn<add>).async(m)));
  Scan(fn<add>)(m.begin(), m.end(), fixed);
  Reduce(fn<add>, fn<add>)(m);
  MapReduce(fn<twice>, fn<add>)(v.begin(), v.end());
  MapOverlap([](Index1D, Region1D<int> r) { return r(0); })(m, m);
  MapPool([](const Pool3D<int>& p) { return p(0, 0, 0); }).setPoolSize(1, 2, 3).tune()(t, t);
  MapPairs<0, 2>(fn<add>)(m, v, fixed);
  MapPairsReduce<1, 0>(fn<add>, fn<add>)(floats, v, 3);
  Filter([](int a, int limit) { return a < limit; }).tune()(v, m.begin(), m.end(), 3);
  Sort(std::less<int>()).tune()(m, points);
  Histogram(fn<add>).tune()(m, v, Map(fn<twice>).lazy(v));
  ReduceByKey(fn<add>).tune()(floats, v, floats, m);
  Scatter(fn<put<int>>, std::bit_or<>()).tune()(m, v);
  ScanByKey(fn<add>).tune()(v, floats, m);
  TopK(std::less<int>()).tune()(v, floats, m, floats);
  Unique().tune()(v, m);
  Find(fn<add>).tune()(v, m);
  Vector<Tagged> tagged(3, Tagged(1))
"""

# Each statement, with a part of the one error that it must get.
WRONG_CALLS = {
    "MapOverlap([](auto r) { return r(0); })(v, v)": "needs one fixed signature",
    "Map([](auto a) { return a; })(v, v, v)": "does not take the arguments of this call",
    "int sum = Reduce(std::plus<>())(points)": "does not take the arguments of this call",
    "Reduce(std::plus<>()).setStartValue(Point())": "the start value must be a number",
    "Reduce(std::plus<>()).tune()": "Call tuneOn",
    "Map([](int a) { return Point(); })(Vector<Small>(3), v)": "would outlive its operands",
    "auto s = Reduce(fn<add>) >> Map(fn<twice>)": "a is a Map or a MapPairs",
    "auto s = Map(fn<twice>) >> Scan(fn<add>)": "b is a Map, a Reduce or a MapReduce",
    "auto s = (Map(fn<twice>) || Map(fn<add>)) >> Map(fn<twice>)": "for each result of a",
    "auto s = MapPairs(fn<add>) >> Map(fn<add>)": "a MapPairs stands first",
    "auto s = Map(fn<twice>) || Reduce(fn<add>)": "joins two Maps, or two of Reduce",
    "auto s = Map(fn<first>) ^ 2": "for each of its results",
    "auto f = (Reduce(fn<add>) || Reduce(fn<add>)).async(v, v)": "async is for one fold",
    "Map([](int a) {}).tuneOn(v, v).tune().explain()": "must return its result",
    "Map<1>([](const int* p) { return *p; }).tune()": "Call tuneOn",
    "Map(3)(v, v)": "needs one fixed signature",
    "Map([](const Vector<int>& all) { return 1; })(v, v)": "cannot take a container",
    "Map([](Vec<int>& a) { return 1; })(v, v)": "by value or by const reference",
    "Map([](int a) {})(v, v)": "must return its result",
    "Map([](int a, Random<1>& r) { return a; }).setPRNG(getGlobalPRNG())(v, v)": "after the index",
    "Map([](Random<1>& r, Random<>& s) { return 1; })(v)": "takes one Random<N>&",
    "Map([](Random<1>& r) { return 1; })(v, getGlobalPRNG())": "its Random",
    "Map<2>(fn<twice>)(v, v, v)": "the arity is larger",
    "Map<0>([](int a, Vec<int> all) { return a; })(v, 1, v)": "must come in this order",
    "Map([](int&& a) { return a; }).setBackend(Backend::Type::CPU)(v, v)": "by const reference",
    "Reduce(fn<twice>)(v)": "takes two values of one type",
    "Reduce([](Point a) { return a; }).setStartValue({1, 2})(points)": "two values of one type",
    "Reduce([](int a, float b) { return a; })(v)": "takes two values of one type",
    "Reduce(fn<twice>).setStartValue(1).setReduceMode(ReduceMode::ColWise)(v, m)": "two values",
    "log << Reduce(fn<twice>)(v)": "two values",
    "Reduce(fn<add>, fn<twice>)(m)": "takes two values of one type",
    "Reduce([](Owner a, Owner b) { return a; })(v)": "a fold's values are copied as bytes",
    "Reduce([](Huge a, Huge b) { return a; })(v)": "at most 512 KiB",
    "Map([](Random<1>& r) -> int { return [](Random<> c) { return c.get(); }(r); })(v)": "Random<",
    "MapReduce([](int a) {}, fn<twice>)(v)": "must return its result",
    "MapReduce([](int a) { return Point{}; }, fn<add>)(v)": "first function's result does not",
    "Map(fn<add>)(v, v)": "wrong number of arguments",
    "Map(fn<add>)()": "wrong number of arguments",
    "MapReduce(fn<twice>, fn<add>)(v, v)": "wrong number of arguments",
    "Map(fn<twice>)(fixed, v)": "the outputs come first",
    "Map(fn<twice>)(1, v)": "the outputs come first",
    "Map(fn<twice>)(points, v)": "does not convert to the output's element type",
    "Map(fn<add>)(v, v, 3)": "must be a skepu container or iterator",
    "Map(fn<twice>)(v, std::vector<int>(3))": "must be a skepu container or iterator",
    "Map(fn<twice>)(v, points)": "an input's elements do not convert",
    "Map(fn<first>)(v, m)": "a Vec parameter takes a Vector",
    "Map([](MatRow<int> row) { return 1; })(v, v)": "parameter takes a Matrix",
    "Map([](Ten4<int> all) { return 1; })(v, t)": "Ten4 a Tensor4",
    "Map([](Index1D at) { return 1; })(t)": "Index3D for a Tensor3",
    "Map(fn<first>)(v, floats)": "exactly that of its container",
    "Map<1>(fn<add>)(v, v, v)": "a uniform argument does not convert",
    "Map([](Index2D at) { return 1; })(v)": "the index must have the dimensions",
    "MapReduce([](Index3D at, MatRow<int> r) { return 1; }, fn<add>)(m)": "one or two dimensions",
    "Map(fn<twice>).setStride(1)": "setStride takes one number for each output",
    "auto e = Map(fn<first>).lazy(v)": "lazy needs an element-wise input",
    "auto e = Map([](Random<1>& r, int a) { return a; }).lazy(v)": "draws random numbers",
    "auto e = Map([](int a) { return ret(a, a); }).lazy(v)": "a function with one result",
    "auto e = Map(fn<twice>).lazy(v, v)": "but no output and no range",
    "auto e = Map(fn<twice>).lazy(points)": "an input's elements do not convert",
    "auto e = Map([](int a, Vec<int> all) { return a; }).lazy(v, v)": "an expression only reads",
    "auto e = Map([](int a) {}).lazy(v)": "must return its result",
    "Reduce(fn<add>)(Map(fn<twice>).lazy(v, v))": "but no output and no range",
    "Map(fn<twice>)(v, Map(fn<twice>).lazy(Map(fn<twice>).lazy()))": "but no output and no range",
    "Map(fn<twice>)(Map(fn<twice>).lazy(v), v)": "the outputs come first",
    "Map(fn<first>)(v, Map(fn<twice>).lazy(v))": "None takes an expression",
    "Reduce(fn<add>)(v, Map(fn<twice>).lazy(m))": "cannot be an expression",
    "Reduce(fn<add>, fn<add>)(Map(fn<twice>).lazy(m))": "folded only of a Matrix",
    "MapOverlap([](Region1D<int> r) { return 1; })(v, Map(fn<twice>).lazy(v))": "of the region",
    "MapPairs(fn<add>)(m, v, Map(fn<twice>).lazy(v))": "begins with a Matrix for each result",
    "auto f = Reduce(fn<add>).async(v, m)": "async is for a fold into one value",
    "auto f = MapReduce(fn<add>, fn<add>).async(v, m, v)": "async is for a fold into one value",
    "auto f = MapReduce(fn<add>, fn<add>).async(v)": "wrong number of arguments",
    "int sum = Reduce(fn<twice>).async(v).get()": "a fold's operator takes two values",
    "Map(fn<add>)(v, v, Reduce(fn<add>).async(v))": "state the arity",
    "Map<1>(fn<add>)(v, v, Future<Point>())": "a Future<T> arrives as a T",
    "auto e = Map<1>(fn<add>).lazy(v, Future<Point>())": "a Future<T> arrives as a T",
    "Reduce(fn<add>)(v, v)": "a call takes one container",
    "Reduce(fn<add>)(points)": "the elements do not convert to the operator's type",
    "Reduce(fn<add>)(points, m)": "does not convert to the output's element type",
    "Scan(fn<twice>).setScanMode(ScanMode::Exclusive)(v, v)": "takes two values of one type",
    "Filter([](int a) { return Point{}; })(v, v)": "whether to keep the element",
    "Filter(fn<twice>)(v)": "takes an output, and then the input",
    "Filter(fn<twice>)(floats, v)": "a Vector of the input's element type",
    "Filter(fn<twice>)(fixed, v)": "that is not const",
    "Filter(fn<add>)(v, v)": "wrong number of arguments",
    "Sort(fn<twice>)(v)": "takes two keys",
    "Sort(std::less_equal<int>())(v)": "For equal keys that is false",
    "Sort(std::less_equal<>())(v)": "For equal keys that is false",
    "Sort(std::less<int>())(floats)": "exactly the keys' type",
    "Sort(std::less<int>())(fixed)": "none may be const",
    "Sort(std::less<int>())(v.begin(), v.end())": "an iterator or an expression",
    "Histogram([](float x) { return x; })(v, floats)": "as an integer",
    "Histogram(fn<first>)(v, v)": "needs an element-wise input",
    "Histogram(fn<twice>)(floats, v)": "a container of integers",
    "Histogram(fn<twice>)(3, v)": "a container of integers",
    "Histogram(fn<twice>)(v)": "wrong number of arguments",
    "ReduceByKey(fn<twice>)(v, v, v, v)": "takes two values of one type",
    "ReduceByKey(fn<add>)(v, floats, v, v)": "a Vector of the operator's",
    "ReduceByKey(fn<add>)(v, v, 3, v)": "the keys are a skepu container",
    "ReduceByKey(fn<add>)(points, v, points, v)": "need an operator==",
    "Scatter(fn<twice>, std::plus<int>())(v, v)": "takes a skepu::Target<T> for each target",
    "Scatter(fn<put<int>>, std::multiplies<int>())(v, v)": "the operator must be std::plus",
    "Scatter(fn<put<int>>, std::plus<float>())(v, v)": "must be that of every Target",
    "Scatter([](Target<Point>) {}, std::plus<>())(points)": "holds integers, floats or doubles",
    "Scatter(fn<put<int>>, std::plus<int>())(floats, v)": "the targets come first",
    "Scatter([](Target<int>, Vec<int>) {}, std::plus<>())(v, v)": "only reads its proxies",
    "Scatter([](Target<int> to) { to.put(0.5, 1); }, std::plus<>())(v)": "integer positions",
    "ForEach(fn<twice>)(v)": "the function returns nothing",
    "atomic::add(fixed(0), 1)": "the element is const",
    "Find([](int) { return Point{}; })(v)": "whether the element is a match",
    "TopK(std::less<int>())(floats, v)": "with its input's element type",
    "Unique()(points, points)": "they need an operator==",
    "Scan(fn<add>)(v)": "a call takes an output",
    "Scan(fn<add>)(v, 3)": "a call takes an output",
    "Scan(fn<add>)(fixed, v)": "the outputs come first",
    "Scan(fn<add>)(v, points)": "an input's elements do not convert",
    "MapOverlap(fn<twice>).setOverlap(1).setEdgeMode(Edge::Pad)(v, v)": "takes a Region1D to",
    "MapPool([](Region1D<int> r) { return 1; }).setPoolSize(2)(v, v)": "takes a Pool1D to Pool4D",
    "MapOverlap([](Region2D<int> r) { return 1; })(v, v)": "with the dimensions of the region",
    "MapOverlap([](Region1D<int> r) { return 1; })(v, floats)": "exactly that of the input",
    "MapOverlap([](Region3D<int> r) { return 1; }).setOverlap(1, 2)": "or one for each",
    "MapOverlap([](Index2D, Region1D<int> r) { return 1; })(m, m)": "of the function's region",
    "MapOverlap([](Region1D<int> a, Region2D<int> b) { return 1; })": "the same dimensions",
    "MapOverlap([](Region1D<int> r) { return 1; }).setOverlapOf<1>(2)": "no such region",
    "MapOverlap([](Region1D<int> a, Region1D<int>) { return 1; }).iterate(1, v, v)": "for each",
    "MapOverlap([](Random<1>&, Region1D<int>) { return 1; }).iterate(1, v)": "draws random",
    "MapOverlap([](Region1D<int>, Vec<int>) { return 1; }).iterate(1, v, v)": "only the fields",
    "MapPairs(fn<add>)(v, v, v)": "begins with a Matrix for each result",
    "MapPairs(fn<twice>).setInPlace(true)(m, v, v)": "the arity is larger",
    "MapPairs<0, 0>([](Index1D at) { return 1; })(m)": "an Index2D for pairs",
    "MapPairsReduce(fn<add>, fn<add>)(m, v, v)": "begins with a Vector for each result",
    "Call([](Index1D at) {})()": "use Map",
    "Call([](MatRow<int> row) { return std::string(); })(m)": "use Map",
    "Call([] { return std::string(); })()": "must be void, a number or a plain struct",
    "Call([](int a, Vec<int> all) {})(1, v)": "must come in this order",
    "Call(fn<first>)(v, v)": "wrong number of arguments",
    "external(write(v), [] {}, read(m))": "in this order",
    "external(read(v))": "a function with no parameters",
    "external([] {}, write(fixed))": "a container is const",
    "Vector<Owner> owners(3)": "must be numbers or plain structs",
    "Matrix<std::string> words(2, 2)": "must be numbers or plain structs",
    "Vector<const int> constants(3)": "must be numbers or plain structs",
    "Vector<Tagged> tagged(3)": "has no default constructor",
}

UNMARKED = """
#include <complex>
int plain(int a) { return a + 1; }
struct PlainFunctor { int operator()(int a) const { return a + 1; } };
template <class T> SKEPU_FUNCTION T inner(T a) { return plain(a); }
template <class T> SKEPU_FUNCTION T outer(T a) { return inner(a); }
Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
using Complex = std::complex<float>;
"""

# Each statement, with the host function that the error must name.
HOST_CODE_IN_KERNELS = {
    "Map(PlainFunctor())(v, v)": "operator",
    "Map(fn<plain>)(v, v)": "plain",
    "Reduce(fn<add>)(Map(fn<plain>).lazy(v))": "plain",
    "Map(fn<outer<int>>)(v, v)": "plain",
    "Map(SKEPU_LAMBDA((int a) { return outer(a); }))(v, v)": "plain",
    "Reduce(std::plus<Point>())(points)": r"operator ?\+",
    "Vector<Complex> z(3); Map(std::multiplies<Complex>())(z, z, z)": r"operator ?\*",
}

HOST_CODE_ON_THE_HOST = """
  Map([](int a) { return plain(a); })(v, v);
  Map(plain)(v, v);
  Map(fn<twice>)(v, Map(plain).lazy(v));
  Map(hostOnly(PlainFunctor()))(v, v);
  Map(hostOnly(fn<plain>))(v, v);
  Reduce(hostOnly(std::plus<Point>()))(points);
  Map(SKEPU_LAMBDA((int a) { return twice(a); }))(v, v)
"""


class DiagnosticsCase(Case):
    command: tuple[str, ...]
    header = "skepu/skepu.hpp"

    def errors(self, statement: str, declarations: str = "") -> list[str]:
        source = self.scratch() / "program.cpp"
        source.write_text(PROGRAM % (self.header, declarations, statement))
        done = run(*self.command, source, cwd=source.parent)
        found = re.findall(
            r"^\S.*\berror(?: #[\w-]+)?: .*", done.stdout + done.stderr, re.MULTILINE
        )
        self.assertEqual(done.returncode != 0, bool(found), done.stderr)
        return found

    def check_one_error(self, statement: str, text: str) -> None:
        with self.subTest(statement):
            errors = self.errors(statement)
            self.assertEqual(len(errors), 1, "\n".join(["", *errors]))
            self.assertIn(text, errors[0].replace("\\'", "'"))


class UnderHostCompiler(DiagnosticsCase):
    command: tuple[str, ...] = (*HOST_COMMAND, "-fsyntax-only")
    header = "skepu/algorithms.hpp"

    def test_right_calls_compile(self) -> None:
        self.assertEqual(self.errors(RIGHT_CALLS), [])

    def test_each_wrong_call_gets_one_error(self) -> None:
        # GCC takes a precompiled header from an earlier folder of the path, which saves most time.
        header = self.scratch() / f"{self.header}.gch"
        header.parent.mkdir()
        self.output_of(
            *HOST_COMMAND, "-x", "c++-header", ROOT / "include" / self.header, "-o", header
        )
        self.command = (CXX, f"-I{header.parents[1]}", *self.command[1:])
        for statement, text in WRONG_CALLS.items():
            self.check_one_error(statement, text)


@needs_nvcc
class UnderNvcc(DiagnosticsCase):
    command = (*NVCC_COMMAND, "-c")

    def test_host_only_functions_compile_for_the_host(self) -> None:
        self.assertEqual(self.errors(HOST_CODE_ON_THE_HOST, UNMARKED), [])

    def test_host_code_in_a_kernel_is_refused(self) -> None:
        for statement, name in HOST_CODE_IN_KERNELS.items():
            with self.subTest(statement):
                errors = "\n".join(self.errors(statement, UNMARKED))
                self.assertRegex(errors, rf"calling a (constexpr )?__host__ function\(.*{name}")

    def test_relaxed_constexpr_gets_a_warning(self) -> None:
        source = ROOT / "include/skepu/core/annotations.hpp"
        done = run(*NVCC_COMMAND, "--expt-relaxed-constexpr", "-E", source, "-o", os.devnull)
        self.assertRegex(done.stderr, "warning.*wrong kernels.*skepu::portable::")

    def test_a_device_only_lambda_gets_one_error(self) -> None:
        self.check_one_error(
            "Map([] __device__ (int a) { return a / 2.0; })(floats, v)",
            "a __device__ lambda cannot run on the host",
        )

    def test_wrong_calls_get_one_error(self) -> None:
        for statement in [
            "Map([](auto a) { return a; })(v, v, v)",
            "Map(fn<add>)(v, v)",
            "Reduce(fn<add>)(points)",
        ]:
            self.check_one_error(statement, WRONG_CALLS[statement])
