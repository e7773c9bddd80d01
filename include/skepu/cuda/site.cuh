// Reading a source at a site, on a GPU; see core/site.hpp.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/site.hpp"
#include "skepu/cuda/access.cuh"

namespace skepu::detail::gpu {

/// The call is unqualified, so that a kind of site can bring its own way to read a leaf.
template <class Site, class Result, class Function, std::size_t... I, class... Leaves>
SKEPU_DETAIL_DEVICE Result
atSite(const Apply<Result, Function, Fields<std::index_sequence<I...>, Leaves...>>& node,
       [[maybe_unused]] const Site& site) {
  return node.function(argumentAt(field<I>(node.arguments), site)...);
}

}  // namespace skepu::detail::gpu
