// Tiles have about equally many entries, so splitting the steps evenly splits the entries evenly,
// even within one row. Each piece of a long row leaves a partial result, and in a second stage the
// place that holds the row's result folds those. Ranks are split between rows only.
#include "skepu/exec/sparse_rows.hpp"

#include <algorithm>
#include <array>

#include "exec/aliasing.hpp"
#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/footprint.hpp"
#include "exec/layout.hpp"
#include "skepu/containers/row_tiling.hpp"
#include "skepu/exec/leaves.hpp"

namespace skepu::detail {
namespace {

enum SparseOperand : std::size_t { kOut, kValues, kAlong, kColumns, kRowEnds, kTiles, kPartials };

Operand listed(Operand operand, Role role, const StepBounds& bounds, std::size_t mostInStep) {
  const std::size_t width = std::min(mostInStep, operand.buffer->size());
  operand.role = role;
  operand.footprint = {
      .stride = static_cast<std::ptrdiff_t>(width), .width = width, .bounds = &bounds};
  return operand;
}

Operand stepByStep(Operand operand) {
  operand.role = Role::Element;
  operand.footprint = {0, 1, std::min<std::size_t>(operand.buffer->size(), 1)};
  return operand;
}

Operand readWhole(Operand operand) {
  operand.role = Role::Side;
  operand.writes = false;
  operand.footprint = {0, 0, operand.buffer->size()};
  return operand;
}

/// The second stage. It has the parts of the first, so the results stay where they are.
void finishLongRows(const Call& first, const Choice& choice, const Parts& parts,
                    const Operand& longRows, std::span<const LongRow> list,
                    FunctionRef<void(const Share&, const LongRows&)> fold) {
  Operand operands[] = {first.operands[kOut], readWhole(first.operands[kPartials]), longRows};
  operands[0].oldValues = OldValues::PartlyKept;
  const Call call{.settings = first.settings,
                  .gpu = first.gpu,
                  .operands = operands,
                  .steps = first.steps,
                  .rankShare = first.rankShare};
  const auto firstFrom = [&](std::size_t tile) {
    return static_cast<std::size_t>(std::ranges::lower_bound(list, tile, {}, &LongRow::firstTile) -
                                    list.begin());
  };
  try {
    Execution(call, choice, parts).run([&](const Share& share, std::size_t) {
      const std::size_t begin = firstFrom(share.lo);
      const std::size_t count = firstFrom(share.hi) - begin;
      const auto* rows = static_cast<const LongRow*>(share.origins[2]);
      if (count != 0) fold(share, {share.origins[0], share.origins[1], rows + begin, count});
    });
  } catch (...) {
    markOutputsLost(call);  // The first stage has written them.
    throw;
  }
}

}  // namespace

void executeSparseProduct(const SparseProduct& product,
                          FunctionRef<void(const Share&, const SparseShare&)> foldTiles,
                          FunctionRef<void(const Share&, const LongRows&)> foldLongRows) {
  const RowTiling& tiling = product.tiling;
  const std::size_t tiles = tiling.tiles.size();
  const bool hasLongRows = !tiling.longRows.empty();
  const Buffer partials = hasLongRows ? Buffer::zeroed(tiles, product.valueSize) : Buffer();
  const auto partOfMatrix = [&](const auto& vector) {
    Operand operand = operandOf(vector, Role::Slice, false, product.matrix.argument);
    operand.label = product.matrix.label;
    return operand;
  };
  const StepBounds rows = tiling.rowBounds();
  const StepBounds entries = tiling.entryBounds();
  const StepBounds columns = tiling.columnBounds();
  std::array operands{
      listed(product.out, Role::Element, rows, tiling.mostRowsInTile),
      listed(product.matrix, Role::Slice, entries, kTileEntries),
      listed(product.along, Role::Side, columns, product.along.buffer->size()),
      listed(partOfMatrix(tiling.columns), Role::Slice, entries, kTileEntries),
      listed(partOfMatrix(tiling.rowEnds), Role::Slice, rows, tiling.mostRowsInTile),
      stepByStep(partOfMatrix(tiling.tiles)),
      stepByStep({&partials, nullptr, 0, tiles, 0, Role::Element, true, product.out.argument})};
  Call asked{product.settings,     product.gpu, operands,
             {.extents = {tiles}}, tiles,       product.needsOldOutputs};
  checkProduct(asked, product.out, product.matrix, product.along);
  separateOperands(asked);
  asked.readsInCall =
      (tiling.columns.size() + tiling.rowEnds.size()) / std::max<std::size_t>(tiles, 1);

  const auto compute = [&](const Share& share) {
    void* const* at = share.origins;
    const TiledRows<void> tiled{static_cast<const RowTile*>(at[kTiles]),
                                static_cast<const std::uint16_t*>(at[kRowEnds]),
                                static_cast<const std::uint32_t*>(at[kColumns]), at[kValues]};
    foldTiles(share, {at[kOut], at[kPartials], tiled, at[kAlong]});
  };
  if (!hasLongRows) return execute(asked, compute);
  dispatch(asked, Form::Map, [&](const Call& call, const Choice& choice) {
    Execution execution(call, choice, split(call, choice));
    execution.report();
    execution.run([&](const Share& share, std::size_t) { compute(share); });
    // The tuner runs only the first tiles, and those may end within a row.
    if (call.operands.data() != operands.data()) return;
    finishLongRows(call, execution.choice(), execution.parts(),
                   readWhole(partOfMatrix(tiling.longRows)), Internals::read(tiling.longRows),
                   foldLongRows);
  });
}

}  // namespace skepu::detail
