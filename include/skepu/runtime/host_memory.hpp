// Moving bytes on the host, and scratch space for its primitives.
#pragma once

#include <cstddef>

namespace skepu::detail {

inline constexpr std::size_t kHugePage = 2 << 20;

inline constexpr std::size_t kCacheLine = 64;

/// Whether an output of this size is better written past the caches than through them.
bool outgrowsCaches(std::size_t bytes);

/// Copies with streaming stores, which save the read that an ordinary store starts with. The thread
/// must call `finishStreaming` before another may read the destination.
void streamBytes(void* to, const void* from, std::size_t bytes);
void finishStreaming();

inline void storeBytes(void* to, const void* from, std::size_t bytes, bool streams) {
  if (streams) return streamBytes(to, from, bytes);
  __builtin_memcpy(to, from, bytes);
}

/// `memcpy` on as many threads as pay off.
void copyInParallel(void* to, const void* from, std::size_t bytes);

/// Memory for the length of a scope, from a pool, so that a warm call allocates nothing.
class HostScratch {
 public:
  explicit HostScratch(std::size_t bytes);
  HostScratch(const HostScratch&) = delete;
  HostScratch& operator=(const HostScratch&) = delete;
  ~HostScratch();

  /// Null for 0 bytes, which take nothing from the pool.
  std::byte* data() const { return data_; }

  struct Block;

 private:
  Block* block_ = nullptr;
  std::byte* data_ = nullptr;
};

/// Uninitialised memory for a scope, for sizes like a container's, which are too large to pool.
class HostTemporary {
 public:
  explicit HostTemporary(std::size_t bytes);
  HostTemporary(const HostTemporary&) = delete;
  HostTemporary& operator=(const HostTemporary&) = delete;
  ~HostTemporary();

  void* data() const { return data_; }

 private:
  void* data_;
};

}  // namespace skepu::detail
