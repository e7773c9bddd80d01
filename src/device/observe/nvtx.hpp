// Ranges for NVIDIA's profilers.
#pragma once

#include <string>

namespace skepu::detail {

/// Whether a tool has asked for this process's ranges. Always false in a build without CUDA.
bool hasNvtxTool();

/// These nest on each thread.
void pushNvtxRange(const std::string& name);
void popNvtxRange();

void markNvtx(const std::string& name);

}  // namespace skepu::detail
