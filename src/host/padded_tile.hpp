// Applying a stencil's edge mode ahead of the loop, by copying the input into a padded tile.
#pragma once

#include <cstddef>

#include "skepu/host/stencil.hpp"

namespace skepu::detail::host {

/// Makes padded tiles, for a row that lies near an edge of an outer axis. Resolving that edge once
/// for each row of the input is many times quicker than doing so at every read.
class TilePadder {
 public:
  TilePadder(const Stencil& shape, const StripWalk& walk);

  /// The most outputs that a padded tile can serve, a power of two; or 0 if padding would not pay.
  std::size_t longest() const { return longest_; }

  /// The padded tile for the inner outputs of `strip`. It is valid until the next one is made.
  const PaddedTile& make(const Strip& strip);

 private:
  template <int Outer>
  void copyRows(const Strip& strip, std::ptrdiff_t column, std::size_t bytes);

  const Stencil& shape_;
  const StripWalk& walk_;
  std::size_t rows_ = 1, longest_ = 0;
  PaddedTile padded_{};
  alignas(kMaxAlignment) std::byte buffer_[16 << 10];
};

}  // namespace skepu::detail::host
