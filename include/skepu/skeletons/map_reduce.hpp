// The MapReduce skeleton: folds the results of a function, also as a matrix-vector product.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/patterns/reduce_lines.hpp"
#include "skepu/patterns/sparse.hpp"
#include "skepu/skeletons/generic.hpp"
#include "skepu/skeletons/reduce.hpp"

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
struct FoldTypesOf : FoldTypes<typename Signature<F>::Result, typename Signature<Op>::Result> {};

template <class F, class How, class First, class Second>
struct FoldTypesOf<F, Combined<How, First, Second>> {
  using Running = typename How::Sig::Result;
  using Returned = typename How::Tuple;
};

template <class F, class Op, int Arity>
constexpr bool checkMapReduce() {
  if constexpr (!checkMapFunction<F, Arity>()) {
    return false;
  } else if constexpr (!checkOperator<Op>()) {
    return false;
  } else {
    constexpr bool kConverts =
        std::is_convertible_v<typename Signature<F>::Result, typename FoldTypesOf<F, Op>::Running>;
    constexpr bool kDangles =
        kMayDangle<typename Signature<F>::Result, typename Signature<Op>::Result> &&
        !kIsMultiple<typename Signature<F>::Result>;
    checkArguments<kDangles ? ArgumentFault::InexactResult : ArgumentFault::None>();
    static_assert(kConverts,
                  "skepu: the first function's result does not convert to the type that the "
                  "operator takes.");
    return kConverts && !kDangles;
  }
}

/// Whether the arguments are those of a product: a Vector, a matrix and a Vector, for a function of
/// two elements.
template <class Params, class... Args>
inline constexpr bool kIsProduct = false;
template <class Params, class Out, class M, class Along>
inline constexpr bool kIsProduct<Params, Out, M, Along> = Params::Sig::kCount == 2 &&
                                                          Params::kElementwise == 2 &&
                                                          kRank<Out> == 1 &&
                                                          (kRank<M> == 2 ||
                                                           Sparse<M>)&&kRank<Along> == 1;

/// `function` with a signature for a call of a MapReduce, which may be a product.
template <int Arity, class F, class... Args>
auto settledForFold(const F& function, Types<Args...> call) {
  using OfTwo = Parameters<int (*)(int, int), 2>;
  if constexpr (Generic<F> && kIsProduct<OfTwo, Args...>) {
    using Terms = Types<Vector<ElementOf<ArgumentAt<1, Args...>>>, ArgumentAt<2, Args...>>;
    if constexpr (Signature<decltype(settledFunction<0, Arity>(function, call))>::kKnown) {
      return settledFunction<0, Arity>(function, call);
    } else {
      return settledFunction<0, 2>(function, Terms{});
    }
  } else {
    return settledFunction<0, Arity>(function, call);
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of MapReduce.
template <class F, class Op, int Arity>
class MapReduceSkeleton : public Skeleton<MapReduceSkeleton<F, Op, Arity>>,
                          public DefaultSize<MapReduceSkeleton<F, Op, Arity>> {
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
    if constexpr (kIsSideBySide<Op>) op_.how.startless = 0;
    return *this;
  }

  /// One stride for each element-wise input, as for Map.
  template <class... Values>
  MapReduceSkeleton& setStride(Values... strides) {
    strides_.set(this->settings(), strides...);
    return *this;
  }

  /// Whether a product folds the rows of its matrix, the default, or the columns.
  MapReduceSkeleton& setReduceMode(ReduceMode mode) {
    line_ = mode == ReduceMode::RowWise ? Role::Row : Role::Column;
    return *this;
  }

  /// A product: for each row i, the fold of `f(matrix(i, j), x(j))`.
  template <class Out, class M, class Along>
  requires kIsProduct<Params, Out, M, Along> Out operator()(Out&& out, M&& matrix,
                                                            Along&& x) const {
    using Inputs = Arguments<Params, 0, Vector<ElementOf<M>>, Along>;
    constexpr ArgumentFault kFault = Referent<Out>::kIsConst ? ArgumentFault::OutputKind
                                     : std::is_convertible_v<Running, ElementOf<Out>>
                                         ? Inputs::fault()
                                         : ArgumentFault::OutputType;
    if constexpr (checkArguments<kFault>()) {
      static_assert(!kIsSideBySide<F>, "skepu: folds that || has joined make no product.");
      if (!strides_.areAllOne()) throwStridedProduct(this->settings());
      runFoldLines(this->settings(), function_, op_, start_, line_, out, matrix, x);
    }
    return std::forward<Out>(out);
  }

  template <class... Args>
  requires(!kIsProduct<Params, Args...>) Returned operator()(Args&&... args) const {
    if constexpr (checkArguments<Arguments<Params, 0, Args...>::fault()>()) {
      return runFold<Params>(this->settings(), function_, op_, start_, strides_.data(),
                             this->defaultExtents(), args...);
    } else {
      __builtin_unreachable();
    }
  }

  /// The fold as a Future, which holds several results as a `multiple`. If the call runs on one
  /// device, it returns once it is queued.
  template <class... Args>
  [[nodiscard]] Future<Running> async(Args&&... args) const {
    if constexpr (!checkAsync<kIsProduct<Params, Args...>, kIsSideBySide<Op>>()) {
      __builtin_unreachable();
    } else if constexpr (!checkArguments<Arguments<Params, 0, Args...>::fault()>()) {
      __builtin_unreachable();
    } else {
      return runFold<Params, Timing::Async>(this->settings(), function_, op_, start_,
                                            strides_.data(), this->defaultExtents(), args...);
    }
  }

 private:
  friend Parts;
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
  Role line_ = Role::Row;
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
/// With a function of two elements, `mr(y, matrix, x)` is a *product*: it pairs each row of a
/// Matrix or a SparseMatrix with `x`, and folds it into an element of `y`. So the call
/// `dot(y, a, x)` computes y = a x.
///
/// A call throws ShapeError if an input is shorter than the first, or if a product's vectors do not
/// have the matrix's extents.
template <int Arity = detail::kDeducedArity, class F, class Op>
[[nodiscard]] auto MapReduce(F function, Op op,
                             detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F> || detail::Generic<Op>) {
    return detail::GenericSkeleton(
        "MapReduce", options, [=]<class... Args>(detail::Types<Args...> call) {
          const auto settled = detail::settledForFold<Arity>(function, call);
          return MapReduce<Arity>(settled, detail::settledAfter(settled, op), options);
        });
  } else if constexpr (detail::checkMapReduce<F, Op, Arity>()) {
    return detail::MapReduceSkeleton<F, Op, Arity>(std::move(function), std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
