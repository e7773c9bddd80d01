// The level 1 routines that fold vectors into a number.
#pragma once

#include <cmath>
#include <functional>
#include <limits>

#include "skepu/core/floats.hpp"
#include "skepu/lib/blas/strided.hpp"

namespace skepu::blas {
namespace folds {
inline namespace SKEPU_DETAIL_COMPILER {

/// One term of a dot product, in the precision of Sum.
template <class Sum, bool Conjugates, class TX, class TY>
struct Product {
  SKEPU_FUNCTION Sum operator()(TX x, TY y) const {
    using Real = real_type<Sum>;
    return operands::inPrecision<Real>(Conjugates ? conj(x) : x) * operands::inPrecision<Real>(y);
  }
};

template <class Sum, bool Conjugates, class TX, class TY>
Sum sumOfProducts(const char* routine, size_type n, const Vector<TX>& x, stride_type incx,
                  const Vector<TY>& y, stride_type incy) {
  const auto xs = strided::view(routine, "x", n, x, incx);
  const auto ys = strided::view(routine, "y", n, y, incy);
  return strided::fold(routine, Product<Sum, Conjugates, TX, TY>{}, std::plus<Sum>(), xs, ys);
}

/// One term of a Euclidean norm: `|scale * x|^2`.
template <class T>
struct ScaledSquare {
  real_type<T> scale;

  SKEPU_FUNCTION real_type<T> operator()(T x) const {
    if (detail::kHasFastMath && scale == 1) return sq_norm(x);  // This loop is vectorised.
    return sq_norm(detail::asComputed(x * scale));
  }
};

template <class T>
struct Magnitude {
  SKEPU_FUNCTION real_type<T> operator()(T x) const { return abs1(x); }
};

/// An element's index with its score, in a search for the largest or the smallest magnitude.
template <class Real>
struct Candidate {
  Real score;
  size_type index;
};

/// Makes an element's Candidate. `sign` chooses between the largest and the smallest.
template <class T>
struct Score {
  real_type<T> sign;

  SKEPU_FUNCTION Candidate<real_type<T>> operator()(Index1D index, T x) const {
    return {sign * abs1(x), index.i};
  }
};

/// A NaN beats every number, which keeps the choice associative. The left one wins a tie.
template <class Real>
struct Better {
  SKEPU_FUNCTION Candidate<Real> operator()(Candidate<Real> left, Candidate<Real> right) const {
    if (detail::kHasFastMath && detail::isNan(right.score) && !detail::isNan(left.score))
      return right;
    return detail::isNan(left.score) || left.score >= right.score ? left : right;
  }
};

/// The index of the first largest `sign * abs1(x[i])`.
template <class T>
size_type indexOfBest(const char* routine, real_type<T> sign, size_type n, const Vector<T>& x,
                      stride_type incx) {
  const auto xs = strided::view(routine, "x", n, x, incx);
  return strided::fold(routine, Score<T>{sign}, Better<real_type<T>>{}, xs).index;
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace folds

inline namespace SKEPU_DETAIL_COMPILER {

/// The sum of `conj(x[i]) * y[i]`.
template <class TX, class TY>
scalar_type<TX, TY> dot(size_type n, const Vector<TX>& x, stride_type incx, const Vector<TY>& y,
                        stride_type incy) {
  return folds::sumOfProducts<scalar_type<TX, TY>, kIsComplex<TX>>("dot", n, x, incx, y, incy);
}

/// The sum of `x[i] * y[i]`.
template <class TX, class TY>
scalar_type<TX, TY> dotu(size_type n, const Vector<TX>& x, stride_type incx, const Vector<TY>& y,
                         stride_type incy) {
  return folds::sumOfProducts<scalar_type<TX, TY>, false>("dotu", n, x, incx, y, incy);
}

/// The dot product of real vectors, multiplied and summed in `double`.
template <class TX, class TY>
double dsdot(size_type n, const Vector<TX>& x, stride_type incx, const Vector<TY>& y,
             stride_type incy) {
  operands::checkOutput<double, TX, TY>();
  return folds::sumOfProducts<double, false>("dsdot", n, x, incx, y, incy);
}

/// `addend + dsdot(...)`, rounded to `float` only at the end.
template <class TX, class TY>
float sdsdot(size_type n, float addend, const Vector<TX>& x, stride_type incx, const Vector<TY>& y,
             stride_type incy) {
  operands::checkOutput<double, TX, TY>();
  return static_cast<float>(addend +
                            folds::sumOfProducts<double, false>("sdsdot", n, x, incx, y, incy));
}

/// The Euclidean norm, which is accurate wherever the type can hold it. It takes one pass, and a
/// second only if the plain sum of squares overflows or nearly vanishes.
template <class T>
real_type<T> nrm2(size_type n, const Vector<T>& x, stride_type incx) {
  using Real = real_type<T>;
  using Limits = std::numeric_limits<Real>;
  const auto xs = strided::view("nrm2", "x", n, x, incx);
  const auto sumOfSquares = [&](Real scale) {
    return strided::fold("nrm2", folds::ScaledSquare<T>{scale}, std::plus<Real>(), xs);
  };
  const Real sum = sumOfSquares(1);
  if (detail::isNan(sum)) return sum;
  // A square that underflows is off by less than the least normal number, even under flush-to-zero.
  constexpr Real kLeastSafe = Limits::min() / Limits::epsilon();
  const bool isTiny = sum < static_cast<Real>(n) * kLeastSafe;
  if (!isTiny && detail::isFinite(sum)) return std::sqrt(sum);
  // This power of two brings every such sum well inside the range, and itself rounds nothing.
  const int exponent = Limits::max_exponent / 4 * 3;
  const Real scale = std::ldexp(Real(1), isTiny ? exponent : -exponent);
  return detail::asComputed(std::sqrt(sumOfSquares(scale))) / scale;
}

/// The sum of `abs1(x[i])`.
template <class T>
real_type<T> asum(size_type n, const Vector<T>& x, stride_type incx) {
  return strided::fold("asum", folds::Magnitude<T>{}, std::plus<real_type<T>>(),
                       strided::view("asum", "x", n, x, incx));
}

/// The index, from 0, of the first NaN, or else of the first largest `abs1(x[i])`. 0 if `n` is 0.
template <class T>
size_type iamax(size_type n, const Vector<T>& x, stride_type incx) {
  return folds::indexOfBest("iamax", 1, n, x, incx);
}

/// Likewise: of the first NaN, or else of the first smallest.
template <class T>
size_type iamin(size_type n, const Vector<T>& x, stride_type incx) {
  return folds::indexOfBest("iamin", -1, n, x, incx);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
