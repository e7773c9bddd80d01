// The MapPairs skeleton: applies a function to all pairs of elements.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/patterns/pairs.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of MapPairs.
template <class F, std::size_t V, std::size_t H>
class MapPairsSkeleton : public Skeleton<MapPairsSkeleton<F, V, H>> {
  using Params = ParametersOfRank<F, V + H, 2>;
  static constexpr std::size_t kOutputs = kComponents<typename Params::Result>;

 public:
  MapPairsSkeleton(F function, FileOptions options)
      : Skeleton<MapPairsSkeleton>("MapPairs", options), function_(std::move(function)) {}

  /// Whether the results are added to the outputs, with `+=`. At first they replace them.
  MapPairsSkeleton& setInPlace(bool adds) {
    adds_ = adds;
    return *this;
  }

  /// SkePU's, and without effect: the first output gives the shape.
  MapPairsSkeleton& setDefaultSize(std::size_t /*rows*/, std::size_t /*cols*/ = 1) { return *this; }

  /// Returns the first output: by reference, unless it is a temporary.
  template <class First, class... Rest>
  First operator()(First&& first, Rest&&... rest) const {
    constexpr bool kFit = beginWithContainers<kOutputs, 2, V + H, 1, First, Rest...>();
    static_assert(kFit,
                  "skepu::MapPairs: a call begins with a Matrix for each result, and then a Vector "
                  "for each vertical and each horizontal input. State their numbers as in "
                  "MapPairs<2, 1>(f).");
    if constexpr (kFit) {
      if constexpr (checkArguments<Arguments<Params, kOutputs, First, Rest...>::fault()>()) {
        runPairs<Params, V>(this->settings(), function_, adds_, first, rest...);
      }
    }
    return std::forward<First>(first);
  }

 private:
  friend Parts;
  friend Skeleton<MapPairsSkeleton>;
  void callOnSamples(std::size_t size) const {
    using Made = Samples<Params, kOutputs>;
    const auto make = [](auto slot, std::size_t side) {
      constexpr std::size_t kSlot = decltype(slot)::value;
      const std::size_t extents[] = {side, side};
      return sampleContainer<typename Made::template Element<kSlot>, (kSlot < kOutputs ? 2 : 1)>(
          extents);
    };
    Made(size).passWith(make, [&](auto&&... args) { (*this)(args...); });
  }

  F function_;
  bool adds_ = false;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that applies a function to all pairs: `out(i, j) = f(v[i]..., h[j]...)`.
///
///     auto outer = skepu::MapPairs(std::multiplies<int>());
///     outer(out, v, h);  // v = {1, 2}, h = {3, 4, 5}, out = {{3, 4, 5}, {6, 8, 10}}
///
/// A call is `p(outputs..., V vertical inputs, H horizontal inputs, proxied..., uniforms...)`. The
/// first output gives the shape, and the index is an Index2D.
///
/// A call throws ShapeError, and changes nothing, if an operand is too small for that shape.
/// @see MapPairsReduce, which folds the pairs and does not store them.
template <std::size_t V = 1, std::size_t H = 1, class F>
[[nodiscard]] auto MapPairs(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F>) {
    return detail::GenericSkeleton(
        "MapPairs", options, [=]<class... Args>(detail::Types<Args...> call) {
          return MapPairs<V, H>(detail::settledFunction<1, V + H, 2>(function, call), options);
        });
  } else if constexpr (detail::checkMapFunction<F, V + H>()) {
    return detail::MapPairsSkeleton<F, V, H>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
