#pragma once

#include <cstddef>

namespace skepu::detail {

/// The counters that a share of a histogram adds to, in the memory of its place.
struct Tally {
  void* counts;
  std::size_t bins;
  bool isWide;  ///< Whether each has 64 bits, and not 32.
};

}  // namespace skepu::detail
