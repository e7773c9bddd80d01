#!/usr/bin/env python3
"""Derives the constants and polynomials of skepu::portable. It needs mpmath.

usage: scripts/derive_coefficients.py | clang-format > include/skepu/lib/portable/coefficients.hpp

Each polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax
fit. Its coefficients are rounded one at a time, and the others are then fitted again, so that they
make up for the rounding.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from mpmath import mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

Real = Any  # One of mpmath's numbers.
BITS = {"float": 24, "double": 53}
NODES = 200
mp.prec = 400


class Fit(NamedTuple):
    name: str
    meaning: str
    interval: tuple[float, float]
    terms: dict[str, int]
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]  # Turns the polynomial's error into the result's relative one.


def odd_fit(name: str, end: float, terms: tuple[int, int], f: Callable[[Real], Real]) -> Fit:
    return Fit(
        f"{name}Tail",
        f"{name}(x) = x + x z P(z), with z = x^2 <= {end}^2",
        (0, end * end),
        dict(zip(BITS, terms)),
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
    )


def scaled_erfc(q: Real) -> Real:
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


FITS = [
    Fit(
        "expTail",
        "exp(r) = 1 + r + r^2 P(r), with |r| <= 0.347",
        (-0.347, 0.347),
        {"float": 5, "double": 10},
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.sqrt(mp.exp(r) * abs(mp.expm1(r)) / 0.3),
    ),
    Fit(
        "logTail",
        "log(1 + f) = f + f^2 P(f), with |f| <= 1/3",
        (-1 / 3, 1 / 3),
        {"float": 9, "double": 21},
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / mp.log1p(f),
    ),
    Fit(
        "atanhTail",
        "2 atanh(s) = s (2 + z (2/3 + z P(z))), with z = s^2 <= 0.0295",
        (0, 0.0295),
        {"float": 3, "double": 8},
        lambda z: ((2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z - mp.mpf(2) / 3) / z,
        lambda z: z**2 / 2,
    ),
    odd_fit("sin", 0.795, (3, 6), mp.sin),
    Fit(
        "cosTail",
        "cos(x) = 1 - z/2 + z^2 P(z), with z = x^2 <= 0.795^2",
        (0, 0.795**2),
        {"float": 3, "double": 6},
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
    ),
    odd_fit("asin", 0.5, (5, 12), mp.asin),
    odd_fit("atan", 1, (9, 20), mp.atan),
    odd_fit("sinh", 1, (4, 7), mp.sinh),
    odd_fit("tanh", 0.625, (5, 12), mp.tanh),
    Fit(
        "erfTail",
        "erf(x) = x + x P(z), with z = x^2 <= 1",
        (0, 1),
        {"float": 7, "double": 12},
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
    ),
    Fit(
        "erfcTail",
        "(1 + 2x) exp(x^2) erfc(x) = 1 + P(q), with q = (x - 3) / (x + 3) and 0 <= x <= 28",
        (-1, 25 / 31),
        {"float": 11, "double": 24},
        lambda q: scaled_erfc(q) - 1,
        lambda q: 1 / scaled_erfc(q),
    ),
]

# Each is the sum of so many parts.
CONSTANTS = {
    "kLn2": (mp.ln2, 2),
    "kLog2E": (1 / mp.ln2, 2),
    "kLog10E": (1 / mp.ln10, 2),
    "kTwoThirds": (mp.mpf(2) / 3, 2),
    "kTwoOverPi": (2 / mp.pi, 1),
    "kHalfPi": (mp.pi / 2, 3),
}


def rounded(value: Real, kind: str) -> Real:
    with mp.workprec(BITS[kind]):
        return +value


def literal(value: Real, kind: str) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'F' if kind == 'float' else ''}"


def solve(fit: Fit, kind: str) -> tuple[list[Real], Real]:
    """The coefficients, from the constant term up, and the largest weighted error at a node."""
    low, high = fit.interval
    nodes = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / NODES / 2) ** 2 for i in range(NODES)]
    count = fit.terms[kind]
    weights = [fit.weight(x) for x in nodes]
    columns = [[w * x**i for x, w in zip(nodes, weights)] for i in range(count)]
    gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
    residuals = [w * fit.function(x) for x, w in zip(nodes, weights)]
    coefficients = []
    for i in range(count):
        best = mp.lu_solve(gram[i:, i:], [mp.fdot(column, residuals) for column in columns[i:]])
        coefficients.append(rounded(best[0], kind))
        residuals = [r - coefficients[i] * term for r, term in zip(residuals, columns[i])]
    return coefficients, max(abs(r) for r in residuals)


def print_constants(kind: str) -> None:
    print(f"template <> struct Constants<{kind}> {{")
    for name, (value, count) in CONSTANTS.items():
        parts: list[Real] = []
        while len(parts) < count:
            parts.append(rounded(value - sum(parts), kind))
        named = (f"{name}{end} = {literal(p, kind)}" for end, p in zip(("", "Low", "Lower"), parts))
        print(f"static constexpr {kind} {', '.join(named)};")
    print("};\n")


def print_fit(fit: Fit) -> None:
    solved = {kind: solve(fit, kind) for kind in BITS}
    errors = " and ".join(f"2^{float(mp.log(error, 2)):.1f}" for _, error in solved.values())
    print(f"// {fit.meaning}.\n// The relative errors are {errors}.")
    for kind, (coefficients, _) in solved.items():
        listed = ", ".join(literal(c, kind) for c in coefficients)
        print(f"SKEPU_DETAIL_MATH {kind} {fit.name}({kind} x) {{")
        print(f"return polynomial(x, {{{listed}}}); }}")
    print()


def print_bits_of_two_over_pi() -> None:
    count = 20
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = ", ".join(hex(bits >> 64 * i & 2**64 - 1) for i in reversed(range(count)))
    print("/// 64 bits of 2/pi. Word 0 is the integer part, and word 1 begins the fraction.")
    print("SKEPU_FUNCTION inline std::uint64_t wordOfTwoOverPi(int index) {")
    print(f"static const std::uint64_t kWords[] = {{{words}}};\nreturn kWords[index]; }}\n")


def main() -> None:
    print("// Written by scripts/derive_coefficients.py. Change that, and not this file.")
    print('#pragma once\n\n#include <cstdint>\n\n#include "skepu/lib/portable/arithmetic.hpp"\n')
    print("namespace skepu::detail::math {\n")
    print("/// The parts named Low and Lower are what rounding has left of the one before.")
    print("template <class Real> struct Constants;\n")
    for kind in BITS:
        print_constants(kind)
    for fit in FITS:
        print_fit(fit)
    print_bits_of_two_over_pi()
    print("}  // namespace skepu::detail::math")


if __name__ == "__main__":
    main()
