#include "skepu/lib/randomize.hpp"

namespace skepu::randomize::internal {

// Not in the header, where a plugin with hidden symbols would get one of its own.
StreamLink& chosenStream() {
  thread_local StreamLink stream;
  return stream;
}

}  // namespace skepu::randomize::internal
