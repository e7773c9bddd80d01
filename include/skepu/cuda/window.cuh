// Window: the part of one field, at one time step, that a lane keeps in its registers.
#pragma once

#include <cstddef>

#include "skepu/core/stencil.hpp"
#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// The regions of radius R round W neighbouring grid points of a row. Cell (0, 0) is the first of
/// those. Every index must be a constant once the user's function is inlined, or the cells would go
/// to local memory: that is slow, but still right.
template <class View, int R, int W>
class Window {
  using T = typename View::value_type;
  static constexpr int kPitch = W + 2 * R, kCells = (2 * R + 1) * kPitch;

 public:
  SKEPU_DETAIL_DEVICE T& at(int i, int j) { return cells_.item[(i + R) * kPitch + j + R]; }

  SKEPU_DETAIL_DEVICE void fill(const T& value) {
#pragma unroll
    for (T& cell : cells_.item) cell = value;
  }

  /// Loads all the cells. Those of a row, but for its sides, must be aligned as a pack.
  SKEPU_DETAIL_DEVICE void load(const T* first, std::ptrdiff_t pitch) {
#pragma unroll
    for (int i = -R; i <= R; ++i) {
      const T* from = first + i * pitch;
      Pack<T, W> row;
      loadAligned<W>(row, from);
#pragma unroll
      for (int j = -R; j < W + R; ++j) at(i, j) = j >= 0 && j < W ? row.item[j] : from[j];
    }
  }

  /// Moves one row down. The whole warp calls this, since the cells at the sides come from other
  /// lanes.
  SKEPU_DETAIL_DEVICE void push(const Pack<T, W>& row) {
#pragma unroll
    for (int c = 0; c < kCells - kPitch; ++c) cells_.item[c] = cells_.item[c + kPitch];
#pragma unroll
    for (int j = 0; j < W; ++j) at(R, j) = row.item[j];
#pragma unroll
    for (int j = 1; j <= R; ++j) {
      Slot<T> left, right;
      left.item[0] = row.item[(W * R - j) % W];
      right.item[0] = row.item[(j - 1) % W];
      at(R, -j) = shuffleUp(left, (j + W - 1) / W).item[0];
      at(R, W - 1 + j) = shuffleDown(right, (j + W - 1) / W).item[0];
    }
  }

  /// Applies an edge mode that is not cyclic to the newest row. Cell 0 is in column x, a multiple
  /// of W. What a cell outside the grid stands for lies within a region's width of it.
  SKEPU_DETAIL_DEVICE void foldColumns(const InputAxis& axis, const T& pad, int x) {
#pragma unroll
    for (int j = -R; j < W + R; ++j) {
      if (j == 0) continue;
      const bool isOutside = j < 0 ? x + j < 0 : x + j >= static_cast<int>(axis.extent);
      const int source = isOutside ? axis.foldedOnce(x + j) - x : j;
      T value = at(R, j);
#pragma unroll
      for (int distance = 1; distance <= 2 * R; ++distance) {
        const int c = j < 0 ? j + distance : j - distance;
        if (c >= -R && c < W + R) value = chosen(source == c, at(R, c), value);
      }
      at(R, j) = chosen(isOutside & (axis.edge == Edge::Pad), pad, value);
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

  /// The region round cell (0, j), which is the element (y, x) of the field.
  SKEPU_DETAIL_DEVICE View viewAt(int j, std::ptrdiff_t y, std::ptrdiff_t x) const {
    typename View::Reader neighbours;
    neighbours.base = cells_.item + R * kPitch + R + j;
    neighbours.isNarrow = neighbours.isNearEdge = false;
    neighbours.at[0] = neighbours.at[1] = 0;
    neighbours.pitch[0] = kPitch;
    neighbours.pitch[1] = 1;
    neighbours.reach[0] = neighbours.reach[1] = R;
    neighbours.anchor[0] = static_cast<std::size_t>(y);
    neighbours.anchor[1] = static_cast<std::size_t>(x);
    return View(neighbours);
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
template <class Inputs, class Windows, class Others, class X = int>
struct WindowPoint {
  template <std::size_t>
  using Storage = Record<>;

  const Inputs& inputs;
  const Windows& windows;
  const Others& others;
  int j;
  X y, x;

  SKEPU_FUNCTION std::size_t row() const { return static_cast<std::size_t>(y); }
  SKEPU_FUNCTION std::size_t column() const { return static_cast<std::size_t>(x); }

  template <std::size_t K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE auto view(Record<>&) const {
    const InputAxis* axes = field<K>(inputs.all).axes;
    return field<K>(windows).viewAt(j, axes[0].anchor + y, axes[1].anchor + x);
  }
  template <std::size_t K>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE const auto& element() const {
    return field<K - Inputs::kRegions>(others).item[j];
  }
};

}  // namespace skepu::detail::gpu
