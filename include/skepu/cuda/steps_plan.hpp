// Which warp of a GPU computes which outputs, when one pass takes several time steps. A warp walks
// down a *strip* of columns, for one *band* of rows. This is plain C++.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/core/stencil.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail::gpu {

inline constexpr int kLanesInStrip = 32;

SKEPU_FUNCTION constexpr int wordsOf(std::size_t bytes) {
  return static_cast<int>(divideUp(bytes, 4));
}

/// What a lane keeps in its registers: a few rows of every step, for `width` columns and their
/// neighbours.
struct LaneShape {
  /// For fields that have so many 32-bit words at a grid point, and element-wise inputs likewise.
  SKEPU_FUNCTION constexpr LaneShape(int fieldRadius, int fieldWords, int otherWords)
      : radius(fieldRadius),
        width(fieldWords == 1   ? 4
              : fieldWords <= 4 ? 2
                                : 1) {
    constexpr int kRegisters = 128, kDeepestHalo = 8, kMostOtherWords = 16;
    const int inStep = 2 * radius * (width + 2 * radius) * fieldWords;
    steps = otherWords > kMostOtherWords
                ? 1
                : larger(smaller(kDeepestHalo / radius, kRegisters / inStep), 1);
  }

  /// The rows of a region.
  SKEPU_FUNCTION constexpr int rows() const { return 2 * radius + 1; }
  /// The columns on each side of a strip that only serve those between.
  SKEPU_FUNCTION constexpr int margin() const {
    return (steps * radius + width - 1) / width * width;
  }

  int radius, width, steps = 1;
};

/// The most steps that the kernel can take, if the first `fields` of the inputs advance.
int mostSteps(const Stencil& shape, std::span<const InputRef> inputs, std::size_t fields);

/// For a call that `mostSteps` rules out.
[[noreturn]] void throwTooManySteps();

/// The grid of one launch. The host builds it, and the kernel takes it as a parameter.
struct StepsPlan {
  /// For the iterations [lo, hi) of `shape.steps` steps, which must be at most `lane.steps`.
  StepsPlan(const Stencil& shape, LaneShape lane, std::span<const InputRef> inputs,
            std::span<void* const> outputs, std::size_t lo, std::size_t hi);

  /// The outputs of one warp: the rows [top, bottom) and the columns [left, right).
  struct Part {
    int top, bottom, left, right;
    /// Whether all that it reads lies inside the grid and the device's slice, and all steps run.
    bool isInner;
  };

  SKEPU_FUNCTION Part partOf(unsigned warp) const {
    // The last band is one of the slow ones, so it starts first.
    const int band = static_cast<int>((warp / strips + bands - 1) % bands);
    const int top = firstRow + band * height, left = static_cast<int>(warp % strips) * useful;
    const int bottom = smaller(top + height, endRow);
    return {
        top, bottom, left, smaller(left + useful, columns),
        innerRows.holds<int>(top) && innerRows.holds<int>(bottom) && innerLefts.holds<int>(left)};
  }

  Stretch iterations;
  Stretch held;  ///< The rows that may be read. Cyclic ones may lie outside the grid.
  Stretch innerRows, innerLefts;
  int firstRow, endRow, columns;
  int height, useful;  ///< The rows of a band, and the columns of a strip without its margins.
  unsigned bands, strips;
  bool isAligned;  ///< Whether every lane can move its columns of every operand in whole words.
};

}  // namespace skepu::detail::gpu
