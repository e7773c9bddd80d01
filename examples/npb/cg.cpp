// CG: an eigenvalue of a random sparse matrix, by inverse iteration with conjugate gradients.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <vector>

#include "../hash.hpp"
#include "npb.hpp"

namespace npb {
namespace cg {

using Vector = skepu::Vector<double>;

struct Problem {
  std::size_t order, nonzeros;
  int steps;
  double shift, zeta;
};

constexpr Problem kProblems[] = {
    {1400, 7, 15, 10, 8.5971775078648},
    {14'000, 11, 15, 20, 17.130235054029},
    {75'000, 13, 75, 60, 22.712745482631},
    {150'000, 15, 75, 110, 28.973605592845},
};

constexpr int kInnerSteps = 25;

/// A weighted sum of the outer products of random sparse vectors, with a shifted diagonal.
skepu::SparseMatrix<double> matrixOf(const Problem& problem) {
  struct Entry {
    std::size_t position;
    double value;
  };
  const auto range = static_cast<double>(std::bit_ceil(problem.order));
  const double ratio = std::pow(0.1, 1 / static_cast<double>(problem.order));
  std::vector<std::size_t> rows, columns;
  std::vector<double> values;
  const auto add = [&](std::size_t row, std::size_t column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  };
  Generator generator(1);
  double weight = 1;
  for (std::size_t i = 0; i < problem.order; ++i, weight *= ratio) {
    std::vector<Entry> w;
    while (w.size() < problem.nonzeros) {
      const double value = generator.next();
      const auto position = static_cast<std::size_t>(range * generator.next());
      if (position < problem.order && std::ranges::count(w, position, &Entry::position) == 0)
        w.push_back({position, value});
    }
    std::erase_if(w, [&](const Entry& entry) { return entry.position == i; });
    w.push_back({i, 0.5});
    for (const Entry& a : w) {
      for (const Entry& b : w) add(a.position, b.position, weight * a.value * b.value);
    }
    add(i, i, 0.1 - problem.shift);
  }
  return skepu::SparseMatrix<double>::from_coo(problem.order, problem.order, rows, columns, values);
}

SKEPU_FUNCTION skepu::multiple<double, double, double> started(double x) {
  return skepu::ret(0, x, x);
}

/// The next z and r.
SKEPU_FUNCTION skepu::multiple<double, double> advanced(double z, double r, double p, double q,
                                                        double rr, double pq) {
  return skepu::ret(z + rr / pq * p, r - rr / pq * q);
}

SKEPU_FUNCTION double redirected(double p, double r, double nextRr, double rr) {
  return r + nextRr / rr * p;
}

SKEPU_FUNCTION double squaredGap(double a, double b) { return (a - b) * (a - b); }
SKEPU_FUNCTION double normalised(double z, double zz) { return z / std::sqrt(zz); }

}  // namespace cg

Result runCg(Class size) {
  using cg::Vector;
  const cg::Problem problem = cg::kProblems[size];
  const skepu::SparseMatrix<double> a = cg::matrixOf(problem);
  Vector x(problem.order, 1.0), z = x, r = x, p = x, q = x;

  auto multiply = skepu::MapReduce(std::multiplies<double>(), std::plus<double>());
  auto dot = skepu::MapReduce(std::multiplies<double>(), std::plus<double>());
  auto distance = skepu::MapReduce(skepu::fn<cg::squaredGap>, std::plus<double>());
  auto start = skepu::Map(skepu::fn<cg::started>);
  auto advance = skepu::Map<4>(skepu::fn<cg::advanced>);
  auto redirect = skepu::Map<2>(skepu::fn<cg::redirected>);
  auto normalise = skepu::Map<1>(skepu::fn<cg::normalised>);

  // Every dot product is a Future, so the host never waits for a GPU until the end.
  skepu::Future<double> squaredResidual, xz;
  const auto outerStep = [&] {
    start(z, r, p, x);
    skepu::Future<double> rr = dot.async(r, r);
    for (int step = 0; step < cg::kInnerSteps; ++step) {
      multiply(q, a, p);
      advance(z, r, z, r, p, q, rr, dot.async(p, q));
      const skepu::Future<double> nextRr = dot.async(r, r);
      redirect(p, p, r, nextRr, rr);
      rr = nextRr;
    }
    squaredResidual = distance.async(x, multiply(q, a, z));
    xz = dot.async(x, z);
    normalise(x, z, dot.async(z, z));
  };

  outerStep();
  x.fill(1);
  double zeta = 0;
  const double seconds = secondsOf([&] {
    for (int step = 0; step < problem.steps; ++step) outerStep();
    zeta = problem.shift + 1 / xz.get();
  });

  const auto e = static_cast<double>(problem.nonzeros * (problem.nonzeros + 1));
  const double operations = 2.0 * problem.steps * static_cast<double>(problem.order) *
                            (3 + e + cg::kInnerSteps * (5 + e) + 3);
  const bool isVerified =
      isWithin(1e-10, zeta, problem.zeta) && std::isfinite(squaredResidual.get());
  return {"zeta", zeta, isVerified, seconds, operations, hashOf(x.read()), multiply.lastBackend()};
}

}  // namespace npb
