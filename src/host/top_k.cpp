#include "skepu/host/top_k.hpp"

#include <mutex>

#include "host/blocks.hpp"

namespace skepu::detail::host {

void selectInBlocks(const Team& team, std::size_t lo, std::size_t hi, std::size_t least,
                    FunctionRef<void(std::size_t, std::size_t, TakeCandidates)> select,
                    TakeCandidates take) {
  std::mutex mutex;
  EvenBlocks(team, hi - lo, least).forEach([&](std::size_t, std::size_t first, std::size_t last) {
    select(lo + first, lo + last, [&](const void* items, std::size_t count) {
      const std::lock_guard lock(mutex);
      take(items, count);
    });
  });
}

}  // namespace skepu::detail::host
