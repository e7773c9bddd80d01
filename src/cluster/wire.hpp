// The little that the library needs of MPI. Only mpi_wire.cpp includes <mpi.h>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace skepu::detail {

/// The MPI operations of the library. Every status is checked: MPI cannot go on after an error, so
/// an error ends the job with a message.
class Wire {
 public:
  static constexpr std::size_t kNobody = SIZE_MAX;

  virtual ~Wire() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t ranks() const = 0;
  /// Whether the program may have threads besides the one that calls MPI.
  virtual bool allowsThreads() const = 0;
  /// Whether messages may lie in device memory.
  virtual bool takesDeviceMemory() const = 0;

  /// The number of ranks on this node. Then `all` gets the `own` bytes of each, and the result is
  /// the position of this rank's.
  virtual std::size_t ranksOnNode() const = 0;
  virtual std::size_t gatherOnNode(std::span<const std::byte> own, std::byte* all) = 0;

  /// Sends and receives at once, and waits for both. Either rank may be `kNobody`, and the message
  /// may be shorter than `in`.
  virtual void trade(std::size_t to, std::span<const std::byte> out, std::size_t from,
                     std::span<std::byte> in) = 0;

  // A batch of messages of any length, which never meet those of `trade`. Between two ranks they
  // are matched in order.

  /// After this, so many messages with so many bytes in all can be started with no failure.
  virtual void reserve(std::size_t messages, std::size_t bytes) = 0;
  virtual void startSending(std::size_t to, std::span<const std::byte> out) = 0;
  virtual void startReceiving(std::size_t from, std::span<std::byte> in) = 0;
  /// Lets MPI make progress. Many networks move a long message only while its ranks are inside MPI.
  virtual void nudge() = 0;
  virtual void finish() = 0;
};

// Only a build with MPI defines the rest.

/// Whether `MPI_Init` has been called, and not yet `MPI_Finalize`.
bool isMpiRunning();
bool hasMpiEnded();
/// Whether this thread has started MPI; before that, whether it is the one that runs `main`.
bool isMpiMainThread();

/// Starts MPI unless it is running, and then ends it at exit. `onEnd` is called as MPI ends,
/// whoever ends it. `communicator` is null for all ranks, or else has `bytes`.
Wire& openWire(const void* communicator, std::size_t bytes, void (*onEnd)() noexcept);

}  // namespace skepu::detail
