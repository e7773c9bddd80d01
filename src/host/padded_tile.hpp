// Applying a stencil's edge modes ahead of the loop, by copying its inputs into padded tiles.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "skepu/host/stencil.hpp"

namespace skepu::detail::host {

/// The address that position 0 would have in a tile whose first element, at `data`, has the offset
/// `bytes` from it.
inline const void* originOfTile(const std::byte* data, std::ptrdiff_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin may lie outside the array.
  return reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(data) - bytes);
}

/// The element that a read of `input` at this position gives, but for the pad value: null.
const std::byte* elementAt(const InputRef& input, const Position<4>& position, int rank);

/// Makes padded tiles, for a row that lies near an edge of an outer axis. Resolving that edge once
/// for each row of an input is many times quicker than doing so at every read.
class TilePadder {
 public:
  TilePadder(const Stencil& shape, const StripWalk& walk);

  /// The most outputs that the tiles can serve, a power of two; or 0 if padding would not pay.
  std::size_t longest() const { return longest_; }

  /// A tile of each region for the inner outputs of `strip`, valid until the next are made.
  const PaddedTile* make(const Strip& strip);

 private:
  /// Returns the end of the tile that it makes at `to`.
  std::byte* makeAt(std::byte* to, const InputRef& input, const Strip& strip, PaddedTile& tile);

  const Stencil& shape_;
  int last_;
  std::span<const InputRef> regions_;
  std::size_t longest_ = 0;
  std::array<PaddedTile, 32> tiles_;
  alignas(kMaxAlignment) std::byte buffer_[32 << 10];
};

}  // namespace skepu::detail::host
