// A sparse matrix as the primitives read it: in *tiles* of about equally many entries, whatever the
// lengths of its rows. A tile is some whole rows, or one *piece* of a row that is longer than that.
// Pieces start at multiples of kTileEntries in their row, so each is a subtree of the row's fold.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/source.hpp"

namespace skepu::detail {

/// The most entries in a tile, and the most rows.
inline constexpr int kTileEntries = 1024;
/// A row is *wide* from this many entries on. On a GPU, a warp folds a wide row, and one thread any
/// other.
inline constexpr int kWideRow = 64;

/// The largest value that a sparse fold may have: a GPU's block keeps a tile of them in shared
/// memory.
inline constexpr std::size_t kMostSparseFoldBytes = 32;

/// One tile: `entries` consecutive entries, which are `rows` whole rows or a piece of a long one.
struct RowTile {
  std::size_t firstEntry, firstRow;
  std::uint16_t entries;
  std::uint16_t rows;  ///< 0 for a piece.
  std::uint32_t hasWideRow;
};

/// A row with more than kTileEntries entries. Its pieces are the tiles from `firstTile` on.
struct LongRow {
  std::size_t row, firstTile, pieces;
};

/// What a GPU chooses its kernel by.
struct RowProfile {
  std::size_t mostRowsInTile = 0;
  /// The range of columns in a typical tile, if few of its columns lie close together. It is 0
  /// otherwise, and if any row is long.
  std::size_t scatteredOver = 0;
};

/// The arrays of a tiled sparse matrix. Each is indexed by the tile, row or entry number in the
/// whole matrix.
template <class E>
struct TiledRows {
  const RowTile* tiles;
  const std::uint16_t* rowEnds;  ///< Counted from the first entry of the row's tile.
  const std::uint32_t* columns;
  const E* values;
  RowProfile profile;
};

/// Where the folds of tiles go.
template <class T, class Out>
struct TileResults {
  FoldResults<T, Out> ofRows;
  Out ofEmptyRow;
  T* ofPieces;  ///< By the number of the tile.
};

/// The footprints of iterations that differ in size: iteration e touches the elements from
/// `begins[e]` up to `ends[e]`. Both lists are non-decreasing.
struct IterationBounds {
  const std::size_t* begins;
  const std::size_t* ends;
};

}  // namespace skepu::detail
