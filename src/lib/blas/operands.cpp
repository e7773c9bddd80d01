#include "skepu/lib/blas/operands.hpp"

#include <cstdint>

namespace skepu::blas::operands {

bool overlap(const detail::Buffer& a, std::size_t sizeInA, const detail::Buffer& b,
             std::size_t sizeInB) {
  if (a.size() == 0 || b.size() == 0 || (!a.isBorrowed() && !b.isBorrowed())) return false;
  const auto startOfA = reinterpret_cast<std::uintptr_t>(a.header()->host);
  const auto startOfB = reinterpret_cast<std::uintptr_t>(b.header()->host);
  return startOfA != 0 && startOfB != 0 && startOfA < startOfB + b.size() * sizeInB &&
         startOfB < startOfA + a.size() * sizeInA;
}

}  // namespace skepu::blas::operands
