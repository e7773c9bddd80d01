// Splitting a call's iterations among the host and the devices. A *cut* is the boundary between two
// partitions.
#pragma once

#include <cstddef>
#include <vector>

#include "exec/call/footprint.hpp"
#include "exec/select/choose.hpp"
#include "memory/distribution.hpp"
#include "runtime/fixed_list.hpp"

namespace skepu::detail {

/// The iterations [lo, hi), which run on the device `location`, or on the host if that is null.
struct Partition {
  std::size_t lo, hi;
  Location location;
};

using Partitions = FixedList<Partition, kMaxDevices + 1>;

/// Where to cut for this many partitions. A matrix is cut between rows, so that a Map over it and a
/// fold of its rows agree.
Grain grainFor(const Call& call, std::size_t partitions);

/// Whether the iterations before `iteration` and those from it on write disjoint intervals, so that
/// two partitions can each own theirs.
bool canCut(const Call& call, std::size_t iteration);

/// The first iteration that lies beyond `element`, in the direction in which the footprint moves.
std::size_t iterationAt(const Call& call, const Footprint& footprint, std::size_t element);

/// Finds the operand that a split should follow, so that the least data moves: the one in the most
/// locations, and of those one that is read, and the largest. `locationsOf` gives 0 for one that is
/// not to be followed. `follow` gets each that is better than the last one which it accepted.
void followTheData(const Call& call,
                   FunctionRef<std::size_t(const Operand&, const Copies&)> locationsOf,
                   FunctionRef<bool(const Footprint&, const Copies&)> follow);

/// Partitions that make up this process's iterations, in order. None is empty. The cuts follow an
/// operand that is already distributed over enough of the devices, and are otherwise in proportion.
Partitions split(const Call& call, const Choice& choice);

/// Whether each device's memory could hold what its partition touches.
bool fits(const Call& call, const Partitions& partitions);

/// Has the operands remember the split, for later calls to follow.
void noteDistribution(const Call& call, const Choice& choice, const Partitions& partitions);

/// While it lives, the calls of this thread are cut as it says, whatever their back end. It is how
/// tests show that a result does not depend on the split. Their functions must be able to run at
/// every location that it names.
class ForcedSplit {
 public:
  /// The iterations from `iteration` on, up to the next cut, run at `location`.
  struct Cut {
    std::size_t iteration;
    Location location;
  };

  /// `cuts` ascend. One that would separate iterations which write the same data is moved or left
  /// out.
  explicit ForcedSplit(std::vector<Cut> cuts);
  ForcedSplit(const ForcedSplit&) = delete;
  ForcedSplit& operator=(const ForcedSplit&) = delete;
  ~ForcedSplit();

  const std::vector<Cut>& cuts() const { return cuts_; }
  static const ForcedSplit* current();

 private:
  std::vector<Cut> cuts_;
  const ForcedSplit* outer_;
};

}  // namespace skepu::detail
