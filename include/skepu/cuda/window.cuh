// Window: the part of one field, at one time step, that a lane keeps in its registers.
#pragma once

#include <cstddef>

#include "skepu/core/stencil.hpp"
#include "skepu/cuda/warp_fold.cuh"
#include "skepu/runtime/neighbours.hpp"

namespace skepu::detail::gpu {

/// The region of radius R round a cell in registers, whose neighbours lie so many cells apart. It
/// stands for the element at `anchor`.
template <class View, int R, int Rank>
SKEPU_DETAIL_DEVICE View viewOfCells(const typename View::value_type* centre,
                                     const Position<Rank>& pitch, const Position<Rank>& anchor) {
  typename View::Reader neighbours;
  neighbours.base = centre;
  neighbours.isNarrow = neighbours.isNearEdge = false;
  forEachAxis<Rank>([&](int d) {
    neighbours.at[d] = 0;
    neighbours.pitch[d] = pitch.x[d];
    neighbours.reach[d] = R;
    neighbours.anchor[d] = static_cast<std::size_t>(anchor.x[d]);
  });
  return View(neighbours);
}

/// The regions of radius R round W neighbouring grid points of a row, on the first two axes. Cell
/// (0, 0) is the first of those, and a line has only that row. Every index must be a constant once
/// the user's function is inlined, or the cells would go to local memory: that is slow, but right.
template <class View, int R, int W>
class Window {
  using T = typename View::value_type;
  static constexpr int kAbove = View::kRank == 1 ? 0 : R;
  static constexpr int kPitch = W + 2 * R, kCells = (2 * kAbove + 1) * kPitch;

 public:
  SKEPU_DETAIL_DEVICE T& at(int i, int j) { return cells_.item[(i + kAbove) * kPitch + j + R]; }
  /// Cell j of the last row.
  SKEPU_DETAIL_DEVICE T& newest(int j) { return at(kAbove, j); }

  SKEPU_DETAIL_DEVICE void fill(const T& value) {
#pragma unroll
    for (T& cell : cells_.item) cell = value;
  }

  /// Loads the cells, with arbitrary values for a side that does not exist. The others of a row
  /// must be aligned as a pack.
  SKEPU_DETAIL_DEVICE void load(const T* first, int pitch, bool hasLeft, bool hasRight) {
#pragma unroll
    for (int i = -R; i <= R; ++i) {
      const T* from = first + i * pitch;
      Pack<T, W> row;
      loadAligned<W>(row, from);
#pragma unroll
      for (int j = -R; j < W + R; ++j)
        at(i, j) = j >= 0 && j < W ? row.item[j] : from[(j < 0 ? hasLeft : hasRight) ? j : 0];
    }
  }

  /// Moves one row down. The new row still lacks the cells at its sides.
  SKEPU_DETAIL_DEVICE void push(const Pack<T, W>& row) {
#pragma unroll
    for (int c = 0; c + kPitch < kCells; ++c) cells_.item[c] = cells_.item[c + kPitch];
#pragma unroll
    for (int j = 0; j < W; ++j) newest(j) = row.item[j];
  }

  /// Takes those from the neighbouring lanes. The whole warp calls this.
  SKEPU_DETAIL_DEVICE void shuffleSides() {
#pragma unroll
    for (int j = 1; j <= R; ++j) {
      Slot<T> left, right;
      left.item[0] = newest((W * R - j) % W);
      right.item[0] = newest((j - 1) % W);
      newest(-j) = shuffleUp(left, (j + W - 1) / W).item[0];
      newest(W - 1 + j) = shuffleDown(right, (j + W - 1) / W).item[0];
    }
  }

  /// Applies an edge mode that is not cyclic to the newest row, whose cell 0 is in column x. What a
  /// cell outside the grid stands for lies within a region's width of it. Only a line may end among
  /// the W cells; in other grids, an edge that matters lies at a side.
  template <class X>
  SKEPU_DETAIL_DEVICE void foldColumns(const InputAxis& axis, const T& pad, X x) {
#pragma unroll
    for (int j = -R; j < W + R; ++j) {
      if (j >= 0 && j < (View::kRank == 1 ? 1 : W)) continue;
      const bool isOutside = j < 0 ? x + j < 0 : x + j >= static_cast<X>(axis.extent);
      const int source = isOutside ? static_cast<int>(axis.foldedOnce(x + j) - x) : j;
      T value = newest(j);
#pragma unroll
      for (int distance = 1; distance <= 2 * R; ++distance) {
        const int c = j < 0 ? j + distance : j - distance;
        if (c >= -R && c < W + R) value = chosen(source == c, newest(c), value);
      }
      newest(j) = chosen(isOutside & (axis.edge == Edge::Pad), pad, value);
    }
  }

  /// The same for the rows round row y of the grid.
  SKEPU_DETAIL_DEVICE void foldRows(const InputAxis& axis, const T& pad, int y) {
#pragma unroll
    for (int i = -R; i <= R; ++i) {
      if (i == 0 || (y + i >= 0 && y + i < static_cast<int>(axis.extent))) continue;
      const int source = axis.foldedOnce(y + i) - y;
#pragma unroll
      for (int j = -R; j < W + R; ++j) {
        T value = pad;
#pragma unroll
        for (int c = -R; c <= R; ++c)
          value = chosen((source == c) & (axis.edge != Edge::Pad), at(c, j), value);
        at(i, j) = value;
      }
    }
  }

  /// The region round cell (0, j), in one or two dimensions.
  SKEPU_DETAIL_DEVICE View viewAt(int j, const Position<View::kRank>& anchor) const {
    Position<View::kRank> pitch{{kPitch}};
    pitch.x[View::kRank - 1] = 1;
    return viewOfCells<View, R>(cells_.item + kAbove * kPitch + R + j, pitch, anchor);
  }

 private:
  /// By value, since a choice between two addresses would be an index that is not constant.
  SKEPU_DETAIL_DEVICE static T chosen(bool isFirst, T first, T second) {
    if (isFirst) second = first;
    return second;
  }

  Pack<T, kCells> cells_;
};

/// One grid point of a lane (core/grid_point.hpp): cell j of its windows, and of its rows of the
/// element-wise inputs.
template <class Inputs, class Windows, class Others>
struct WindowPoint {
  static constexpr int kRank = Inputs::kRank;
  template <std::size_t>
  using Storage = Record<>;

  const Inputs& inputs;
  const Windows& windows;
  const Others& others;
  int j;
  Position<kRank> position;

  SKEPU_FUNCTION std::size_t index(int axis) const {
    return static_cast<std::size_t>(position.x[axis]);
  }
  SKEPU_FUNCTION std::size_t row() const { return index(0); }
  SKEPU_FUNCTION std::size_t column() const { return index(kRank - 1); }
  SKEPU_FUNCTION std::size_t flatIndex() const { return index(0); }

  template <std::size_t K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE auto view(Record<>&) const {
    Position<kRank> anchor = position;
    forEachAxis<kRank>([&](int d) { anchor.x[d] += field<K>(inputs.all).axes[d].anchor; });
    return field<K>(windows).viewAt(j, anchor);
  }
  template <std::size_t K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const auto& element() const {
    return field<K - Inputs::kRegions>(others).item[j];
  }
};

}  // namespace skepu::detail::gpu
