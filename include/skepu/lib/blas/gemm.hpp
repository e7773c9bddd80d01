// The general matrix product.
#pragma once

#include <type_traits>

#include "skepu/lib/blas/gemm_version.hpp"
#include "skepu/lib/blas/operands.hpp"
#include "skepu/lib/blas/tiled_update.hpp"
#include "skepu/skeletons/foreign.hpp"

namespace skepu::blas {
namespace tiled {
inline namespace SKEPU_DETAIL_COMPILER {

/// Checks that `op(a)` can be `rows` x `cols`, and gives it.
template <class T>
Operand<T> general(const char* routine, const char* name, Op op, size_type rows, size_type cols,
                   const Matrix<T>& a, size_type ld) {
  const size_type pitch = op == Op::NoTrans
                              ? operands::checkMatrix(routine, name, rows, cols, a, ld)
                              : operands::checkMatrix(routine, name, cols, rows, a, ld);
  return {a, Factor{pitch}.with(op)};
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace tiled

namespace libraries {
inline namespace SKEPU_DETAIL_COMPILER {

/// Offers a product to the library of the back end. Gives `Skeleton` if that is still to be done.
template <class T>
GemmVersion offer(Op opA, Op opB, size_type k, const tiled::Operand<T>& a,
                  const tiled::Operand<T>& b, Matrix<T>& c, const tiled::Update<T>& how) {
  // Libraries differ in what they read when there is nothing to multiply.
  const bool hasTerms = how.rows != 0 && how.cols != 0 && k != 0 && how.alpha != T(0);
  const auto isOutput = [&](const Matrix<T>& x) {
    return &x == &c || operands::wrapSameMemory(x, c);
  };
  if (gemmChoice() == GemmChoice::Skeleton || !hasTerms || isOutput(a.data) || isOutput(b.data)) {
    return GemmVersion::Skeleton;
  }
  prepare();
  alignas(16) const T alpha = how.alpha;
  alignas(16) const T beta = how.beta;
  GemmVersion version = GemmVersion::Skeleton;
  auto multiply = Foreign([&](const ForeignPlace& place, const T* pa, const T* pb, T* pc) {
    // Read by columns, each matrix is its transpose, and C' = op(B') op(A').
    version = run(place, {kKind<T>, opB, opA, how.cols, how.rows, k, &alpha, pb, b.factor.pitch, pa,
                          a.factor.pitch, &beta, pc, how.pitch});
  });
  // A core's vector units multiply about 32 bytes of elements in one iteration of a light Map.
  multiply.setLabel("gemm").setWork(how.rows * how.cols * (1 + k * sizeof(T) / 32));
  multiply(a.data, b.data, c);
  return version;
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace libraries

inline namespace SKEPU_DETAIL_COMPILER {

/// `C = alpha * op(A) * op(B) + beta * C`, where C is m x n and op(A) is m x k. Returns the version
/// that ran.
///
///     blas::gemm(Op::NoTrans, Op::Trans, m, n, k, 1, A, k, B, k, 0, C, n);  // C = A B'
///
/// By default that is cuBLAS on a GPU and a CBLAS on the host, where they are installed. Their bits
/// differ between back ends; `setGemmChoice(GemmChoice::Skeleton)` gives equal bits everywhere.
/// If `beta` is 0 the old values of C are not used, and if `alpha` is 0 neither are A and B.
///
/// Throws ShapeError, and changes nothing, if a matrix does not fit its extents, or if its
/// leading dimension selects other elements than its own rows do.
template <class Alpha, class TA, class TB, class Beta, class TC>
GemmVersion gemm(Op opA, Op opB, size_type m, size_type n, size_type k, Alpha alpha,
                 const Matrix<TA>& A, size_type lda, const Matrix<TB>& B, size_type ldb, Beta beta,
                 Matrix<TC>& C, size_type ldc) {
  using S = scalar_type<TA, TB, TC>;
  operands::checkOutput<TC, TA, TB, Alpha, Beta>();
  operands::checkOption("gemm", "opA", opA);
  operands::checkOption("gemm", "opB", opB);
  const auto a = tiled::general("gemm", "A", opA, m, k, A, lda);
  const auto b = tiled::general("gemm", "B", opB, k, n, B, ldb);
  const tiled::Update<S> how{m, n, operands::checkMatrix("gemm", "C", m, n, C, ldc),
                             static_cast<S>(alpha), static_cast<S>(beta)};
  if constexpr (std::is_same_v<TA, TC> && std::is_same_v<TB, TC> &&
                libraries::kKind<TC> != libraries::Kind::None) {
    const GemmVersion version = libraries::offer(opA, opB, k, a, b, C, how);
    if (version != GemmVersion::Skeleton) return version;
  }
  tiled::updateWithProduct("gemm", C, how, k, a, b);
  return GemmVersion::Skeleton;
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
