// Splitting a call's steps among places.
#pragma once

#include <cstddef>
#include <vector>

#include "exec/choose.hpp"
#include "exec/footprint.hpp"
#include "memory/spread.hpp"
#include "runtime/fixed_list.hpp"

namespace skepu::detail {

/// The steps [lo, hi) run in `place`.
struct Part {
  std::size_t lo, hi;
  Place place;
};

using Parts = FixedList<Part, kMaxDevices + 1>;

/// Where to cut for so many parts. A matrix is cut between rows, so that a Map over it and a fold
/// of its rows agree.
Grain grainFor(const Call& call, std::size_t parts);

/// Whether the steps before `step` and those from it on write disjoint intervals, so that two
/// places can each own theirs.
bool canCut(const Call& call, std::size_t step);

/// The first step that lies beyond `element`, in the direction in which the footprint moves.
std::size_t stepAt(const Call& call, const Footprint& footprint, std::size_t element);

/// Parts that make up this process's steps, in order. None is empty. The cuts follow an operand
/// that is already spread over enough of the devices, and are otherwise in proportion.
Parts split(const Call& call, const Choice& choice);

/// Whether each device's memory could hold its part of the operands.
bool fits(const Call& call, const Parts& parts);

/// Has the operands remember the split, for later calls to follow.
void noteSpread(const Call& call, const Choice& choice, const Parts& parts);

/// While it lives, the calls of this thread are cut as it says, whatever their back end. It is how
/// tests show that a result does not depend on the split. Their functions must be able to run in
/// every place that it names.
class ForcedSplit {
 public:
  /// The steps from `step` on, up to the next cut, run in `place`.
  struct Cut {
    std::size_t step;
    Place place;
  };

  /// `cuts` ascend. One that would part steps which write the same data is moved or left out.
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
