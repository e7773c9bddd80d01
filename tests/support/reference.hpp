// The order of operations that the manual promises, written apart from the library's own.
#pragma once

#include <cstddef>
#include <cstdint>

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
  std::size_t left = 1;
  while (2 * left < n) left *= 2;
  return referenceOperator(referenceFold<T>(values, left, pitch),
                           referenceFold<T>(values + left * pitch, n - left, pitch));
}

}  // namespace support
