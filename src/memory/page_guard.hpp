// Page protection for a container's host storage.
#pragma once

#include <cstddef>
#include <set>

#include "memory/interval_set.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

std::size_t pageSize();

/// Keeps track of which pages of one anonymous mapping the program cannot read or write, and lets
/// the library reach those pages all the same. Pages count from the start of the mapping. It is not
/// thread-safe, but other threads may touch the pages at any time.
class PageGuard {
 public:
  PageGuard(std::byte* mapping, std::size_t pages);

  /// `unwritable` must include `unreadable`. Only the pages that change take a system call. If the
  /// system refuses one, this closes all pages and throws std::bad_alloc.
  void protect(const IntervalSet& unreadable, const IntervalSet& unwritable);
  /// Protects every page. That is always safe: the next access faults, and reopens its page.
  void closeAll() noexcept;

  bool isReadable(Interval pages) const { return !unreadable_.meets(pages); }
  bool isWritable(Interval pages) const { return !unwritable_.meets(pages); }
  /// Whether the pages fall into so many runs that more could exhaust the system's mappings.
  bool isFragmented() const;
  /// Whether any page is protected, or has ever been moved.
  bool wasUsed() const { return !unwritable_.empty() || !splits_.empty(); }

  /// Gets the address at which the library finds some bytes of the mapping, and which those are.
  using Use = FunctionRef<void(std::byte* address, Interval bytes)>;

  /// Has `use` read `bytes`, or overwrite them, in one piece or several. Closed pages stay closed,
  /// so no other thread sees half of what is written. `beforeReplacing` is called if they have to
  /// be replaced by new pages.
  void reach(Interval bytes, bool overwrites, Use use, FunctionRef<void()> beforeReplacing);

 private:
  std::byte* addressOf(std::size_t page) const { return mapping_ + page * pageSize(); }
  void set(Interval pages, int protection) const;
  void reachAside(Interval pages, Interval bytes, bool overwrites, Use use,
                  FunctionRef<void()> beforeReplacing);

  std::byte* mapping_;
  std::size_t pages_;
  IntervalSet unreadable_, unwritable_;
  std::set<std::size_t> splits_;  // Where an mremap may have split the mapping for good.
};

}  // namespace skepu::detail
