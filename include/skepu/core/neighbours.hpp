// Reading the input of a stencil or a pooling round one output.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/stencil.hpp"
#include "skepu/core/values.hpp"

// At -O2, GCC leaves a loop over three or four axes rolled, and so a region in memory, which takes
// 30 times as long. nvcc unrolls a kernel's loops anyway, and passes the pragma on with a warning.
#ifdef __CUDA_ARCH__
#define SKEPU_DETAIL_EACH_AXIS
#else
#define SKEPU_DETAIL_EACH_AXIS _Pragma("GCC unroll 4")
#endif
#ifdef __CUDACC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif

namespace skepu::detail {

/// The position in [0, extent) that an `x` outside it stands for in a cyclic input.
SKEPU_FUNCTION inline std::ptrdiff_t wrapped(std::ptrdiff_t x, std::ptrdiff_t extent) {
  x += x < 0 ? extent : -extent;
  if (0 <= x && x < extent) return x;
  return (x % extent + extent) % extent;  // Only a radius beyond the extent pays for a division.
}

/// What a region or a pool reads through. Inner loops make it with constants, so that once the
/// user's function is inlined, a read is one load.
template <class T, int Rank>
struct Neighbours {
  const T* base;
  std::ptrdiff_t at[Rank];  ///< The anchor's position, counted from `base`.
  std::ptrdiff_t pitch[Rank];
  int reach[Rank];
  /// Whether the bytes of each pitch fit an `int`, so that a GPU multiplies in one instruction.
  bool isNarrow;
  /// If this is set, `base` is position 0, and the members below count.
  bool isNearEdge;
  const Axis* axes;
  const T* pad;
  const T* seam;
  std::ptrdiff_t slabsBeforeSeam;

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T* address(const Position<Rank>& offset) const {
    if (isNearEdge) return resolve(offset);
    const T* element = base;
    SKEPU_DETAIL_EACH_AXIS
    for (int d = Rank - 1; d >= 0; --d) {
      if (isNarrow) {
        const std::ptrdiff_t x = static_cast<int>(at[d]) + static_cast<int>(offset.x[d]);
        const int bytes = static_cast<int>(pitch[d]) * static_cast<int>(sizeof(T));
        element = reinterpret_cast<const T*>(reinterpret_cast<const char*>(element) + x * bytes);
      } else {
        element += (at[d] + offset.x[d]) * pitch[d];
      }
    }
    return element;
  }

 private:
  SKEPU_FUNCTION const T* resolve(const Position<Rank>& offset) const {
    const T* start = base;
    std::ptrdiff_t distance = 0;
    for (int d = 0; d < Rank; ++d) {
      std::ptrdiff_t x = at[d] + offset.x[d];
      const std::ptrdiff_t extent = axes[d].in;
      if (static_cast<std::size_t>(x) >= static_cast<std::size_t>(extent)) {
        if (axes[d].edge == Edge::Pad) return pad;
        if (axes[d].edge != Edge::Cyclic) {
          x = x < 0 ? 0 : extent - 1;
        } else if (d == 0 && seam != nullptr) {
          start = seam;
          x = slabsBeforeSeam + (x < 0 ? x : x - extent);
        } else {
          x = wrapped(x, extent);
        }
      }
      distance += x * pitch[d];
    }
    return start + distance;
  }
};

/// The input of a call, in `Rank` dimensions, for a function that takes the region or pool `V`.
/// That spans the axes from `Along` on: all of them, but for a Region1D on a matrix.
template <class V, int Rank, int Along>
struct StencilInput {
  using View = V;
  using T = typename View::value_type;
  static constexpr int kRank = Rank, kAlong = Along;

  const T* origin;
  Stencil shape;
  Pack<T, 1> pad;

  /// The step of the output at `position`.
  SKEPU_FUNCTION std::ptrdiff_t stepOf(const Position<Rank>& position) const {
    std::ptrdiff_t step = position.x[Rank - 1];
    for (int d = 0; d < Rank - 1; ++d) step += position.x[d] * shape.axes[d].outPitch;
    return step;
  }

  /// Whether that output is inner in the axes from `first` on.
  SKEPU_FUNCTION bool isInner(const Position<Rank>& position, int first = 0) const {
    bool holds = true;
    for (int d = first; d < Rank; ++d) holds &= shape.axes[d].inner.holds(position.x[d]);
    return holds;
  }
};

/// One output of a stencil, as a *site* (core/site.hpp): that which lies `ahead` of `first` on the
/// axis `Run`. Kept apart, the two let a compiler see which reads the outputs of a run share.
template <Path P, int Run, class Input, bool IsNarrow = false>
struct StencilSite {
  using View = typename Input::View;
  using T = typename View::value_type;
  static constexpr int kRank = Input::kRank, kAlong = Input::kAlong;
  static constexpr bool kMayBeNearEdge = P == Path::Unknown && !View::kIsPool;
  using Room = std::conditional_t<kMayBeNearEdge, typename View::Room, Record<>>;

  const Input& input;
  Position<kRank> first;
  std::ptrdiff_t ahead;
  bool isNearEdge;

  SKEPU_FUNCTION std::size_t index(int axis) const {
    return static_cast<std::size_t>(first.x[axis] + (axis == Run ? ahead : 0));
  }
  SKEPU_FUNCTION std::size_t row() const { return index(0); }
  SKEPU_FUNCTION std::size_t column() const { return index(kRank - 1); }
  SKEPU_FUNCTION std::size_t flatIndex() const { return index(kAlong); }

  SKEPU_FUNCTION std::size_t step() const {
    return static_cast<std::size_t>(input.stepOf(first) + ahead * axis(Run).outPitch);
  }

  /// Its number among the outputs that are computed, of both colours.
  SKEPU_FUNCTION std::size_t ordinal() const {
    std::size_t number = 0;
    SKEPU_DETAIL_EACH_AXIS
    for (int d = 0; d < kRank; ++d) {
      const Stretch& computed = axis(d).computed;
      number = number * static_cast<std::size_t>(computed.hi - computed.lo) + index(d) -
               static_cast<std::size_t>(computed.lo);
    }
    return number;
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE View view([[maybe_unused]] Room& room) const {
    // Member by member: after a braced list that leaves gaps, GCC keeps the whole in memory.
    Neighbours<T, View::kRank> neighbours;
    neighbours.base = input.origin;
    neighbours.isNarrow = IsNarrow;
    neighbours.isNearEdge = kMayBeNearEdge && isNearEdge;
    neighbours.axes = &axis(kAlong);
    neighbours.pad = input.pad.item;
    neighbours.seam = kAlong == 0 ? static_cast<const T*>(input.shape.seam) : nullptr;
    neighbours.slabsBeforeSeam = input.shape.slabsBeforeSeam;
    SKEPU_DETAIL_EACH_AXIS
    for (int d = 0; d < View::kRank; ++d) {
      constexpr int kUsualReach = View::kIsPool ? 2 : 1;
      neighbours.at[d] = 0;
      neighbours.pitch[d] = pitchOf(kAlong + d);
      neighbours.reach[d] = P == Path::Usual ? kUsualReach : axis(kAlong + d).reach;
    }
    if constexpr (kMayBeNearEdge) {
      placeFromOrigin(neighbours);
      return View(neighbours, room);
    } else {
      placeFromFirst(neighbours);
      return View(neighbours);
    }
  }

 private:
  SKEPU_FUNCTION const Axis& axis(int d) const { return input.shape.axes[d]; }
  SKEPU_FUNCTION static constexpr bool isInView(int d) {
    return kAlong <= d && d < kAlong + View::kRank;
  }
  SKEPU_FUNCTION std::ptrdiff_t pitchOf(int d) const {
    return d == kRank - 1 ? 1 : axis(d).inPitch;
  }

  SKEPU_FUNCTION std::ptrdiff_t strideOf(int d) const {
    if (P == Path::Usual) return View::kIsPool ? 2 : 1;
    return P == Path::Dense ? 1 : axis(d).stride;
  }

  SKEPU_FUNCTION void placeFromFirst(Neighbours<T, View::kRank>& neighbours) const {
    std::ptrdiff_t distance = 0;
    SKEPU_DETAIL_EACH_AXIS
    for (int d = 0; d < kRank; ++d) {
      distance += (axis(d).anchor + first.x[d] * strideOf(d)) * pitchOf(d);
    }
    if constexpr (isInView(Run)) {
      neighbours.at[Run - kAlong] = ahead * strideOf(Run);
    } else {
      distance += ahead * strideOf(Run) * pitchOf(Run);
    }
    neighbours.base += distance;
  }

  SKEPU_FUNCTION void placeFromOrigin(Neighbours<T, View::kRank>& neighbours) const {
    SKEPU_DETAIL_EACH_AXIS
    for (int d = 0; d < kRank; ++d) {
      const auto x = axis(d).anchor + static_cast<std::ptrdiff_t>(index(d)) * axis(d).stride;
      if (isInView(d)) {
        neighbours.at[d - kAlong] = x;
      } else {
        neighbours.base += x * pitchOf(d);
        if (neighbours.seam != nullptr) neighbours.seam += x;
      }
    }
  }
};

}  // namespace skepu::detail

#ifdef __CUDACC__
#pragma nv_diagnostic pop
#endif
#undef SKEPU_DETAIL_EACH_AXIS
