#include <algorithm>
#include <bit>

#include "host/blocks.hpp"
#include "skepu/host/sort.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {
namespace {

/// The end of the left items among the next `count` results of `merge`, by binary search (merge
/// path). It lies in range whatever the comparisons say.
std::size_t leftEndAfter(const MergeOperations& operations, int copy, const Merge& merge,
                         std::size_t count) {
  std::size_t least = count - std::min(count, merge.rightEnd - merge.right);
  std::size_t most = std::min(count, merge.leftEnd - merge.left);
  while (least < most) {
    const std::size_t taken = (least + most) / 2;
    if (operations.isLess(copy, merge.right + count - taken - 1, merge.left + taken)) {
      most = taken;
    } else {
      least = taken + 1;
    }
  }
  return merge.left + least;
}

}  // namespace

void mergeInParallel(const Team& team, const MergeOperations& operations, std::size_t count) {
  const EvenBlocks blocks(team, count, 256);
  int copy = static_cast<int>(std::bit_width(blocks.count() - 1) % 2);
  blocks.forEach(
      [&](std::size_t, std::size_t lo, std::size_t hi) { operations.sort(lo, hi, copy); });

  const HostScratch memory(blocks.count() * sizeof(Merge));
  auto* const merges = reinterpret_cast<Merge*>(memory.data());
  for (std::size_t width = 1; width < blocks.count(); width *= 2, copy = 1 - copy) {
    Merge rest{};
    for (std::size_t block = 0; block < blocks.count(); ++block) {
      const std::size_t to = blocks.begin(block), length = blocks.begin(block + 1) - to;
      if (block % (2 * width) == 0) {
        const std::size_t middle = blocks.begin(block + width);
        rest = {to, middle, middle, blocks.begin(block + 2 * width), to};
      }
      const std::size_t leftEnd = leftEndAfter(operations, copy, rest, length);
      const std::size_t rightEnd = rest.right + length - (leftEnd - rest.left);
      merges[block] = {rest.left, leftEnd, rest.right, rightEnd, to};
      rest.left = leftEnd;
      rest.right = rightEnd;
    }
    blocks.forEach([&](std::size_t block, std::size_t, std::size_t) {
      operations.merge(copy, merges[block]);
    });
  }
}

}  // namespace skepu::detail::host
