// The footprint of a stencil's input, for the files that lay out one step and several.
#pragma once

#include "skepu/patterns/stencil.hpp"

namespace skepu::detail {

/// Gives input `k` the footprint of outputs that read `reach.lo` slabs before their anchor, and
/// `reach.hi` after it.
void giveHalo(const StencilCall& stencil, std::size_t k, Stretch reach);

}  // namespace skepu::detail
