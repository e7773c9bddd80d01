#include "skepu/runtime/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "runtime/environment.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "runtime/instruction_set.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

#ifdef __x86_64__

// Each copies whole cache lines to an aligned destination.
using LineCopier = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

__attribute__((target("avx512f"))) void streamBy64(std::byte* to, const std::byte* from,
                                                   std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += 64) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i), _mm512_loadu_si512(from + i));
  }
}

__attribute__((target("avx"))) void streamBy32(std::byte* to, const std::byte* from,
                                               std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += 32) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + i)));
  }
}

void streamBy16(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
  }
}

LineCopier widestCopier() {
  const InstructionSet set = instructionSet();
  return set == InstructionSet::Avx512 ? streamBy64
         : set == InstructionSet::Avx2 ? streamBy32
                                       : streamBy16;
}

#endif

std::size_t lastLevelCacheSize() {
  if (environment().cacheSize != 0) return environment().cacheSize;
  constexpr long kLeast = 8 << 20;
  constexpr long kLarge = 64 << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  const long reported = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), kLeast);
  // A virtual machine reports the whole socket's cache, of which it has only a part.
  return static_cast<std::size_t>(std::min(reported, std::max(reported / 2, kLarge)));
#else
  return kLarge;
#endif
}

}  // namespace

bool outgrowsCaches(std::size_t bytes) {
  static const std::size_t limit = lastLevelCacheSize() / 2;  // The inputs want the other half.
  return bytes * rankInfo().ranksOnNode >= limit;
}

#ifdef __x86_64__

void streamBytes(void* to, const void* from, std::size_t bytes) {
  static const LineCopier streamLines = widestCopier();
  auto* out = static_cast<std::byte*>(to);
  const auto* in = static_cast<const std::byte*>(from);
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kCacheLine);
  const std::size_t tail = (bytes - head) % kCacheLine;
  if (head != 0) std::memcpy(out, in, head);
  streamLines(out + head, in + head, bytes - head - tail);
  if (tail != 0) std::memcpy(out + bytes - tail, in + bytes - tail, tail);
}

void finishStreaming() { _mm_sfence(); }

#else

// Other processors, Arm's among them, notice by themselves that whole lines are being written.
void streamBytes(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

void finishStreaming() {}

#endif

void copyInParallel(void* to, const void* from, std::size_t bytes) {
  parallelFor(teamForBytes(bytes), 0, bytes, [&](std::size_t lo, std::size_t hi) {
    std::memcpy(static_cast<std::byte*>(to) + lo, static_cast<const std::byte*>(from) + lo,
                hi - lo);
  });
}

/// One pooled allocation. It only ever grows.
struct HostScratch::Block {
  struct alignas(kMaxAlignment) Unit {
    std::byte bytes[kMaxAlignment];
  };
  std::vector<Unit> units;
  Block* next = nullptr;
};

namespace {

/// The blocks that no HostScratch is using.
struct ScratchPool {
  ForkSafeMutex mutex;
  HostScratch::Block* free = nullptr;
};

ScratchPool& scratchPool() {
  static const Immortal<ScratchPool> pool;
  return *pool;
}

}  // namespace

HostScratch::HostScratch(std::size_t bytes) {
  if (bytes == 0) return;
  std::unique_ptr<Block> block;
  {
    ScratchPool& pool = scratchPool();
    const std::lock_guard lock(pool.mutex);
    block.reset(pool.free);
    if (block) pool.free = block->next;
  }
  if (!block) block = std::make_unique<Block>();
  const std::size_t units = divideUp(bytes, sizeof(Block::Unit));
  if (block->units.size() < units) block->units.resize(units);
  data_ = reinterpret_cast<std::byte*>(block->units.data());
  block_ = block.release();
}

HostTemporary::HostTemporary(std::size_t bytes)
    : data_(::operator new (bytes, std::align_val_t{kMaxAlignment})) {
  if (bytes < 2 * kHugePage) return;
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(data_) % kHugePage;
  // Only advice, so a refusal does not matter.
  madvise(static_cast<std::byte*>(data_) + head, (bytes - head) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
}

HostTemporary::~HostTemporary() { ::operator delete (data_, std::align_val_t{kMaxAlignment}); }

HostScratch::~HostScratch() {
  if (block_ == nullptr) return;
  ScratchPool& pool = scratchPool();
  const std::lock_guard lock(pool.mutex);
  block_->next = pool.free;
  pool.free = block_;
}

}  // namespace skepu::detail
