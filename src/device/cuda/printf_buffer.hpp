// The size of each GPU's buffer for printed text.
#pragma once

#include <cstddef>

namespace skepu::detail {

/// Sizes a GPU's buffer, before the library's first kernel there. If CUDA refuses a size that the
/// program asked for, this throws DeviceError once, and the GPU keeps the buffer that it has.
void startPrintfBuffer(int ordinal);

/// Sets the size for the GPUs that have started and those that will. If one refuses, this throws
/// DeviceError and all keep their sizes.
void resizePrintfBuffers(std::size_t bytes);

}  // namespace skepu::detail
