// Reading the neighbourhood of one output in an input of a stencil or a pooling.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/stencil.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/refusal.hpp"
#include "skepu/runtime/violation.hpp"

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

[[noreturn]] void throwBeyondReach(int axis, std::ptrdiff_t offset, int reach, bool isPool);

#ifdef __CUDACC__
/// Leaves the read in `report` for the host to throw, or if that is null ends the kernel.
[[noreturn]] inline __device__ __noinline__ void leaveBeyondReach(ViolationRecord* report, int axis,
                                                                  std::ptrdiff_t offset,
                                                                  int reach) {
  if (report == nullptr) {
    trapWithRefusal(
        "skepu: a stencil or a pooling read at offset %ld, but its radius or size is %lu. Raise "
        "that with setOverlap or setPoolSize.",
        static_cast<std::size_t>(offset), static_cast<std::size_t>(reach));
  }
  report->claim = 1;
  report->violation.line = axis;
  report->violation.index = static_cast<std::size_t>(offset);
  report->violation.extent = static_cast<std::size_t>(reach);
  asm volatile("exit;");
  __builtin_unreachable();
}
#endif

/// Turns an offset in a region or a pool into the address of an input element, applying the edge
/// mode. Inner loops fill it with constants, so that once the user's function is inlined, a read is
/// one load.
template <class T, int Rank, bool IsPool = false>
struct Neighbours {
  const T* base;
  std::ptrdiff_t at[Rank];  ///< The anchor's position, counted from `base`.
  std::ptrdiff_t pitch[Rank];
  int reach[Rank];
  std::size_t anchor[Rank];  ///< Its position in the input.
  /// Whether the bytes of each pitch fit an `int`, and no read wraps round twice.
  bool isNarrow;
  /// Whether a read may fall outside the input, or beyond the reach. If so, `base` is position 0,
  /// and the members below are used.
  bool isNearEdge;
  const InputAxis* axes;
  const T* pad;
  const T* wrapHalo;
  ViolationRecord* report;

  /// The offsets that the function may read.
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE Stretch offsetsOn(int axis) const {
    const std::ptrdiff_t most = reach[axis];
    return IsPool ? Stretch{0, most} : Stretch{-most, most + 1};
  }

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

  template <class X>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void check(int axis, std::ptrdiff_t offset) const {
    if (__builtin_expect(offsetsOn(axis).template holds<X>(offset), true)) return;
#ifdef __CUDA_ARCH__
    leaveBeyondReach(report, axis, offset, reach[axis]);
#else
    throwBeyondReach(axis, offset, reach[axis], IsPool);
#endif
  }

  /// Applies the edge mode. The narrow form does that with no branch, so that the reads share what
  /// is computed for each axis, and none waits for the one before it.
  template <bool IsNarrow>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T* resolve(const Position<Rank>& offset) const {
    using X = Coordinate<Rank, IsNarrow>;
    using Unsigned = std::make_unsigned_t<X>;
    const T* start = base;
    std::ptrdiff_t distance = 0;
    bool isPadded = false;
    forEachAxis<Rank>([&](int d) {
      check<X>(d, offset.x[d]);
      const InputAxis& axis = axes[d];
      X x = static_cast<X>(at[d]) + static_cast<X>(offset.x[d]);
      const bool isOutside = static_cast<Unsigned>(x) >= static_cast<Unsigned>(axis.extent);
      if (!IsPool && (IsNarrow || __builtin_expect(isOutside, false))) {
        const bool hasWrapHalo = d == 0 && wrapHalo != nullptr;
        const X folded =
            IsNarrow || hasWrapHalo ? axis.foldedOnce(x) : static_cast<X>(axis.folded(x));
        x = isOutside ? folded : x;
        start = (hasWrapHalo & isOutside) ? wrapHalo : start;
        isPadded |= isOutside & (axis.edge == Edge::Pad);
      }
      distance += product<X>(x, pitch[d]);
    });
    return isPadded ? pad : start + distance;
  }
};

}  // namespace skepu::detail
