// Givens rotations, plain and modified: setting one up on the host, and applying it to vectors.
#pragma once

#include <cmath>
#include <concepts>
#include <sstream>
#include <type_traits>

#include "skepu/core/floats.hpp"
#include "skepu/lib/blas/strided.hpp"

namespace skepu::blas {
namespace rotations {
inline namespace SKEPU_DETAIL_COMPILER {

/// A 2 x 2 matrix, by rows.
template <class H>
struct Plane {
  H h11, h12, h21, h22;
};

/// Applies the 2 x 2 matrix `by` to one pair (x, y).
template <class H, class TX, class TY>
struct Turn {
  Plane<H> by;

  SKEPU_FUNCTION multiple<TX, TY> operator()(TX oldX, TY oldY) const {
    const auto x = operands::inPrecision<real_type<H>>(oldX);
    const auto y = operands::inPrecision<real_type<H>>(oldY);
    return ret(static_cast<TX>(by.h11 * x + by.h12 * y), static_cast<TY>(by.h21 * x + by.h22 * y));
  }
};

template <class H, class TX, class TY>
void turn(const char* routine, const Plane<H>& by, const strided::View<Vector<TX>>& x,
          const strided::View<Vector<TY>>& y) {
  operands::checkOutput<TX, TY, H>();
  operands::checkOutput<TY, TX>();
  operands::checkDistinct(routine, "y", y.data, "x", x.data);
  strided::mapBoth(routine, Turn<H, TX, TY>{by}, x, y);
}

/// The first of a modified rotation's five parameters, which tells the entries that the rest give.
enum Flag { kIdentity = -2, kAll = -1, kOffDiagonal = 0, kDiagonal = 1 };

/// Brings a weight near 1, and scales the row of H that belongs to it to make up for that. Returns
/// the row's factor.
template <class T>
T rescale(T& weight, T& first, T& second) {
  constexpr T kStep = 4096;
  constexpr T kLimit = kStep * kStep;
  T factor = 1;
  while (weight != 0 && detail::isFinite(weight) &&
         (std::fabs(weight) <= 1 / kLimit || std::fabs(weight) >= kLimit)) {
    const T step = std::fabs(weight) < 1 ? 1 / kStep : kStep;
    weight /= step * step;
    factor *= step;
  }
  first *= factor;
  second *= factor;
  return factor;
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace rotations

inline namespace SKEPU_DETAIL_COMPILER {

/// Finds the `c` and `s` with which `rot` turns `(a, b)` into `(r, 0)`. Leaves `r` in `a`, and in
/// `b` the one number from which BLAS can recover both.
template <std::floating_point T>
void rotg(T* a, T* b, T* c, T* s) {
  if (*b == 0) {
    *c = 1;
    *s = *b = 0;
    return;
  }
  const bool leadsWithA = std::fabs(*a) > std::fabs(*b);
  // In units of the leading one, so that no square leaves the range.
  const T unit = leadsWithA ? *a : *b;
  const T p = *a / unit;
  const T q = *b / unit;
  const T length = std::sqrt(p * p + q * q);
  *c = p / length;
  *s = q / length;
  *a = unit * length;
  *b = leadsWithA ? *s : *c != 0 ? 1 / *c : 1;
}

/// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`, as in LAPACK's zrot.
template <class TX, class TY, class C, class S>
void rot(size_type n, Vector<TX>& x, stride_type incx, Vector<TY>& y, stride_type incy, C c, S s) {
  using H = operands::InPrecision<real_type<TX, TY>, scalar_type<C, S>>;
  const auto xs = strided::view("rot", "x", n, x, incx);
  const auto ys = strided::view("rot", "y", n, y, incy);
  const auto cosine = static_cast<H>(c);
  const auto sine = static_cast<H>(s);
  rotations::turn("rot", rotations::Plane<H>{cosine, sine, -conj(sine), cosine}, xs, ys);
}

/// Finds the H with which `rotm` turns `(x1, y1)`, whose squares have the weights `d1` and `d2`,
/// into `(x1', 0)`. Updates the weights and `x1`, and writes `{flag, h11, h21, h12, h22}` to
/// `param`, less the entries that the flag implies. If there is no such H, all of them become 0.
template <std::floating_point T>
void rotmg(T* d1, T* d2, T* x1, std::type_identity_t<T> y1, T* param) {
  using namespace rotations;
  const T p1 = *d1 * *x1;
  const T p2 = *d2 * y1;
  if (*d1 >= 0 && p2 == 0) {
    param[0] = kIdentity;
    return;
  }
  Flag flag = std::fabs(p1 * *x1) > std::fabs(p2 * y1) ? kOffDiagonal : kDiagonal;
  Plane<T> h = flag == kOffDiagonal ? Plane<T>{1, p2 / p1, -y1 / *x1, 1}
                                    : Plane<T>{p1 / p2, 1, -1, *x1 / y1};
  const T determinant = h.h11 * h.h22 - h.h12 * h.h21;
  if (*d1 < 0 || determinant <= 0 || (flag == kDiagonal && *d2 < 0)) {
    flag = kAll;
    h = {};
    *d1 = *d2 = *x1 = 0;
  } else {
    const T first = flag == kOffDiagonal ? *d1 : *d2;
    *d2 = (flag == kOffDiagonal ? *d2 : *d1) / determinant;
    *d1 = first / determinant;
    const T upper = rescale(*d1, h.h11, h.h12);
    const T lower = rescale(*d2, h.h21, h.h22);
    *x1 = (flag == kOffDiagonal ? *x1 : y1) * determinant * upper;
    if (upper != 1 || lower != 1) flag = kAll;
  }
  param[0] = static_cast<T>(flag);
  if (flag != kOffDiagonal) {
    param[1] = h.h11;
    param[4] = h.h22;
  }
  if (flag != kDiagonal) {
    param[2] = h.h21;
    param[3] = h.h12;
  }
}

/// `(x, y) = (h11 * x + h12 * y, h21 * x + h22 * y)`, for the five parameters that `rotmg` writes.
template <class TX, class TY, std::floating_point T>
void rotm(size_type n, Vector<TX>& x, stride_type incx, Vector<TY>& y, stride_type incy,
          const T* param) {
  using namespace rotations;
  using H = real_type<TX, TY>;
  const auto xs = strided::view("rotm", "x", n, x, incx);
  const auto ys = strided::view("rotm", "y", n, y, incy);
  const auto is = [param](Flag flag) { return param[0] == static_cast<T>(flag); };
  const auto entry = [param](int i) { return static_cast<H>(param[i]); };
  if (is(kAll)) {
    turn("rotm", Plane<H>{entry(1), entry(3), entry(2), entry(4)}, xs, ys);
  } else if (is(kOffDiagonal)) {
    turn("rotm", Plane<H>{1, entry(3), entry(2), 1}, xs, ys);
  } else if (is(kDiagonal)) {
    turn("rotm", Plane<H>{entry(1), 1, -1, entry(4)}, xs, ys);
  } else if (!is(kIdentity)) {
    std::ostringstream reason;
    reason << "the flag param[0] is " << param[0] << ". Pass -2, -1, 0 or 1, as rotmg gives it.";
    operands::refuse("rotm", reason.str());
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
