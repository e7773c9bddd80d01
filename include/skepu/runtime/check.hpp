// The checks that SKEPU_CHECKED turns on in user functions. A failed one never returns: on the host
// it throws, and on a GPU it ends its thread.
#pragma once

#include <cstddef>

#include "skepu/core/annotations.hpp"

#ifdef SKEPU_CHECKED

#include "skepu/runtime/violation.hpp"
#ifdef __CUDACC__
#include "skepu/runtime/kernel_checks.cuh"
#endif

/// An assertion for user functions, on every back end. With SKEPU_CHECKED, a false condition stops
/// the function, and the call throws a ShapeError. Without, the condition is not evaluated.
#define SKEPU_CHECK(...)  \
  ((__VA_ARGS__) ? void() \
                 : ::skepu::detail::failCheck(#__VA_ARGS__, __FILE__, __LINE__, 0, 0, nullptr))

/// For a member of a proxy. `what` is "index", "row", "column" or a tensor's "i" to "l".
#define SKEPU_DETAIL_CHECK_INDEX(proxy, what, index, extent) \
  ((index) < (extent) ? void() : ::skepu::detail::failCheck(what, proxy, 0, index, extent, data))

namespace skepu::detail {

[[noreturn]] SKEPU_FUNCTION inline void failCheck(const char* what, const char* where, int line,
                                                  std::size_t index, std::size_t extent,
                                                  const void* data) {
#ifdef __CUDA_ARCH__
  gpu::leaveWithViolation(what, where, line, index, extent, data);
#else
  throwFailedCheck({what, where, line, index, extent, data});
#endif
}

}  // namespace skepu::detail

#else

#define SKEPU_CHECK(...) static_cast<void>(sizeof((__VA_ARGS__) ? 1 : 0))
#define SKEPU_DETAIL_CHECK_INDEX(proxy, what, index, extent) void()

#endif
