// Reading a source at a site, on a GPU; see core/site.hpp.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/grid_point.hpp"
#include "skepu/cuda/access.cuh"

namespace skepu::detail::gpu {

/// The call is unqualified, so that a kind of site can bring its own way to read a leaf.
template <class GridPoint, class Result, class Function, std::size_t... I, class... Leaves>
SKEPU_DETAIL_DEVICE Result
atPoint(const Apply<Result, Function, Fields<std::index_sequence<I...>, Leaves...>>& node,
        [[maybe_unused]] const GridPoint& point) {
  return node.function(argumentAt(field<I>(node.arguments), point)...);
}

}  // namespace skepu::detail::gpu
