#include "skepu/host/stencil.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "host/padded_tile.hpp"

namespace skepu::detail::host {
namespace {

/// Walks the rows of the outputs. A *row* runs along the last axis.
class Rows {
 public:
  Rows(const Stencil& shape, std::size_t iteration) : shape_(shape), last_(shape.rank - 1) {
    for (int d = 0; d < last_; ++d) {
      const Axis& axis = shape.axes[d];
      position_.x[d] = static_cast<std::ptrdiff_t>(iteration) / axis.pitch % axis.extent;
      start_ += position_.x[d] * axis.pitch;
    }
  }

  const Axis& columns() const { return shape_.axes[last_]; }
  /// The iteration of its first column.
  std::ptrdiff_t start() const { return start_; }

  void next() {
    start_ += columns().extent;
    for (int d = last_; d-- > 0 && ++position_.x[d] == shape_.axes[d].extent;) position_.x[d] = 0;
  }

  bool liesIn(Stretch Axis::*stretch) const {
    for (int d = 0; d < last_; ++d) {
      if (!(shape_.axes[d].*stretch).holds(position_.x[d])) return false;
    }
    return true;
  }

  Position<4> at(std::ptrdiff_t column) const {
    Position<4> position = position_;
    position.x[last_] = column;
    return position;
  }

  bool hasColour(std::ptrdiff_t column) const {
    if (shape_.colour == Stencil::kNoColour) return true;
    std::ptrdiff_t sum = columns().givesColour ? column : 0;
    for (int d = 0; d < last_; ++d) sum += shape_.axes[d].givesColour ? position_.x[d] : 0;
    return sum % 2 == shape_.colour;
  }

  /// With stride 1, the element that column 0 is the first to read: that of its furthest row.
  std::ptrdiff_t newestOf(const InputRef& input) const {
    std::ptrdiff_t element = input.axes[last_].anchor;
    for (int d = 0; d < last_; ++d) {
      const InputAxis& axis = input.axes[d];
      const std::ptrdiff_t x = axis.anchor + position_.x[d] + axis.reach;
      element += std::clamp<std::ptrdiff_t>(x, 0, axis.extent) * axis.pitch;
    }
    return element;
  }

 private:
  const Stencil& shape_;
  int last_;
  Position<4> position_{};
  std::ptrdiff_t start_ = 0;
};

/// A prefetch that would pass `end` goes `elements` further ahead, to reach the same band of the
/// next slab.
struct PrefetchJump {
  std::ptrdiff_t end = PTRDIFF_MAX;
  std::size_t elements = 0;
};

/// Prefetches what will be read some way after these columns of the present row.
void prefetch(const Rows& rows, Stretch columns, const StripWalk& walk, PrefetchJump jump) {
  for (const InputRef& input : walk.inputs) {
    const auto left = static_cast<std::size_t>(jump.end - rows.start() - columns.lo);
    const bool jumps = jump.elements != 0 && left * input.elementSize <= kPrefetchBytes;
    const std::size_t first =
        static_cast<std::size_t>(rows.newestOf(input) + columns.lo) + (jumps ? jump.elements : 0);
    const std::size_t bytes = static_cast<std::size_t>(columns.hi - columns.lo) * input.elementSize;
    for (std::size_t byte = 0; byte < bytes; byte += kCacheLine)
      prefetchLine(input.origin, first * input.elementSize + kPrefetchBytes + byte);
  }
}

/// How many of the positions `first`, `first + spacing` and so on lie before `end`.
std::ptrdiff_t countBefore(std::ptrdiff_t end, std::ptrdiff_t first, std::ptrdiff_t spacing) {
  return spacing == 1 ? end - first : (end - first + spacing - 1) / spacing;
}

void walkRows(const Stencil& shape, std::size_t lo, std::size_t hi, const StripWalk& walk,
              PrefetchJump jump, FunctionRef<void(const Strip&)> visit) {
  const bool prefetches = walk.isLarge && shape.isDense();
  const auto begin = static_cast<std::ptrdiff_t>(lo);
  const auto end = static_cast<std::ptrdiff_t>(hi);
  TilePadder padder(shape, walk);
  Rows rows(shape, lo);
  const Axis& columns = rows.columns();
  // A strip's outputs have one colour, and evenly spaced anchors. So several may interleave.
  const bool alternates = shape.colour != Stencil::kNoColour && columns.givesColour;
  const std::ptrdiff_t spacing =
      columns.refinement * (alternates && columns.refinement % 2 != 0 ? 2 : 1);
  const std::ptrdiff_t inputSpacing = (spacing == columns.refinement ? 1 : 2) * columns.stride;
  const std::size_t longest = walk.keepsOrder && columns.refinement != 1 ? 1 : walk.longest;
  bool isFirst = true;
  for (; rows.start() < end; rows.next()) {
    std::ptrdiff_t column = std::max(columns.computed.lo, begin - rows.start());
    const std::ptrdiff_t rowEnd = std::min(columns.computed.hi, end - rows.start());
    if (!rows.liesIn(&Axis::computed) || (!alternates && !rows.hasColour(0))) continue;
    const bool isInner = rows.liesIn(&Axis::inner);
    const bool isPadded = !isInner && padder.longest() != 0;
    const Stretch inner = isInner || isPadded ? columns.inner : Stretch{};
    const auto mask = static_cast<std::ptrdiff_t>((isPadded ? padder.longest() : longest) - 1);

    for (std::ptrdiff_t stop = 0; column < rowEnd; column = stop) {
      // Strips end at multiples of their length, which keeps the cache lines of the output whole.
      stop = std::min(rowEnd, ((rows.start() + column) | mask) + 1 - rows.start());
      if (prefetches) prefetch(rows, {column, stop}, walk, jump);
      for (std::ptrdiff_t first = column; first < std::min(stop, column + spacing); ++first) {
        if (alternates && !rows.hasColour(first)) continue;
        const auto outputsBefore = [&](std::ptrdiff_t x) {
          return countBefore(std::clamp(x, first, stop), first, spacing);
        };
        const std::ptrdiff_t checked = std::exchange(isFirst, false) ? 1 : 0;
        Strip strip{rows.at(first),
                    static_cast<std::size_t>(rows.start() + first),
                    outputsBefore(stop),
                    spacing,
                    inputSpacing,
                    {std::max(outputsBefore(inner.lo), checked),
                     std::max(outputsBefore(inner.hi), checked)},
                    nullptr};
        if (isPadded && strip.inner.lo < strip.inner.hi) strip.padded = padder.make(strip);
        visit(strip);
      }
    }
  }
}

/// A volume's slabs are read several times, and may outgrow a core's own cache. Then they go in
/// *bands*: the same part of one slab after another. Gives the iterations of a band, or 0 for none.
std::size_t iterationsInBand(const Stencil& shape, const StripWalk& walk) {
  constexpr std::size_t kCachedBytes = 512 << 10;
  if (shape.rank < 3 || !walk.isLarge || walk.keepsOrder || !shape.isDense()) return 0;
  std::size_t bytesRead = 0;  // For each position in a slab.
  int across = 0, down = 0;
  for (const InputRef& input : walk.inputs) {
    bytesRead += (2 * static_cast<std::size_t>(input.axes[0].reach) + 1) * input.elementSize;
    across = std::max(across, input.axes[0].reach);
    down = std::max(down, input.axes[1].reach);
  }
  if (across == 0) return 0;  // No slab is read twice.
  const Axis& rows = shape.axes[1];
  const auto rowIterations = static_cast<std::size_t>(rows.pitch);
  const std::size_t fit = floorPowerOfTwo(kCachedBytes / bytesRead / rowIterations);
  // Each band reads its neighbours' outer rows again.
  const bool pays =
      fit >= 8 * static_cast<std::size_t>(down) && fit < static_cast<std::size_t>(rows.extent);
  return pays ? fit * rowIterations : 0;
}

}  // namespace

void forEachStrip(const Team& team, const Stencil& shape, std::size_t lo, std::size_t hi,
                  const StripWalk& walk, FunctionRef<void(const Strip&)> visit) {
  const std::size_t band = iterationsInBand(shape, walk);
  if (band == 0) {
    return parallelFor(team, lo, hi, [&](std::size_t first, std::size_t last) {
      walkRows(shape, first, last, walk, {}, visit);
      if (walk.isLarge) finishStreaming();
    });
  }
  const auto slab = static_cast<std::size_t>(shape.axes[0].pitch);
  const std::size_t slabs = divideUp(hi, slab) - lo / slab;
  const auto walkBands = [&](std::size_t task, std::size_t last) {
    for (; task < last; ++task) {
      const std::size_t start = (lo / slab + task % slabs) * slab;
      const std::size_t begin = start + task / slabs * band;
      const std::size_t end = std::min(begin + band, start + slab);
      const PrefetchJump toNextSlab{static_cast<std::ptrdiff_t>(end), slab - (end - begin)};
      if (begin < hi && end > lo) {
        walkRows(shape, std::max(begin, lo), std::min(end, hi), walk, toNextSlab, visit);
      }
    }
    finishStreaming();
  };
  parallelFor(team.forTasks(), 0, slabs * divideUp(slab, band), walkBands);
}

}  // namespace skepu::detail::host
