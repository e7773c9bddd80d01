// Fetch: a batch of transfers that bring one array's copies up to date.
#pragma once

#include <optional>

#include "device/peer_copies.hpp"
#include "memory/copies.hpp"

namespace skepu::detail {

/// Makes intervals of one array current on the host and on devices, and moves only what is missing.
/// The array's lock must be held throughout.
class Fetch {
 public:
  /// `locations` is the number of different locations that will be given to `add`.
  explicit Fetch(Copies& copies, std::size_t locations = 1)
      : copies_(copies), isGather_(locations == 1) {}
  Fetch(const Fetch&) = delete;
  Fetch& operator=(const Fetch&) = delete;
  ~Fetch();

  /// `range` must be reserved at `location`, and not lost.
  void add(Location location, Interval range);
  void finish();

 private:
  using DeviceCopy = Copies::DeviceCopy;

  void takeFromPeers(DeviceCopy& target, Interval missing);
  PeerCopies& peerCopies(const Device& target);

  Copies& copies_;
  bool isGather_;
  std::optional<PeerCopies> peerCopies_;
};

}  // namespace skepu::detail
