// The reasons why a call cannot run on a GPU, and the size limits behind them.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/values.hpp"

namespace skepu::detail {

/// Whether a call can run on a GPU, and if not, why. Where several reasons hold, the last counts.
enum class GpuSupport {
  Ready,
  HostCompiler,  ///< The function is fit for a GPU, but no CUDA compiler built this file.
  LargeValue,
  ValueWithOwnAssignment,
  ValueWithOwnCopy,
  LargeArguments,
  UniformNotPlain,
  FunctionPointer,
  PlainLambda,
  LambdaWithReferences,
  HostOnly,
  // These two are found at run time, from the values of a call's arguments.
  /// They point to host memory but may be unused, so only `Auto` avoids the GPU.
  PointersInElements,
  HostPointer,
};

constexpr GpuSupport operator|(GpuSupport a, GpuSupport b) { return a < b ? b : a; }

/// A block keeps one running value for each of its eight warps in shared memory.
inline constexpr std::size_t kMostGpuValueBytes = 4096;

/// The limit for a function and its uniforms together. CUDA allows a kernel 32,764 bytes of
/// parameters; the rest is left for a start value and for the library's own.
inline constexpr std::size_t kMostGpuArgumentBytes = 24 * 1024;

/// What it means for a GPU that a call copies a T.
template <class T>
inline constexpr GpuSupport kCopySupport =
    Plain<T> ? GpuSupport::Ready : GpuSupport::ValueWithOwnCopy;

template <class T>
constexpr GpuSupport supportOfValue() {
  if (sizeof(T) > kMostGpuValueBytes) return GpuSupport::LargeValue;
  if (kHasOwnCopy<T>) return kCopySupport<T>;
  return std::is_trivially_copy_assignable_v<T> ? GpuSupport::Ready
                                                : GpuSupport::ValueWithOwnAssignment;
}

/// What the types of a call's elements and results mean for a GPU.
template <class... Values>
inline constexpr GpuSupport kValueSupport = (GpuSupport::Ready | ... | supportOfValue<Values>());

}  // namespace skepu::detail
