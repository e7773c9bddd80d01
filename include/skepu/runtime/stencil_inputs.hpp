// The typed inputs of a stencil or a pooling, and how one output reads them.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "skepu/core/stencil.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/neighbours.hpp"

namespace skepu::detail {

/// An input in `Rank` dimensions that the function reads through the region or the pool `V`. See
/// InputRef for the members.
template <class V, int Rank>
struct RegionInput {
  using View = V;
  using T = typename View::value_type;

  const T *origin, *wrapHalo;
  InputAxis axes[Rank];
  Pack<T, 1> pad;

  InputRef erased() const { return {origin, wrapHalo, pad.item, axes, sizeof(T)}; }
};

/// An input of which each output reads the element at its own position.
template <class Element, int Rank>
struct ElementwiseInput {
  using T = Element;

  const T *origin, *wrapHalo;
  InputAxis axes[Rank];

  InputRef erased() const { return {origin, wrapHalo, nullptr, axes, sizeof(T)}; }
};

/// All that a primitive reads by position: the Record `Inputs`, whose first `Regions` members are
/// RegionInputs. Their views span the axes from `Along` on: all of them, but for a Region1D on a
/// matrix.
template <int Rank, int Along, std::size_t Regions, class Inputs>
struct StencilInputs;

template <int Rank, int Along, std::size_t Regions, std::size_t... K, class... Inputs>
struct StencilInputs<Rank, Along, Regions, Fields<std::index_sequence<K...>, Inputs...>> {
  using All = Record<Inputs...>;
  template <std::size_t Number>
  using Input = std::remove_cvref_t<decltype(field<Number>(std::declval<All&>()))>;

  static constexpr int kRank = Rank, kAlong = Along;
  static constexpr std::size_t kRegions = Regions, kCount = sizeof...(K);
  static constexpr bool kIsPool = Input<0>::View::kIsPool;
  /// The bytes of the largest element, and of one element of each.
  static constexpr std::size_t kWidest = largest(sizeof(typename Inputs::T)...);
  static constexpr std::size_t kBytes = (sizeof(typename Inputs::T) + ...);

  Stencil shape;
  /// Where a kernel leaves a read beyond the radius for the host to throw, or null.
  ViolationRecord* report;
  All all;

  struct Erased {
    InputRef each[kCount];
    operator std::span<const InputRef>() const { return each; }
  };
  Erased erased() const { return {{field<K>(all).erased()...}}; }

  /// The iteration of the output at `position`.
  template <bool IsNarrow>
  SKEPU_FUNCTION std::ptrdiff_t iterationOf(const Position<Rank>& position) const {
    std::ptrdiff_t iteration = position.x[Rank - 1];
    for (int d = 0; d < Rank - 1; ++d) {
      iteration += product<Coordinate<Rank, IsNarrow>>(position.x[d], shape.axes[d].pitch);
    }
    return iteration;
  }

  template <bool IsNarrow>
  SKEPU_FUNCTION bool isInner(const Position<Rank>& position) const {
    bool holds = true;
    for (int d = 0; d < Rank; ++d) {
      holds &= shape.axes[d].inner.template holds<Coordinate<Rank, IsNarrow>>(position.x[d]);
    }
    return holds;
  }
};

/// One output of a stencil, as a grid point (core/grid_point.hpp). It lies `ahead` positions after
/// `first` on the axis `Run`, and is anchored `aheadInInput` positions after it. Keeping those
/// apart lets a compiler see which reads consecutive outputs have in common.
template <Path P, int Run, class Inputs, bool IsNarrow = false>
struct StencilPoint {
  static constexpr int kRank = Inputs::kRank, kAlong = Inputs::kAlong;
  static constexpr bool kIsNearEdge = P == Path::NearEdge;

  template <std::size_t K>
  using View = typename Inputs::template Input<K>::View;
  template <std::size_t K>
  using Storage = std::conditional_t<kIsNearEdge, typename View<K>::Storage, Record<>>;

  const Inputs& inputs;
  Position<kRank> first;
  std::ptrdiff_t ahead, aheadInInput;

  SKEPU_FUNCTION std::size_t index(int axis) const {
    return static_cast<std::size_t>(first.x[axis] + (axis == Run ? ahead : 0));
  }
  SKEPU_FUNCTION std::size_t row() const { return index(0); }
  SKEPU_FUNCTION std::size_t column() const { return index(kRank - 1); }
  SKEPU_FUNCTION std::size_t flatIndex() const { return index(kAlong); }

  SKEPU_FUNCTION std::size_t iteration() const {
    return static_cast<std::size_t>(inputs.template iterationOf<IsNarrow>(first) +
                                    ahead * axis(Run).pitch);
  }

  /// Its number among the outputs that are computed, of both colours.
  SKEPU_FUNCTION std::size_t ordinal() const {
    std::size_t number = 0;
    forEachAxis<kRank>([&](int d) {
      const Stretch& computed = axis(d).computed;
      number = number * static_cast<std::size_t>(computed.hi - computed.lo) + index(d) -
               static_cast<std::size_t>(computed.lo);
    });
    return number;
  }

  template <std::size_t K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE View<K> view([[maybe_unused]] Storage<K>& storage) const {
    const auto& input = field<K>(inputs.all);
    // Member by member: after a braced list that leaves gaps, GCC keeps the whole in memory.
    typename View<K>::Reader neighbours;
    neighbours.isNarrow = IsNarrow;
    neighbours.isNearEdge = kIsNearEdge;
    neighbours.axes = input.axes + kAlong;
    neighbours.pad = input.pad.item;
    neighbours.wrapHalo = kAlong == 0 ? input.wrapHalo : nullptr;
    neighbours.report = inputs.report;
    forEachAxis<kViewRank>([&](int d) {
      constexpr int kUsualReach = Inputs::kIsPool ? 2 : 1;
      neighbours.at[d] = 0;
      neighbours.anchor[d] = static_cast<std::size_t>(anchorOf(input, kAlong + d));
      neighbours.pitch[d] = pitchOf(input, kAlong + d);
      neighbours.reach[d] = P == Path::Usual       ? kUsualReach
                            : P == Path::RadiusTwo ? 2
                                                   : input.axes[kAlong + d].reach;
    });
    if constexpr (kIsNearEdge) {
      anchorFromOrigin(input, neighbours);
      return View<K>(neighbours, storage);
    } else {
      anchorFromFirst(input, neighbours);
      return View<K>(neighbours);
    }
  }

  template <std::size_t K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const auto& element() const {
    const auto& input = field<K>(inputs.all);
    std::ptrdiff_t distance = product<X>(ahead, pitchOf(input, Run));
    forEachAxis<kRank>([&](int d) { distance += product<X>(first.x[d], pitchOf(input, d)); });
    return input.origin[distance];
  }

  /// The element of a RegionInput at which `first` is anchored. `first` must be an inner output.
  template <class Input>
  SKEPU_FUNCTION const auto* elementOfFirst(const Input& input) const {
    std::ptrdiff_t distance = 0;
    forEachAxis<kRank>(
        [&](int d) { distance += product<X>(anchorOfFirst(input, d), pitchOf(input, d)); });
    return input.origin + distance;
  }

  /// The positions between the anchors of neighbouring outputs, on an axis that is not refined.
  SKEPU_FUNCTION static std::ptrdiff_t strideOf(const Axis& axis) {
    if (P == Path::Usual) return Inputs::kIsPool ? 2 : 1;
    return P == Path::Dense || P == Path::RadiusTwo ? 1 : axis.stride;
  }

 private:
  using X = Coordinate<kRank, IsNarrow>;
  static constexpr int kViewRank = View<0>::kRank;

  SKEPU_FUNCTION const Axis& axis(int d) const { return inputs.shape.axes[d]; }
  SKEPU_FUNCTION static constexpr bool isInView(int d) {
    return kAlong <= d && d < kAlong + kViewRank;
  }
  template <class Input>
  SKEPU_FUNCTION static std::ptrdiff_t pitchOf(const Input& input, int d) {
    return d == kRank - 1 ? 1 : input.axes[d].pitch;
  }

  template <class Input>
  SKEPU_FUNCTION X anchorOfFirst(const Input& input, int d) const {
    X x = static_cast<X>(first.x[d]) * static_cast<X>(strideOf(axis(d)));
    if constexpr (!Inputs::kIsPool && (P == Path::Inner || kIsNearEdge)) {
      using Unsigned = std::make_unsigned_t<X>;
      const auto refinement = static_cast<Unsigned>(axis(d).refinement);
#ifdef __CUDA_ARCH__
      constexpr bool kAlwaysDivides = false;
#else
      // GCC moves a division out of the loop over inner outputs only if it is unconditional.
      constexpr bool kAlwaysDivides = !kIsNearEdge;
#endif
      if (kAlwaysDivides || refinement != 1)
        x = static_cast<X>(static_cast<Unsigned>(x) / refinement);
    }
    return static_cast<X>(input.axes[d].anchor) + x;
  }

  template <class Input>
  SKEPU_FUNCTION X anchorOf(const Input& input, int d) const {
    return anchorOfFirst(input, d) + static_cast<X>(d == Run ? aheadInInput : 0);
  }

  template <class Input, class Reader>
  SKEPU_FUNCTION void anchorFromFirst(const Input& input, Reader& neighbours) const {
    neighbours.base = elementOfFirst(input);
    if constexpr (isInView(Run)) {
      neighbours.at[Run - kAlong] = aheadInInput;
    } else {
      neighbours.base += product<X>(aheadInInput, pitchOf(input, Run));
    }
  }

  template <class Input, class Reader>
  SKEPU_FUNCTION void anchorFromOrigin(const Input& input, Reader& neighbours) const {
    neighbours.base = input.origin;
    forEachAxis<kRank>([&](int d) {
      const X x = anchorOf(input, d);
      if (isInView(d)) {
        neighbours.at[d - kAlong] = x;
      } else {
        neighbours.base += product<X>(x, pitchOf(input, d));
        if (neighbours.wrapHalo != nullptr) neighbours.wrapHalo += x;
      }
    });
  }
};

}  // namespace skepu::detail
