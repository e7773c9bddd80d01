// How a buffer's elements are divided among the host and the devices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "device/device.hpp"
#include "memory/interval_set.hpp"

namespace skepu::detail {

/// A device, or null for the host.
using Location = Device*;

/// How the last call that moved a buffer divided it. Later calls partition their iterations to
/// match, so that the data stays where it is.
struct Distribution {
  /// The elements from `begin` up to the next piece.
  struct Piece {
    std::size_t begin;
    Location location;
  };

  std::size_t devices() const {
    return static_cast<std::size_t>(std::ranges::count_if(
        pieces, [](const Piece& piece) { return piece.location != nullptr; }));
  }

  std::vector<Piece> pieces;  ///< The first begins at 0.
  Interval covered;           ///< What the call touched.
  float cpuFraction = 0;      ///< The host's fraction that the call had asked for.
};

}  // namespace skepu::detail
