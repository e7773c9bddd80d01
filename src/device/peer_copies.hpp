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

/// The end of a copy whose queue carries it out. Those in one queue take turns, and the other end
/// stands still until the last has ended. So the sources should carry what one target gathers.
enum class Carrier { Target, Source };

/// A batch of direct copies. Each follows the work that its two devices had queued before the batch
/// began, and precedes what they queue after it has ended.
class PeerCopies {
 public:
  /// `partners` has the bit of each device that may be at the end that does not carry. On the lane
  /// `Up` the copies run beside what the devices queue before `end`, and it must have all of them.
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
