#include "patterns/products/calls.hpp"

#include <functional>

#include "support/run.hpp"

namespace product_test {

SKEPU_FUNCTION float lopsided(float a, float x) { return a * x + x; }
SKEPU_FUNCTION Affine affineOf(unsigned a, std::uint8_t x) { return {a | 1, x}; }
SKEPU_FUNCTION Affine compose(Affine first, Affine then) {
  return {then.a * first.a, then.a * first.b + then.b};
}

SKEPU_FUNCTION float rowOfBoth(skepu::Index1D row, skepu::SparseMat<float> a,
                               const skepu::Vec<float>& x, const skepu::SparseMat<const float>& b) {
  float sum = a.count == b.count ? 0.F : 1.F;
  for (auto n = a.row_offsets[row.i]; n < a.row_offsets[row.i + 1]; ++n) {
    sum += a[n] * x(a.col_indices[n]);
  }
  for (auto n = b.row_offsets[row.i]; n < b.row_offsets[row.i + 1]; ++n) {
    sum += b.data[n] * x(b.col_indices[n]);
  }
  return sum;
}

namespace {

auto skeletonFor(float) { return skepu::MapReduce(skepu::fn<lopsided>, std::plus<float>()); }
auto skeletonFor(Affine) { return skepu::MapReduce(skepu::fn<affineOf>, skepu::fn<compose>); }

}  // namespace

template <class M, class X, class T>
void fold(const skepu::BackendSpec& spec, ReduceMode mode, Vector<T>& y, const M& a,
          const Vector<X>& x, std::optional<T> start) {
  auto skeleton = skeletonFor(T()).setReduceMode(mode);
  if (start) skeleton.setStartValue(*start);
  support::runOn(spec, skeleton, y, a, x);
}

void multiplyByProxies(const skepu::BackendSpec& spec, Vector<float>& y, SparseMatrix<float>& a,
                       const Vector<float>& x, const SparseMatrix<float>& b) {
  support::runOn(spec, skepu::Map(skepu::fn<rowOfBoth>), y, a, x, b);
}

template <class T>
void gemv(Op op, std::size_t m, std::size_t n, T alpha, const Matrix<T>& a, const Vector<T>& x,
          int incx, double beta, Vector<T>& y, int incy, std::size_t lda) {
  skepu::blas::gemv(op, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

template <class T>
void csrmv(Op op, T alpha, const SparseMatrix<T>& a, const Vector<T>& x, double beta,
           Vector<T>& y) {
  skepu::blas::sparse::csrmv(op, alpha, a, x, beta, y);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define INSTANTIATE_FOLD(M, X, T)                                                 \
  template void fold(const skepu::BackendSpec&, ReduceMode, Vector<T>&, const M&, \
                     const Vector<X>&, std::optional<T>)
#define INSTANTIATE_BLAS(T)                                                                    \
  template void gemv(Op, std::size_t, std::size_t, T, const Matrix<T>&, const Vector<T>&, int, \
                     double, Vector<T>&, int, std::size_t);                                    \
  template void csrmv(Op, T, const SparseMatrix<T>&, const Vector<T>&, double, Vector<T>&)
// NOLINTEND(bugprone-macro-parentheses)

INSTANTIATE_FOLD(Matrix<float>, float, float);
INSTANTIATE_FOLD(SparseMatrix<float>, float, float);
INSTANTIATE_FOLD(Matrix<unsigned>, std::uint8_t, Affine);
INSTANTIATE_FOLD(SparseMatrix<unsigned>, std::uint8_t, Affine);
INSTANTIATE_BLAS(double);
INSTANTIATE_BLAS(FComplex);

}  // namespace product_test
