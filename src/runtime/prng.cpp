#include "skepu/runtime/prng.hpp"

#include "runtime/immortal.hpp"

namespace skepu {

PRNG& getGlobalPRNG() {
  static const detail::Immortal<PRNG> global;
  return *global;
}

std::uint64_t StreamLink::reserve(std::uint64_t draws) const {
  if (watcher_.hasEnded()) return PRNG::reserve(watcher_.lastState(), draws);
  return (stream_ != nullptr ? *stream_ : getGlobalPRNG()).reserve(draws);
}

}  // namespace skepu
