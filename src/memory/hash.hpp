// Telling whether an array has changed, without keeping a copy of it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "skepu/core/generator.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

/// A sum of each word mixed with its position, so that threads can add up their parts.
inline std::uint64_t hashOf(const std::byte* data, std::size_t bytes) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  const auto hashOfWord = [&](std::size_t position, std::size_t length) {
    std::uint64_t word = 0;
    std::memcpy(&word, data + position * kWord, length);
    return splitMix(word + position * kSplitMixIncrement);
  };
  std::atomic<std::uint64_t> sum = hashOfWord(bytes / kWord, bytes % kWord);
  parallelFor(teamForBytes(bytes), 0, bytes / kWord, [&](std::size_t lo, std::size_t hi) {
    std::uint64_t part = 0;
    for (; lo < hi; ++lo) part += hashOfWord(lo, kWord);
    sum += part;
  });
  return sum;
}

}  // namespace skepu::detail
