// Activity: the unit of work that the profile, the trace and NVTX report.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "device/device.hpp"
#include "device/observe/totals.hpp"
#include "skepu/runtime/backend.hpp"

namespace skepu::detail {

/// What time and transfers are credited to: one skeleton call, one ObservedSpan, or one transfer
/// outside both.
///
/// A call's kernels may outlast it, so each holds the activity until its events are read. The last
/// owner's release enters it in the profile.
class Activity : public std::enable_shared_from_this<Activity> {
 public:
  enum class Kind { Call, Span, HostAccess };

  // These two become the thread's current activity, until `end`.
  static std::shared_ptr<Activity> beginCall(std::string name, Backend::Type type,
                                             std::uint64_t touchedBytes);
  static std::shared_ptr<Activity> beginSpan(std::string name);
  static std::shared_ptr<Activity> hostAccess();

  /// The innermost one on this thread, or null.
  static Activity* current();
  static bool isInSpan();

  Activity(Kind kind, std::string name) : kind_(kind), name_(std::move(name)) {}
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  const std::string& name() const { return name_; }

  // For the activity's own thread.

  Backend::Type type() const { return type_; }
  bool hasUploaded() const { return totals_.up != 0; }
  /// Takes back the choice of devices, unless an earlier stage of the call has used them.
  void fallBackTo(Backend::Type type);
  void noteDevice(const Device& device);
  void noteFailure() { hasFailed_ = true; }
  /// `held` is how long the transfer kept the calling thread.
  void addCopy(Route route, std::size_t bytes, Nanoseconds held);
  void end() noexcept;

  // For whichever thread reads the events.

  void addKernelTime(const Device& device, Nanoseconds time) {
    kernelTimes_.at(device.index()) += time;
  }
  void addCopyTime(Nanoseconds time) { copyTime_ += time; }

 private:
  void begin();
  std::string backend() const;
  Nanoseconds time() const;

  Kind kind_;
  std::string name_;
  Activity* outer_ = nullptr;
  Backend::Type type_ = Backend::Type::Auto;
  std::uint64_t devices_ = 0;
  bool hasFailed_ = false;
  Nanoseconds began_ = 0, ended_ = 0;
  Nanoseconds notComputing_ = 0;  // Of that: in transfers and in spans.
  Totals totals_;
  std::array<std::atomic<Nanoseconds>, kMaxDevices> kernelTimes_{};
  std::atomic<Nanoseconds> copyTime_ = 0;
};

}  // namespace skepu::detail
