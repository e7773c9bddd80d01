// Floating-point keys for CUB's radix sort, in the order of core/sorting.hpp.
//
// CUB's own order has a NaN beyond the infinity of its sign, and sorts NaNs by their payloads. But
// CUB takes each digit from a function of the key, by which it makes the two zeros equal without
// changing them. The types here put their own function in that place, so NaNs cost no further pass.
#pragma once

#include <cstdint>
#include <cub/block/radix_rank_sort_operations.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/util_type.cuh>
#include <cub/version.cuh>
#include <type_traits>

#include "skepu/core/sorting.hpp"

namespace skepu::detail::gpu {

/// The bits of a key. CUB is always asked to sort these in ascending order.
template <class Real, bool Descends>
struct FloatKey {
  typename FloatBits<Real>::Bits bits;
};

/// CUB moves the bits as they are. It pads a tile with MAX_KEY, a NaN, which so stays at the end.
template <class Real>
struct FloatKeyTraits {
  using UnsignedBits = typename FloatBits<Real>::Bits;
  static constexpr UnsignedBits LOWEST_KEY = 0, MAX_KEY = ~UnsignedBits{0};

  SKEPU_FUNCTION static UnsignedBits TwiddleIn(UnsignedBits key) { return key; }
  SKEPU_FUNCTION static UnsignedBits TwiddleOut(UnsignedBits key) { return key; }
};

// `radixRank` in fewer instructions and registers. Adding to +0, or subtracting from it, gives the
// direction and turns -0 into +0. It is written in PTX so that --ftz=true cannot flush a subnormal.

/// On a GPU, every NaN that float arithmetic produces is 0x7fffffff, which ranks last.
template <bool Descends>
__device__ __forceinline__ std::uint32_t rankOnGpu(std::uint32_t bits) {
  float key = __uint_as_float(bits);
  if constexpr (Descends) {
    asm("sub.rn.f32 %0, 0f00000000, %0;" : "+f"(key));
  } else {
    asm("add.rn.f32 %0, 0f00000000, %0;" : "+f"(key));
  }
  const int sum = __float_as_int(key);
  return sum ^ (sum >> 31 | FloatBits<float>::kSign);
}

/// Only the GPUs for data centres are quick at double arithmetic.
template <bool Descends>
__device__ __forceinline__ std::uint64_t rankOnGpu(std::uint64_t bits) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  const double key = __longlong_as_double(static_cast<long long>(bits));
  const long long sum = __double_as_longlong(__dadd_rn(0, Descends ? -key : key));
  return key != key ? ~std::uint64_t{0} : sum ^ (sum >> 63 | FloatBits<double>::kSign);
#else
  return radixRank<double, Descends>(bits);
#endif
}

/// The hook through which CUB takes a key's digits. It gives the key's rank.
template <class Real, bool Descends>
struct FloatKeyDigits {
  using UnsignedBits = typename FloatBits<Real>::Bits;

  __device__ __forceinline__ static UnsignedBits ProcessFloatMinusZero(UnsignedBits key) {
    return rankOnGpu<Descends>(key);
  }
};

/// The value type by which CUB picks its tuning. A thread usually sorts 15 double keys. For those,
/// Clang needs 99 registers, so only one block fits a multiprocessor. With the tuning for 8-byte
/// values a thread sorts 12 keys, and two blocks fit.
#ifdef __clang__
template <class Real, class Value>
using TunedValue = std::conditional_t<sizeof(Real) == 8 && sizeof(Value) < 8, double, Value>;
#else
template <class Real, class Value>
using TunedValue = Value;
#endif

}  // namespace skepu::detail::gpu

// These are full specialisations, since the templates' further parameters differ between releases.
#define SKEPU_DETAIL_FLOAT_KEY(Real, Descends)                              \
  template <>                                                               \
  struct NumericTraits<::skepu::detail::gpu::FloatKey<Real, Descends>>      \
      : NumericTraits<void>, ::skepu::detail::gpu::FloatKeyTraits<Real> {}; \
  template <>                                                               \
  struct BaseDigitExtractor<::skepu::detail::gpu::FloatKey<Real, Descends>> \
      : ::skepu::detail::gpu::FloatKeyDigits<Real, Descends> {};

CUB_NAMESPACE_BEGIN
SKEPU_DETAIL_FLOAT_KEY(float, false)
SKEPU_DETAIL_FLOAT_KEY(float, true)
SKEPU_DETAIL_FLOAT_KEY(double, false)
SKEPU_DETAIL_FLOAT_KEY(double, true)

// CUB gives a thread one key fewer for floats than for other keys of their size. On sm_90 the
// kernel then takes 56 registers instead of 79, so a multiprocessor holds three blocks, not two.
#if CUB_MAJOR_VERSION == 3 && CUB_MINOR_VERSION == 0
template <class Real, bool Descends, class Value, class Offset>
struct detail::radix::policy_hub<::skepu::detail::gpu::FloatKey<Real, Descends>, Value, Offset>
    : policy_hub<Real, ::skepu::detail::gpu::TunedValue<Real, Value>, Offset> {};
#endif
CUB_NAMESPACE_END

#undef SKEPU_DETAIL_FLOAT_KEY
