// The copy and compute overlap of an out-of-core call on one device.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "device/device.hpp"

namespace skepu::detail {

/// Passes chunks of work through a device, whose three queues upload one chunk, compute another and
/// download a third at the same time. Chunk k has the caller's buffer `k % buffers` to itself from
/// its upload to its download.
class Pipeline {
 public:
  /// The buffers must be allocated before, and freed after.
  Pipeline(Device& device, std::size_t buffers);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// Leaves nothing under way, also after an exception.
  ~Pipeline();

  std::size_t nextBuffer() const { return pushed_ % chunks_.size(); }
  /// Adds a chunk. `launch` queues its work on the main queue.
  void push(std::vector<Transfer> uploads, FunctionRef<void()> launch,
            std::vector<Transfer> downloads);
  /// Returns when the host has all downloads, and may change what was uploaded.
  void finish();

 private:
  /// The state of the chunk that is using one buffer.
  struct Chunk {
    std::unique_ptr<Event> uploaded, computed, downloaded;
    std::vector<Transfer> downloads;  // Those not yet queued.
  };

  void queuePiece(QueueKind kind, std::vector<Transfer>& transfers);
  /// Queues the next piece of the oldest chunk's downloads, and retires the chunk after its last.
  void continueDownload();

  Device& device_;
  std::vector<Chunk> chunks_;
  std::size_t pushed_ = 0, retired_ = 0;
  bool isIdle_ = true;
};

}  // namespace skepu::detail
