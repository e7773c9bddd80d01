#pragma once

#include <array>
#include <cstddef>
#include <mutex>

#include "skepu/runtime/cuda_check.hpp"

namespace skepu::detail {

/// Moves ordinary host memory to and from a GPU through a ring of pinned buffers. Several threads
/// fill or drain one buffer while the GPU copies the others, which comes near the speed of pinned
/// memory without the cost of pinning each container. The GPU must be current.
class StagingRing {
 public:
  explicit StagingRing(cudaStream_t stream) : stream_(stream) {}

  /// Returns when the host's bytes are all in the ring or beyond.
  void upload(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Returns when the bytes have arrived.
  void download(std::byte* to, const std::byte* from, std::size_t bytes);

 private:
  static constexpr std::size_t kSlots = 3;

  struct Slot {
    std::byte* memory = nullptr;
    std::size_t size = 0;
    cudaEvent_t copied = nullptr;  // The GPU's last use of `memory`.
  };

  /// The next slot in turn, with room for `bytes`.
  Slot& take(std::size_t bytes);

  cudaStream_t stream_;
  std::mutex mutex_;
  std::array<Slot, kSlots> slots_;
  std::size_t next_ = 0;
};

}  // namespace skepu::detail
