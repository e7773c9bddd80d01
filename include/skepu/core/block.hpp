// Blocks: boxes of a container's elements, as the layers below the containers see them.
#pragma once

#include <cstddef>

#include "skepu/core/annotations.hpp"
#include "skepu/core/wide_divisor.hpp"

namespace skepu::detail {

/// Where a block lies in its container. A row or a column of a matrix is a box of two dimensions
/// here, one of whose extents is 1.
struct BlockShape {
  static constexpr int kNoLine = -1;

  int rank;              ///< Of the container.
  int line;              ///< The axis along which a row or a column runs, or kNoLine.
  std::size_t whole[4];  ///< The container's extents when the block was made.
  std::size_t corner[4], extents[4];

  /// The elements of the container between neighbours on axis d.
  std::size_t pitch(int d) const { return d + 1 == rank ? 1 : whole[d + 1] * pitch(d + 1); }
  /// The elements of the block that have one position on the axes before d.
  std::size_t size(int d = 0) const { return d == rank ? 1 : extents[d] * size(d + 1); }
  /// The position of its first element in the container.
  std::size_t first(int d = 0) const { return d == rank ? 0 : corner[d] * pitch(d) + first(d + 1); }
};

/// A leaf of a source (source.hpp), or an output: the elements of a block of two or more
/// dimensions, in storage order.
template <class T, int Rank>
struct BlockElements {
  using Element = T;

  /// `origin` is the address of the container's element 0.
  BlockElements(T* origin, const BlockShape& block) : data(origin + block.first()) {
    for (int d = 1; d < Rank; ++d) {
      extents[d - 1] = WideDivisor(block.extents[d]);
      pitches[d - 1] = block.pitch(d - 1);
    }
  }

  std::size_t rowLength() const { return extents[Rank - 2].value(); }

  /// Also lowers `run` to the iterations that are left in the same row.
  SKEPU_FUNCTION T* address(std::size_t iteration, std::size_t& run) const {
    std::size_t element = extents[Rank - 2].takeFrom(iteration);
    const std::size_t left = extents[Rank - 2].value() - element;
    run = left < run ? left : run;
    for (int d = Rank - 2; d > 0; --d) element += extents[d - 1].takeFrom(iteration) * pitches[d];
    return data + (element + iteration * pitches[0]);
  }
  SKEPU_FUNCTION T* address(std::size_t iteration) const {
    std::size_t run = 1;
    return address(iteration, run);
  }

  T* data;                        ///< Its first element.
  WideDivisor extents[Rank - 1];  ///< Of all axes but the first.
  std::size_t pitches[Rank - 1];  ///< Of all axes but the last.
  T* row = nullptr;               ///< The host's cursor: `row[iteration]` is right within one row.
};

template <class Node>
inline constexpr bool kIsBlockElements = false;
template <class T, int Rank>
inline constexpr bool kIsBlockElements<BlockElements<T, Rank>> = true;

}  // namespace skepu::detail
