// WideDivisor, by which an iteration finds its row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/annotations.hpp"

namespace skepu::detail {

/// Divides any number by a fixed one, with a multiplication.
class WideDivisor {
 public:
  WideDivisor() = default;
  explicit WideDivisor(std::size_t value)
      : value_(value), scale_(value != 0 ? UINT64_MAX / value : 0) {}

  SKEPU_FUNCTION std::size_t value() const { return value_; }

  /// Leaves the quotient in `n`, and returns the remainder.
  SKEPU_FUNCTION std::size_t takeFrom(std::size_t& n) const {
    const std::size_t whole = n;
    n = static_cast<std::size_t>(__uint128_t{n} * scale_ >> 64);  // At most 1 too small.
    const std::size_t rest = whole - n * value_;
    n += rest >= value_ ? 1 : 0;
    return rest >= value_ ? rest - value_ : rest;
  }

 private:
  std::size_t value_, scale_;
};

}  // namespace skepu::detail
