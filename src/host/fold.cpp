#include "skepu/host/fold.hpp"

#include <cstring>

#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {

void foldInParallel(const Team& team, std::size_t begin, std::size_t length,
                    const Combiner& combiner,
                    Loop<void(std::size_t, std::size_t, void*)> foldSubtree, void* result) {
  if (!team.isOpenMP)
    return runWithStack(team.stackBytes, [&] { foldSubtree(begin, length, result); });

  // Chunks are a power of two long, so each is a subtree. With at least 32 for each thread, no
  // thread has much more work than another, whatever their number.
  const std::size_t chunkLength = floorPowerOfTwo(length / (32 * team.threads));
  const std::size_t chunks = divideUp(length, chunkLength);
  const HostScratch values(chunks * combiner.valueSize);
  const auto valueOf = [&](std::size_t chunk) {
    return values.data() + chunk * combiner.valueSize;
  };

  parallelFor(team.forTasks(), 0, chunks, [&](std::size_t chunk, std::size_t end) {
    for (; chunk < end; ++chunk) {
      const std::size_t offset = chunk * chunkLength;
      foldSubtree(begin + offset, smaller(chunkLength, length - offset), valueOf(chunk));
    }
  });
  for (std::size_t gap = 1; gap < chunks; gap *= 2) {
    for (std::size_t chunk = 0; chunk + gap < chunks; chunk += 2 * gap) {
      combiner.combine(valueOf(chunk), valueOf(chunk + gap));
    }
  }
  std::memcpy(result, valueOf(0), combiner.valueSize);
}

}  // namespace skepu::detail::host
