// The stencils and pools that the tests call, compiled once.
#pragma once

#include <vector>

#include "skepu/containers/matrix.hpp"
#include "skepu/runtime/backend.hpp"
#include "support/stencil_reference.hpp"

namespace support {

/// What `out` holds after the library has made the call. In place, `in` is not used.
std::vector<Cell> callStencil(const skepu::BackendSpec& spec, const StencilCase& c,
                              const std::vector<Cell>& out, const std::vector<Cell>& in);

/// The call with a Region2D, on containers that the caller keeps.
void callStencil(const skepu::BackendSpec& spec, const StencilCase& c, skepu::Matrix<Cell>& out,
                 const skepu::Matrix<Cell>& in);

}  // namespace support
