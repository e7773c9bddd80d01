// Allocating, pinning and protecting a buffer's host memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "memory/interval_set.hpp"
#include "memory/page_guard.hpp"

namespace skepu::detail {

class BufferState;
class Device;

/// A buffer's memory on the host. It has pages of its own, so that they can be protected, unless it
/// is the program's array or one of very many tiny ones. Pages are committed only when touched, and
/// large storage uses huge pages where the system allows. It is pinned only for out-of-core calls.
class HostStorage {
 public:
  HostStorage() = default;
  HostStorage(const HostStorage&) = delete;
  HostStorage& operator=(const HostStorage&) = delete;
  ~HostStorage();

  /// Either is called at most once.
  void allocate(std::size_t bytes);
  void adopt(void* memory, void (*release)(void*));

  /// Asks for huge pages within these bytes. The unaligned ends keep small pages, so that a rank
  /// commits no memory for its neighbours' partitions. With one rank, `allocate` has already asked.
  void willUse(std::size_t offset, std::size_t bytes);

  /// Has all threads fault in the pages of bytes that are about to be overwritten. Left to the
  /// copy, several threads would meet in each huge page, and each would clear one of its own.
  void populate(std::byte* first, std::size_t bytes) const;

  /// Records that `bytes` are about to go through the out-of-core pipeline, and returns whether the
  /// storage is pinned. It is pinned from its second full pass on, since pinning costs about as
  /// much as one pass through the staging ring.
  bool pinForOutOfCore(Device& device, std::size_t bytes);
  void unpin() noexcept;

  /// Null until `allocate` or `adopt`.
  std::byte* data() const { return data_; }
  bool isLarge() const;
  /// Whether bytes that nobody has written are zero.
  bool startsZeroed() const { return isLarge(); }
  /// Whether the memory came from the program, which thus has a pointer to it.
  bool isAdopted() const { return isAdopted_; }
  /// Whether that memory also outlives the buffer.
  bool isBorrowed() const { return isAdopted_ && release_ == nullptr; }

  /// Lets the pages be protected, and has their faults go to `owner`. Does nothing if the storage
  /// has no pages of its own.
  void startGuard(BufferState& owner);
  /// Null until then.
  PageGuard* guard() const { return guard_.get(); }
  /// The guard's pages that hold these bytes of the storage, and the other way round.
  Interval pagesOf(Interval bytes) const;
  Interval bytesOn(Interval pages) const;

  /// Has `use` read or overwrite `bytes`, whatever their protection; see PageGuard::reach.
  void reach(Interval bytes, bool overwrites, PageGuard::Use use);

 private:
  void mapLarge(std::size_t bytes);
  void mapSmall(std::size_t bytes);
  /// The offset of `data_` in its page.
  std::size_t skew() const;

  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;  // From `data_` on; 0 if it is adopted.
  bool isAdopted_ = false;
  void (*release_)(void*) = nullptr;
  std::span<std::byte> mapping_;
  std::unique_ptr<PageGuard> guard_;
  Interval hugePages_;
  std::size_t outOfCoreBytes_ = 0;
  Device* pinnedBy_ = nullptr;
};

}  // namespace skepu::detail
