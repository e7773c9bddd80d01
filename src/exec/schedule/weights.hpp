// What fraction of a call's iterations the host and each device should get.
#pragma once

#include "exec/select/choose.hpp"
#include "memory/distribution.hpp"
#include "runtime/fixed_list.hpp"

namespace skepu::detail {

/// The fraction of a call's iterations for the host or for one device.
struct PartitionWeight {
  Location location;
  double fraction;
};

using PartitionWeights = FixedList<PartitionWeight, kMaxDevices + 1>;

/// Fractions above 0 that add up to 1: the host's first, and then the devices' by their speeds. It
/// takes as many devices as the work repays or the data needs. Where the devices together can hold
/// the data, none gets more than it can hold.
PartitionWeights weightsFor(const Call& call, const Choice& choice);

}  // namespace skepu::detail
