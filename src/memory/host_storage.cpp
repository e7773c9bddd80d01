#include "memory/host_storage.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <new>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "cluster/job.hpp"
#include "device/device.hpp"
#include "memory/page_faults.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "runtime/job_limits.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kLarge = 2 * kHugePage;
constexpr std::align_val_t kAlignment{kMaxAlignment};

// A page for each of a million tiny containers would waste gigabytes, so only so many get one.
constexpr std::size_t kTiny = 1024, kMostTinyWithPages = 4096;
constinit std::atomic<std::size_t> tinyWithPages = 0;

// Protection splits the system's mappings, of which Linux allows a process 65,530.
constexpr std::size_t kMostGuards = 16384;
constinit std::atomic<std::size_t> guards = 0;

/// Whether there are several ranks. The limits above then do not apply: unguarded storage must be
/// updated after every call, which one rank cannot do by itself.
bool isOneOfRanks() {
  joinJob();
  return rankInfo().ranks > 1;
}

// At least so many bytes before and after the elements are mapped, as they would be in the heap.
// Some libraries load a little outside an array, such as the strided zdot of OpenBLAS 0.3.21.
constexpr std::size_t kMargin = kMaxAlignment;

/// The offset of the elements in their mapping. Arrays that all began on a page would compete for
/// the same cache sets, element by element.
std::size_t nextStagger(std::size_t unit) {
  static constinit std::atomic<std::size_t> turn = 0;
  return (turn++ % 8 + 1) * unit;
}

constinit std::atomic<std::size_t> pinnedBytes = 0;

/// Pinned pages cannot be swapped out, so half of the memory stays unpinned.
std::size_t mostPinnedBytes() { return hostMemory() / 2; }

/// Has AddressSanitizer report an access to these bytes, as it would beside a block of the heap.
void markOutOfBounds([[maybe_unused]] std::span<std::byte> bytes, [[maybe_unused]] bool isOut) {
#ifdef __SANITIZE_ADDRESS__
  (isOut ? __asan_poison_memory_region : __asan_unpoison_memory_region)(bytes.data(), bytes.size());
#endif
}

std::span<std::byte> mapPages(std::size_t bytes, int flags = 0) {
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(pages), bytes};
}

/// Small mappings that have been freed, by their size, which is a power of two. Using one again
/// spares a temporary container the system calls and the page faults, as the heap would.
class SpareMappings {
 public:
  static SpareMappings& get() {
    static const Immortal<SpareMappings> instance;
    return *instance;
  }

  std::span<std::byte> takeOrMap(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    Link*& first = bySize_.at(static_cast<std::size_t>(std::countr_zero(bytes)));
    if (first == nullptr) {
      lock.unlock();
      return mapPages(bytes);
    }
    bytes_ -= bytes;
    return {reinterpret_cast<std::byte*>(std::exchange(first, first->next)), bytes};
  }

  /// False if enough are kept already.
  bool keep(std::span<std::byte> mapping) {
    constexpr std::size_t kMostBytes = 32 << 20;
    const std::lock_guard lock(mutex_);
    if (bytes_ + mapping.size() > kMostBytes) return false;
    bytes_ += mapping.size();
    Link*& first = bySize_.at(static_cast<std::size_t>(std::countr_zero(mapping.size())));
    first = new (mapping.data()) Link{first};
    markOutOfBounds(mapping.subspan(sizeof(Link)), true);
    return true;
  }

 private:
  struct Link {
    Link* next;
  };

  ForkSafeMutex mutex_;
  std::array<Link*, 64> bySize_{};
  std::size_t bytes_ = 0;
};

}  // namespace

HostStorage::~HostStorage() {
  unpin();
  if (release_ != nullptr) release_(data_);
  if (mapping_.empty()) return;
  if (guard_) {
    removePages(data_ - skew());
    --guards;
  }
  if (bytes_ < kTiny) --tinyWithPages;
  if (!isLarge()) markOutOfBounds(mapping_, false);
  const bool isPlain = !isLarge() && (!guard_ || !guard_->wasUsed());
  if (!isPlain || !SpareMappings::get().keep(mapping_)) munmap(mapping_.data(), mapping_.size());
}

bool HostStorage::isLarge() const { return bytes_ >= kLarge; }

void HostStorage::allocate(std::size_t bytes) {
  if (bytes >= kLarge) {
    mapLarge(bytes);
  } else if (bytes >= kTiny || tinyWithPages < kMostTinyWithPages || isOneOfRanks()) {
    mapSmall(bytes);
  } else {
    data_ = static_cast<std::byte*>(::operator new(bytes, kAlignment));
    release_ = [](void* memory) { ::operator delete(memory, kAlignment); };
  }
  bytes_ = bytes;
}

void HostStorage::mapSmall(std::size_t bytes) {
  const std::size_t stagger = nextStagger(kMargin * (bytes < kTiny ? 1 : 2));
  const std::size_t needed = std::max(stagger + bytes + kMargin, pageSize());
  mapping_ = SpareMappings::get().takeOrMap(ceilPowerOfTwo(needed));
  data_ = mapping_.data() + stagger;
  markOutOfBounds(mapping_, true);
  markOutOfBounds({data_, bytes}, false);
  if (bytes < kTiny) ++tinyWithPages;
}

void HostStorage::mapLarge(std::size_t bytes) {
  const std::size_t stagger = nextStagger(4096 + 2 * kMargin);
  // A rank touches only its partition, and the whole array may exceed its node's memory.
  mapping_ = mapPages(kHugePage + stagger + bytes, rankInfo().ranks > 1 ? MAP_NORESERVE : 0);
  std::byte* aligned =
      mapping_.data() + -reinterpret_cast<std::uintptr_t>(mapping_.data()) % kHugePage;
  data_ = aligned + stagger;
  // Only advice, so a refusal does not matter.
  rankInfo().ranks == 1 ? madvise(aligned, stagger + bytes, MADV_HUGEPAGE)
                        : madvise(mapping_.data(), mapping_.size(), MADV_NOHUGEPAGE);
}

void HostStorage::willUse(std::size_t offset, std::size_t bytes) {
  if (!isLarge() || rankInfo().ranks == 1) return;
  const std::size_t stagger = reinterpret_cast<std::uintptr_t>(data_) % kHugePage;
  const Interval pages{offset == 0 ? 0 : divideUp(stagger + offset, kHugePage),
                       (stagger + offset + bytes) / kHugePage};
  if (pages.begin >= pages.end || hugePages_.contains(pages)) return;
  hugePages_ = hull(hugePages_, pages);
  madvise(data_ - stagger + hugePages_.begin * kHugePage, hugePages_.size() * kHugePage,
          MADV_HUGEPAGE);
}

void HostStorage::populate(std::byte* first, std::size_t bytes) const {
  constexpr std::size_t kPage = 4096;
  if (!isLarge() || bytes < 4 * kHugePage) return;
  parallelFor(teamForBytes(bytes), 0, bytes / kPage, [&](std::size_t page, std::size_t end) {
    for (; page < end; ++page) first[page * kPage] = std::byte{0};
  });
}

bool HostStorage::pinForOutOfCore(Device& device, std::size_t bytes) {
  // Other storage is small, or is the program's own, and may share its pages.
  if (!isLarge()) return false;
  const bool isOpen = !guard_ || guard_->isWritable(pagesOf({0, bytes_}));
  if (pinnedBy_ == nullptr && outOfCoreBytes_ >= bytes_) {
    outOfCoreBytes_ = 0;
    if ((pinnedBytes += bytes_) <= mostPinnedBytes() && isOpen && device.pin(data_, bytes_)) {
      pinnedBy_ = &device;
    } else {
      pinnedBytes -= bytes_;
    }
  }
  outOfCoreBytes_ += bytes;
  return pinnedBy_ != nullptr;
}

void HostStorage::unpin() noexcept {
  if (pinnedBy_ == nullptr) return;
  std::exchange(pinnedBy_, nullptr)->unpin(data_);
  madvise(mapping_.data(), mapping_.size(), MADV_DOFORK);  // The driver withholds pinned pages.
  pinnedBytes -= bytes_;
}

void HostStorage::adopt(void* memory, void (*release)(void*)) {
  data_ = static_cast<std::byte*>(memory);
  release_ = release;
  isAdopted_ = true;
}

std::size_t HostStorage::skew() const {
  return reinterpret_cast<std::uintptr_t>(data_) & (pageSize() - 1);
}

void HostStorage::startGuard(BufferState& owner) {
  if (guard_ || mapping_.empty() || (guards >= kMostGuards && !isOneOfRanks())) return;
  const std::size_t pages = pagesOf({0, bytes_}).end;
  auto guard = std::make_unique<PageGuard>(data_ - skew(), pages);
  enterPages({data_ - skew(), pages * pageSize()}, owner);
  guard_ = std::move(guard);
  ++guards;
}

Interval HostStorage::pagesOf(Interval bytes) const {
  if (bytes.empty()) return {};
  const int shift = std::countr_zero(pageSize());
  return {(skew() + bytes.begin) >> shift, ((skew() + bytes.end - 1) >> shift) + 1};
}

Interval HostStorage::bytesOn(Interval pages) const {
  if (pages.empty()) return {};
  return {std::max(pages.begin * pageSize(), skew()) - skew(),
          std::min(pages.end * pageSize() - skew(), bytes_)};
}

void HostStorage::reach(Interval bytes, bool overwrites, PageGuard::Use use) {
  if (!guard_) return use(data_ + bytes.begin, bytes);
  const auto useInStorage = [&](std::byte* address, Interval part) {
    use(address, {part.begin - skew(), part.end - skew()});
  };
  // If the pages are replaced, unpin them first, or a device would go on using the old ones.
  guard_->reach({skew() + bytes.begin, skew() + bytes.end}, overwrites, useInStorage,
                [&] { unpin(); });
}

}  // namespace skepu::detail
