"""Each mistake in a SKEPU_PRINTF gets one compile error, which names the fix and the argument."""

import re
from typing import NamedTuple

from support import CXX, HOST_COMMAND, NVCC_COMMAND, Case, needs_nvcc, run


class Wrong(NamedTuple):
    call: str
    argument: int
    mend: str


def wrong(mend: str, *calls: str, argument: int = 1) -> list[Wrong]:
    return [Wrong(call, argument, mend) for call in calls]


def each(specifiers: str, value: str) -> list[str]:
    return [f'"%{specifier}", {value}' for specifier in specifiers.split()]


def repeated(specifier: str, times: int, arguments: int) -> str:
    return f'"{specifier * times}"' + ", i" * arguments


INTEGERS = "d i o u x X"
FLOATS = "e E f g G a A"

WRONG_FORMATS = [
    *wrong("must be a string literal", "text", "text, i", "string", "chars", argument=0),
    *wrong("must be a string literal", "kFormat, i", 'L"wide"', '"text"[0]', "i", argument=0),
    *wrong("ends inside a specifier", '"100%"', '"%-5", i', '"%l", l', '"%.", d'),
    *wrong("ends inside a specifier", '"%d%", i', argument=2),
    *wrong("one of cdiouxXpeEfgGaAs", *each("y b m D qd Id llld hld 5-d .-1f", "i")),
    *wrong("Write %% alone", '"%5%"', '"%-%"', '"%l%"'),
    *wrong("has no %n", *each("n ln", "p")),
    *wrong("has no %F. Use %f", '"%F", d'),
    *wrong("Use %c or %s", *each("lc C", "L'x'"), *each("ls S", 'L"x"')),
    *wrong("in the order of the specifiers", *each("1$d .1$d", "i")),
    *wrong("apostrophe flag", '"%\'d", i'),
    *wrong("flags + and space", *each("+u +o +x +X +c", "i"), *each("+s +p", "text")),
    *wrong("flags + and space", '"% u", u', '"50% sure"'),
    *wrong("the flag #", *each("#d #i #u #c", "i"), *each("#s #p", "text")),
    *wrong("the flag 0", '"%05c", c', *each("05s 05p", "text")),
    *wrong("take no precision", '"%.1c", c', '"%.8p", p'),
    *wrong("Write the precision in the format", '"%.*f", i, d', '"%*.*s", i, i, text'),
    *wrong("more than 9 digits", *each("2147483648d .2147483648d", "i")),
    *wrong("no size hh", *each("hhd hhu", "c")),
    *wrong("%lu for a size_t", '"%zu", size', '"%zd", l'),
    *wrong("%ld for an intmax_t or a ptrdiff_t", *each("jd td", "l")),
    *wrong("no size L", '"%Lf", d', '"%Ld", ll'),
    *wrong("Remove the size", *each("hf llf zg", "d"), '"%hc", c', *each("hs lp", "text")),
]

WRONG_COUNTS = [
    *wrong("too few arguments", '"%d"', '"%%%d"'),
    *wrong("too few arguments", '"%d %d", i', '"%*d", i', argument=2),
    *wrong("too many arguments", '"text", i', '"%%d", i', '"\\0%d", i'),
    *wrong("too many arguments", '"%d", i, i', '"%d", i, point', argument=2),
    *wrong(
        "at most 32 arguments",
        repeated("%d", 33, 33),
        repeated("%d", 32, 33),
        repeated("%*d", 17, 34),
        '"%d" ' + repeated("%*d", 16, 33),
        argument=33,
    ),
]

WRONG_ARGUMENTS = [
    *wrong("Use %p, or dereference it", '"%u %u", p, p', '"%u %u", p, p'),
    *wrong("Use %p, or dereference it", *each(f"{INTEGERS} {FLOATS} c lu llx", "p")),
    *wrong("Use %p, or dereference it", '"%d", array', '"%d", nullptr', '"%c", "x"'),
    *wrong("Use %p, or dereference it", '"%d %% %*f %u", i, i, d, p', argument=4),
    *wrong("%ld for a long", *each(f"{INTEGERS} hd c", "l"), '"%d", ll', '"%d", wide'),
    *wrong("%lu for a size_t", '"%u", size'),
    *wrong("Remove the l or ll", *each("ld lld lu llx", "i"), '"%ld", c', '"%lu", plain'),
    *wrong("Use %f, %e or %g", *each(f"{INTEGERS} c ld", "d"), '"%d", f'),
    *wrong("cast it to double", *each(f"{FLOATS} lf", "i"), '"%f", l', '"%f", plain'),
    *wrong("a * takes an int", '"%*d", size, i', '"%*f", d, i', '"%*d", p, i'),
    *wrong("%s takes a pointer to char", '"%s", p', '"%s", c', '"%s", nullptr'),
    *wrong("%s takes a pointer to char", '"%s", array', '"%s", L"x"', '"%s", (void*)p'),
    *wrong("c_str() for a std::string", '"%s", string'),
    *wrong("%p takes a pointer to data", '"%p", l', '"%p", 0', '"%p", d', '"%p", point'),
    *wrong("%p takes a pointer to data", '"%p", function', '"%p", &Point::x'),
    *wrong("Cast it to double", '"%f", 1.0L'),
    *wrong("128-bit integer", '"%lld", __int128_t(1)', '"%llu", __uint128_t(1)'),
    *wrong("Cast it to int", '"%d", Scoped::One', '"%x", std::byte{}'),
    *wrong("Print its members", '"%d", point', '"%f", point', '"%d", string', '"%d", owner'),
]

RIGHT_CALLS = [
    '""',
    '"no arguments, 100%%\\n"',
    '"\\t\\"\\\\ \\x01" "7 \\xff \\u00b5s %d\\0", i',
    'R"(raw "%d")", i',
    '"joined %" PRIu64 " and %" PRId32, size, i',
    "FORMAT, i",
    *each(f"{INTEGERS} c hd hi ho hu hx hX", "i"),
    *each("ld li lo lu lx lX lld", "l"),
    *each("lld lli llo llu llx llX ld", "ll"),
    *each(f"{FLOATS} lf le lg la", "d"),
    *each("-5d +d 05d .3d 8.3d -+08.d +i #o #x #010X -3c", "i"),
    *each("-9f +e #g 08.3f .0f .f #.3A", "f"),
    *each("s -8s .2s 8.2s p -20p", "text"),
    '"% d % f %+ d", i, d, i',
    '"%*d %-*.2f %*s", i, i, c, d, u, text',
    "\"%d %u %c %d %d %d\", u, i, c, true, short(1), L'x'",
    '"%d %ld %lu", plain, wide, size',
    '"%p %p %p %p", p, array, nullptr, &point',
    '"%s %s %s", "literal", chars, (const unsigned char*)text',
    '"%d %d %d", point.bits, changing, kConstant',
    '"%d", Pair<int, int>::kSize',
    '"%d %u", i++, ++u',
    repeated("%d", 32, 32),
    repeated("%*d", 16, 32),
]

PRELUDE = """\
#include <cinttypes>
#include <string>
#define FORMAT "%d"
struct Point { int x; int bits : 3; };
struct Owner { Owner(const Owner&) = delete; operator int() const; };
template <class, class> struct Pair { static constexpr int kSize = 2; };
enum Plain : char { kPlain };
enum Wide : long { kWide };
enum class Scoped { One };
inline constexpr int kConstant = 1;
inline constexpr char kFormat[] = "%d";
SKEPU_FUNCTION void use(int i, unsigned u, char c, long l, long long ll, std::size_t size, float f,
                        double d, unsigned* p, const char* text, char (&chars)[4], int (&array)[2],
                        Point point, Plain plain, Wide wide, volatile int& changing,
                        const std::string& string, Owner& owner, void (*function)()) {
"""

IN_FUNCTIONS = """\
#include <skepu/skepu.hpp>
template <class T> SKEPU_FUNCTION T shown(T x) { SKEPU_PRINTF("%d", x); return x; }
void use(skepu::Vector<int>& v, unsigned* p, const char* text, int n) {
"""

WRONG_IN_LAMBDAS = [
    *wrong("Use %p, or dereference it", '"%u %u", p, p'),
    *wrong("too few arguments", '"%d %d", x', argument=2),
    *wrong("%lu for a size_t", '"%d %zu", n, sizeof x', argument=2),
    *wrong("must be a string literal", "text, x", argument=0),
]

RIGHT_IN_FUNCTIONS = r"""
  skepu::Map(SKEPU_LAMBDA((int x) {
    SKEPU_PRINTF("%p %s %d \u00b5s\n", p, text, n);
    return shown(x);
  }))(v, v);
  skepu::Map([&](int x) {
    if (x > n) SKEPU_PRINTF("big\n"); else SKEPU_PRINTF("\t\"\\ \x01" "7 \xff \u00b5s %d\0", n);
    return x;
  })(v, v);
  [](auto... x) { SKEPU_PRINTF("%d %f", x...); }(n, 1.5);
}
"""

UNUSED = "-Wno-unused-parameter"  # No file needs all that PRELUDE declares.

ERROR = re.compile(r"^\S.*\berror(?: #[\w-]+)?: .*", re.MULTILINE)
# As the compilers name an instance of the template that holds the messages.
REPORT = re.compile(r"Mistake::\w+, (?:Argument=)?(\d+), (?:Line=)?(\d+)")


class PrintfCase(Case):
    command: tuple[str, ...]
    strict: tuple[str, ...]

    def build(self, program: str) -> bytes:
        source = self.scratch() / "program.cpp"
        source.write_text(program)
        self.output_of(*self.command, *self.strict, source, cwd=source.parent)
        return source.with_suffix(".o").read_bytes()

    def check_errors(self, start: str, statement: str, mistakes: list[Wrong]) -> None:
        """Compiles a statement for each mistake, all in one file, and matches errors to lines."""
        source = self.scratch() / "program.cpp"
        lines = [statement % mistake.call for mistake in mistakes]
        source.write_text(start + "\n".join([*lines, "}\n"]))
        done = run(*self.command, *self.strict, source, cwd=source.parent)
        output = done.stdout + done.stderr
        errors, reports = ERROR.findall(output), REPORT.findall(output)
        self.assertEqual([error for error in errors if "SKEPU_PRINTF: " not in error], [])
        self.assertEqual(len(errors), len(reports), output)
        for line, mistake in enumerate(mistakes, start.count("\n") + 1):
            with self.subTest(mistake.call):
                found = [(int(n), e) for e, (n, at) in zip(errors, reports) if int(at) == line]
                self.assertEqual([argument for argument, _ in found], [mistake.argument])
                self.assertIn(mistake.mend, found[0][1])
        self.assertEqual(len(errors), len(mistakes))

    def check_mistakes(self) -> None:
        start = f"#include <skepu/runtime/printf.hpp>\n{PRELUDE}"
        mistakes = WRONG_FORMATS + WRONG_COUNTS + WRONG_ARGUMENTS
        for first in range(0, len(mistakes), 90):  # nvcc gives up at 100 errors.
            self.check_errors(start, "SKEPU_PRINTF(%s);", mistakes[first : first + 90])

    def check_mistakes_in_lambdas(self) -> None:
        statement = "skepu::Map(SKEPU_LAMBDA((int x) { SKEPU_PRINTF(%s); return x; }))(v, v);"
        self.check_errors(IN_FUNCTIONS, statement, WRONG_IN_LAMBDAS)

    def build_right_calls(self) -> bytes:
        calls = "".join(f"SKEPU_PRINTF({call});\n" for call in RIGHT_CALLS)
        return self.build(f"#include <skepu/runtime/printf.hpp>\n{PRELUDE}{calls}}}\n")


class UnderHostCompiler(PrintfCase):
    command = (*HOST_COMMAND, "-c", *(["-ferror-limit=0"] if "clang" in CXX else []))
    strict = ("-Wall", "-Wextra", "-Wpedantic", "-Wformat=2", "-Werror", UNUSED)

    def test_each_mistake_gets_one_error(self) -> None:
        self.check_mistakes()

    def test_a_mistake_in_a_lambda_gets_one_error(self) -> None:
        self.check_mistakes_in_lambdas()

    def test_right_calls_compile_and_leave_folds_alone(self) -> None:
        self.assertNotIn(b"notePrintfUse", self.build_right_calls())

    def test_each_kind_of_function_may_print(self) -> None:
        self.build(IN_FUNCTIONS + RIGHT_IN_FUNCTIONS)


@needs_nvcc
class UnderNvcc(PrintfCase):
    command = (*NVCC_COMMAND, "-c")
    strict = ("--Werror=all-warnings", f"-Xcompiler=-Wall,-Wextra,-Wformat=2,-Werror,{UNUSED}")

    def test_each_mistake_gets_one_error(self) -> None:
        self.check_mistakes()

    def test_a_mistake_in_a_lambda_gets_one_error(self) -> None:
        self.check_mistakes_in_lambdas()

    def test_right_calls_compile_and_tell_the_library(self) -> None:
        self.assertIn(b"notePrintfUse", self.build_right_calls())

    def test_device_code_may_print(self) -> None:
        self.build(
            "#include <skepu/runtime/printf.hpp>\n"
            '__device__ void show(int i) { SKEPU_PRINTF("%d", i); }\n'
            '__global__ void kernel(int i) { SKEPU_PRINTF("kernel"); show(i); }\n'
        )

    def test_the_header_alone_does_not_tell_the_library(self) -> None:
        self.assertNotIn(b"notePrintfUse", self.build("#include <skepu/runtime/printf.hpp>\n"))

    def test_each_kind_of_function_may_print(self) -> None:
        self.build(IN_FUNCTIONS + RIGHT_IN_FUNCTIONS)
