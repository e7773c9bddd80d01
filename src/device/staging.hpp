// Staged transfers between pageable host memory and a device.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "device/queue.hpp"
#include "device/transfer.hpp"

namespace skepu::detail {

/// Moves ordinary host memory to and from a device through a ring of pinned buffers. Several
/// threads fill or drain one buffer while the device copies the others, which comes near the speed
/// of pinned memory without the cost of pinning each container.
class StagingRing {
 public:
  /// Six buffers of 4 MiB upload a seventh quicker than three of 8, since a piece has longer to
  /// leave the cores' caches.
  static constexpr std::size_t kSlots = 6, kLongestPiece = 4 << 20;

  explicit StagingRing(Device& device) : device_(device) {}

  /// Returns when the host's bytes are in the ring.
  void upload(Queue& queue, const Transfer& piece);
  /// The bytes reach the host when their buffer is needed again, or at `finish`.
  void download(Queue& queue, const Transfer& piece);
  /// Completes all downloads. After an exception from any member, the calling thread has none left.
  void finish();

 private:
  /// One pinned buffer, and the copy that last used it.
  struct Slot {
    std::byte* memory = nullptr;
    std::size_t size = 0;
    std::unique_ptr<Event> copied;     // The device's last use of `memory`.
    Queue* unrecorded = nullptr;       // Has a later use, whose event could not be recorded.
    std::optional<Transfer> arriving;  // The download that `memory` is for,
    std::thread::id receiver;          // and who expects it.
  };

  /// Calls `use`, which queues a copy, with the next slot, once that is free and holds `bytes`.
  template <class Use>
  void useNextSlot(Queue& queue, std::size_t bytes, const Use& use);
  void settle(Slot& slot);
  void forgetOwnDownloads();

  Device& device_;
  std::mutex mutex_;
  std::array<Slot, kSlots> slots_;
  std::size_t next_ = 0;
};

}  // namespace skepu::detail
