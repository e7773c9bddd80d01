// Whether the program has called `Backend::availableTypes`, and so may be looping over them.
#pragma once

#include <atomic>

namespace skepu::detail {

inline constinit std::atomic<bool> hasListedBackEnds = false;

}  // namespace skepu::detail
