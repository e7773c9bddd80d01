// Reading a source at a grid point, on a GPU; see core/grid_point.hpp.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/grid_point.hpp"
#include "skepu/cuda/access.cuh"

namespace skepu::detail::gpu {

/// `argumentAt` is called unqualified, so that a type of grid point can overload it for a leaf.
template <class GridPoint, class Result, class Function, std::size_t... I, class... Leaves>
SKEPU_DETAIL_DEVICE Result
atPoint(const Apply<Result, Function, Fields<std::index_sequence<I...>, Leaves...>>& node,
        [[maybe_unused]] const GridPoint& point) {
  return node.function(argumentAt(field<I>(node.arguments), point)...);
}

}  // namespace skepu::detail::gpu
