#include "skepu/lib/blas/operands.hpp"

#include <cstdint>

namespace skepu::blas::operands {

bool overlap(const detail::Buffer& a, std::size_t sizeInA, const detail::Buffer& b,
             std::size_t sizeInB) {
  if (a.header()->wrapped == nullptr && b.header()->wrapped == nullptr) return false;
  const auto startOfA = reinterpret_cast<std::uintptr_t>(a.header()->programsMemory());
  const auto startOfB = reinterpret_cast<std::uintptr_t>(b.header()->programsMemory());
  return startOfA != 0 && startOfB != 0 && startOfA < startOfB + b.size() * sizeInB &&
         startOfB < startOfA + a.size() * sizeInA;
}

}  // namespace skepu::blas::operands
