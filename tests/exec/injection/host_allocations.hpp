// Making `operator new` fail.
#pragma once

#include <cstdint>

namespace support {

/// Fails the allocation that so many others come before, and with `forGood` all later ones too.
void failHostAllocation(std::int64_t after, bool forGood);
/// Takes that back, and says whether the allocation came.
bool endHostFailures();

/// Only allocations during the life of one of these are counted, or fail.
class CountedAllocations {
 public:
  CountedAllocations();
  CountedAllocations(const CountedAllocations&) = delete;
  CountedAllocations& operator=(const CountedAllocations&) = delete;
  ~CountedAllocations();
};

}  // namespace support
