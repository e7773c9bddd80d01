#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace bench {

/// Element i of a random array, so that the library, its peers and the checks have the same data
/// wherever they run. Real values lie between 0 and 1.
template <class T>
#ifdef __CUDACC__
__host__
    __device__
#endif
        T
        noise(std::size_t i, unsigned seed) {
  std::uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15 + seed;
  bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits >> 40);
  } else {
    return static_cast<T>(static_cast<std::int32_t>(bits >> 40)) / (1 << 24);
  }
}

}  // namespace bench
