// What the manual says of stencils and pools, as plain loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <vector>

#include "skepu/core/stencil.hpp"

namespace support {

using Cell = std::uint32_t;
inline constexpr Cell kPadCell = 0xBAD;

/// The order of a hash's values shows in its result.
SKEPU_FUNCTION inline Cell hashed(Cell hash, std::size_t value) {
  return hash * 0x9E3779B1U + static_cast<Cell>(value);
}

/// A call whose function hashes its index, and then its region or pool in storage order.
struct StencilCase {
  std::vector<int> in, out;  ///< The extents.
  /// For each dimension of the region or the pool. A Region1D on a matrix has only one.
  std::vector<int> reach, stride = std::vector<int>(reach.size(), 1);
  skepu::Edge edge = skepu::Edge::Duplicate;
  skepu::UpdateMode update = skepu::UpdateMode::Normal;
  skepu::Overlap overlap = skepu::Overlap::RowWise;
  bool isPool = false;
  bool isInPlace = false;
  std::vector<int> refinement = std::vector<int>(reach.size(), 1);
  std::vector<skepu::Edge> edges = {};  ///< For each dimension, in place of `edge`.

  skepu::Edge edgeOf(std::size_t d) const { return edges.empty() ? edge : edges[d]; }

  /// Whether the function reads only the centre and the other colour.
  bool skipsOwnColour() const { return isInPlace && update != skepu::UpdateMode::Normal; }
};

std::ostream& operator<<(std::ostream& os, const StencilCase& c);

/// The position that a read at `x` gives, among `extent`; or nothing for the pad value.
std::optional<int> positionRead(int x, int extent, skepu::Edge edge);

std::size_t productOf(const std::vector<int>& extents);

/// What `out` holds after the call. In place, pass the same values for both.
std::vector<Cell> referenceStencil(const StencilCase& c, std::vector<Cell> out,
                                   std::vector<Cell> in);

}  // namespace support
