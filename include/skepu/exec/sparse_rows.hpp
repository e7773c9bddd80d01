// Laying out and running a fold of each row of a sparse matrix. A step is a tile.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/row_tiles.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

struct RowTiling;

struct SparseProduct {
  const Settings& settings;
  GpuSupport gpu;
  Operand out;
  /// With the extents that the program knows, and the role Column if the values and the tiling are
  /// those of its transpose.
  Operand matrix;
  Operand along;
  const RowTiling& tiling;
  std::size_t valueSize;  ///< Of the operator's type.
  bool needsOldOutputs;
};

/// What a primitive gets for a share, each at the address that its element 0 would have.
struct SparseShare {
  void* out;
  void* partials;  ///< A value for each tile. Only those of pieces are used.
  TiledRows<void> rows;
  const void* along;
};

/// The long rows of a share, whose pieces have all been folded.
struct LongRows {
  void* out;
  const void* partials;
  const LongRow* rows;
  std::size_t count;
};

/// Throws ShapeError unless the vectors fit. Then has `foldTiles` take the shares, and if there are
/// long rows, `foldLongRows` afterwards.
void executeSparseProduct(const SparseProduct& product,
                          FunctionRef<void(const Share&, const SparseShare&)> foldTiles,
                          FunctionRef<void(const Share&, const LongRows&)> foldLongRows);

}  // namespace skepu::detail
