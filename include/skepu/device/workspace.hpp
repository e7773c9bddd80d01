// The stream, scratch memory and result mailboxes that the kernels of a call use.
#pragma once

#include <cstddef>
#include <cstdint>

namespace skepu::detail {

struct Violation;
struct ViolationRecord;

/// Where a kernel leaves a value for the host, in mapped host memory. Each word carries 32 bits of
/// the value in its low half and `ticket` in its high half. A word arrives whole, so the host knows
/// when it has all of them, and the kernel needs no fence across the bus.
struct Mailbox {
  std::uint64_t* words;
  std::uint32_t ticket;

  static constexpr std::size_t wordsFor(std::size_t bytes) { return (bytes + 3) / 4; }
};

/// What the kernels of one call need from a GPU. A call holds its workspace alone while it queues
/// work; the next holder's kernels come later in the same stream. Memory is kept between calls.
class Workspace {
 public:
  /// The `cudaStream_t` to launch in.
  virtual void* stream() const = 0;
  /// Device memory with unspecified contents. Invalidates the pointer from an earlier request.
  virtual void* scratch(std::size_t bytes) = 0;
  /// The same for more than should be kept between calls; see DeviceTemporary.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory) noexcept = 0;
  /// Device counters that are zero, and that the kernel must leave so.
  virtual unsigned* counters(std::size_t count) = 0;
  /// A mailbox of `words` words, with a ticket that none of them holds yet.
  virtual Mailbox openMailbox(std::size_t words) = 0;
  /// The same in device memory, for what a kernel's blocks post to each other.
  virtual Mailbox openBoard(std::size_t words) = 0;
  /// Waits for a value that a kernel posts, or throws the fault that stopped the kernel.
  virtual void receive(Mailbox mailbox, void* value, std::size_t bytes) = 0;
  /// Where kernels under SKEPU_CHECKED leave a failed check, in device memory.
  virtual ViolationRecord* violationRecord() = 0;
  /// Waits for those kernels. If a check has failed, stores it in `violation`, resets the workspace
  /// and returns true.
  virtual bool takeViolation(Violation& violation) = 0;
  /// Gives the workspace back to its device.
  virtual void release() noexcept = 0;

  int architecture = 0;  ///< The GPU's: 860 for sm_86.

 protected:
  ~Workspace() = default;
};

/// Device memory for the kernels that are queued within a scope. Throws OutOfDeviceMemory.
class DeviceTemporary {
 public:
  DeviceTemporary(Workspace& workspace, std::size_t bytes)
      : workspace_(workspace), data_(bytes != 0 ? workspace.allocate(bytes) : nullptr) {}
  DeviceTemporary(const DeviceTemporary&) = delete;
  DeviceTemporary& operator=(const DeviceTemporary&) = delete;
  ~DeviceTemporary() {
    if (data_ != nullptr) workspace_.deallocate(data_);
  }

  void* data() const { return data_; }

 private:
  Workspace& workspace_;
  void* data_;
};

/// Cuts one allocation into arrays. With no `memory`, it only adds up their `bytes`.
struct Carver {
  std::byte* memory = nullptr;
  std::size_t bytes = 0;

  template <class T>
  void take(T*& array, std::size_t count) {
    constexpr std::size_t kAlignment = alignof(T) > 16 ? alignof(T) : 16;
    bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    array = memory != nullptr ? reinterpret_cast<T*>(memory + bytes) : nullptr;
    bytes += count * sizeof(T);
  }
};

/// For when a kernel has been queued: counts it in `transferStats()`, and its call as in flight.
void countLaunch() noexcept;

}  // namespace skepu::detail
