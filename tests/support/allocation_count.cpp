#include "support/allocation_count.hpp"

#include "support/operator_new.hpp"

bool support::mayAllocate() noexcept {
  ++allocations;
  return true;
}
