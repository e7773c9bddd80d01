// Opening stale pages and then downloading into them would let another thread read old values. So
// the pages are moved to a second address, written there, and moved back atomically.
#include "memory/page_guard.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <new>
#include <system_error>

#include "memory/page_faults.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

constexpr int kDontUnmap = 4;  // MREMAP_DONTUNMAP, which older headers lack.
constexpr int kReadAndWrite = PROT_READ | PROT_WRITE;

/// These calls fail only for lack of memory or of mappings.
void require(bool hasSucceeded) {
  if (!hasSucceeded) throw std::bad_alloc();
}

[[noreturn]] void stopForLackOfMappings() {
  stopProgram("skepu: the system has no mappings left for a container. Raise vm.max_map_count.");
}

/// Maps new pages that lie as `home` does within a huge page, so that huge pages move whole.
std::byte* mapLike(const std::byte* home, std::size_t bytes) {
  const std::size_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapping = mmap(nullptr, bytes + slack, kReadAndWrite,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(mapping != MAP_FAILED);
  auto* first = static_cast<std::byte*>(mapping);
  if (slack == 0) return first;
  const std::size_t head =
      (reinterpret_cast<std::uintptr_t>(home) - reinterpret_cast<std::uintptr_t>(first)) % slack;
  if (head != 0) munmap(first, head);
  munmap(first + head + bytes, slack - head);
  madvise(first + head, bytes, MADV_HUGEPAGE);
  return first + head;
}

/// Moves the pages to another address, and leaves `home` mapped, empty and closed. Null if the
/// system cannot: before Linux 5.7, or where the pages belong to two of its mappings.
std::byte* moveAway(std::byte* home, std::size_t bytes) {
  std::byte* hint = bytes >= kHugePage ? mapLike(home, bytes) : nullptr;
  if (hint != nullptr) munmap(hint, bytes);
  // The C library's wrapper may drop the hint.
  const long moved = syscall(SYS_mremap, home, bytes, bytes, MREMAP_MAYMOVE | kDontUnmap, hint);
  return moved != -1 ? reinterpret_cast<std::byte*>(moved) : nullptr;
}

/// Closes the pages, and puts them in the place of those at `home`.
void moveHome(std::byte* pages, std::byte* home, std::size_t bytes) noexcept {
  if (mprotect(pages, bytes, PROT_NONE) != 0 ||
      mremap(pages, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, home) != home) {
    stopForLackOfMappings();
  }
}

/// Reads through the protection, as a debugger does.
void copyClosed(std::byte* to, const std::byte* from, std::size_t bytes) {
  const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  const bool isRead = memory >= 0 && pread(memory, to, bytes, reinterpret_cast<off_t>(from)) ==
                                         static_cast<ssize_t>(bytes);
  const int cause = errno;
  if (memory >= 0) close(memory);
  if (isRead) return;
  throw Error("skepu: /proc/self/mem cannot be read (" + std::generic_category().message(cause) +
              "), which a container with pointers into it needs on this system. Mount /proc, or "
              "use Linux 5.7 or later.");
}

}  // namespace

std::size_t pageSize() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

PageGuard::PageGuard(std::byte* mapping, std::size_t pages) : mapping_(mapping), pages_(pages) {
  unreadable_.reserveForOneChange();  // For closeAll.
  unwritable_.reserveForOneChange();
}

void PageGuard::set(Interval pages, int protection) const {
  if (protection != kReadAndWrite) catchPageFaults();
  require(mprotect(addressOf(pages.begin), pages.size() * pageSize(), protection) == 0);
}

void PageGuard::protect(const IntervalSet& unreadable, const IntervalSet& unwritable) try {
  if (unreadable.parts() == unreadable_.parts() && unwritable.parts() == unwritable_.parts())
    return;
  for (const Interval part : unreadable.parts()) {
    unreadable_.forEachGap(part, [&](Interval pages) { set(pages, PROT_NONE); });
  }
  for (const Interval part : unwritable.parts()) {
    unreadable.forEachGap(part, [&](Interval pages) {
      if (!isReadable(pages) || !unwritable_.covers(pages)) set(pages, PROT_READ);
    });
  }
  for (const Interval part : unwritable_.parts()) {
    unwritable.forEachGap(part, [&](Interval pages) { set(pages, kReadAndWrite); });
  }
  unreadable_ = unreadable;
  unwritable_ = unwritable;
} catch (const std::bad_alloc&) {
  closeAll();
  throw;
}

void PageGuard::closeAll() noexcept {
  catchPageFaults();
  if (mprotect(mapping_, pages_ * pageSize(), PROT_NONE) != 0) stopForLackOfMappings();
  for (IntervalSet* set : {&unreadable_, &unwritable_}) {
    set->clear();
    set->add({0, pages_});
  }
}

bool PageGuard::isFragmented() const {
  constexpr std::size_t kMostRuns = 2048;  // Linux allows a process 65,530 mappings.
  return unreadable_.parts().size() + unwritable_.parts().size() + splits_.size() > kMostRuns;
}

void PageGuard::reach(Interval bytes, bool overwrites, Use use,
                      FunctionRef<void()> beforeReplacing) {
  if (bytes.empty()) return;
  const auto bytesOn = [&](Interval pages) {
    return overlap(bytes, {pages.begin * pageSize(), pages.end * pageSize()});
  };
  const Interval all{bytes.begin / pageSize(), divideUp(bytes.end, pageSize())};
  unreadable_.forEachGap(all, [&](Interval pages) {
    if (overwrites && !isWritable(pages)) {
      unwritable_.reserveForOneChange();
      set(pages, kReadAndWrite);
      unwritable_.remove(pages);
    }
    use(mapping_ + bytesOn(pages).begin, bytesOn(pages));
  });
  unreadable_.forEachPart(all, [&](Interval pages) {
    reachAside(pages, bytesOn(pages), overwrites, use, beforeReplacing);
  });
}

void PageGuard::reachAside(Interval pages, Interval bytes, bool overwrites, Use use,
                           FunctionRef<void()> beforeReplacing) {
  std::byte* home = addressOf(pages.begin);
  const std::size_t length = pages.size() * pageSize();
  const std::size_t offset = bytes.begin - pages.begin * pageSize();
  splits_.insert({pages.begin, pages.end});
  if (std::byte* moved = moveAway(home, length)) {
    try {
      require(mprotect(moved, length, kReadAndWrite) == 0);
      use(moved + offset, bytes);
    } catch (...) {
      moveHome(moved, home, length);
      throw;
    }
    moveHome(moved, home, length);
  } else {  // New pages do as well, but take time to clear.
    const auto unmap = [length](std::byte* mapping) { munmap(mapping, length); };
    std::unique_ptr<std::byte, decltype(unmap)> fresh(mapLike(home, length), unmap);
    const auto keep = [&](Interval part) {
      if (!part.empty()) copyClosed(fresh.get() + part.begin, home + part.begin, part.size());
    };
    keep({0, overwrites ? offset : length});
    if (overwrites) keep({offset + bytes.size(), length});
    use(fresh.get() + offset, bytes);
    beforeReplacing();
    moveHome(fresh.release(), home, length);
  }
  splits_.erase(splits_.upper_bound(pages.begin), splits_.lower_bound(pages.end));
}

}  // namespace skepu::detail
