#include "lib/blas/problem.hpp"

#include <cstdint>

#include "support/values.hpp"

namespace blas_test {
namespace {

/// Parts in [-1, 1), with all their digits.
template <class T>
T randomElement(std::uint64_t key) {
  const auto part = [](std::uint64_t of) {
    return static_cast<double>(static_cast<std::int64_t>(support::mix(of))) * 0x1p-63;
  };
  if constexpr (blas::kIsComplex<T>) {
    return {part(2 * key), part(2 * key + 1)};
  } else {
    return part(key);
  }
}

template <class T>
skepu::Vector<T> randomVector(std::size_t n, int increment, std::size_t spare, std::uint64_t seed) {
  const std::size_t size = (n == 0 ? 0 : (n - 1) * std::abs(increment) + 1) + spare;
  return skepu::Vector<T>(
      support::tabulate(size, [&](std::size_t i) { return randomElement<T>((seed << 40) + i); }));
}

}  // namespace

std::ostream& operator<<(std::ostream& os, const Arguments& call) {
  return os << nameOf(call.routine) << " m=" << call.m << " n=" << call.n << " incx=" << call.incx
            << " incy=" << call.incy << " alpha=" << call.alpha << " beta=" << call.beta << ' '
            << static_cast<char>(call.uplo) << static_cast<char>(call.op)
            << static_cast<char>(call.diag) << " flag=" << call.param[0];
}

template <class T>
Problem<T> randomProblem(const Arguments& call, std::size_t spare) {
  Problem<T> problem{call, randomVector<T>(call.m, call.incx, spare, 1),
                     randomVector<T>(call.n, call.incy, spare, 2)};
  if (call.routine < Routine::Ger) return problem;
  const std::size_t rows = call.m + spare;
  const std::size_t cols = call.n + spare;
  problem.a = skepu::Matrix<T>(rows, cols, support::tabulate(rows * cols, [&](std::size_t i) {
                                 const T element = randomElement<T>(i);
                                 if (call.routine != Routine::Trsv) return element;
                                 return i / cols == i % cols ? element + 2 : element / T(cols);
                               }));
  return problem;
}

template Problem<double> randomProblem(const Arguments&, std::size_t);
template Problem<FComplex> randomProblem(const Arguments&, std::size_t);

}  // namespace blas_test
