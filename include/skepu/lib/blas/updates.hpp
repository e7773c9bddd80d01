// The level 1 routines that copy, scale and add vectors.
#pragma once

#include "skepu/lib/blas/strided.hpp"

namespace skepu::blas {
namespace updates {
inline namespace SKEPU_DETAIL_COMPILER {

using operands::inPrecision;

template <class TX, class TY>
struct Exchange {
  SKEPU_FUNCTION multiple<TX, TY> operator()(TX x, TY y) const {
    return ret(static_cast<TX>(y), static_cast<TY>(x));
  }
};

template <class T>
struct Zero {
  SKEPU_FUNCTION T operator()() const { return T(0); }
};

/// `alpha * x`.
template <class Alpha, class TX, class TY>
struct Scale {
  Alpha alpha;

  SKEPU_FUNCTION TY operator()(TX x) const {
    return static_cast<TY>(alpha * inPrecision<real_type<Alpha>>(x));
  }
};

/// `alpha * x + y`.
template <class Alpha, class TX, class TY>
struct AddScaled {
  Alpha alpha;

  SKEPU_FUNCTION TY operator()(TX x, TY y) const {
    using Real = real_type<Alpha>;
    return static_cast<TY>(alpha * inPrecision<Real>(x) + inPrecision<Real>(y));
  }
};

/// `alpha * x + beta * y`.
template <class Alpha, class Beta, class TX, class TY>
struct AddBothScaled {
  Alpha alpha;
  Beta beta;

  SKEPU_FUNCTION TY operator()(TX x, TY y) const {
    using Real = real_type<Alpha>;
    return static_cast<TY>(alpha * inPrecision<Real>(x) + beta * inPrecision<Real>(y));
  }
};

/// `y = alpha * x + beta * y`, for scalars of one precision. What a 0 multiplies is not read.
template <class Alpha, class X, class Beta, class TY>
void combine(const char* routine, Alpha alpha, const strided::View<X>& x, Beta beta,
             const strided::View<Vector<TY>>& y) {
  using TX = typename X::value_type;
  if (alpha != Alpha(0) && beta != Beta(0)) {
    strided::map(routine, AddBothScaled<Alpha, Beta, TX, TY>{alpha, beta}, y, x, y);
  } else if (alpha != Alpha(0)) {
    strided::map(routine, Scale<Alpha, TX, TY>{alpha}, y, x);
  } else if (beta == Beta(0)) {
    strided::map(routine, Zero<TY>{}, y);
  } else if (beta != Beta(1)) {
    strided::map(routine, Scale<Beta, TY, TY>{beta}, y, y);
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace updates

inline namespace SKEPU_DETAIL_COMPILER {

/// Exchanges the elements of two different vectors.
template <class TX, class TY>
void swap(size_type n, Vector<TX>& x, stride_type incx, Vector<TY>& y, stride_type incy) {
  operands::checkOutput<TX, TY>();
  operands::checkOutput<TY, TX>();
  const auto xs = strided::view("swap", "x", n, x, incx);
  const auto ys = strided::view("swap", "y", n, y, incy);
  if (operands::isSameContainer(x, y) && xs.increment == ys.increment) return;
  strided::checkOverlap("swap", xs, ys);
  strided::mapBoth("swap", updates::Exchange<TX, TY>{}, xs, ys);
}

/// `y = x`.
template <class TX, class TY>
void copy(size_type n, const Vector<TX>& x, stride_type incx, Vector<TY>& y, stride_type incy) {
  operands::checkOutput<TY, TX>();
  const auto xs = strided::view("copy", "x", n, x, incx);
  const auto ys = strided::view("copy", "y", n, y, incy);
  strided::checkOverlap("copy", xs, ys);
  if (operands::wrapSameMemory(x, y)) return blas::copy(n, Vector<TX>(x), incx, y, incy);
  strided::copy("copy", xs, ys);
}

/// `x *= alpha`. It multiplies even by 0, so a NaN stays.
template <class Alpha, class T>
void scal(size_type n, Alpha alpha, Vector<T>& x, stride_type incx) {
  operands::checkOutput<T, Alpha>();
  const auto xs = strided::view("scal", "x", n, x, incx);
  auto factor = operands::inPrecision<real_type<T>>(alpha);
  strided::map("scal", updates::Scale<decltype(factor), T, T>{factor}, xs, xs);
}

/// `y += alpha * x`. If `alpha` is 0, x is not read.
///
///     blas::axpy(x.size(), 2, x, 1, y, 1);
template <class Alpha, class TX, class TY>
void axpy(size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx, Vector<TY>& y,
          stride_type incy) {
  operands::checkOutput<TY, TX, Alpha>();
  const auto xs = strided::view("axpy", "x", n, x, incx);
  const auto ys = strided::view("axpy", "y", n, y, incy);
  strided::checkOverlap("axpy", xs, ys);
  if (alpha == Alpha(0)) return;
  if (operands::wrapSameMemory(x, y)) return axpy(n, alpha, Vector<TX>(x), incx, y, incy);
  auto factor = operands::inPrecision<real_type<TX, TY>>(alpha);
  strided::map("axpy", updates::AddScaled<decltype(factor), TX, TY>{factor}, ys, xs, ys);
}

/// `y = alpha * x + beta * y`. A vector whose factor is 0 is not read.
template <class Alpha, class TX, class Beta, class TY>
void axpby(size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx, Beta beta,
           Vector<TY>& y, stride_type incy) {
  using Real = real_type<TX, TY>;
  operands::checkOutput<TY, TX, Alpha, Beta>();
  const auto xs = strided::view("axpby", "x", n, x, incx);
  const auto ys = strided::view("axpby", "y", n, y, incy);
  strided::checkOverlap("axpby", xs, ys);
  if (operands::wrapSameMemory(x, y)) return axpby(n, alpha, Vector<TX>(x), incx, beta, y, incy);
  updates::combine("axpby", operands::inPrecision<Real>(alpha), xs,
                   operands::inPrecision<Real>(beta), ys);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
