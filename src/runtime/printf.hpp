// What the library must know of SKEPU_PRINTF.
#pragma once

#include <atomic>
#include <cstddef>

namespace skepu::detail {

/// A larger size is taken for a mistake, such as a negative number.
inline constexpr std::size_t kLargestPrintfBuffer = std::size_t{2} << 30;

extern constinit std::atomic<bool> printfIsInUse;

/// Whether nvcc compiled a SKEPU_PRINTF of this program, or the buffer's size was set.
inline bool kernelsMayPrint() { return printfIsInUse.load(std::memory_order_relaxed); }

}  // namespace skepu::detail
