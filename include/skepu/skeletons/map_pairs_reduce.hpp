// The MapPairsReduce skeleton: folds each row or column of all pairs.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/patterns/pairs.hpp"
#include "skepu/skeletons/map_reduce.hpp"
#include "skepu/skeletons/reduce.hpp"

namespace skepu {
namespace detail {

/// The parameters of F, with the operator's type as the result, since that is what the outputs
/// receive.
template <class F, class Op, int Arity>
struct PairFoldParameters : ParametersOfRank<F, Arity, 2> {
  using Result = typename FoldTypesOf<F, Op>::Running;
};

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of MapPairsReduce.
template <class F, class Op, std::size_t V, std::size_t H>
class MapPairsReduceSkeleton : public Skeleton<MapPairsReduceSkeleton<F, Op, V, H>> {
  using Params = PairFoldParameters<F, Op, V + H>;
  using Running = typename Params::Result;
  static constexpr std::size_t kOutputs = kComponents<Running>;

 public:
  MapPairsReduceSkeleton(F function, Op op, FileOptions options)
      : Skeleton<MapPairsReduceSkeleton>("MapPairsReduce", options),
        function_(std::move(function)),
        op_(std::move(op)) {}

  /// Enters each fold once, on the left. There is none unless one is set.
  MapPairsReduceSkeleton& setStartValue(const Running& value) {
    start_.set(value);
    return *this;
  }

  /// `RowWise`, the default, gives a result for each vertical element, and `ColWise` one for each
  /// horizontal element.
  MapPairsReduceSkeleton& setReduceMode(ReduceMode mode) {
    byRows_ = mode == ReduceMode::RowWise;
    return *this;
  }

  /// The extent of a side that has no input.
  MapPairsReduceSkeleton& setDefaultSize(std::size_t rows, std::size_t cols = kUnsetExtent) {
    extents_[0] = rows;
    extents_[1] = cols;
    return *this;
  }

  /// Returns the first output: by reference, unless it is a temporary.
  template <class First, class... Rest>
  First operator()(First&& first, Rest&&... rest) const {
    constexpr bool kFit = beginWithContainers<kOutputs + V + H, 1, 0, 0, First, Rest...>();
    static_assert(
        kFit,
        "skepu::MapPairsReduce: a call begins with a Vector for each result, and then one "
        "for each vertical and each horizontal input. State their numbers as in "
        "MapPairsReduce<2, 1>(f, op).");
    if constexpr (kFit) {
      if constexpr (checkArguments<Arguments<Params, kOutputs, First, Rest...>::fault()>()) {
        run(extents_, first, rest...);
      }
    }
    return std::forward<First>(first);
  }

 private:
  template <class... Args>
  void run(const std::size_t* extents, Args&... args) const {
    runFoldPairs<Params, V>(this->settings(), function_, op_, start_, byRows_, extents, args...);
  }

  friend Parts;
  friend Skeleton<MapPairsReduceSkeleton>;
  void callOnSamples(std::size_t size) const {
    using Made = Samples<Params, kOutputs>;
    std::size_t extents[2] = {};
    const auto make = [&](auto slot, std::size_t side) {
      extents[0] = extents[1] = side;
      return sampleContainer<typename Made::template Element<decltype(slot)::value>, 1>(&side);
    };
    Made(size).passWith(make, [&](auto&&... args) { run(extents, args...); });
  }

  F function_;
  Op op_;
  Maybe<Running> start_;
  bool byRows_ = true;
  std::size_t extents_[2] = {kUnsetExtent, kUnsetExtent};
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that folds each row, or each column, of all pairs, and never stores them.
///
///     auto sums = skepu::MapPairsReduce(std::multiplies<int>(), std::plus<int>());
///     sums(out, v, h);  // v = {1, 2}, h = {3, 4, 5}, out = {12, 24}
///
/// A call is `p(outputs..., V vertical inputs, H horizontal inputs, proxied..., uniforms...)`. The
/// first input of each side gives its extent. The function is as for MapPairs, and `op` as for
/// MapReduce, with the same bits on every back end. The tail of a longer output stays as it is.
///
/// A call throws ShapeError, and changes nothing, if an operand is too short, or if an output is an
/// input that the folds run over.
template <std::size_t V = 1, std::size_t H = 1, class F, class Op>
[[nodiscard]] auto MapPairsReduce(F function, Op op,
                                  detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F> || detail::Generic<Op>) {
    return detail::GenericSkeleton(
        "MapPairsReduce", options, [=]<class... Args>(detail::Types<Args...> call) {
          const auto settled = detail::settledFunction<1, V + H, 2>(function, call);
          return MapPairsReduce<V, H>(settled, detail::settledAfter(settled, op), options);
        });
  } else if constexpr (detail::checkMapReduce<F, Op, V + H>()) {
    return detail::MapPairsReduceSkeleton<F, Op, V, H>(std::move(function), std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
