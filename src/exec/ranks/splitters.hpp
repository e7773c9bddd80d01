// Where the ranks' sorted runs must be cut, so that each rank gets its partition of the whole
// order.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "exec/call/footprint.hpp"
#include "skepu/host/sort.hpp"

namespace skepu::detail {

/// Each rank has the sorted `keys` of its partition of `call`. Rank r is to get those from element
/// r of the result up to element r + 1, which makes as many from all ranks as its partition has.
/// Equal keys are in the order of their ranks. All ranks call it, and none gets a result if the
/// comparison proves to be no order.
std::optional<std::vector<std::size_t>> findSplitters(const Call& call, const std::byte* keys,
                                                      const host::MergeOperations& operations);

}  // namespace skepu::detail
