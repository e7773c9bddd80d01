// Making up operands, and what plain loops compute from them.
#include "lib/level3/problem.hpp"

#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <ostream>
#include <random>

namespace level3 {
namespace {

using Wide = std::complex<double>;
using Element = std::function<Wide(std::size_t, std::size_t)>;

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

Wide widened(DComplex z) { return {z.re, z.im}; }

bool isIn(Uplo uplo, std::size_t i, std::size_t j) { return uplo == Uplo::Upper ? i <= j : i >= j; }

/// Of a square A.
std::size_t orderOf(const Problem& p) { return p.side == Side::Left ? p.m : p.n; }

std::size_t termsOf(const Problem& p) {
  return p.routine == Routine::Gemm || p.updatesRank() ? p.k : orderOf(p);
}

template <class T>
Stored<T> stored(Layout layout, Op op, std::size_t rows, std::size_t cols, const Element& element) {
  if (op != Op::NoTrans) std::swap(rows, cols);
  Stored<T> s{rows, cols, cols, rows, cols, {}};
  if (layout == Layout::Leading) s = {rows, cols, cols + 3, rows + 2, cols + 3, {}};
  if (layout == Layout::Packed) s = {rows, cols, cols, rows * cols, 1, {}};
  s.values.assign(s.heldRows * s.heldCols, scalarAs<T>({kNotANumber, kNotANumber}));
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < cols; ++j) {
      const Wide value = element(i, j);
      s.values[i * s.pitch + j] = scalarAs<T>({value.real(), value.imag()});
    }
  }
  return s;
}

template <class T>
Element elementsOf(const Stored<T>& s) {
  return [&s](std::size_t i, std::size_t j) { return widened(s.values[i * s.pitch + j]); };
}

Element applied(Op op, const Element& x) {
  if (op == Op::NoTrans) return x;
  return [=](std::size_t i, std::size_t j) { return op == Op::Trans ? x(j, i) : conj(x(j, i)); };
}

/// The whole of a matrix of which `a` has one triangle.
Element completed(const Problem& p, const Element& a) {
  return [=](std::size_t i, std::size_t j) -> Wide {
    if (i == j && p.isTriangular() && p.diag == Diag::Unit) return 1;
    if (i == j && p.isHermitian()) return a(i, i).real();
    if (isIn(p.uplo, i, j)) return a(i, j);
    return p.isTriangular() ? 0 : p.isHermitian() ? conj(a(j, i)) : a(j, i);
  };
}

Element product(Wide alpha, const Element& left, const Element& right, std::size_t terms) {
  return [=](std::size_t i, std::size_t j) {
    Wide sum = 0;
    for (std::size_t t = 0; alpha != 0.0 && t < terms; ++t) sum += left(i, t) * right(t, j);
    return alpha * sum;
  };
}

/// The X of `a X = alpha b`, by substitution.
Element solved(Wide alpha, const Element& a, bool isLower, const Element& b, std::size_t order,
               std::size_t sides) {
  std::vector<Wide> x(order * sides);
  for (std::size_t done = 0; alpha != 0.0 && done < order; ++done) {
    const std::size_t i = isLower ? done : order - 1 - done;
    for (std::size_t j = 0; j < sides; ++j) {
      Wide rest = alpha * b(i, j);
      for (std::size_t t = 0; t < order; ++t) rest -= a(i, t) * x[t * sides + j];
      x[i * sides + j] = rest / a(i, i);
    }
  }
  return [=](std::size_t i, std::size_t j) { return x[i * sides + j]; };
}

/// The result, but for the term with beta.
Element newTerm(const Problem& p, Wide alpha, const Element& a, const Element& b,
                const Element& c) {
  if (p.routine == Routine::Gemm) return product(alpha, applied(p.opA, a), applied(p.opB, b), p.k);
  if (p.updatesRank()) {
    const Op mirror = p.isHermitian() ? Op::ConjTrans : Op::Trans;
    const Element x = applied(p.opA, a);
    const Element y = applied(p.opA, b);
    if (p.routine == Routine::Syrk) return product(alpha, x, applied(mirror, x), p.k);
    if (p.routine == Routine::Herk) return product(alpha.real(), x, applied(mirror, x), p.k);
    const Element first = product(alpha, x, applied(mirror, y), p.k);
    const Element second =
        product(p.isHermitian() ? conj(alpha) : alpha, y, applied(mirror, x), p.k);
    return [=](std::size_t i, std::size_t j) { return first(i, j) + second(i, j); };
  }
  const Element square = applied(p.opA, completed(p, a));
  const Element other = p.isTriangular() ? c : b;
  if (p.routine != Routine::Trsm) {
    return p.side == Side::Left ? product(alpha, square, other, p.m)
                                : product(alpha, other, square, p.n);
  }
  const bool isLower = (p.uplo == Uplo::Lower) == (p.opA == Op::NoTrans);
  if (p.side == Side::Left) return solved(alpha, square, isLower, c, p.m, p.n);
  return applied(Op::Trans, solved(alpha, applied(Op::Trans, square), !isLower,
                                   applied(Op::Trans, c), p.n, p.m));
}

template <class Option>
void vary(std::vector<Problem>& problems, Option Problem::*option,
          const std::vector<Option>& values) {
  std::vector<Problem> varied;
  for (Problem problem : problems) {
    for (const Option value : values) {
      problem.*option = value;
      varied.push_back(problem);
    }
  }
  problems = varied;
}

}  // namespace

std::ostream& operator<<(std::ostream& os, const Problem& p) {
  constexpr const char* kNames[] = {"gemm",  "symm",  "hemm", "syrk", "herk",
                                    "syr2k", "her2k", "trmm", "trsm"};
  return os << kNames[static_cast<int>(p.routine)] << " m=" << p.m << " n=" << p.n << " k=" << p.k
            << " ops=" << static_cast<char>(p.opA) << static_cast<char>(p.opB)
            << " side=" << static_cast<char>(p.side) << " uplo=" << static_cast<char>(p.uplo)
            << " diag=" << static_cast<char>(p.diag) << " alpha=" << p.alpha << " beta=" << p.beta
            << " layout=" << static_cast<int>(p.layout);
}

std::vector<Problem> withEveryOption(Problem problem, bool isComplex) {
  std::vector<Problem> all{problem};
  std::vector<Op> ops{Op::NoTrans, Op::Trans, Op::ConjTrans};
  if (problem.routine == Routine::Gemm) {
    vary(all, &Problem::opA, ops);
    vary(all, &Problem::opB, ops);
    return all;
  }
  vary(all, &Problem::uplo, {Uplo::Upper, Uplo::Lower});
  if (problem.updatesRank()) {
    if (isComplex) std::erase(ops, problem.isHermitian() ? Op::Trans : Op::ConjTrans);
    vary(all, &Problem::opA, ops);
    return all;
  }
  vary(all, &Problem::side, {Side::Left, Side::Right});
  if (problem.isTriangular()) {
    vary(all, &Problem::opA, ops);
    vary(all, &Problem::diag, {Diag::NonUnit, Diag::Unit});
  }
  return all;
}

template <class T>
Operands<T> operandsFor(const Problem& p) {
  std::minstd_rand random(static_cast<unsigned>(1 + p.m + 100 * p.n + 10'000 * p.k));
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto draw = [&](bool isRead) {
    return isRead ? Wide{uniform(random), uniform(random)} : Wide{kNotANumber, kNotANumber};
  };
  const bool hasTerms = p.alpha != 0;
  const Element factor = [&](std::size_t, std::size_t) { return draw(hasTerms); };
  const Element triangle = [&](std::size_t i, std::size_t j) {
    const bool isUnit = i == j && p.isTriangular() && p.diag == Diag::Unit;
    const Wide value = draw(hasTerms && isIn(p.uplo, i, j) && !isUnit);
    if (p.routine != Routine::Trsm) return value;
    return i == j ? value + 2.0 : value / static_cast<double>(orderOf(p));  // Well conditioned.
  };
  const Element output = [&](std::size_t i, std::size_t j) {
    if (p.isTriangular()) return draw(hasTerms);
    return draw(p.beta != 0 && (!p.updatesRank() || isIn(p.uplo, i, j)));
  };
  const auto make = [&](Op op, std::size_t rows, std::size_t cols, const Element& element) {
    return stored<T>(p.layout, op, rows, cols, element);
  };
  if (p.routine == Routine::Gemm) {
    return {make(p.opA, p.m, p.k, factor), make(p.opB, p.k, p.n, factor),
            make(Op::NoTrans, p.m, p.n, output)};
  }
  if (p.updatesRank()) {
    return {make(p.opA, p.n, p.k, factor), make(p.opA, p.n, p.k, factor),
            make(Op::NoTrans, p.n, p.n, output)};
  }
  return {make(Op::NoTrans, orderOf(p), orderOf(p), triangle), make(Op::NoTrans, p.m, p.n, factor),
          make(Op::NoTrans, p.m, p.n, output)};
}

template <class T>
std::vector<T> byPlainLoops(const Problem& p, const Operands<T>& x) {
  const Element old = elementsOf(x.c);
  const Element term =
      newTerm(p, widened(scalarAs<T>(p.alpha)), elementsOf(x.a), elementsOf(x.b), old);
  const bool staysHermitian = p.updatesRank() && p.isHermitian();
  Wide beta = p.isTriangular() ? 0 : widened(scalarAs<T>(p.beta));
  if (staysHermitian) beta.imag(0);
  std::vector<T> result = x.c.values;
  for (std::size_t i = 0; i < x.c.rows; ++i) {
    for (std::size_t j = 0; j < x.c.cols; ++j) {
      if (p.updatesRank() && !isIn(p.uplo, i, j)) continue;
      const Wide value = term(i, j) + (beta != 0.0 ? beta * old(i, j) : 0);
      result[i * x.c.pitch + j] =
          scalarAs<T>({value.real(), staysHermitian && i == j ? 0 : value.imag()});
    }
  }
  return result;
}

template <class T>
std::vector<T> byOurs(const Problem& problem, const Operands<T>& x, GemmVersion* version) {
  Matrix<T> c = x.c.matrix();
  const GemmVersion ran = call(problem, x.a.matrix(), x.b.matrix(), c);
  if (version != nullptr) *version = ran;
  return {c.read().begin(), c.read().end()};
}

template <class T>
testing::AssertionResult agree(const Problem& problem, const std::vector<T>& actual,
                               const std::vector<T>& expected) {
  // Far below the error of TF32, or of floats in place of doubles.
  const double tolerance = 8 * static_cast<double>(termsOf(problem) + 2) *
                           std::numeric_limits<skepu::blas::real_type<T>>::epsilon();
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t e = 0; e < actual.size(); ++e) {
    const Wide ours = widened(actual[e]);
    const Wide theirs = widened(expected[e]);
    if (std::isnan(theirs.real()) ? std::isnan(ours.real()) : abs(ours - theirs) <= tolerance) {
      continue;
    }
    return testing::AssertionFailure()
           << problem << ", elements of " << sizeof(T) << " bytes: " << ours << " at " << e
           << " should be " << theirs;
  }
  return testing::AssertionSuccess();
}

#define INSTANTIATE_PROBLEM(T)                                                      \
  template Operands<T> operandsFor(const Problem&);                                 \
  template std::vector<T> byPlainLoops(const Problem&, const Operands<T>&);         \
  template std::vector<T> byOurs(const Problem&, const Operands<T>&, GemmVersion*); \
  template testing::AssertionResult agree(const Problem&, const std::vector<T>&,    \
                                          const std::vector<T>&)
INSTANTIATE_PROBLEM(float);
INSTANTIATE_PROBLEM(double);
INSTANTIATE_PROBLEM(FComplex);
INSTANTIATE_PROBLEM(DComplex);

}  // namespace level3
