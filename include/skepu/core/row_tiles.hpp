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
/// One thread of a GPU folds a row with fewer entries.
inline constexpr int kWideRow = 64;

/// A GPU's block keeps a tile of the operator's values in shared memory.
inline constexpr std::size_t kMostSparseFoldBytes = 32;

struct RowTile {
  std::size_t firstEntry, firstRow;
  std::uint16_t entries;
  std::uint16_t rows;  ///< 0 for a piece.
  std::uint32_t hasWideRow;
};

/// A row in pieces, which are the tiles from `firstTile` on.
struct LongRow {
  std::size_t row, firstTile, pieces;
};

/// All by their global indices.
template <class E>
struct TiledRows {
  const RowTile* tiles;
  const std::uint16_t* rowEnds;  ///< Counted from the first entry of the row's tile.
  const std::uint32_t* columns;
  const E* values;
};

/// Where the folds of tiles go.
template <class T, class Out>
struct TileResults {
  FoldResults<T, Out> ofRows;
  Out ofEmptyRow;
  T* ofPieces;  ///< By the number of the tile.
};

/// For a call whose steps differ in size: step e touches the elements from `begins[e]` up to
/// `ends[e]`. Neither list ever falls.
struct IterationBounds {
  const std::size_t* begins;
  const std::size_t* ends;
};

}  // namespace skepu::detail
