// cuBLAS and cuSPARSE, on device arrays of their own.
#pragma once

#include <cstddef>
#include <memory>

#include "sparse_matrices.hpp"

namespace bench::peer {

/// `b` and `c` have `size` elements each, the noise of seeds 1 and 2.
template <class T>
class Blas {
 public:
  explicit Blas(std::size_t size);

  /// `c += b / 2`.
  void axpy() const;
  T dot() const;
  T nrm2() const;
  /// Takes `b` as a row-major matrix, or its transpose, times the start of `c`.
  void gemv(bool transposes, std::size_t rows, std::size_t cols) const;

  T elementOfC(std::size_t i) const;
  T elementOfProduct(std::size_t i) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// With 32-bit indices and the default algorithm, after cuSPARSE's own preprocessing.
class Sparse {
 public:
  explicit Sparse(const Csr& matrix);

  /// `y = A x + beta y`, where x is the noise of seed 2.
  void multiply(double beta) const;
  double elementOfProduct(std::size_t i) const;

  /// A step of conjugate gradients for `A z = x`. Gives the relative residual.
  double step() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace bench::peer
