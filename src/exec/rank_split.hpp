// Splitting a call's steps among ranks.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/exec/call.hpp"

namespace skepu::detail {

/// Gives rank r the steps from `cuts[r]` up to `cuts[r + 1]`. The cuts follow an input that already
/// lies on all ranks, and are otherwise even. They depend only on what all ranks know.
void cutForRanks(const Call& call, std::span<std::size_t> cuts);

}  // namespace skepu::detail
