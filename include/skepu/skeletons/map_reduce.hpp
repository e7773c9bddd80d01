#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/exec/run.hpp"
#include "skepu/skeletons/skeleton.hpp"

namespace skepu {
namespace detail {

/// The running value of a fold of `Mapped` by an operator on T, and what the call returns.
template <class Mapped, class T>
struct FoldTypes {
  using Running = T;
  using Returned = T;
};

template <class... Ts, class T>
requires(!kIsMultiple<T>) struct FoldTypes<multiple<Ts...>, T> {
  template <class>
  using AsT = T;
  using Running = multiple<AsT<Ts>...>;
  using Returned = std::tuple<AsT<Ts>...>;
};

template <class F, class Op>
using FoldTypesOf = FoldTypes<typename Signature<F>::Result, typename Signature<Op>::Result>;

template <class F, class Op, int Arity>
constexpr bool checkMapReduce() {
  if constexpr (!checkMapFunction<F, Arity>()) {
    return false;
  } else if constexpr (!checkOperator<Op>()) {
    return false;
  } else {
    constexpr bool kConverts =
        std::is_convertible_v<typename Signature<F>::Result, typename FoldTypesOf<F, Op>::Running>;
    static_assert(kConverts,
                  "skepu: the first function's result does not convert to the type that the "
                  "operator takes.");
    return kConverts;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

template <class F, class Op, int Arity>
class MapReduceSkeleton : public Skeleton<MapReduceSkeleton<F, Op, Arity>> {
  using Params = Parameters<F, Arity>;
  using Running = typename FoldTypesOf<F, Op>::Running;
  using Returned = typename FoldTypesOf<F, Op>::Returned;

 public:
  MapReduceSkeleton(F function, Op op, FileOptions options)
      : Skeleton<MapReduceSkeleton>("MapReduce", options),
        function_(std::move(function)),
        op_(std::move(op)) {}

  /// Enters the fold once, on the left. There is none unless one is set.
  MapReduceSkeleton& setStartValue(const Running& value) {
    start_.set(value);
    return *this;
  }

  /// One stride for each element-wise input, as for Map.
  template <class... Values>
  MapReduceSkeleton& setStride(Values... strides) {
    strides_.set(this->settings(), strides...);
    return *this;
  }

  /// The index space of a skeleton with arity 0. As many extents count as the index has dimensions.
  MapReduceSkeleton& setDefaultSize(std::size_t i, std::size_t j = 0, std::size_t k = 0,
                                    std::size_t l = 0) {
    extents_[0] = i;
    extents_[1] = j;
    extents_[2] = k;
    extents_[3] = l;
    return *this;
  }

  template <class... Args>
  Returned operator()(Args&&... args) const {
    if constexpr (checkArguments<Arguments<Params, 0, Args...>::fault()>()) {
      return runFold<Params>(this->settings(), function_, op_, start_, strides_.data(), extents_,
                             args...);
    } else {
      __builtin_unreachable();
    }
  }

 private:
  friend Skeleton<MapReduceSkeleton>;
  void callOnSamples(std::size_t size) const {
    Samples<Params, 0>(size, strides_.data())
        .passTo([&](const std::size_t* extents, auto&... args) {
          runFold<Params>(this->settings(), function_, op_, start_, strides_.data(), extents,
                          args...);
        });
  }

  F function_;
  Op op_;
  Maybe<Running> start_;
  Strides<Params::kElementwise> strides_;
  std::size_t extents_[4] = {};
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that folds the results of a function, in one pass and with no temporary.
///
///     auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
///     float result = dot(a, b);
///
/// A call is `mr(inputs..., proxied..., uniforms...)`, or `mr(first, last, other inputs..., ...)`.
/// The function and `Arity` are as for Map, and `op` as for Reduce, with the same bits on every
/// back end. If the function returns a `multiple`, `op` folds each component and the call returns a
/// `std::tuple`.
///
/// A call throws ShapeError if an input is shorter than the first.
template <int Arity = detail::kDeducedArity, class F, class Op>
[[nodiscard]] auto MapReduce(F function, Op op,
                             detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::checkMapReduce<F, Op, Arity>()) {
    return detail::MapReduceSkeleton<F, Op, Arity>(std::move(function), std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
