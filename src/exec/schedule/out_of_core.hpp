// OutOfCorePipeline: computes a partition whose operands do not fit on its device.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "device/pipeline.hpp"
#include "exec/call/footprint.hpp"
#include "exec/schedule/split.hpp"

namespace skepu::detail {

/// A partition of a call that passes through its device in chunks. The operands that have no device
/// slice there come from the host's storage and return to it, as if the host were computing.
class OutOfCorePipeline {
 public:
  /// `slices` has an entry for each operand, which is null if it is to pass through in chunks.
  OutOfCorePipeline(const Call& call, const Partition& partition,
                    std::span<const std::shared_ptr<DeviceSlice>> slices);
  OutOfCorePipeline(const OutOfCorePipeline&) = delete;
  OutOfCorePipeline& operator=(const OutOfCorePipeline&) = delete;
  ~OutOfCorePipeline();

  bool hasOperands() const { return !slots_.empty(); }
  /// The bytes of the shortest chunk; and the operand that needs most of them, with its byte count.
  std::size_t leastBytes() const { return bytesFor(leastIterations_); }
  std::pair<const Operand*, std::size_t> largestOperand() const;

  /// Sizes the chunks to take at most `freeBytes` >= `leastBytes()`, and allocates them, evicting
  /// as needed. False if the device does not have what they take, which is `bytes()`.
  bool allocate(std::size_t freeBytes);
  std::size_t bytes() const { return buffers_ * bytesFor(iterations_); }

  /// Once allocated: the iterations of a chunk, and the end of the one that starts at `lo`.
  std::size_t chunkIterations() const { return iterations_; }
  std::size_t chunkEnd(std::size_t lo) const;
  bool packsBands() const;

  /// Call this once the host has the operands. `origins` is the partition's, and is kept up to
  /// date.
  void start(std::span<void*> origins);
  /// Queues the chunk [lo, hi): its upload, the work that `launch` queues, and, if it `writes`, the
  /// download of its results.
  void push(std::size_t lo, std::size_t hi, bool writes, FunctionRef<void()> launch);
  /// Returns when the host has all results.
  void finish() { pipeline_->finish(); }

 private:
  /// The space in a chunk's buffer for operands with one container and one footprint.
  struct Slot {
    const Operand* operand;
    std::vector<std::size_t> users = {};  // Their positions in the call.
    bool isRead = false, isWritten = false, isPinned = false;
    std::byte* host = nullptr;
  };

  std::size_t bytesFor(const Slot& slot, std::size_t iterations) const;
  std::size_t bytesFor(std::size_t iterations) const;
  std::size_t iterationsFor(std::size_t freeBytes) const;

  Partition partition_;
  std::size_t leastIterations_;
  // The iterations that share a row. A chunk is a power of two of rows, or lies in one row.
  Grain rows_;
  std::vector<Slot> slots_;
  std::size_t iterations_ = 0;  // In a chunk.
  std::size_t buffers_ = 0;     // Of one chunk each.
  std::byte* memory_ = nullptr;
  std::span<void*> origins_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace skepu::detail
