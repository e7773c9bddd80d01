#include "exec/injection/host_allocations.hpp"

#include <atomic>

#include "support/operator_new.hpp"

namespace support {
namespace {

std::atomic<bool> isCounting, isArmed, failsForGood;
std::atomic<std::int64_t> countdown;

}  // namespace

bool mayAllocate() noexcept {
  if (!isCounting || !isArmed) return true;
  const std::int64_t left = countdown--;
  return failsForGood ? left > 0 : left != 0;
}

void failHostAllocation(std::int64_t after, bool forGood) {
  countdown = after;
  failsForGood = forGood;
  isArmed = true;
}

bool endHostFailures() {
  isArmed = false;
  return countdown < 0;
}

CountedAllocations::CountedAllocations() { isCounting = true; }

CountedAllocations::~CountedAllocations() { isCounting = false; }

}  // namespace support
