// Reading the neighbourhood of one output in the input of a stencil or a pooling.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/stencil.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {

/// Calls `f(0)` to `f(Rank - 1)`. With a loop, a region would stay in memory until that was
/// unrolled: at -O2 GCC never gets there, and nvcc too late to unroll the loops of the user's
/// function.
template <int Rank, class F>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE void forEachAxis(const F& f) {
  if constexpr (Rank > 1) forEachAxis<Rank - 1>(f);
  f(Rank - 1);
}

/// The product of two numbers that fit an `X`. A GPU multiplies `int`s with fewer instructions.
template <class X>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::ptrdiff_t product(std::ptrdiff_t a, std::ptrdiff_t b) {
  return std::ptrdiff_t{static_cast<X>(a)} * static_cast<X>(b);
}

/// Turns an offset in a region or a pool into the address of an input element, applying the edge
/// mode. Inner loops fill it with constants, so that once the user's function is inlined, a read is
/// one load.
template <class T, int Rank>
struct Neighbours {
  const T* base;
  std::ptrdiff_t at[Rank];  ///< The anchor's position, counted from `base`.
  std::ptrdiff_t pitch[Rank];
  int reach[Rank];
  std::size_t anchor[Rank];  ///< Its position in the input.
  /// Whether the bytes of each pitch fit an `int`, and no read wraps round twice.
  bool isNarrow;
  /// Whether a read may fall outside the input. If so, `base` is position 0, and the members below
  /// are used.
  bool isNearEdge;
  const Axis* axes;
  const T* pad;
  const T* wrapHalo;
  std::ptrdiff_t slabsBeforeWrap;

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T* address(const Position<Rank>& offset) const {
#if defined(__CUDA_ARCH__) || defined(__clang__)
    if (isNearEdge) return isNarrow ? resolve<true>(offset) : resolve<false>(offset);
    const bool hasIntPitches = isNarrow;
#else
    if (__builtin_expect(isNearEdge, false)) return resolveApart(offset);
    constexpr bool hasIntPitches = false;
#endif
    const T* element = base;
    forEachAxis<Rank>([&](int d) {
      if (hasIntPitches) {
        const std::ptrdiff_t x = static_cast<int>(at[d]) + static_cast<int>(offset.x[d]);
        const int bytes = static_cast<int>(pitch[d]) * static_cast<int>(sizeof(T));
        element = reinterpret_cast<const T*>(reinterpret_cast<const char*>(element) + x * bytes);
      } else {
        const bool isAlongRow = Rank > 1 && d == Rank - 1;
        element += (at[d] + offset.x[d]) * (isAlongRow ? 1 : pitch[d]);
      }
    });
    return element;
  }

 private:
  /// GCC inlines this only into the host's flattened loops. So a user function that is called
  /// through a pointer stays short.
  __attribute__((cold)) const T* resolveApart(Position<Rank> offset) const {
    return resolve<false>(offset);
  }

  /// Applies the edge mode. The narrow form has no branch, so that the reads share what is computed
  /// for each axis, and none waits for the one before it.
  template <bool IsNarrow>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T* resolve(const Position<Rank>& offset) const {
    using X = Coordinate<Rank, IsNarrow>;
    using Unsigned = std::make_unsigned_t<X>;
    const Edge edge = axes[0].edge;
    const T* start = base;
    std::ptrdiff_t distance = 0;
    bool isAnyOutside = false;
    forEachAxis<Rank>([&](int d) {
      const auto extent = static_cast<X>(axes[d].in);
      X x = static_cast<X>(at[d]) + static_cast<X>(offset.x[d]);
      const bool isOutside = static_cast<Unsigned>(x) >= static_cast<Unsigned>(extent);
      if (IsNarrow || __builtin_expect(isOutside, false)) {
        const bool hasWrapHalo = d == 0 && wrapHalo != nullptr;
        const auto split = static_cast<X>(slabsBeforeWrap);
        const X before = hasWrapHalo ? split : extent, after = (hasWrapHalo ? split : 0) - extent;
        const X cyclic = x + (x < 0 ? before : isOutside ? after : 0);
        x = edge == Edge::Cyclic ? cyclic : x < 0 ? 0 : isOutside ? extent - 1 : x;
        // Only a radius beyond the extent pays for a division.
        if (!IsNarrow && edge == Edge::Cyclic && !hasWrapHalo && (x < 0 || x >= extent)) {
          x = (x % extent + extent) % extent;
        }
        start = (hasWrapHalo & isOutside) ? wrapHalo : start;
        isAnyOutside |= isOutside;
      }
      distance += product<X>(x, pitch[d]);
    });
    return (isAnyOutside & (edge == Edge::Pad)) ? pad : start + distance;
  }
};

/// The input of a call, in `Rank` dimensions, for a function that takes the region or pool `V`.
/// That spans the axes from `Along` on: all of them, but for a Region1D on a matrix.
template <class V, int Rank, int Along>
struct StencilInput {
  using View = V;
  using T = typename View::value_type;
  static constexpr int kRank = Rank, kAlong = Along;
  static_assert(
      sizeof(T) <= kMostHeldValueBytes,
      "skepu: an element of a region or a pool may have at most 512 KiB, since the calling "
      "thread keeps copies on its stack. Use a Map that reads a Vec or a Mat instead.");

  const T* origin;
  Stencil shape;
  Pack<T, 1> pad;

  /// The iteration of the output at `position`.
  template <bool IsNarrow>
  SKEPU_FUNCTION std::ptrdiff_t iterationOf(const Position<Rank>& position) const {
    std::ptrdiff_t iteration = position.x[Rank - 1];
    for (int d = 0; d < Rank - 1; ++d) {
      iteration += product<Coordinate<Rank, IsNarrow>>(position.x[d], shape.axes[d].outPitch);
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
/// `first` on the axis `Run`. Keeping the two apart lets a compiler see which reads consecutive
/// outputs have in common.
template <Path P, int Run, class Input, bool IsNarrow = false>
struct StencilPoint {
  using View = typename Input::View;
  using T = typename View::value_type;
  static constexpr int kRank = Input::kRank, kAlong = Input::kAlong;
  static constexpr bool kIsNearEdge = P == Path::NearEdge;
  using Storage = std::conditional_t<kIsNearEdge, typename View::Storage, Record<>>;

  const Input& input;
  Position<kRank> first;
  std::ptrdiff_t ahead;

  SKEPU_FUNCTION std::size_t index(int axis) const {
    return static_cast<std::size_t>(first.x[axis] + (axis == Run ? ahead : 0));
  }
  SKEPU_FUNCTION std::size_t row() const { return index(0); }
  SKEPU_FUNCTION std::size_t column() const { return index(kRank - 1); }
  SKEPU_FUNCTION std::size_t flatIndex() const { return index(kAlong); }

  SKEPU_FUNCTION std::size_t iteration() const {
    return static_cast<std::size_t>(input.template iterationOf<IsNarrow>(first) +
                                    ahead * axis(Run).outPitch);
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

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE View view([[maybe_unused]] Storage& storage) const {
    // Member by member: after a braced list that leaves gaps, GCC keeps the whole in memory.
    Neighbours<T, View::kRank> neighbours;
    neighbours.base = input.origin;
    neighbours.isNarrow = IsNarrow;
    neighbours.isNearEdge = kIsNearEdge;
    neighbours.axes = &axis(kAlong);
    neighbours.pad = input.pad.item;
    neighbours.wrapHalo = kAlong == 0 ? static_cast<const T*>(input.shape.wrapHalo) : nullptr;
    neighbours.slabsBeforeWrap = input.shape.slabsBeforeWrap;
    forEachAxis<View::kRank>([&](int d) {
      constexpr int kUsualReach = View::kIsPool ? 2 : 1;
      neighbours.at[d] = 0;
      neighbours.anchor[d] = static_cast<std::size_t>(
          anchorOf(kAlong + d, static_cast<std::ptrdiff_t>(index(kAlong + d))));
      neighbours.pitch[d] = pitchOf(kAlong + d);
      neighbours.reach[d] = P == Path::Usual       ? kUsualReach
                            : P == Path::RadiusTwo ? 2
                                                   : axis(kAlong + d).reach;
    });
    if constexpr (kIsNearEdge) {
      anchorFromOrigin(neighbours);
      return View(neighbours, storage);
    } else {
      anchorFromFirst(neighbours);
      return View(neighbours);
    }
  }

  /// The input element at which `first` is anchored. `first` must be an inner output.
  SKEPU_FUNCTION const T* anchorOfFirst() const {
    std::ptrdiff_t distance = 0;
    forEachAxis<kRank>([&](int d) { distance += product<X>(anchorOf(d, first.x[d]), pitchOf(d)); });
    return input.origin + distance;
  }

 private:
  using X = Coordinate<kRank, IsNarrow>;

  SKEPU_FUNCTION const Axis& axis(int d) const { return input.shape.axes[d]; }
  SKEPU_FUNCTION static constexpr bool isInView(int d) {
    return kAlong <= d && d < kAlong + View::kRank;
  }
  SKEPU_FUNCTION std::ptrdiff_t pitchOf(int d) const {
    return d == kRank - 1 ? 1 : axis(d).inPitch;
  }

  SKEPU_FUNCTION std::ptrdiff_t strideOf(int d) const {
    if (P == Path::Usual) return View::kIsPool ? 2 : 1;
    return P == Path::Dense || P == Path::RadiusTwo ? 1 : axis(d).stride;
  }

  SKEPU_FUNCTION X anchorOf(int d, std::ptrdiff_t x) const {
    return static_cast<X>(axis(d).anchor) + static_cast<X>(x) * static_cast<X>(strideOf(d));
  }

  SKEPU_FUNCTION void anchorFromFirst(Neighbours<T, View::kRank>& neighbours) const {
    neighbours.base = anchorOfFirst();
    if constexpr (isInView(Run)) {
      neighbours.at[Run - kAlong] = ahead * strideOf(Run);
    } else {
      neighbours.base += product<X>(ahead * strideOf(Run), pitchOf(Run));
    }
  }

  SKEPU_FUNCTION void anchorFromOrigin(Neighbours<T, View::kRank>& neighbours) const {
    forEachAxis<kRank>([&](int d) {
      const X x = anchorOf(d, static_cast<std::ptrdiff_t>(index(d)));
      if (isInView(d)) {
        neighbours.at[d - kAlong] = x;
      } else {
        neighbours.base += product<X>(x, pitchOf(d));
        if (neighbours.wrapHalo != nullptr) neighbours.wrapHalo += x;
      }
    });
  }
};

}  // namespace skepu::detail
