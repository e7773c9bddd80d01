// Memory for the arrays that a reader fills from a file.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

#include "runtime/job_limits.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

/// The most that a file may demand merely by claiming a shape.
inline std::size_t halfOfMemory() { return hostMemory() / 2; }

/// Small pages would cost more to fault in than the text does to parse.
inline void adviseHugePages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

template <class T>
std::unique_ptr<T[]> longArray(std::size_t count) {
  auto array = std::make_unique_for_overwrite<T[]>(count);
  adviseHugePages(array.get(), count * sizeof(T));
  return array;
}

}  // namespace skepu::detail
