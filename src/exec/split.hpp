// Splitting a call's steps among places.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <vector>

#include "exec/choose.hpp"
#include "memory/copies.hpp"

namespace skepu::detail {

/// The steps [lo, hi) run in `place`.
struct Part {
  std::size_t lo, hi;
  Place place;
};

/// Parts that make up the call's steps, in order. None is empty.
void split(const Call& call, const Choice& choice, std::pmr::vector<Part>& parts);

/// While it lives, the calls of this thread are cut as it says, whatever their back end. It is how
/// tests show that a result does not depend on the split.
class ForcedSplit {
 public:
  /// The steps from `step` on, up to the next cut, run in `place`.
  struct Cut {
    std::size_t step;
    Place place;
  };

  /// `cuts` ascend. One beyond the call's steps, or one that would part steps which write the same
  /// data, is left out.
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
