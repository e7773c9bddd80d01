// The tiled form of a sparse matrix's indices; see core/row_tiles.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "skepu/containers/vector.hpp"
#include "skepu/core/row_tiles.hpp"

namespace skepu::detail {

/// The tiles of a sparse matrix, and its indices in the 16-bit and 32-bit forms that a product
/// reads.
struct RowTiling {
  /// For indices that are valid, with columns below 2^32.
  RowTiling(std::span<const std::size_t> rowPointers, std::span<const std::size_t> wideColumns);

  IterationBounds entryBounds() const { return {entryBegins.data(), entryBegins.data() + 1}; }
  /// A long row belongs to its first piece.
  IterationBounds rowBounds() const { return {rowBegins.data(), rowBegins.data() + 1}; }
  /// The part of a vector that the columns point into.
  IterationBounds columnBounds() const { return {columnBegins.data(), columnEnds.data()}; }

  Vector<RowTile> tiles;
  Vector<std::uint16_t> rowEnds;
  Vector<std::uint32_t> columns;
  Vector<LongRow> longRows;
  std::vector<std::size_t> entryBegins, rowBegins, columnBegins, columnEnds;
  RowProfile profile;
};

}  // namespace skepu::detail
