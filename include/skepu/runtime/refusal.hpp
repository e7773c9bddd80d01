// How the library's code inside a user function refuses what it cannot compute, in every build. On
// the host that throws a ShapeError. A kernel cannot throw, so it prints the message and faults.
#pragma once

#include <cstddef>
#include <cstdio>

#include "skepu/core/annotations.hpp"

namespace skepu::detail {

[[noreturn]] void throwRefusal(const char* format, std::size_t first, std::size_t second);

#ifdef __CUDACC__
/// One thread prints. The others give it time to, since the first trap ends the kernel.
[[noreturn]] inline __device__ __noinline__ void trapWithRefusal(const char* format,
                                                                 std::size_t first,
                                                                 std::size_t second) {
  constexpr long long kCyclesToWait = 200'000'000;
  static unsigned isReported = 0;
  if (atomicExch(&isReported, 1U) == 0) {
    printf(format, first, second);
    printf("\n");
  } else {
    for (const long long start = clock64(); clock64() - start < kCyclesToWait;) continue;
  }
  __trap();
  __builtin_unreachable();
}
#endif

/// `format` has a `%lu` for each of the two numbers.
[[noreturn]] SKEPU_FUNCTION inline void refuse(const char* format, std::size_t first,
                                               std::size_t second) {
#ifdef __CUDA_ARCH__
  trapWithRefusal(format, first, second);
#else
  throwRefusal(format, first, second);
#endif
}

}  // namespace skepu::detail
