#include "skepu/host/stencil.hpp"

#include <algorithm>
#include <cstdint>

#include "host/padded_tile.hpp"

namespace skepu::detail::host {
namespace {

/// Walks the rows of the outputs. A *row* runs along the last axis.
class Rows {
 public:
  Rows(const Stencil& shape, std::size_t iteration) : shape_(shape), last_(shape.rank - 1) {
    for (int d = 0; d < last_; ++d) {
      const Axis& axis = shape.axes[d];
      position_.x[d] = static_cast<std::ptrdiff_t>(iteration) / axis.outPitch % axis.out;
      start_ += position_.x[d] * axis.outPitch;
    }
  }

  const Axis& columns() const { return shape_.axes[last_]; }
  /// The iteration of its first column.
  std::ptrdiff_t start() const { return start_; }

  void next() {
    start_ += columns().out;
    for (int d = last_; d-- > 0 && ++position_.x[d] == shape_.axes[d].out;) position_.x[d] = 0;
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

  /// With stride 1, the input that column 0 is the first to read: that of its furthest row.
  std::ptrdiff_t newestInput() const {
    std::ptrdiff_t element = columns().anchor;
    for (int d = 0; d < last_; ++d) {
      const Axis& axis = shape_.axes[d];
      const std::ptrdiff_t x = axis.anchor + position_.x[d] + axis.reach;
      element += std::clamp<std::ptrdiff_t>(x, 0, axis.in) * axis.inPitch;
    }
    return element;
  }

 private:
  const Stencil& shape_;
  int last_;
  Position<4> position_{};
  std::ptrdiff_t start_ = 0;
};

/// From `iteration` on, prefetches go `bytes` further ahead, to reach the same band of the next
/// slab.
struct PrefetchJump {
  std::ptrdiff_t iteration = PTRDIFF_MAX;
  std::size_t bytes = 0;
};

void walkRows(const Stencil& shape, std::size_t lo, std::size_t hi, const StripWalk& walk,
              PrefetchJump jump, FunctionRef<void(const Strip&)> visit) {
  const bool prefetches = walk.isLarge && shape.isDense();
  const auto begin = static_cast<std::ptrdiff_t>(lo);
  const auto end = static_cast<std::ptrdiff_t>(hi);
  TilePadder padder(shape, walk);
  Rows rows(shape, lo);
  const Axis& columns = rows.columns();
  const int shift = shape.colour != Stencil::kNoColour && columns.givesColour ? 1 : 0;
  for (; rows.start() < end; rows.next()) {
    std::ptrdiff_t column = std::max(columns.computed.lo, begin - rows.start());
    const std::ptrdiff_t rowEnd = std::min(columns.computed.hi, end - rows.start());
    if (!rows.hasColour(column)) column = shift != 0 ? column + 1 : rowEnd;
    if (column >= rowEnd || !rows.liesIn(&Axis::computed)) continue;
    const bool isInner = rows.liesIn(&Axis::inner);
    const bool isPadded = !isInner && padder.longest() != 0;
    const Stretch inner = isInner || isPadded ? columns.inner : Stretch{};
    const auto mask = static_cast<std::ptrdiff_t>((isPadded ? padder.longest() : walk.longest) - 1);
    const std::ptrdiff_t newest = prefetches ? rows.newestInput() : 0;

    while (column < rowEnd) {
      // Strips end at multiples of their length, which keeps the cache lines of the output whole.
      const std::ptrdiff_t iteration = rows.start() + column;
      const std::ptrdiff_t stop = std::min(rowEnd, (iteration | mask) + 1 - rows.start());
      const auto outputsBefore = [&](std::ptrdiff_t x) {
        return (std::clamp(x, column, stop) - column + shift) >> shift;
      };
      const std::ptrdiff_t count = outputsBefore(stop);
      if (prefetches) {
        const std::size_t from = static_cast<std::size_t>(newest + column) * walk.elementSize +
                                 kPrefetchBytes + (iteration >= jump.iteration ? jump.bytes : 0);
        const std::size_t bytes = static_cast<std::size_t>(stop - column) * walk.elementSize;
        for (std::size_t byte = 0; byte < bytes; byte += kCacheLine) {
          prefetchLine(walk.input, from + byte);
        }
      }
      Strip strip{rows.at(column),
                  static_cast<std::size_t>(iteration),
                  count,
                  std::ptrdiff_t{1} << shift,
                  {outputsBefore(inner.lo), outputsBefore(inner.hi)},
                  nullptr};
      if (isPadded && strip.inner.lo < strip.inner.hi) strip.padded = &padder.make(strip);
      visit(strip);
      column += count << shift;
    }
  }
}

/// A volume's slabs are read several times, and may outgrow a core's own cache. Then they go in
/// *bands*: the same part of one slab after another. Gives the iterations of a band, or 0 for none.
std::size_t iterationsInBand(const Stencil& shape, const StripWalk& walk) {
  constexpr std::size_t kCachedBytes = 512 << 10;
  if (shape.rank < 3 || !walk.isLarge || walk.keepsOrder || !shape.isDense()) return 0;
  const std::size_t slabsRead = 2 * static_cast<std::size_t>(shape.axes[0].reach) + 1;
  const Axis& rows = shape.axes[1];
  const auto rowIterations = static_cast<std::size_t>(rows.outPitch);
  const std::size_t fit =
      floorPowerOfTwo(kCachedBytes / slabsRead / walk.elementSize / rowIterations);
  // Each band reads its neighbours' outer rows again.
  const bool pays = slabsRead > 1 && fit >= 8 * static_cast<std::size_t>(rows.reach) &&
                    fit < static_cast<std::size_t>(rows.out);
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
  const auto slab = static_cast<std::size_t>(shape.axes[0].outPitch);
  const std::size_t slabs = divideUp(hi, slab) - lo / slab;
  const auto walkBands = [&](std::size_t task, std::size_t last) {
    for (; task < last; ++task) {
      const std::size_t start = (lo / slab + task % slabs) * slab;
      const std::size_t begin = start + task / slabs * band;
      const std::size_t end = std::min(begin + band, start + slab);
      const PrefetchJump toNextSlab{
          static_cast<std::ptrdiff_t>(end - kPrefetchBytes / walk.elementSize),
          (slab - (end - begin)) * walk.elementSize};
      if (begin < hi && end > lo) {
        walkRows(shape, std::max(begin, lo), std::min(end, hi), walk, toNextSlab, visit);
      }
    }
    finishStreaming();
  };
  parallelFor(team.forTasks(), 0, slabs * divideUp(slab, band), walkBands);
}

}  // namespace skepu::detail::host
