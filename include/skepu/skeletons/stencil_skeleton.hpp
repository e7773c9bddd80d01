// What MapOverlap and MapPool share.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/containers/regions.hpp"
#include "skepu/patterns/stencil.hpp"
#include "skepu/skeletons/skeleton.hpp"

namespace skepu::detail {

/// The parameter after the index and the Random.
template <class F>
using ViewOf = std::remove_cvref_t<typename Parameters<F, 0>::template ForArgument<0>>;

template <class F, bool IsPool>
constexpr bool takesView() {
  if constexpr (Parameters<F, 0>::kImplicit == Signature<F>::kCount) {
    return false;
  } else if constexpr (kIsView<ViewOf<F>>) {
    return ViewOf<F>::kIsPool == IsPool;
  } else {
    return false;
  }
}

template <class F, bool IsPool>
constexpr bool checkStencilFunction() {
  if constexpr (!checkSignature<F>()) {
    return false;
  } else if constexpr (!takesView<F, IsPool>()) {
    static_assert(IsPool || takesView<F, IsPool>(),
                  "skepu::MapOverlap: the function takes a Region1D to Region4D, as its first "
                  "parameter or right after the index and the Random.");
    static_assert(!IsPool || takesView<F, IsPool>(),
                  "skepu::MapPool: the function takes a Pool1D to Pool4D, as its first parameter "
                  "or right after the index and the Random.");
    return false;
  } else {
    return checkMapFunction<F, 1>();
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// The base of the MapOverlap and MapPool instances: their geometry, and the call.
template <class Derived, class F>
class StencilSkeleton : public Skeleton<Derived> {
  using View = ViewOf<F>;
  using Params = ParametersOfRank<F, 1, View::kRank>;
  static constexpr std::size_t kOutputs = kComponents<typename Params::Result>;

 public:
  /// The distance in the input between the regions, or the pools, of neighbouring outputs: one
  /// number for all dimensions, or one for each.
  template <class... Values>
  Derived& setStride(Values... strides) {
    return set("setStride", 1, stencil_.stride, strides...);
  }
  /// A number in one dimension, and otherwise a `std::tuple`.
  auto getStride() const { return get(stencil_.stride); }

  /// Returns the first output: by reference, unless it is a temporary.
  template <class First, class... Rest>
  First operator()(First&& first, Rest&&... rest) const {
    constexpr bool kIsAlongMatrix = !View::kIsPool && View::kRank == 1 && kRank<First> == 2;
    constexpr bool kFit = beginWithContainers < kOutputs + 1, kIsAlongMatrix ? 2 : View::kRank, 0,
                   0, First, Rest... > ();
    static_assert(
        kFit,
        "skepu: a call begins with an output for each result, and then the input. All are "
        "whole containers with the dimensions of the region or the pool; a Region1D also "
        "takes matrices.");
    if constexpr (kFit) {
      if constexpr (checkArguments<Arguments<Params, kOutputs, First, Rest...>::fault()>()) {
        runStencil<Params, View>(this->settings(), function_, stencil_, pad_, first, rest...);
      }
    }
    return std::forward<First>(first);
  }

 protected:
  StencilSkeleton(const char* name, F function, FileOptions options)
      : Skeleton<Derived>(name, options), function_(std::move(function)) {
    if constexpr (std::is_default_constructible_v<T>) {
      construct<T>(pad_.item, valueInitialised<T>());
    } else {
      __builtin_memset(static_cast<void*>(pad_.item), 0, sizeof(T));
    }
  }

  template <class... Values>
  Derived& set(const char* setter, int least, int* to, Values... values) {
    constexpr bool kFit = (sizeof...(Values) == 1 || sizeof...(Values) == View::kRank) &&
                          (std::is_convertible_v<Values, long long> && ...);
    static_assert(kFit,
                  "skepu: this setter takes one number for all dimensions, or one for each "
                  "dimension of the region or the pool, outermost first.");
    if constexpr (kFit) {
      const long long numbers[] = {static_cast<long long>(values)...};
      setForAxes(this->settings(), setter, least, numbers, sizeof...(Values), to);
    }
    return this->self();
  }

  static auto get(const int* values) {
    return get(values, std::make_index_sequence<View::kRank>{});
  }

  using T = typename View::value_type;
  StencilSettings stencil_{View::kIsPool, View::kRank};
  Pack<T, 1> pad_;

 private:
  friend Skeleton<Derived>;

  template <std::size_t... D>
  static auto get(const int* values, std::index_sequence<D...>) {
    if constexpr (sizeof...(D) == 1) {
      return values[0];
    } else {
      return std::make_tuple(values[D]...);
    }
  }

  void callOnSamples(std::size_t size) const {
    using Made = Samples<Params, kOutputs>;
    const auto make = [&](auto slot, std::size_t side) {
      std::size_t extents[4] = {};
      for (int d = 0; d < View::kRank; ++d) {
        extents[d] = slot < kOutputs ? side : stencil_.inputFor(d, side);
      }
      return sampleContainer<typename Made::template Element<decltype(slot)::value>, View::kRank>(
          extents);
    };
    Made(size).passWith(make, [&](auto&&... args) { (*this)(args...); });
  }

  F function_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
