#pragma once

#include <optional>

#include "device/peer_copies.hpp"
#include "memory/copies.hpp"

namespace skepu::detail {

/// Makes intervals of one array current in several places at once, and moves only what is missing.
/// The array's lock must be held throughout.
class Fetch {
 public:
  /// `places` is the number of those that will be given to `add`.
  explicit Fetch(Copies& copies, std::size_t locations = 1)
      : copies_(copies), isGather_(locations == 1) {}
  Fetch(const Fetch&) = delete;
  Fetch& operator=(const Fetch&) = delete;
  ~Fetch();

  /// `range` must be reserved in `place`, and not lost.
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
