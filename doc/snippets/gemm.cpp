#include <cstddef>
#include <iostream>
#include <skepu-lib/blas.hpp>

int main() {
  namespace blas = skepu::blas;
  using blas::Op;
  const std::size_t m = 30, n = 20, k = 10;

  const skepu::Matrix<double> A(m, k, 1.0), B(n, k, 2.0);
  skepu::Matrix<double> C(m, n);
  const auto version = blas::gemm(Op::NoTrans, Op::Trans, m, n, k, 1, A, k, B, k, 0, C, n);  // A B'
  std::cout << C(0, 0) << " by " << version << '\n';  // 20 by CBLAS

  blas::setGemmChoice(blas::GemmChoice::Skeleton);
  blas::gemm(Op::NoTrans, Op::Trans, m, n, k, 1, A, k, B, k, -1, C, n);
  return C(0, 0) == 0 ? 0 : 1;
}
