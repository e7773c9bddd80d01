#include "memory/host_storage.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <new>

#include "runtime/device.hpp"
#include "runtime/seat.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kHugePage = 2 << 20;
constexpr std::size_t kMapFrom = 2 * kHugePage;
constexpr std::align_val_t kAlignment{kMaxAlignment};

/// Arrays that all began on a huge page would compete for the same cache sets, element by element.
std::size_t nextStagger() {
  static constinit std::atomic<std::size_t> turn = 0;
  return turn++ % 8 * (4096 + 2 * kMaxAlignment);
}

constinit std::atomic<std::size_t> pinnedBytes = 0;

/// Pinned pages cannot be swapped out, so the system keeps half of its memory.
std::size_t mostPinnedBytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
}

}  // namespace

HostStorage::~HostStorage() {
  if (pinnedBy_ != nullptr) {
    pinnedBy_->unpin(data_);
    pinnedBytes -= mappedBytes_;
  }
  if (mapping_ != nullptr) munmap(mapping_, mappingSize_);
  if (release_ != nullptr) release_(data_);
}

void HostStorage::allocate(std::size_t bytes) {
  if (bytes < kMapFrom) {
    adopt(::operator new(bytes, kAlignment), [](void* p) { ::operator delete(p, kAlignment); });
    return;
  }
  const std::size_t stagger = nextStagger();
  const std::size_t size = kHugePage + stagger + bytes;
  // A rank touches only its share, of what may be more than its node has.
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (seat().ranks > 1 ? MAP_NORESERVE : 0);
  void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  mapping_ = mapping;
  mappingSize_ = size;
  mappedBytes_ = bytes;
  std::byte* aligned =
      static_cast<std::byte*>(mapping) + -reinterpret_cast<std::uintptr_t>(mapping) % kHugePage;
  data_ = aligned + stagger;
  if (seat().ranks == 1) return willUse(0, bytes);
  madvise(mapping, size, MADV_NOHUGEPAGE);
}

void HostStorage::willUse(std::size_t offset, std::size_t bytes) {
  if (mapping_ == nullptr) return;
  const std::size_t stagger = reinterpret_cast<std::uintptr_t>(data_) % kHugePage;
  const Interval pages{offset == 0 ? 0 : divideUp(stagger + offset, kHugePage),
                       (stagger + offset + bytes) / kHugePage};
  if (pages.begin >= pages.end || hugePages_.contains(pages)) return;
  hugePages_ = hull(hugePages_, pages);
  // Only advice, so a refusal does not matter.
  madvise(data_ - stagger + hugePages_.begin * kHugePage, hugePages_.size() * kHugePage,
          MADV_HUGEPAGE);
}

void HostStorage::populate(std::size_t offset, std::size_t bytes) {
  constexpr std::size_t kPage = 4096;
  if (mapping_ == nullptr || bytes < 4 * kHugePage) return;
  parallelFor(teamForBytes(bytes), 0, bytes / kPage, [&](std::size_t page, std::size_t end) {
    for (; page < end; ++page) data_[offset + page * kPage] = std::byte{0};
  });
}

bool HostStorage::pinForStreaming(Device& device, std::size_t bytes) {
  // Other storage is small, or is the program's own, and may share its pages.
  if (mapping_ == nullptr) return false;
  if (pinnedBy_ == nullptr && streamedBytes_ >= mappedBytes_) {
    streamedBytes_ = 0;
    if ((pinnedBytes += mappedBytes_) <= mostPinnedBytes() && device.pin(data_, mappedBytes_)) {
      pinnedBy_ = &device;
    } else {
      pinnedBytes -= mappedBytes_;
    }
  }
  streamedBytes_ += bytes;
  return pinnedBy_ != nullptr;
}

void HostStorage::adopt(void* memory, void (*release)(void*)) {
  data_ = static_cast<std::byte*>(memory);
  release_ = release;
}

}  // namespace skepu::detail
