// Copies from one device to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/device.hpp"
#include "runtime/environment.hpp"

namespace skepu::detail {

/// Whether two devices can copy to each other directly. The first call for a pair opens the link
/// and tries it, which waits for both.
bool areLinked(Device& a, Device& b);

/// A batch of direct copies, which all run at once. Each follows the work that its two devices had
/// queued before the batch began, and precedes what they queue after it has ended.
class PeerCopies {
 public:
  /// `sources` has the bit of each device that may be read. On the lane `Up` the copies run beside
  /// what the devices queue before `end`, and `sources` must have the targets too.
  explicit PeerCopies(std::uint64_t sources, Lane lane = Lane::Main);
  PeerCopies(const PeerCopies&) = delete;
  PeerCopies& operator=(const PeerCopies&) = delete;
  ~PeerCopies();

  void copy(Device& target, std::byte* to, Device& source, const std::byte* from,
            std::size_t bytes);
  void end();

 private:
  Lane lane_;
  std::array<std::uint64_t, kMaxDevices> sourcesOf_{};
};

}  // namespace skepu::detail
