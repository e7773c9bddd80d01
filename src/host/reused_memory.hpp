// Temporary memory for copies of a container, such as each thread's accumulators.
#pragma once

#include <cstddef>
#include <list>

#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {

/// Uninitialised memory for a scope. The latest blocks are kept for later calls, since fresh pages
/// would cost a loop of calls more than its own work does.
class ReusedMemory {
 public:
  /// The most that is kept in all, beside small blocks.
  static constexpr std::size_t kMostKept = 256 << 20;

  explicit ReusedMemory(std::size_t bytes);
  ReusedMemory(const ReusedMemory&) = delete;
  ReusedMemory& operator=(const ReusedMemory&) = delete;
  ~ReusedMemory();

  std::byte* data() const {
    return large_.empty() ? small_.data() : static_cast<std::byte*>(large_.front().memory.data());
  }

  struct Block {
    explicit Block(std::size_t size) : memory(size), bytes(size) {}

    HostTemporary memory;
    std::size_t bytes;
  };

 private:
  HostScratch small_;
  std::list<Block> large_;  // At most one. Moving it between lists allocates nothing.
};

}  // namespace skepu::detail::host
