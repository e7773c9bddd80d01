#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "memory/interval_set.hpp"
#include "runtime/device.hpp"

namespace skepu::detail {

/// A device, or null for the host.
using Place = Device*;

/// How the last call that moved a buffer dealt it out. Later calls cut their steps to match, so
/// that the data stays where it is.
struct Spread {
  /// The elements from `begin` up to the next piece.
  struct Piece {
    std::size_t begin;
    Place place;
  };

  std::size_t devices() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(pieces, [](const Piece& piece) { return piece.place != nullptr; }));
  }

  std::vector<Piece> pieces;  ///< The first begins at 0.
  Interval covered;           ///< What the call touched.
  float cpuShare = 0;         ///< What it had asked for.
};

}  // namespace skepu::detail
