// A matrix product as three Maps. Two copy the factors into panels, which settles their types,
// transposes and triangles, and the third keeps a tile of sums in registers.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/containers/matrix.hpp"
#include "skepu/lib/blas/factor.hpp"
#include "skepu/skeletons/map.hpp"

namespace skepu::blas::tiled {
inline namespace SKEPU_DETAIL_COMPILER {

/// Aligned so that a GPU loads 16 bytes at once.
template <class S, size_type Rows, size_type Cols>
struct alignas(16) Block {
  S at[Rows][Cols];
};

inline constexpr size_type kSide = 4;

template <class S>
using Tile = Block<S, kSide, kSide>;

/// What a tile takes from one factor for one term of its sums.
template <class S>
using Strip = Block<S, 1, kSide>;

constexpr size_type blocksFor(size_type count, size_type side) { return (count + side - 1) / side; }

/// Cuts each column of a factor into strips. A row of the output is a panel: for each column in
/// turn, `group` neighbouring strips.
template <class S, class T>
struct PackStrip {
  Factor factor;
  size_type rows, group;

  SKEPU_FUNCTION Strip<S> operator()(Index2D index, const Mat<T>& data) const {
    const size_type top = (index.row * group + index.col % group) * kSide;
    Strip<S> strip{};
    for (size_type i = 0; i < kSide; ++i) {
      if (top + i < rows) strip.at[0][i] = factor.read<S>(data, top + i, index.col / group);
    }
    return strip;
  }
};

/// Each sum takes its terms in ascending order, so its bits do not depend on where it is computed.
template <class S>
struct MultiplyTile {
  size_type group;  ///< Of the right factor's panels.
  Uplo nonzeros;    ///< Of the left factor.
  Uplo wanted;      ///< Of the product.

  SKEPU_FUNCTION Tile<S> operator()(Index2D index, const MatRow<Strip<S>>& left,
                                    const Mat<Strip<S>>& right) const {
    Tile<S> sums{};
    if (wanted == Uplo::Upper ? index.row > index.col
                              : wanted == Uplo::Lower && index.row < index.col) {
      return sums;
    }
    const Strip<S>* strips = &right(index.col / group, index.col % group);
    constexpr std::make_index_sequence<kSide * kSide> kAll{};
    const auto addWhole = [&](size_type from, size_type to) {
      for (size_type p = from; p < to; ++p) add(sums, left(p), strips[p * group], 0, kSide, kAll);
    };
    // A triangle's zeros are left out, not multiplied, which would spread an infinity as NaN.
    const size_type top = index.row * kSide;
    if (nonzeros != Uplo::General) {
      const bool isLower = nonzeros == Uplo::Lower;
      if (isLower) addWhole(0, top);
      for (size_type i = 0; i < kSide && top + i < left.cols; ++i) {
        add(sums, left(top + i), strips[(top + i) * group], isLower ? i : 0,
            isLower ? kSide : i + 1, kAll);
      }
      if (isLower) return sums;
    }
    addWhole(nonzeros == Uplo::General ? 0 : top + kSide, left.cols);
    return sums;
  }

  /// Adds one term to the sums in the rows [from, to). Constant indices keep them in registers.
  template <size_type... E>
  SKEPU_FUNCTION static void add(Tile<S>& sums, const Strip<S>& left, const Strip<S>& right,
                                 size_type from, size_type to, std::index_sequence<E...>) {
    const Strip<S> a = left;
    const Strip<S> b = right;
    ((from <= E / kSide && E / kSide < to
          ? void(sums.at[E / kSide][E % kSide] += a.at[0][E / kSide] * b.at[0][E % kSide])
          : void()),
     ...);
  }
};

/// A factor and the container that it reads.
template <class T>
struct Operand {
  const Matrix<T>& data;
  Factor factor;

  Operand transposed() const { return {data, factor.transposed()}; }
};

/// A product has `rows` x `cols` sums of `depth` terms.
struct Extents {
  size_type rows, cols, depth;
};

template <class S, class T>
Matrix<Strip<S>> pack(const char* routine, const Operand<T>& operand, size_type rows,
                      size_type depth, size_type group) {
  Matrix<Strip<S>> panels(blocksFor(rows, group * kSide), depth * group);
  Map<0>(PackStrip<S, T>{operand.factor, rows, group}).setLabel(routine)(panels, operand.data);
  return panels;
}

/// The product in the type S, for extents that are not 0. Tiles outside `wanted` are zero.
template <class S, class TL, class TR>
Matrix<Tile<S>> multiply(const char* routine, Extents extents, const Operand<TL>& left,
                         const Operand<TR>& right, Uplo wanted = Uplo::General) {
  // Neighbouring threads of a GPU read neighbouring strips, while a core reads along a panel. With
  // panels of one GPU cache line across, both use all that they fetch.
  constexpr size_type kMostGroup = blocksFor(128, sizeof(Strip<S>));
  const size_type across = blocksFor(extents.cols, kSide);
  const size_type group = across < kMostGroup ? across : kMostGroup;

  const auto leftPanels = pack<S>(routine, left, extents.rows, extents.depth, 1);
  const auto rightPanels = pack<S>(routine, right.transposed(), extents.cols, extents.depth, group);
  Matrix<Tile<S>> tiles(leftPanels.total_rows(), across);
  Map<0>(MultiplyTile<S>{group, left.factor.nonzeros(), wanted})
      .setLabel(routine)(tiles, leftPanels, rightPanels);
  return tiles;
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas::tiled
