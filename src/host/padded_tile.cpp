#include "host/padded_tile.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/fill.hpp"

namespace skepu::detail::host {
namespace {

std::ptrdiff_t widthOf(const InputAxis& axis) { return 2 * std::ptrdiff_t{axis.reach} + 1; }

}  // namespace

const std::byte* elementAt(const InputRef& input, const Position<4>& position, int rank) {
  const void* start = input.origin;
  std::ptrdiff_t element = 0;
  for (int d = 0; d < rank; ++d) {
    const InputAxis& axis = input.axes[d];
    std::ptrdiff_t x = position.x[d];
    if (x < 0 || x >= axis.extent) {
      if (axis.edge == Edge::Pad) return nullptr;
      const bool isInWrapHalo = d == 0 && input.wrapHalo != nullptr;
      if (isInWrapHalo) start = input.wrapHalo;
      x = isInWrapHalo ? axis.foldedOnce(x) : axis.folded(x);
    }
    element += x * axis.pitch;
  }
  return static_cast<const std::byte*>(start) +
         static_cast<std::size_t>(element) * input.elementSize;
}

TilePadder::TilePadder(const Stencil& shape, const StripWalk& walk)
    : shape_(shape), last_(shape.rank - 1), regions_(walk.inputs.first(walk.regions)) {
  constexpr std::ptrdiff_t kFewestOutputs = 8;
  // With colours, a copy would also read the elements that other threads are writing.
  if (shape.isPool || shape.colour != Stencil::kNoColour || regions_.size() > tiles_.size()) return;
  const Axis& columns = shape.axes[last_];
  if (last_ == 0 || columns.inner.length() < kFewestOutputs) return;
  if (walk.keepsOrder && columns.refinement != 1) return;  // Then a strip has one output.

  double columnBytes = 0;  // Of one column of all the tiles.
  std::ptrdiff_t widest = 0;
  for (const InputRef& input : regions_) {
    auto bytes = static_cast<double>(input.elementSize);
    for (int d = 0; d < last_; ++d) bytes *= static_cast<double>(widthOf(input.axes[d]));
    columnBytes += bytes;
    widest = std::max(widest, widthOf(input.axes[last_]));
  }
  // The tiles need one column fewer, which leaves the space to align each.
  const std::ptrdiff_t outputs =
      (static_cast<std::ptrdiff_t>(sizeof(buffer_) / columnBytes) - widest) / columns.stride;
  if (outputs < kFewestOutputs) return;
  longest_ = std::min(floorPowerOfTwo(static_cast<std::size_t>(outputs)), walk.longest);
}

const PaddedTile* TilePadder::make(const Strip& strip) {
  std::size_t used = 0;
  for (std::size_t k = 0; k < regions_.size(); ++k) {
    const std::size_t size = regions_[k].elementSize;
    std::byte* end = makeAt(buffer_ + divideUp(used, size) * size, regions_[k], strip, tiles_[k]);
    used = static_cast<std::size_t>(end - buffer_);
  }
  return tiles_.data();
}

std::byte* TilePadder::makeAt(std::byte* to, const InputRef& input, const Strip& strip,
                              PaddedTile& tile) {
  Position<4> corner{};
  for (int d = 0; d <= last_; ++d) {
    const InputAxis& axis = input.axes[d];
    corner.x[d] = axis.anchor + shape_.axes[d].anchorOf(strip.first.x[d]) - axis.reach;
  }
  corner.x[last_] += strip.inner.lo * strip.inputSpacing;
  const std::ptrdiff_t columns =
      (strip.inner.length() - 1) * strip.inputSpacing + widthOf(input.axes[last_]);
  std::ptrdiff_t elements = columns, offset = corner.x[last_];
  for (int d = last_; d-- > 0; elements *= widthOf(input.axes[d])) {
    tile.pitches.x[d] = elements;
    offset += corner.x[d] * elements;
  }
  tile.origin = originOfTile(to, offset * static_cast<std::ptrdiff_t>(input.elementSize));

  const std::size_t bytes = static_cast<std::size_t>(columns) * input.elementSize;
  for (Position<4> row = corner; elements != 0; elements -= columns, to += bytes) {
    if (const std::byte* from = elementAt(input, row, last_ + 1)) {
      std::memcpy(to, from, bytes);
    } else {
      repeatPattern(to, bytes, {static_cast<const std::byte*>(input.pad), input.elementSize});
    }
    for (int d = last_; d-- > 0 && ++row.x[d] == corner.x[d] + widthOf(input.axes[d]);)
      row.x[d] = corner.x[d];
  }
  return to;
}

}  // namespace skepu::detail::host
