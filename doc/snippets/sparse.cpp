#include <functional>
#include <skepu-lib/blas.hpp>
#include <skepu/skepu.hpp>

int main() {
  // Rows, columns and values, in any order.
  const auto a = skepu::SparseMatrix<double>::from_coo(2, 3, {0, 1, 1}, {0, 2, 0}, {1.0, 2.0, 3.0});
  const skepu::Vector<double> x{1, 10, 100};
  skepu::Vector<double> y(2);
  skepu::blas::sparse::csrmv(skepu::blas::Op::NoTrans, 1, a, x, 0, y);  // y = {1, 203}
  if (y != skepu::Vector<double>{1, 203}) return 1;

  // A step of a search for shortest paths: the least of a(i, j) + x(j).
  auto relax = skepu::MapReduce(std::plus<double>(),
                                SKEPU_LAMBDA((double u, double v) { return v < u ? v : u; }));
  relax.setStartValue(1e300)(y, a, x);  // y = {2, 4}
  return y == skepu::Vector<double>{2, 4} ? 0 : 1;
}
