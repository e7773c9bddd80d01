#include "device/cuda/workspaces.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "device/cuda/current_device.hpp"
#include "device/mailbox.hpp"
#include "runtime/printf.hpp"
#include "runtime/text.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/violation.hpp"

namespace skepu::detail {

/// A GPU's Workspace. Its buffers grow on demand, and are kept for later calls.
class WorkspacePool::Entry final : public Workspace {
 public:
  explicit Entry(WorkspacePool& pool) : pool_(pool), memory_(pool.memory_) {
    architecture = pool.architecture_;
  }

  void* stream() const override { return memory_.stream(); }

  void* scratch(std::size_t bytes) override {
    grow(scratch_, bytes);
    return scratch_.memory;
  }

  void* allocate(std::size_t bytes) override {
    if (void* memory = memory_.allocate(bytes)) return memory;
    throw OutOfDeviceMemory(
        concat("skepu: GPU ", memory_.ordinal(), " has no free memory for ", byteSize(bytes),
               " of partial results. Free device copies with flush(FlushMode::Dealloc), or use "
               "a host back end."),
        memory_.ordinal());
  }

  void deallocate(void* memory) noexcept override { memory_.deallocate(memory); }

  unsigned* counters(std::size_t count) override {
    if (grow(counters_, count * sizeof(unsigned))) clear(counters_);
    return static_cast<unsigned*>(counters_.memory);
  }

  Mailbox openMailbox(std::size_t words) override {
    const std::size_t bytes = words * sizeof(std::uint64_t);
    if (mail_.size < bytes || ticket_ == UINT32_MAX) renewMail(std::max(bytes, mail_.size));
    return {static_cast<std::uint64_t*>(mail_.memory), ++ticket_};
  }

  Mailbox openBoard(std::size_t words) override {
    if (grow(board_, words * sizeof(std::uint64_t)) || boardTicket_ == UINT32_MAX) {
      boardTicket_ = UINT32_MAX;  // Until it has been cleared.
      clear(board_);
      boardTicket_ = 0;
    }
    return {static_cast<std::uint64_t*>(board_.memory), ++boardTicket_};
  }

  void receive(Mailbox mailbox, void* value, std::size_t bytes) override {
    if (kernelsMayPrint()) {  // CUDA writes out their text only when the host waits for it.
      const CurrentDevice current(memory_.ordinal());
      CudaSafeCall(cudaStreamSynchronize(memory_.stream()));
    }
    if (!watchForMail(mailbox, bytes)) awaitMail(mailbox, bytes);
    readMail(mailbox, value, bytes);
  }

  ViolationRecord* violationRecord() override {
    if (grow(violations_, sizeof(ViolationRecord))) clear(violations_);
    hasUnreadChecks_ = true;
    return static_cast<ViolationRecord*>(violations_.memory);
  }

  bool takeViolation(Violation& violation) override {
    const CurrentDevice current(memory_.ordinal());
    ViolationRecord record;
    CudaSafeCall(cudaMemcpyAsync(&record, violationRecord(), sizeof(record), cudaMemcpyDeviceToHost,
                                 memory_.stream()));
    CudaSafeCall(cudaStreamSynchronize(memory_.stream()));
    violation = record.violation;
    hasUnreadChecks_ = false;
    if (record.claim != 0) discardChecks();
    return record.claim != 0;
  }

  void release() noexcept override {
    if (std::exchange(hasUnreadChecks_, false)) discardChecks();
    Entry* other = pool_.atHand_.exchange(this);
    if (other == nullptr) return;
    const std::lock_guard lock(pool_.mutex_);
    pool_.free_.push_back(other);  // `take` has reserved the capacity.
  }

 private:
  struct Allocation {
    void* memory = nullptr;
    std::size_t size = 0;
  };

  /// Whether it had to allocate.
  bool grow(Allocation& allocation, std::size_t bytes) {
    if (allocation.size >= bytes) return false;
    memory_.deallocate(std::exchange(allocation, {}).memory);
    const std::size_t size = std::max<std::size_t>(ceilPowerOfTwo(bytes), 4096);
    allocation = {allocate(size), size};
    return true;
  }

  /// Makes the next use reallocate and clear both buffers. A thread that exited on a failed check
  /// never updated the counters, so they may not be zero.
  void discardChecks() noexcept { violations_.size = counters_.size = 0; }

  void clear(const Allocation& allocation) {
    CudaSafeCall(cudaMemsetAsync(allocation.memory, 0, allocation.size, memory_.stream()));
  }

  void renewMail(std::size_t bytes) {
    const CurrentDevice current(memory_.ordinal());
    if (mail_.memory != nullptr) {
      CudaSafeCall(cudaStreamSynchronize(memory_.stream()));
      CudaSafeCall(cudaFreeHost(std::exchange(mail_, {}).memory));
    }
    const std::size_t size = std::max<std::size_t>(ceilPowerOfTwo(bytes), 4096);
    // With unified addressing, which every supported GPU has, kernels use the host's pointer.
    CudaSafeCall(cudaHostAlloc(&mail_.memory, size, cudaHostAllocMapped));
    std::memset(mail_.memory, 0, size);
    mail_.size = size;
    ticket_ = 0;
  }

  void awaitMail(const Mailbox& mailbox, std::size_t bytes) const {
    const CurrentDevice current(memory_.ordinal());
    CudaSafeCall(cudaStreamSynchronize(memory_.stream()));
    if (hasMail(mailbox, bytes)) return;
    throw DeviceError(
        "skepu: a fold's kernel ended without a result. Check that the user function returns on "
        "every path, and that it calls only functions marked SKEPU_FUNCTION.",
        cudaErrorIllegalState, memory_.ordinal());
  }

  WorkspacePool& pool_;
  MemoryPool& memory_;
  Allocation scratch_, counters_, board_, violations_, mail_;
  std::uint32_t ticket_ = 0, boardTicket_ = 0;
  bool hasUnreadChecks_ = false;
};

WorkspacePool::WorkspacePool(MemoryPool& memory, int architecture)
    : memory_(memory), architecture_(architecture) {}

WorkspacePool::~WorkspacePool() = default;

Workspace* WorkspacePool::take() {
  if (Entry* entry = atHand_.exchange(nullptr)) return entry;
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    free_.reserve(all_.size() + 1);
    return all_.emplace_back(std::make_unique<Entry>(*this)).get();
  }
  Entry* entry = free_.back();
  free_.pop_back();
  return entry;
}

}  // namespace skepu::detail
