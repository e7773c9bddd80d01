// What the patterns over runs of equal neighbouring keys share: they tell the driver how to join
// the runs that go on from one task into the next.
#pragma once

#include "skepu/host/runs.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/run_ends.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Calls `use` with the KeyRuns of a call whose first input is keys of type K.
template <GpuSupport Support, class K, class Bound, class Equal, class Use>
void withKeyRuns(const Bound& bound, const Equal& equal, const Use& use) {
  const auto findEnds = [&](const Task& task, const FoldSlots& slots) {
    launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::findRunEnds<K>, gpu::findRunEnds<K>),
                    [&](auto side) {
                      return argumentsOf(side.input(bound), side.helper(equal), task.lo, task.hi,
                                         side.results(slots));
                    });
  };
  const auto areJoined = [&](const void* left, const void* right) -> bool {
    return hostUnnumbered(equal)(static_cast<const RunEnds<K>*>(left)->keys.item[1],
                                 static_cast<const RunEnds<K>*>(right)->keys.item[0]);
  };
  use(KeyRuns{sizeof(RunEnds<K>), findEnds, areJoined});
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
