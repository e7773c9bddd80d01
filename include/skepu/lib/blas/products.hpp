// What the dense and the sparse product of a matrix and a vector share.
#pragma once

#include <functional>
#include <type_traits>

#include "skepu/lib/blas/updates.hpp"
#include "skepu/skeletons/map_reduce.hpp"

namespace skepu::blas::products {
inline namespace SKEPU_DETAIL_COMPILER {

/// One term of the product: `a * x`, or `conj(a) * x`, in the precision Real.
template <class Real, class TA, class TX>
struct Term {
  bool conjugates;

  SKEPU_FUNCTION scalar_type<Real, TA, TX> operator()(TA a, TX x) const {
    const auto entry = operands::inPrecision<Real>(a);
    return (kIsComplex<TA> && conjugates ? conj(entry) : entry) * operands::inPrecision<Real>(x);
  }
};

/// Whether writing y would change an operand that the product has yet to read.
template <class Y, class M, class X>
bool isAlsoRead(const Y& y, const M& a, const X& x) {
  if constexpr (is_skepu_matrix<M>::value) {
    if (operands::wrapSameMemory(y, a)) return true;
  }
  return operands::isSameContainer(y, x) || operands::wrapSameMemory(y, x);
}

/// `y = alpha * op(a) * x + beta * y`, for the whole of a Matrix or a SparseMatrix.
template <class Alpha, class M, class TX, class Beta, class TY>
void multiply(const char* routine, Op op, Alpha alpha, const M& a,
              const strided::View<const Vector<TX>>& x, Beta beta,
              const strided::View<Vector<TY>>& y) {
  using TA = typename M::value_type;
  using Real = real_type<TA, TX, TY>;
  using Sum = scalar_type<Real, TA, TX>;
  operands::checkOutput<TY, TA, TX, Alpha, Beta>();
  const auto ofProduct = operands::inPrecision<Real>(alpha);
  const auto ofOld = operands::inPrecision<Real>(beta);
  const auto isWhole = [](const auto& v) { return v.increment == 1 && v.n == v.data.size(); };
  const auto foldInto = [&](Vector<Sum>& sums) {
    auto fold = MapReduce(Term<Real, TA, TX>{op == Op::ConjTrans}, std::plus<Sum>());
    fold.setLabel(routine).setReduceMode(op == Op::NoTrans ? ReduceMode::RowWise
                                                           : ReduceMode::ColWise);
    isWhole(x) ? fold(sums, a, x.data) : fold(sums, a, strided::gathered<TX>(routine, x));
  };

  if constexpr (std::is_same_v<Sum, TY>) {
    const bool isPlain = alpha == Alpha(1) && beta == Beta(0) && isWhole(y);
    if (isPlain && !isAlsoRead(y.data, a, x.data)) return foldInto(y.data);
  }
  Vector<Sum> sums(y.n);
  if (ofProduct != decltype(ofProduct)(0)) foldInto(sums);
  updates::combine(routine, ofProduct, strided::View<const Vector<Sum>>{sums, y.n}, ofOld, y);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas::products
