// Which threads of a GPU compute which outputs, when one pass takes several time steps. This is
// plain C++.
//
// A *team* holds some adjacent columns, a *strip*, and each of its members a few of them. In a line
// or a plane the team is a warp. In a volume it is a block, whose members are its warps: their
// lanes take the third axis, of which they cover one *layer*. In a plane or a volume the team walks
// down the first axis, for one *band* of it.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/core/stencil.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail::gpu {

inline constexpr int kLanesInTeam = 32;

SKEPU_FUNCTION constexpr int wordsOf(std::size_t bytes) {
  return static_cast<int>(divideUp(bytes, 4));
}

/// What a lane keeps in its registers: `width` columns and their neighbours, and in a plane or a
/// volume a few rows of those for every step.
struct LaneShape {
  /// For fields that have so many 32-bit words at a grid point, and element-wise inputs likewise.
  SKEPU_FUNCTION constexpr LaneShape(int gridRank, int fieldRadius, int fieldWords, int otherWords)
      : rank(gridRank), radius(fieldRadius) {
    constexpr int kMostWords = 16;
    if (larger(fieldWords, otherWords) > kMostWords) return;
    if (rank == 1) {
      width = static_cast<int>(floorPowerOfTwo(smaller(32 / (fieldWords + otherWords), 8)));
      steps = smaller(4 * width / radius, 16);
    } else if (rank == 2) {
      width = fieldWords == 1 ? 4 : fieldWords <= 4 ? 2 : 1;
      fitSteps(8 / radius, 128, fieldWords);
    } else {
      const int words = radius * fieldWords;
      width = words == 1 ? 8 : words == 2 ? 4 : 2;
      fitSteps(radius == 1 ? 3 : 2, 72, fieldWords);
    }
  }

  /// The rows of a region.
  SKEPU_FUNCTION constexpr int rows() const { return 2 * radius + 1; }
  /// The distance from which all the steps reach an output.
  SKEPU_FUNCTION constexpr int halo() const { return steps * radius; }
  SKEPU_FUNCTION constexpr int members() const { return rank == 3 ? 8 : kLanesInTeam; }
  /// The columns on each side of a strip that only serve those between. Lanes that move their
  /// columns in whole words need a multiple of their width.
  SKEPU_FUNCTION constexpr int margin() const {
    return rank == 3 ? halo() : (halo() + width - 1) / width * width;
  }
  /// The columns of a strip without its margins, and likewise the depth of a layer.
  SKEPU_FUNCTION constexpr int usefulColumns() const { return members() * width - 2 * margin(); }
  SKEPU_FUNCTION constexpr int usefulLanes() const { return kLanesInTeam - 2 * halo(); }

  int rank, radius, width = 1, steps = 1;

 private:
  /// As many steps as so many registers can hold the windows of, up to `most`.
  SKEPU_FUNCTION constexpr void fitSteps(int most, int registers, int fieldWords) {
    const int inStep = 2 * radius * (width + 2 * radius) * fieldWords;
    steps = larger(smaller(most, registers / inStep), 1);
  }
};

/// The most steps that a kernel can take, if the first `fields` of the inputs advance.
int mostSteps(const Stencil& shape, std::span<const InputRef> inputs, std::size_t fields);

/// For a call that `mostSteps` rules out.
[[noreturn]] void throwTooManySteps();

/// The grid of one launch. The host builds it, and the kernel takes it as a parameter.
struct StepsPlan {
  /// For the iterations [lo, hi) of `shape.steps` steps, which must be at most `lane.steps`.
  StepsPlan(const Stencil& shape, LaneShape lane, std::span<const InputRef> inputs,
            std::span<void* const> outputs, std::size_t lo, std::size_t hi);

  /// The outputs of one team in a plane or a volume: [top, bottom) on the first axis, [left, right)
  /// on the second, and a layer from `front` on the third.
  struct Part {
    int top, bottom, left, right, front;
    int firstColumn;  ///< Of those that it holds. It may lie before the grid.
    /// Whether all that it reads lies inside the grid and the device's slice, and all steps run.
    bool isInner;
  };

  /// Teams near an edge are several times slower than inner ones, so they start first: the strips
  /// at the sides, and then the last two bands and the first.
  SKEPU_FUNCTION Part partOf(unsigned team, LaneShape lane) const {
    const auto front = static_cast<int>(team % layers) * lane.usefulLanes();
    team /= layers;
    const bool isAtSide = team < sideStrips * bands;
    const unsigned among = isAtSide ? sideStrips : strips - sideStrips;
    if (!isAtSide) team -= sideStrips * bands;
    const unsigned strip = (team % among + 1 + (isAtSide ? strips - sideStrips : 0)) % strips;
    const int top = firstRow + static_cast<int>((team / among + 2 * bands - 2) % bands) * height;
    const int bottom = smaller(top + height, endRow);
    const int first = firstColumn + static_cast<int>(strip) * lane.usefulColumns();
    const int left = first + lane.margin();
    const bool isLast = strip + 1 == strips;
    return {top,
            bottom,
            strip == 0 ? 0
            : isLast   ? lastLeft
                       : left,
            isLast ? columns : smaller(left + lane.usefulColumns(), lastLeft),
            front,
            isLast ? lastColumn : first,
            !isAtSide && innerRows.holds<int>(top) && innerRows.holds<int>(bottom)};
  }

  Stretch iterations;
  Stretch held;  ///< What may be read of the first axis. If that is cyclic it may leave the grid.
  std::size_t teams;

  // The rest is for a plane or a volume.
  Stretch wholeRows{};  ///< Those all of whose elements are among the iterations.
  Stretch innerRows{};
  int firstRow = 0, endRow = 0, columns = 0;
  /// The first column that the first strip holds, and that the last one holds; and the first output
  /// of the last.
  int firstColumn = 0, lastColumn = 0, lastLeft = 0;
  int height = 0;  ///< Of a band.
  unsigned bands = 1, strips = 1, layers = 1;
  unsigned sideStrips = 1;  ///< The first strip, and the last ones that cannot be inner.
  bool isAligned = false;   ///< Whether every lane can move its columns of every operand in words.

 private:
  void cutIntoParts(const Stencil& shape, LaneShape lane, bool areColumnsCyclic);
};

}  // namespace skepu::detail::gpu
