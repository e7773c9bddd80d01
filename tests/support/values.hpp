// Element types and test data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

namespace support {

/// N bytes with no alignment.
template <std::size_t N>
struct Bytes {
  std::uint8_t byte[N];
};

/// The map x -> a x + b, modulo 2^32. Composition is exact and associative, and does not commute.
struct Affine {
  std::uint32_t a, b;
};

/// The interval [begin, end). Only neighbours may be joined.
struct Span {
  std::uint32_t begin, end;
  std::uint32_t joins;  ///< How many joins made it.
};

/// A well-mixed function of `x` (SplitMix64).
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Real numbers have both signs and many magnitudes, so that any change of grouping shows in a sum.
/// An `int` lies in [-500, 500), where arithmetic cannot overflow. Other types get any bytes.
template <class T>
T randomValue(std::uint64_t key) {
  const std::uint64_t bits = mix(key);
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(static_cast<std::int64_t>(bits)) * T(1e-18) /
           static_cast<T>(1 << bits % 12);
  } else if constexpr (std::is_same_v<T, int>) {
    return static_cast<int>(bits % 1000) - 500;
  } else if constexpr (std::is_same_v<T, Affine>) {
    // An odd factor loses nothing, so every operand shows in a product.
    return {static_cast<std::uint32_t>(bits) | 1, static_cast<std::uint32_t>(bits >> 32)};
  } else {
    std::uint64_t words[(sizeof(T) + 7) / 8];
    for (std::size_t i = 0; i < std::size(words); ++i) words[i] = mix(bits + i);
    T value;
    std::memcpy(&value, words, sizeof(T));
    return value;
  }
}

/// `make(0)`, ..., `make(n - 1)`.
template <class Make>
auto tabulate(std::size_t n, const Make& make) {
  std::vector<decltype(make(n))> values;
  values.reserve(n);
  for (std::size_t i = 0; i < n; ++i) values.push_back(make(i));
  return values;
}

template <class T>
std::vector<T> randomValues(std::size_t n, std::uint64_t seed = 1) {
  return tabulate(n, [&](std::size_t i) { return randomValue<T>((seed << 40) + i); });
}

/// `first`, `first + 1`, ...
inline std::vector<int> countingFrom(int first, std::size_t n) {
  return tabulate(n, [&](std::size_t i) { return first + static_cast<int>(i); });
}

/// A position as the distance that an iterator takes.
constexpr std::ptrdiff_t by(std::size_t n) { return static_cast<std::ptrdiff_t>(n); }

}  // namespace support
