// The order of operations that the manual promises, written apart from the library's own.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/values.hpp"

namespace support {

template <class T>
T referenceOperator(T left, T right) {
  return left + right;
}

inline Affine referenceOperator(Affine first, Affine then) {
  return {then.a * first.a, then.a * first.b + then.b};
}

inline Span referenceOperator(Span left, Span right) {
  return {left.begin, right.end, left.joins + right.joins + 1};
}

/// Folds `n` > 0 elements that lie `pitch` apart. The left part is the largest power of two below
/// n.
template <class T, class E>
T referenceFold(const E* values, std::size_t n, std::size_t pitch = 1) {
  if (n == 1) return static_cast<T>(*values);
  if (n == 2) return referenceOperator(static_cast<T>(*values), static_cast<T>(values[pitch]));
  const std::size_t left = std::bit_floor(n - 1);
  return referenceOperator(referenceFold<T>(values, left, pitch),
                           referenceFold<T>(values + left * pitch, n - left, pitch));
}

/// The inclusive scan, by Brent and Kung's two sweeps. Element i is then the fold, from left to
/// right, of the largest subtrees of the first i + 1 elements.
template <class T, class E>
std::vector<T> referenceScan(const std::vector<E>& values) {
  std::vector<T> x(values.begin(), values.end());
  std::size_t gap = 1;
  for (; gap < x.size(); gap *= 2) {
    for (std::size_t i = 2 * gap - 1; i < x.size(); i += 2 * gap)
      x[i] = referenceOperator(x[i - gap], x[i]);
  }
  for (; gap > 0; gap /= 2) {
    for (std::size_t i = 3 * gap - 1; i < x.size(); i += 2 * gap)
      x[i] = referenceOperator(x[i - gap], x[i]);
  }
  return x;
}

/// The manual's generator, one draw at a time.
struct ReferenceStream {
  std::uint64_t state;

  std::uint64_t next() { return state = (state * 0x5DEECE66D + 5) % (std::uint64_t{1} << 48); }
  std::vector<std::uint64_t> take(std::size_t n) {
    return tabulate(n, [&](std::size_t) { return next(); });
  }
};

}  // namespace support
