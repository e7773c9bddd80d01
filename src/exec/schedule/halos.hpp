// A stencil's halos, on their way between devices while those compute their interiors.
#pragma once

#include <optional>

#include "device/peer_copies.hpp"
#include "exec/schedule/split.hpp"
#include "memory/buffer_state.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// The device-to-device copies of one stencil call's halos. A halo counts as valid on its device
/// only after `end`.
class Halos {
 public:
  /// The device slice in which a partition has the stencil's input. The caller keeps it until the
  /// end.
  using SliceOf = FunctionRef<const DeviceSlice&(std::size_t partition)>;

  /// For a call whose partitions are all resident on devices. Starts the copies, and returns true,
  /// if each partition lacks only what its neighbours own of `input`, and has enough to do
  /// meanwhile.
  bool start(const Call& call, const Partitions& partitions, const Operand& input,
             const Copies& copies, SliceOf sliceOf);

  /// Null unless copies have been started and not ended.
  const Operand* input() const { return copies_ ? input_ : nullptr; }
  /// The iterations of `partition` that read no halo.
  Partition interiorOf(const Partition& partition) const;

  /// Whatever the devices queue after this finds the halos in place.
  void end(const Partitions& partitions, SliceOf sliceOf);
  /// The same for a call that goes no further. The halos then count as missing.
  void abandon() { copies_.reset(); }

 private:
  Interval ownedBy(const Partition& partition) const;
  template <class Visit>
  void forEachMissing(const Partitions& partitions, const Copies& copies, const Visit& visit) const;

  const Operand* input_ = nullptr;
  std::optional<PeerCopies> copies_;
};

}  // namespace skepu::detail
