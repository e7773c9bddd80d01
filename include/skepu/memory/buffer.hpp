// Buffer: the untyped storage of a container, kept coherent between the host, devices and ranks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// What the host may do with some elements right now, without a transfer or a lock.
enum class HostAccess : std::uint8_t {
  None,
  Read,   ///< The host's copy is current.
  Write,  ///< It is the only current one.
};

/// Element access moves data in blocks of 2^blockShift elements, about 64 KiB.
constexpr unsigned blockShift(std::size_t elementSize) {
  unsigned shift = 0;
  while (elementSize <= (std::size_t{32} << 10 >> shift)) ++shift;
  return shift;
}

/// The part of a buffer's state that inline code reads without a lock. The fields that change are
/// accessed through the atomic built-ins, which cost nothing to compile, unlike <atomic>.
struct BufferHeader {
  void* host = nullptr;
  std::size_t size = 0;
  const void* wrapped = nullptr;        ///< The program's own array, on the host or on a device.
  std::uint8_t wholeAccess = 0;         ///< The HostAccess to all elements.
  bool mirrorsDevice = false;           ///< Whether each use must reread `wrapped` on its device.
  bool sharedOut = false;               ///< Whether some rank lacks some element.
  std::uint8_t* blockAccess = nullptr;  ///< Null, or a HostAccess for each block.
  /// `host` while the user may keep a pointer to read all elements, or to write them; else null.
  void *exposedToRead = nullptr, *exposedToWrite = nullptr;

  bool isSharedOut() const { return __atomic_load_n(&sharedOut, __ATOMIC_RELAXED); }

  bool allows(HostAccess access) const {
    return __atomic_load_n(&wholeAccess, __ATOMIC_ACQUIRE) >= static_cast<std::uint8_t>(access);
  }

  /// The memory through which another buffer may share these elements; null if there is none yet.
  const void* programsMemory() const {
    return wrapped != nullptr ? wrapped : __atomic_load_n(&host, __ATOMIC_RELAXED);
  }

  bool mirrorsDeviceMemory() const { return __atomic_load_n(&mirrorsDevice, __ATOMIC_RELAXED); }

  /// Every `m(i, j)` calls this, and after any atomic load GCC reads all else again. On x86 a
  /// volatile load is atomic too, and what is read through its result cannot come before it.
  void* exposedHost(HostAccess access) const {
    void* const& pointer = access == HostAccess::Write ? exposedToWrite : exposedToRead;
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
    return static_cast<void* const volatile&>(pointer);
#else
    return __atomic_load_n(&pointer, __ATOMIC_ACQUIRE);
#endif
  }

  bool exposesBlock(std::size_t block, HostAccess access) const {
    const std::uint8_t* blocks = __atomic_load_n(&blockAccess, __ATOMIC_ACQUIRE);
    return blocks != nullptr &&
           __atomic_load_n(blocks + block, __ATOMIC_ACQUIRE) >= static_cast<std::uint8_t>(access);
  }
};

/// An untyped array with copies on the host and on devices. It knows which intervals are current in
/// each copy, and transfers only the missing ones. Storage is allocated where it is first needed.
///
/// The `const` members change no element, and may be called from several threads at once.
class Buffer {
 public:
  Buffer() = default;
  /// `size` copies of the element at `value`.
  Buffer(std::size_t size, std::size_t elementSize, const void* value);
  /// Uses `host` as its host storage. If `release` is null the caller keeps it.
  Buffer(std::size_t size, std::size_t elementSize, void* host, void (*release)(void*));
  /// Zero bytes, which take no memory until they are used.
  static Buffer zeroed(std::size_t size, std::size_t elementSize);
  /// `size` elements that the caller overwrites on the host before anything reads them.
  static Buffer uninitialised(std::size_t size, std::size_t elementSize);
  /// `size` elements that have no values and no storage, until a call or a copy writes them.
  static Buffer withoutValues(std::size_t size, std::size_t elementSize);
  /// Uses `memory`, which the caller keeps, as its storage on `devices()[device]`.
  static Buffer overDeviceMemory(std::size_t size, std::size_t elementSize, std::size_t alignment,
                                 void* memory, std::size_t device);

  /// Copies each interval on the host or device where it is current, so nothing crosses the bus.
  Buffer(const Buffer& other);
  Buffer& operator=(const Buffer& other);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(static_cast<Buffer&&>(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (header_ != &empty_) destroy();
  }

  void swap(Buffer& other) noexcept {
    BufferHeader* mine = header_;
    header_ = other.header_;
    other.header_ = mine;
  }

  /// Takes the elements of `values` without transferring them; `values` may then only be destroyed.
  /// If the sizes are equal, the program's pointers into this buffer's host storage stay valid.
  void assignKeepingPointers(Buffer& values);

  std::size_t size() const { return header_->size; }

  /// The host storage, with `access` to every element, for the library's own use before the next
  /// call. Throws Error if this rank lacks some.
  void* onHost(HostAccess access) const {
    if (!header_->allows(access)) [[unlikely]] {
      openWhole(access, false);
    }
    return header_->host;
  }

  /// As `onHost`, but first gathers the elements on every rank if need be, which is collective.
  void* gathered(HostAccess access) const {
    gatherIfNeeded();
    return onHost(access);
  }

  // As `onHost` and `gathered`, but for a pointer that the program may keep: it shows the current
  // values for as long as the storage lives.

  void* exposed(HostAccess access) const {
    if (void* host = header_->exposedHost(access)) [[likely]] {
      return host;
    }
    if (size() != 0) openWhole(access, true);
    return header_->host;
  }

  void* gatheredAndExposed(HostAccess access) const {
    gatherIfNeeded();
    // Indexing would leave the pages read-only, and this pointer may go to a system call.
    if (header_->mirrorsDeviceMemory()) onHost(access);
    return exposed(access);
  }

  /// Fetches only the block round the element `index`.
  template <std::size_t ElementSize>
  void* exposed(std::size_t index, HostAccess access) const {
    constexpr unsigned kShift = blockShift(ElementSize);
    if (void* host = header_->exposedHost(access)) [[likely]] {
      return host;
    }
    return exposedBlock(index, index >> kShift, access);
  }

  /// All the elements on `devices()[device]`, gathered from other ranks as by `gathered`. They stay
  /// there until the buffer's next other use. `writes` invalidates every other copy.
  void* onDevice(std::size_t device, bool writes) const;

  /// Overwrites every element with the one at `value`, which is none of them, and fetches nothing.
  void fill(const void* value);
  /// Keeps the leading elements, and sets any new ones to the one at `value`.
  void resize(std::size_t size, std::size_t elementSize, const void* value);

  /// Declares the host's copy the only current one on this rank, and fetches nothing.
  void preferHost();
  /// As `preferHost`, but first downloads what it can, unless the buffer wraps a host array for
  /// which `setFlushesAfterCalls` is off.
  void keepOnlyHost();
  /// Frees the device copies, after saving what only they have.
  void releaseDevices() const;

  /// Whether an array that the buffer wraps is brought up to date by every call.
  void setFlushesAfterCalls(bool flushes);
  /// A number that differs, but for a chance of 2^-64, if the program has written other values
  /// through a pointer since the last time. It may have to read all the elements.
  std::uint64_t fingerprint() const;

  /// Whether its storage on the host, or on a device, is an array that the program keeps.
  bool isBorrowed() const;

  // If `isCollective()`, all ranks call these, and rank 0 alone gets the host's elements.
  void readOnFirstRank(const char* what, FunctionRef<void(const void*)> read) const;
  /// Every rank then has what `write` has stored.
  void overwriteOnFirstRank(const char* what, FunctionRef<void(void*)> write);

  // These two do nothing unless `isCollective()`, and then all ranks call them.
  void gatherToFirstRank() const;
  /// Declares rank 0's elements the only current ones.
  void preferFirstRank();

  /// The state that the execution layer works on. It is a BufferState unless the size is 0.
  BufferHeader* header() const { return header_; }

 private:
  void gatherIfNeeded() const {
    if (header_->isSharedOut() || header_->mirrorsDeviceMemory()) [[unlikely]] {
      gatherToEveryRank();
    }
  }

  [[gnu::cold]] void gatherToEveryRank() const;
  [[gnu::cold]] void openWhole(HostAccess access, bool exposes) const;
  // It fills a cache, and changes no value that the caller can see. So a loop need not read all
  // else again after it, and an element that is never used need not be fetched.
#ifndef __clang__  // It would take this to mean that nothing is thrown.
  [[gnu::pure]]
#endif
  void*
  exposedBlock(std::size_t index, std::size_t block, HostAccess access) const;
  /// As `preferHost`, before every rank overwrites all the elements.
  void prepareToOverwrite();
  void destroy() noexcept;

  static BufferHeader empty_;
  BufferHeader* header_ = &empty_;
};

}  // namespace skepu::detail
