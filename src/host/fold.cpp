#include "skepu/host/fold.hpp"

#include <cstring>

#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {

void foldInParallel(const Team& team, std::size_t begin, std::size_t length,
                    const Combiner& combiner, Loop<void(std::size_t, std::size_t, void*)> foldPart,
                    void* result) {
  if (!team.isOpenMP)
    return runWithStack(team.stackBytes, [&] { foldPart(begin, length, result); });

  // Parts are a power of two long, so each is a subtree. With at least 32 for each thread, no
  // thread has much more work than another, whatever their number.
  const std::size_t partLength = floorPowerOfTwo(length / (32 * team.threads));
  const std::size_t parts = divideUp(length, partLength);
  const HostScratch values(parts * combiner.valueSize);
  const auto valueOf = [&](std::size_t part) { return values.data() + part * combiner.valueSize; };

  parallelFor(team.forTasks(), 0, parts, [&](std::size_t part, std::size_t end) {
    for (; part < end; ++part) {
      const std::size_t offset = part * partLength;
      foldPart(begin + offset, smaller(partLength, length - offset), valueOf(part));
    }
  });
  for (std::size_t gap = 1; gap < parts; gap *= 2) {
    for (std::size_t part = 0; part + gap < parts; part += 2 * gap) {
      combiner.combine(valueOf(part), valueOf(part + gap));
    }
  }
  std::memcpy(result, valueOf(0), combiner.valueSize);
}

}  // namespace skepu::detail::host
