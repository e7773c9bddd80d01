// Fills, as byte patterns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

namespace skepu::detail {

/// Whether `memset` can write the pattern.
inline bool isOneByte(std::span<const std::byte> pattern) {
  return std::all_of(pattern.begin(), pattern.end(), [&](std::byte b) { return b == pattern[0]; });
}

/// Fills host memory with a pattern whose size divides `bytes`.
inline void repeatPattern(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern) {
  if (bytes == 0) return;
  if (isOneByte(pattern)) {
    std::memset(to, static_cast<int>(pattern[0]), bytes);
    return;
  }
  constexpr std::size_t kCached = 8192;  // Doubling stops here, so that the source stays in L1.
  std::memcpy(to, pattern.data(), pattern.size());
  for (std::size_t done = pattern.size(), run = done; done < bytes;) {
    const std::size_t part = std::min(run, bytes - done);
    std::memcpy(to + done, to, part);
    done += part;
    if (run < kCached) run = done;
  }
}

}  // namespace skepu::detail
