// Tiles have about equally many entries, so splitting the iterations evenly splits the entries
// evenly, even within one row. Each piece of a long row leaves a partial result, and in a second
// stage the host or device that holds the row's result folds those. Ranks are split between rows
// only.
#include "skepu/patterns/sparse.hpp"

#include <algorithm>
#include <array>

#include "exec/call/aliasing.hpp"
#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"
#include "exec/driver.hpp"
#include "skepu/containers/row_tiling.hpp"

namespace skepu::detail {
namespace {

enum SparseOperand : std::size_t { kOut, kValues, kAlong, kColumns, kRowEnds, kTiles, kPartials };

Operand listed(Operand operand, Role role, const IterationBounds& bounds,
               std::size_t mostPerIteration) {
  const std::size_t width = std::min(mostPerIteration, operand.buffer->size());
  operand.role = role;
  operand.footprint = {
      .stride = static_cast<std::ptrdiff_t>(width), .width = width, .bounds = &bounds};
  return operand;
}

Operand onePerIteration(Operand operand) {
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

/// The second stage. It has the partitions of the first, so the results stay where they are.
void finishLongRows(const Call& first, const Choice& choice, const Partitions& partitions,
                    const Operand& longRows, std::span<const LongRow> list,
                    FunctionRef<void(const Task&, const LongRows&)> fold) {
  Operand operands[] = {first.operands[kOut], readWhole(first.operands[kPartials]), longRows};
  operands[0].oldValues = OldValues::PartlyKept;
  Call call{first.settings, first.gpu, operands, {}, first.iterations};
  call.rankPartition = first.rankPartition;
  const auto firstFrom = [&](std::size_t tile) {
    return static_cast<std::size_t>(std::ranges::lower_bound(list, tile, {}, &LongRow::firstTile) -
                                    list.begin());
  };
  try {
    Execution(call, choice, partitions).run([&](const Task& task, std::size_t) {
      const std::size_t begin = firstFrom(task.lo);
      const std::size_t count = firstFrom(task.hi) - begin;
      const auto* rows = static_cast<const LongRow*>(task.origins[2]);
      if (count != 0) fold(task, {task.origins[0], task.origins[1], rows + begin, count});
    });
  } catch (...) {
    markOutputsLost(call);  // The first stage has written them.
    throw;
  }
}

/// The two stages of a product whose matrix has long rows.
class TilesThenLongRows final : public Pattern {
 public:
  using Finish = FunctionRef<void(const Call&, const Execution&)>;

  TilesThenLongRows(ComputeTask foldTiles, Finish finish) : foldTiles_(foldTiles), finish_(finish) {
    hasDirectPath = false;
  }

  void compute(const Call&, const Task& task) override { foldTiles_(task); }

  void schedule(const Call& call, const Choice& choice) override {
    Execution execution(call, choice);
    execution.run([&](const Task& task, std::size_t) { compute(call, task); });
    if (!call.isSample) finish_(call, execution);  // A sample may end within a row.
  }

 private:
  ComputeTask foldTiles_;
  Finish finish_;
};

}  // namespace

void driveSparseProduct(const SparseProduct& product,
                        FunctionRef<void(const Task&, const SparseTask&)> foldTiles,
                        FunctionRef<void(const Task&, const LongRows&)> foldLongRows) {
  const RowTiling& tiling = product.tiling;
  const std::size_t tiles = tiling.tiles.size();
  const bool hasLongRows = !tiling.longRows.empty();
  const Buffer partials = hasLongRows ? Buffer::zeroed(tiles, product.valueSize) : Buffer();
  const auto matrixArray = [&](const auto& vector) {
    Operand operand = operandOf(vector, Role::Slice, false, product.matrix.argument);
    operand.label = product.matrix.label;
    return operand;
  };
  const IterationBounds rows = tiling.rowBounds();
  const IterationBounds entries = tiling.entryBounds();
  const IterationBounds columns = tiling.columnBounds();
  std::array operands{
      listed(product.out, Role::Element, rows, tiling.profile.mostRowsInTile),
      listed(product.matrix, Role::Slice, entries, kTileEntries),
      listed(product.along, Role::Side, columns, product.along.buffer->size()),
      listed(matrixArray(tiling.columns), Role::Slice, entries, kTileEntries),
      listed(matrixArray(tiling.rowEnds), Role::Slice, rows, tiling.profile.mostRowsInTile),
      onePerIteration(matrixArray(tiling.tiles)),
      onePerIteration(
          {&partials, nullptr, 0, tiles, 0, Role::Element, true, product.out.argument})};
  Call asked = product.call;
  asked.operands = operands;
  asked.grid = {.extents = {tiles}};
  asked.iterations = tiles;
  checkProduct(asked, product.out, product.matrix, product.along);
  separateOperands(asked);
  asked.readsInCall =
      (tiling.columns.size() + tiling.rowEnds.size()) / std::max<std::size_t>(tiles, 1);

  const auto compute = [&](const Task& task) {
    void* const* at = task.origins;
    const TiledRows<void> tiled{
        static_cast<const RowTile*>(at[kTiles]), static_cast<const std::uint16_t*>(at[kRowEnds]),
        static_cast<const std::uint32_t*>(at[kColumns]), at[kValues], tiling.profile};
    foldTiles(task, {at[kOut], at[kPartials], tiled, at[kAlong]});
  };
  if (!hasLongRows) {
    drive(asked, compute);
    return;
  }
  const auto finish = [&](const Call& call, const Execution& first) {
    finishLongRows(call, first.choice(), first.partitions(),
                   readWhole(matrixArray(tiling.longRows)), Internals::read(tiling.longRows),
                   foldLongRows);
  };
  TilesThenLongRows pattern(compute, finish);
  runCall(asked, pattern);
}

}  // namespace skepu::detail
