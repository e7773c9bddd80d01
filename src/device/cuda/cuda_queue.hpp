// Queues and events as CUDA's streams and events.
#pragma once

#include "device/queue.hpp"
#include "skepu/device/cuda_check.hpp"

namespace skepu::detail {

/// An Event that owns a `cudaEvent_t`.
class CudaEvent final : public Event {
 public:
  CudaEvent(int ordinal, bool isTimed);
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override;

  cudaEvent_t handle() const { return event_; }

  void wait() override;
  bool hasPassed() override;
  double millisecondsSince(const Event& earlier) const override;

 private:
  int ordinal_;
  cudaEvent_t event_ = nullptr;
};

/// A Queue that is a CUDA stream. The stream is never destroyed, since CUDA cannot be called safely
/// after `main`.
class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(int ordinal);
  CudaQueue(int ordinal, cudaStream_t stream) : ordinal_(ordinal), stream_(stream) {}

  cudaStream_t stream() const override { return stream_; }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void copyBetween(const Device& target, std::byte* to, const Device& source, const std::byte* from,
                   std::size_t bytes) override;
  void fill(std::byte* to, std::byte value, std::size_t bytes) override;
  void record(Event& event) override;
  void await(const Event& event) override;
  void wait() override;

 private:
  int ordinal_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace skepu::detail
