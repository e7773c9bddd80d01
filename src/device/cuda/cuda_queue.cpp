#include "device/cuda/cuda_queue.hpp"

#include "device/cuda/current_device.hpp"
#include "device/device.hpp"
#include "device/faults/failure.hpp"

namespace skepu::detail {

CudaEvent::CudaEvent(int ordinal, bool isTimed) : ordinal_(ordinal) {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(
      cudaEventCreateWithFlags(&event_, isTimed ? cudaEventDefault : cudaEventDisableTiming));
}

CudaEvent::~CudaEvent() {
  if (devicesAreLost()) return;
  try {
    const CurrentDevice current(ordinal_);
    CudaCleanupCall(cudaEventDestroy(event_));
  } catch (const std::exception&) {
    // The check has logged it, and the event goes with the context.
  }
}

void CudaEvent::wait() {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaEventSynchronize(event_));
}

bool CudaEvent::hasPassed() {
  const CurrentDevice current(ordinal_);
  // A fault is left for the next wait to report.
  return CudaTryCall(cudaEventQuery(event_)) == cudaSuccess;
}

double CudaEvent::millisecondsSince(const Event& earlier) const {
  const CurrentDevice current(ordinal_);
  float time = 0;
  CudaSafeCall(cudaEventElapsedTime(&time, static_cast<const CudaEvent&>(earlier).event_, event_));
  return time;
}

CudaQueue::CudaQueue(int ordinal) : ordinal_(ordinal) {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
}

void CudaQueue::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
}

void CudaQueue::copyBetween(const Device& target, std::byte* to, const Device& source,
                            const std::byte* from, std::size_t bytes) {
  const CurrentDevice current(ordinal_);
  // A plain copy can fail on the memory of another GPU's pool.
  CudaSafeCall(
      cudaMemcpyPeerAsync(to, target.info().ordinal, from, source.info().ordinal, bytes, stream_));
}

void CudaQueue::fill(std::byte* to, std::byte value, std::size_t bytes) {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaMemsetAsync(to, static_cast<int>(value), bytes, stream_));
}

void CudaQueue::record(Event& event) {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaEventRecord(static_cast<CudaEvent&>(event).handle(), stream_));
}

void CudaQueue::await(const Event& event) {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaStreamWaitEvent(stream_, static_cast<const CudaEvent&>(event).handle()));
}

void CudaQueue::wait() {
  const CurrentDevice current(ordinal_);
  CudaSafeCall(cudaStreamSynchronize(stream_));
}

}  // namespace skepu::detail
