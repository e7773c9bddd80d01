// A stencil's halos, on their way between devices while those compute their interiors.
#pragma once

#include <optional>

#include "device/peer_copies.hpp"
#include "exec/schedule/split.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/fixed_list.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// The device-to-device copies of one stencil call's halos. A halo counts as valid on its device
/// only after `end`.
class Halos {
 public:
  /// The device slice in which a partition has an operand. The caller keeps it until the end.
  using SliceOf = FunctionRef<const DeviceSlice&(std::size_t partition, std::size_t operand)>;

  Halos(const Call& call, const Partitions& partitions) : call_(call), partitions_(partitions) {}

  /// For a call whose partitions are all resident on devices. Starts the copies of one operand, and
  /// returns true, if each partition lacks only what its neighbours own of it, and has enough to do
  /// meanwhile.
  bool start(std::size_t operand, const Copies& copies, SliceOf sliceOf);

  /// Whether copies have been started and not ended.
  bool areUnderWay() const { return copies_.has_value(); }
  /// The iterations of `partition` that read none of them.
  Partition interiorOf(Partition partition) const;

  /// Whatever the devices queue after this finds the halos in place.
  void end(SliceOf sliceOf);
  /// The same for a call that goes no further. The halos then count as missing.
  void abandon() {
    copies_.reset();
    operands_.clear();
  }

 private:
  template <class Visit>
  void forEachMissing(const Operand& input, const Copies& copies, const Visit& visit) const;

  const Call& call_;
  const Partitions& partitions_;
  FixedList<std::size_t, 32> operands_;  // Those whose halos are under way.
  std::optional<PeerCopies> copies_;
};

}  // namespace skepu::detail
