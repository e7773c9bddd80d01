// The switch for the profile, the trace and NVTX ranges, and what the runtime reports to them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "device/device.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

class Activity;

/// A bit for each thing that watches this process.
struct Observers {
  static constexpr unsigned kUndecided = 1, kProfile = 2, kTrace = 4, kNvtx = 8;
  static constexpr unsigned kForcedSplit = 16;  ///< A test has dictated how calls are partitioned.
  static inline constinit std::atomic<unsigned> active = kUndecided;

  static bool any(unsigned bits) { return (active.load(std::memory_order_relaxed) & bits) != 0; }
};

/// False once it is known that nobody watches. That is all that a call asks while they are off.
inline bool mayBeObserved() { return Observers::active.load(std::memory_order_relaxed) != 0; }
inline bool isProfiling() { return Observers::any(Observers::kProfile); }
inline bool isRecording() { return Observers::any(Observers::kProfile | Observers::kTrace); }

/// Decides who watches, if that is still open, and says whether anyone does. Throws IoError if the
/// trace cannot be written, and BackendError for a bad environment variable.
bool startObserving();

/// Waits for the devices' timed work and reads its events. Later work is counted but not timed.
void stopTimingDevices() noexcept;

/// Makes all that this thread does while it lives one row of the profile, one slice of the trace
/// and one NVTX range. The kernels and copies inside it get no events, so they run as they would
/// unobserved, and no data counts as going back and forth. May throw as `startObserving` does.
class ObservedSpan {
 public:
  explicit ObservedSpan(std::string name);
  ObservedSpan(const ObservedSpan&) = delete;
  ObservedSpan& operator=(const ObservedSpan&) = delete;
  ~ObservedSpan();

 private:
  std::shared_ptr<Activity> activity_;
};

// Each of these runs `work`, and credits what it queues to the thread's activity. For use while
// `isRecording()`.

void recordKernels(Device& device, FunctionRef<void()> work);
void recordCopy(Device& device, QueueKind kind, Route route, std::size_t bytes,
                FunctionRef<void()> work);

/// Runs `work`, which queues a transfer of `bytes` on a queue of `device`.
template <class Work>
void observeCopy(Device& device, QueueKind kind, Route route, std::size_t bytes, const Work& work) {
  if (isRecording()) [[unlikely]] {
    return recordCopy(device, kind, route, bytes, work);
  }
  work();
}

}  // namespace skepu::detail
