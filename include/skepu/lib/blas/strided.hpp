// Map and MapReduce over exactly n elements of vectors that have increments.
//
// A skeleton with stride s takes its n iterations from a range of n * s elements, but a BLAS vector
// may end right after its last element. Such a vector needs special handling here. Any other gets
// one plain call.
#pragma once

#include <cstddef>

#include "skepu/lib/blas/operands.hpp"
#include "skepu/skeletons/map.hpp"
#include "skepu/skeletons/map_reduce.hpp"

namespace skepu::blas::strided {
inline namespace SKEPU_DETAIL_COMPILER {

/// `n` elements of a vector, which has been checked to hold them.
template <class Container>
struct View {
  Container& data;
  size_type n;
  stride_type increment = 1;

  /// The length of the range from which a skeleton would take `n` iterations.
  size_type extent() const { return n * operands::spacingOf(increment); }
  bool hasRoom() const { return extent() <= data.size(); }

  auto at(size_type position) const { return data.begin() + static_cast<std::ptrdiff_t>(position); }

  /// The lowest position of the elements from `first` to `last`, both included.
  auto lowestOf(size_type first, size_type last) const {
    return at(operands::walkOf(n, increment)(increment < 0 ? last : first));
  }
};

template <class Container>
View<Container> view(const char* routine, const char* name, size_type n, Container& x,
                     stride_type increment) {
  operands::checkVector(routine, name, n, x, increment);
  return {x, n, n > 1 ? increment : 1};
}

/// `out[i] = function(in[i]...)`.
template <class F, class Out, class... In>
void map(const char* routine, const F& function, const View<Out>& out, const View<In>&... in) {
  if (out.n == 0) return;
  auto skeleton = Map<sizeof...(In)>(function);
  skeleton.setLabel(routine).setStride(out.increment, in.increment...);
  if (out.hasRoom()) {
    skeleton(out.at(0), out.at(out.extent()), in.at(0)...);
    return;
  }
  // The element at the output's highest position gets a call of its own.
  [[maybe_unused]] const size_type first = out.increment < 0 ? 1 : 0;
  const size_type highest = out.increment < 0 ? 0 : out.n - 1;
  const auto end = out.lowestOf(highest, highest);
  skeleton(out.at(0), end, in.lowestOf(first, first + out.n - 2)...);
  skeleton.setStride(1, (void(in), 1)...)(end, end + 1, in.lowestOf(highest, highest)...);
}

template <class To, class From>
struct Convert {
  SKEPU_FUNCTION To operator()(From x) const { return static_cast<To>(x); }
};

template <class From, class To>
void copy(const char* routine, const View<From>& from, const View<To>& to) {
  map(routine, Convert<typename To::value_type, typename From::value_type>{}, to, from);
}

/// The elements side by side, as Ts.
template <class T, class Container>
Vector<T> gathered(const char* routine, const View<Container>& x) {
  Vector<T> packed(x.n);
  copy(routine, x, View<Vector<T>>{packed, x.n});
  return packed;
}

/// The fold of `function(x[i], others[i]...)`. Its bits do not depend on the increments.
template <class F, class Op, class T, class... Others>
auto fold(const char* routine, const F& function, const Op& op, const View<const Vector<T>>& x,
          const View<Others>&... others) {
  auto skeleton = MapReduce<1 + sizeof...(Others)>(function, op);
  skeleton.setLabel(routine);
  const auto run = [&](const View<const Vector<T>>& first) {
    skeleton.setStride(first.increment, others.increment...);
    return skeleton(first.at(0), first.at(first.extent()), others.at(0)...);
  };
  if (x.hasRoom()) return run(x);
  const Vector<T> packed = gathered<T>(routine, x);
  return run({packed, x.n});
}

/// `(x[i], y[i]) = function(x[i], y[i])`.
template <class F, class TX, class TY>
void mapBoth(const char* routine, const F& function, const View<Vector<TX>>& x,
             const View<Vector<TY>>& y) {
  if (x.n == 0) return;
  auto skeleton = Map<2>(function);
  skeleton.setLabel(routine);
  const auto run = [&](Vector<TX>& first, stride_type increment) {
    skeleton.setStride(increment, y.increment, increment, y.increment);
    skeleton(first, y.data, first, y.data);
  };
  // A Map with two outputs takes no range, so the whole first output must give exactly n
  // iterations.
  if (x.data.size() / operands::spacingOf(x.increment) == x.n) return run(x.data, x.increment);
  Vector<TX> packed = gathered<TX>(routine, x);
  run(packed, 1);
  copy(routine, View<Vector<TX>>{packed, x.n}, x);
}

/// For `y[i] = f(x[i], y[i])`, where x and y may be one vector if they are walked alike.
template <class X, class Y>
void checkOverlap(const char* routine, const View<X>& x, const View<Y>& y) {
  if (x.increment != y.increment) operands::checkDistinct(routine, "y", y.data, "x", x.data);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas::strided
