#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "host/blocks.hpp"
#include "skepu/host/sort.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {
namespace {

/// Takes the first `count` results off `merge`, by binary search (merge path). The cut lies in
/// range whatever the comparisons say.
Merge takeFirst(const MergeOperations& operations, ErasedItems items, Merge& merge,
                std::size_t count) {
  std::size_t least = count - std::min(count, merge.rightEnd - merge.right);
  std::size_t most = std::min(count, merge.leftEnd - merge.left);
  while (least < most) {
    const std::size_t taken = (least + most) / 2;
    if (operations.isLess(operations.from(items, merge.right + count - taken - 1).keys,
                          operations.from(items, merge.left + taken).keys)) {
      most = taken;
    } else {
      least = taken + 1;
    }
  }
  const Merge first{merge.left, merge.left + least, merge.right, merge.right + count - least,
                    merge.to};
  merge = {first.leftEnd, merge.leftEnd, first.rightEnd, merge.rightEnd, merge.to + count};
  return first;
}

}  // namespace

void mergeRuns(const Team& team, const MergeOperations& operations,
               std::span<const std::size_t> bounds, ErasedItems runs, ErasedItems spare,
               ErasedItems result) {
  const std::size_t count = bounds.size() - 1, size = bounds.back();
  const std::size_t longest =
      std::max<std::size_t>(divideUp(size, kMergesAtOnce * team.threads), 64);
  const auto boundAt = [&](std::size_t run) { return bounds[std::min(run, count)]; };
  std::vector<Merge> pieces;
  for (std::size_t width = 1; width < count || runs.keys != result.keys; width *= 2) {
    pieces.clear();
    for (std::size_t run = 0; run < count; run += 2 * width) {
      const std::size_t begin = bounds[run], middle = boundAt(run + width),
                        end = boundAt(run + 2 * width);
      Merge rest{begin, middle, middle, end, begin};
      const std::size_t groups = divideUp(end - begin, kMergesAtOnce * longest);
      for (std::size_t left = groups * kMergesAtOnce; left != 0; --left)
        pieces.push_back(takeFirst(operations, runs, rest, (end - rest.to) / left));
    }
    const ErasedItems to = 2 * width >= count && runs.keys != result.keys ? result : spare;
    parallelFor(team.forTasks().withStack(operations.stackBytes), 0, pieces.size() / kMergesAtOnce,
                [&](std::size_t group, std::size_t end) {
                  for (; group < end; ++group)
                    operations.merge(runs, to, &pieces[group * kMergesAtOnce]);
                });
    spare = std::exchange(runs, to);
  }
}

void mergeInParallel(const Team& team, const MergeOperations& operations, ErasedItems items,
                     ErasedItems spare, std::size_t count, SortBlock sortBlock) {
  const EvenBlocks blocks(team.withStack(operations.stackBytes), count, 256);
  const bool startsInSpare = std::bit_width(blocks.count() - 1) % 2 != 0;
  blocks.forEach(
      [&](std::size_t, std::size_t lo, std::size_t hi) { sortBlock(lo, hi, startsInSpare); });
  if (blocks.count() == 1) return;
  std::vector<std::size_t> bounds;
  for (std::size_t block = 0; block <= blocks.count(); ++block)
    bounds.push_back(blocks.begin(block));
  mergeRuns(team, operations, bounds, startsInSpare ? spare : items, startsInSpare ? items : spare,
            items);
}

}  // namespace skepu::detail::host
