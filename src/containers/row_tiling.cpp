#include "skepu/containers/row_tiling.hpp"

#include <algorithm>
#include <limits>

#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kFullTile = kTileEntries;

/// Takes rows for as long as they fit. The tile has none if the first is too long.
RowTile tileOfRows(std::span<const std::size_t> rowPointers, std::size_t first,
                   std::span<std::uint16_t> rowEnds) {
  RowTile tile{rowPointers[first], first, 0, 0, 0};
  for (std::size_t row = first; row < std::min(rowEnds.size(), first + kFullTile); ++row) {
    const std::size_t end = rowPointers[row + 1] - tile.firstEntry;
    if (end > kFullTile) break;
    if (end - tile.entries >= std::size_t{kWideRow}) tile.hasWideRow = 1;
    rowEnds[row] = tile.entries = static_cast<std::uint16_t>(end);
    ++tile.rows;
  }
  return tile;
}

void cutIntoTiles(RowTiling& tiling, std::span<const std::size_t> rowPointers) {
  const std::span<std::uint16_t> rowEnds = Internals::write(tiling.rowEnds);
  std::vector<RowTile> tiles;
  std::vector<LongRow> longRows;
  const auto add = [&](const RowTile& tile, std::size_t firstOwnRow) {
    tiles.push_back(tile);
    tiling.entryBegins.push_back(tile.firstEntry);
    tiling.rowBegins.push_back(firstOwnRow);
    tiling.profile.mostRowsInTile =
        std::max({tiling.profile.mostRowsInTile, std::size_t{tile.rows}, std::size_t{1}});
  };
  for (std::size_t row = 0; row < rowEnds.size();) {
    if (const RowTile tile = tileOfRows(rowPointers, row, rowEnds); tile.rows != 0) {
      add(tile, row);
      row += tile.rows;
      continue;
    }
    const std::size_t begin = rowPointers[row];
    const std::size_t end = rowPointers[row + 1];
    longRows.push_back({row, tiles.size(), divideUp(end - begin, kFullTile)});
    for (std::size_t entry = begin; entry < end; entry += kFullTile) {
      const auto entries = static_cast<std::uint16_t>(std::min(kFullTile, end - entry));
      add({entry, row, entries, 0, 0}, entry == begin ? row : row + 1);
    }
    ++row;
  }
  tiling.entryBegins.push_back(tiling.columns.size());
  tiling.rowBegins.push_back(rowEnds.size());
  tiling.tiles = Vector<RowTile>(tiles);
  tiling.longRows = Vector<LongRow>(longRows);
}

/// Converts the columns to 32 bits. Also finds the columns that each tile spans, and widens those
/// spans until their begins and ends are non-decreasing.
void narrowColumns(RowTiling& tiling, std::span<const std::size_t> wide) {
  const std::size_t count = tiling.tiles.size();
  const std::span<std::uint32_t> narrow = Internals::write(tiling.columns);
  std::vector<std::size_t>& begins = tiling.columnBegins;
  std::vector<std::size_t>& ends = tiling.columnEnds;
  begins.resize(count);
  ends.resize(count);
  parallelFor(teamForBytes(wide.size_bytes()), 0, count, [&](std::size_t lo, std::size_t hi) {
    for (std::size_t tile = lo; tile < hi; ++tile) {
      std::size_t begin = std::numeric_limits<std::uint32_t>::max();
      std::size_t end = 0;
      for (std::size_t i = tiling.entryBegins[tile]; i < tiling.entryBegins[tile + 1]; ++i) {
        narrow[i] = static_cast<std::uint32_t>(wide[i]);
        begin = std::min(begin, wide[i]);
        end = std::max(end, wide[i] + 1);
      }
      begins[tile] = begin;
      ends[tile] = end;
    }
  });
  for (std::size_t tile = 1; tile < count; ++tile) {
    ends[tile] = std::max(ends[tile], ends[tile - 1]);
    begins[count - 1 - tile] = std::min(begins[count - 1 - tile], begins[count - tile]);
  }
}

/// The `scatteredOver` of a RowProfile, from a few tiles.
std::size_t scatterOf(const RowTiling& tiling, std::span<const std::size_t> columns) {
  constexpr std::size_t kSamples = 8, kClose = 8;
  const std::size_t tiles = tiling.tiles.size();
  if (tiles < 64 * kSamples || !tiling.longRows.empty()) return 0;
  std::size_t entries = 0, groups = 0, ranges = 0;
  std::vector<std::size_t> sample;
  for (std::size_t k = 0; k < kSamples; ++k) {
    const std::size_t tile = tiles * (2 * k + 1) / (2 * kSamples), first = tiling.entryBegins[tile];
    const std::span own = columns.subspan(first, tiling.entryBegins[tile + 1] - first);
    if (own.empty()) return 0;
    sample.assign(own.begin(), own.end());
    std::ranges::sort(sample);
    entries += sample.size();
    ranges += sample.back() - sample.front();
    for (std::size_t i = 0; i < sample.size(); ++i)
      groups += i == 0 || sample[i] / kClose != sample[i - 1] / kClose ? 1 : 0;
  }
  return 4 * groups > 3 * entries ? ranges / kSamples : 0;
}

}  // namespace

RowTiling::RowTiling(std::span<const std::size_t> rowPointers,
                     std::span<const std::size_t> wideColumns)
    : rowEnds(rowPointers.empty() ? 0 : rowPointers.size() - 1), columns(wideColumns.size()) {
  cutIntoTiles(*this, rowPointers);
  narrowColumns(*this, wideColumns);
  profile.scatteredOver = scatterOf(*this, wideColumns);
}

}  // namespace skepu::detail
