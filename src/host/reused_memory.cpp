#include "host/reused_memory.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"

namespace skepu::detail::host {
namespace {

constexpr std::size_t kMostSmallBytes = 1 << 20;

/// The large blocks that are not in use, the latest first.
struct KeptBlocks {
  ForkSafeMutex mutex;
  std::list<ReusedMemory::Block> blocks;
  std::size_t bytes = 0;
};

KeptBlocks& keptBlocks() {
  static const Immortal<KeptBlocks> kept;
  return *kept;
}

}  // namespace

ReusedMemory::ReusedMemory(std::size_t bytes) : small_(bytes <= kMostSmallBytes ? bytes : 0) {
  if (bytes <= kMostSmallBytes) return;
  {
    KeptBlocks& kept = keptBlocks();
    const std::lock_guard lock(kept.mutex);
    const auto found = std::ranges::find_if(kept.blocks, [&](const Block& block) {
      return block.bytes >= bytes && block.bytes / 2 < bytes;
    });
    if (found != kept.blocks.end()) {
      kept.bytes -= found->bytes;
      large_.splice(large_.begin(), kept.blocks, found);
    }
  }
  if (large_.empty()) large_.emplace_back(bytes);
}

ReusedMemory::~ReusedMemory() {
  if (large_.empty() || large_.front().bytes > kMostKept) return;
  KeptBlocks& kept = keptBlocks();
  const std::lock_guard lock(kept.mutex);
  kept.bytes += large_.front().bytes;
  kept.blocks.splice(kept.blocks.begin(), large_);
  for (; kept.bytes > kMostKept; kept.blocks.pop_back()) kept.bytes -= kept.blocks.back().bytes;
}

}  // namespace skepu::detail::host
