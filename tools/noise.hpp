// The workloads' input data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/annotations.hpp"

namespace tool {

/// The noise repeats, so that plain code can check a fold of any length in a moment. The period is
/// prime, so a block that lands in the wrong place still shows.
inline constexpr std::size_t kNoisePeriod = 65521;

/// Element `i` of a call's input number `input`: at least 0.25, and below 0.75.
SKEPU_FUNCTION inline float noise(std::size_t i, unsigned input) {
  auto bits = static_cast<std::uint32_t>(i % kNoisePeriod + 1) * 0x9E3779B1U + input * 0x7F4A7C15U;
  bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
  return 0.25F + static_cast<float>(static_cast<std::int32_t>(bits >> 10)) / (1 << 23);
}

}  // namespace tool
