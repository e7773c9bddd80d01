#include "host/padded_tile.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "runtime/fill.hpp"

namespace skepu::detail::host {
namespace {

std::size_t widthOf(const Axis& axis) { return 2 * static_cast<std::size_t>(axis.reach) + 1; }

}  // namespace

TilePadder::TilePadder(const Stencil& shape, const StripWalk& walk) : shape_(shape), walk_(walk) {
  constexpr std::size_t kFewestOutputs = 8;
  if (shape.isPool || shape.innerPath == Path::Inner) return;
  const Axis& columns = shape.axes[shape.rank - 1];
  std::size_t inRow = sizeof(buffer_) / walk.elementSize;
  for (int d = 0; d < shape.rank - 1 && inRow != 0; ++d) {
    rows_ *= widthOf(shape.axes[d]);
    inRow /= widthOf(shape.axes[d]);
  }
  if (inRow < widthOf(columns) + kFewestOutputs) return;
  if (columns.inner.hi - columns.inner.lo < std::ptrdiff_t{kFewestOutputs}) return;
  longest_ = std::min(floorPowerOfTwo(inRow - widthOf(columns)), walk.longest);
}

const PaddedTile& TilePadder::make(const Strip& strip) {
  const int last = shape_.rank - 1;
  const Axis& columns = shape_.axes[last];
  const auto size = static_cast<std::ptrdiff_t>(walk_.elementSize);
  const std::ptrdiff_t column =
      columns.anchor + strip.first.x[last] + strip.inner.lo - columns.reach;
  std::ptrdiff_t pitch = strip.inner.hi - strip.inner.lo + 2 * std::ptrdiff_t{columns.reach};
  const auto bytes = static_cast<std::size_t>(pitch * size);
  last == 1   ? copyRows<1>(strip, column, bytes)
  : last == 2 ? copyRows<2>(strip, column, bytes)
              : copyRows<3>(strip, column, bytes);

  std::ptrdiff_t corner = column;
  for (int d = last; d-- > 0;) {
    const Axis& axis = shape_.axes[d];
    padded_.pitches.x[d] = pitch;
    corner += (axis.anchor + strip.first.x[d] - axis.reach) * pitch;
    pitch *= static_cast<std::ptrdiff_t>(widthOf(axis));
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin may lie outside the array.
  padded_.origin =
      reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(buffer_) - corner * size);
  return padded_;
}

template <int Outer>
void TilePadder::copyRows(const Strip& strip, std::ptrdiff_t column, std::size_t bytes) {
  const auto size = static_cast<std::ptrdiff_t>(walk_.elementSize);
  Neighbours<std::byte, Outer> input{};
  input.base = static_cast<const std::byte*>(walk_.input);
  input.isNearEdge = true;
  input.axes = shape_.axes;
  input.pad = static_cast<const std::byte*>(walk_.pad);
  input.wrapHalo = static_cast<const std::byte*>(shape_.wrapHalo);
  input.slabsBeforeWrap = shape_.slabsBeforeWrap;
  for (int d = 0; d < Outer; ++d) {
    input.at[d] = shape_.axes[d].anchor + strip.first.x[d] - shape_.axes[d].reach;
    input.pitch[d] = shape_.axes[d].inPitch * size;
  }
  Position<Outer> offset{};
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::byte* from = input.address(offset);
    if (from == input.pad) {
      repeatPattern(buffer_ + row * bytes, bytes, {from, walk_.elementSize});
    } else {
      std::memcpy(buffer_ + row * bytes, from + column * size, bytes);
    }
    for (int d = Outer; d-- > 0 && ++offset.x[d] > 2 * std::ptrdiff_t{shape_.axes[d].reach};)
      offset.x[d] = 0;
  }
}

}  // namespace skepu::detail::host
