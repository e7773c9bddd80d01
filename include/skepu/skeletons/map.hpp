// The Map skeleton: applies a function to each element.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/bind/expression.hpp"
#include "skepu/patterns/for_each.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Map.
template <class F, int Arity>
class MapSkeleton : public Skeleton<MapSkeleton<F, Arity>> {
  using Params = Parameters<F, Arity>;
  static constexpr std::size_t kOutputs = kComponents<typename Params::Result>;

 public:
  MapSkeleton(F function, FileOptions options)
      : Skeleton<MapSkeleton>("Map", options), function_(std::move(function)) {}

  /// One stride for each output, then one for each element-wise input. With stride s, iteration e
  /// uses position `e * s`, or `(n - 1 - e) * -s` if s is negative; the index is then e.
  template <class... Values>
  MapSkeleton& setStride(Values... strides) {
    strides_.set(this->settings(), strides...);
    return *this;
  }

  /// Returns the first output: by reference, unless it is an iterator or a temporary.
  template <class First, class... Rest>
  std::conditional_t<kIsIterator<First>, std::remove_cvref_t<First>, First> operator()(
      First&& first, Rest&&... rest) const {
    if constexpr (checkArguments<Arguments<Params, kOutputs, First, Rest...>::fault()>()) {
      runForEach<Params>(this->settings(), function_, strides_.data(), nullptr, first, rest...);
    }
    return std::forward<First>(first);
  }

  template <ArgumentFault Fault = ArgumentFault::Count>
  void operator()() const {
    checkArguments<Fault>();
  }

  /// An *expression*: this call with no output, which another call takes as an element-wise input,
  /// and computes element by element in its own pass.
  ///
  ///     float error = sum(square.lazy(minus.lazy(a, b)));
  ///
  /// It refers to named containers, and reads them whenever it is used. It keeps the function, the
  /// uniforms and any temporary container. Throws ShapeError if this Map has strides.
  template <class... Args>
  [[nodiscard]] auto lazy(Args&&... args) const {
    if constexpr (checkLazy<Params, Args...>()) {
      if (!strides_.areAllOne()) throwStridedExpression(this->settings());
      return makeExpression<Params>(function_, std::index_sequence_for<Args...>{},
                                    std::forward<Args>(args)...);
    } else {
      return Refused{};
    }
  }

 private:
  friend Parts;
  friend Skeleton<MapSkeleton>;
  void callOnSamples(std::size_t size) const {
    Samples<Params, kOutputs>(size, strides_.data()).passTo([&](const std::size_t*, auto&... args) {
      (*this)(args...);
    });
  }

  F function_;
  Strides<kOutputs + Params::kElementwise> strides_;
};

/// How a block is filled.
struct BlockFiller {
  template <class Block, class T>
  static void fill(const Block& block, const T& value) {
    // Its settings are the library's own, so it takes the host where a GPU cannot have a T.
    FileOptions options = SKEPU_DETAIL_FILE_OPTIONS;
    options.fallsBack = true;
    MapSkeleton<Identity<T>, 0>({}, options).setLabel("fill")(block, value);
  }
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that applies a function to each element: `out[i] = f(a[i], b[i], ...)`.
///
///     auto axpy = skepu::Map<2>(SKEPU_LAMBDA((float x, float y, float a) { return a * x + y; }));
///     axpy(y, x, y, 2.f);
///
/// A call is `m(outputs..., inputs..., proxied..., uniforms...)`, or
/// `m(first, last, inputs..., ...)` for a range of one output. `Arity` counts the element-wise
/// inputs; by default they are all the parameters after the index and before the first proxy.
/// Iterations run in any order and at once. An output may be read too, in any way: all reads come
/// before all writes. A call leaves its outputs where it ran, and on a GPU returns once it is
/// queued; the first read on the host waits and fetches.
///
/// A call throws ShapeError, and changes nothing, if an operand is shorter than the first output,
/// if that has no size yet, if matrices have rows of different lengths, or if two outputs overlap.
template <int Arity = detail::kDeducedArity, class F>
[[nodiscard]] auto Map(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F>) {
    return detail::GenericSkeleton("Map", options, [=]<class... Args>(detail::Types<Args...> call) {
      return Map<Arity>(detail::settledFunction<1, Arity>(function, call), options);
    });
  } else if constexpr (detail::checkMapFunction<F, Arity>()) {
    return detail::MapSkeleton<F, Arity>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
