#include "skepu/runtime/prng.hpp"

namespace skepu {

PRNG& getGlobalPRNG() {
  static constinit PRNG global;
  return global;
}

}  // namespace skepu
