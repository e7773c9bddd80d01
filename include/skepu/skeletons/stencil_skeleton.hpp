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

/// Parameter K after the index and the Random.
template <class F, std::size_t K = 0>
using ViewOf = std::remove_cvref_t<typename Parameters<F, 0>::template ForArgument<K>>;

/// How many regions, or pools, stand in a row from that parameter on.
template <class F, bool IsPool, std::size_t K = 0>
constexpr std::size_t countViews() {
  if constexpr (Parameters<F, 0>::kImplicit + K == Signature<F>::kCount) {
    return 0;
  } else if constexpr (!kIsView<ViewOf<F, K>>) {
    return 0;
  } else {
    return ViewOf<F, K>::kIsPool == IsPool ? 1 + countViews<F, IsPool, K + 1>() : 0;
  }
}

template <class F, std::size_t... K>
constexpr bool checkViews(std::index_sequence<K...>) {
  constexpr bool kHaveOneRank = ((ViewOf<F, K>::kRank == ViewOf<F>::kRank) && ...);
  static_assert(kHaveOneRank, "skepu::MapOverlap: all regions must have the same dimensions.");
  constexpr bool kFit = (sizeof(typename ViewOf<F, K>::value_type) + ...) <= kMostHeldValueBytes;
  static_assert(kFit,
                "skepu: the elements of the regions, or of the pool, may have at most 512 KiB "
                "together, since the calling thread keeps copies on its stack. Use a Map that "
                "reads a Vec or a Mat instead.");
  return kHaveOneRank && kFit;
}

template <class F, bool IsPool, int Arity = 0>
constexpr bool checkStencilFunction() {
  if constexpr (!checkSignature<F>()) {
    return false;
  } else if constexpr (constexpr std::size_t kViews = countViews<F, IsPool>();
                       kViews == 0 || (IsPool && kViews > 1)) {
    static_assert(IsPool || kViews != 0,
                  "skepu::MapOverlap: the function takes a Region1D to Region4D, as its first "
                  "parameter or right after the index and the Random.");
    static_assert(
        !IsPool || kViews == 1,
        "skepu::MapPool: the function takes a Pool1D to Pool4D, and only one, as its first "
        "parameter or right after the index and the Random.");
    return false;
  } else if constexpr (!checkViews<F>(std::make_index_sequence<kViews>{})) {
    return false;
  } else {
    return checkMapFunction<F, static_cast<int>(kViews) + Arity>();
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// The base of the MapOverlap and MapPool instances: their geometry, and the call.
template <class Derived, class F, int Arity = 0>
class StencilSkeleton : public Skeleton<Derived> {
 protected:
  static constexpr bool kIsPool = ViewOf<F>::kIsPool;
  static constexpr int kViewRank = ViewOf<F>::kRank;
  static constexpr std::size_t kRegions = countViews<F, kIsPool>();
  using Params = StencilParameters<F, kRegions, Arity, kViewRank>;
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
    if constexpr (checkCall<First, Rest...>()) bind(first, rest...).run();
    return std::forward<First>(first);
  }

 protected:
  StencilSkeleton(const char* name, F function, FileOptions options)
      : Skeleton<Derived>(name, options), function_(std::move(function)) {
    forEachLeaf(pads_, [](auto& pad) { clear(pad); });
  }

  template <std::size_t Count, int Dimensions, class... Args>
  static constexpr bool checkGrids() {
    constexpr bool kFit = [] {
      const int ranks[] = {kGridRank<Args>..., 0};
      for (std::size_t i = 0; i < Count; ++i) {
        if (ranks[i] != Dimensions) return false;
      }
      return true;
    }();
    static_assert(
        kFit,
        "skepu: a call begins with an output for each result, and then the inputs. All are "
        "containers, or blocks other than a row or a column, with the dimensions of the region or "
        "the pool. "
        "A Region1D also takes matrices, except in lazy.");
    return kFit;
  }

  template <class First, class... Rest>
  static constexpr bool checkCall() {
    constexpr int kDimensions = !kIsPool && kViewRank == 1 && kGridRank<First> == 2 ? 2 : kViewRank;
    if constexpr (checkGrids<kOutputs + Params::kElementwise, kDimensions, First, Rest...>()) {
      return checkArguments<Arguments<Params, kOutputs, First, Rest...>::fault()>();
    } else {
      return false;
    }
  }

  template <class... Args>
  auto bind(Args&... args) const {
    return BoundStencil<Params, F, Pads, Args...>(this->settings(), function_, stencil_, regions_,
                                                  pads_, args...);
  }

  template <class... Values>
  static constexpr bool checkSetter() {
    constexpr bool kFit = sizeof...(Values) == 1 || sizeof...(Values) == kViewRank;
    static_assert(kFit,
                  "skepu: this setter takes one value for all dimensions, or one for each "
                  "dimension of the region or the pool, outermost first.");
    return kFit;
  }

  template <class... Values>
  Derived& set(const char* setter, int least, int* to, Values... values) {
    constexpr bool kAreNumbers = (std::is_convertible_v<Values, long long> && ...);
    static_assert(kAreNumbers, "skepu: this setter takes numbers.");
    if constexpr (kAreNumbers && checkSetter<Values...>()) {
      const long long numbers[] = {static_cast<long long>(values)...};
      setForAxes(this->settings(), setter, least, numbers, sizeof...(Values), to);
    }
    return this->self();
  }

  static auto get(const int* values) { return get(values, std::make_index_sequence<kViewRank>{}); }

  template <std::size_t... K>
  static Record<Pack<typename ViewOf<F, K>::value_type, 1>...> padsOf(std::index_sequence<K...>);
  using Pads = decltype(padsOf(std::make_index_sequence<kRegions>{}));

  StencilSettings stencil_{kIsPool, kViewRank};
  RegionSettings regions_[kRegions];
  Pads pads_;
  F function_;

 private:
  friend Skeleton<Derived>;

  template <class T>
  static void clear(Pack<T, 1>& pad) {
    if constexpr (std::is_default_constructible_v<T>) {
      construct<T>(pad.item, valueInitialised<T>());
    } else {
      __builtin_memset(static_cast<void*>(pad.item), 0, sizeof(T));
    }
  }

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
      constexpr std::size_t kSlot = decltype(slot)::value;
      std::size_t extents[] = {side, side, side, side};
      if constexpr (kSlot >= kOutputs && kSlot < kOutputs + kRegions) {
        for (int d = 0; d < kViewRank; ++d)
          extents[d] = stencil_.inputFor(regions_[kSlot - kOutputs], d, side);
      }
      return sampleContainer<typename Made::template Element<kSlot>, kViewRank>(extents);
    };
    Made(size).passWith(make, [&](auto&&... args) { (*this)(args...); });
  }
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
