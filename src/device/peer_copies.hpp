// Copies from one device to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "device/device.hpp"
#include "runtime/environment.hpp"

namespace skepu::detail {

/// Whether two devices can copy to each other directly. The first call for a pair opens the link
/// and tries it, which waits for both.
bool areLinked(Device& a, Device& b);

/// Which end of a copy queues it. Copies in one queue run one after another, and the other end
/// waits for the last of them. So when one target gathers from many sources, the sources should
/// queue.
enum class Carrier { Target, Source };

/// A batch of direct copies. Each follows the work that its two devices had queued before the batch
/// began, and precedes what they queue after it has ended.
class PeerCopies {
 public:
  /// `partners` is the mask of the devices that may be at the end opposite the carrier. With
  /// QueueKind::Up the copies overlap what the devices queue before `end`, and the mask must
  /// include the carriers too.
  PeerCopies(Carrier carrier, std::uint64_t partners, QueueKind kind = QueueKind::Main);
  PeerCopies(const PeerCopies&) = delete;
  PeerCopies& operator=(const PeerCopies&) = delete;
  ~PeerCopies();

  void copy(Device& target, std::byte* to, Device& source, const std::byte* from,
            std::size_t bytes);
  void end();

 private:
  Carrier carrier_;
  QueueKind kind_;
  std::array<std::uint64_t, kMaxDevices> partnersOf_{};
};

}  // namespace skepu::detail
