#include <iostream>
#include <skepu-lib/blas.hpp>

int main() {
  namespace blas = skepu::blas;
  const skepu::Vector<FComplex> x{{1, 2}, {0, 1}};
  skepu::Vector<FComplex> y{{1, 0}, {2, -2}};

  blas::axpy(2, 2.0, x, 1, y, 1);  // y = {3+4i, 2+0i}
  const FComplex product = blas::dot(2, x, 1, y, -1);
  std::cout << product << '\n';  // 6-7i

  return product == FComplex(6, -7) ? 0 : 1;
}
