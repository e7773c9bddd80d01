#include "device/faults/watch.hpp"

#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <system_error>

#include "runtime/immortal.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

using nvml::library;
using nvml::Status;

constexpr std::string_view kXids = "Xid events";

/// A GPU as NVML knows it, or why it does not.
struct Connection {
  nvml::Gpu gpu = nullptr;
  Evidence failure;
};

Connection connectTo(const std::string& busId) {
  const auto failure = [](const std::string& why) {
    return Connection{nullptr, Evidence::none(why)};
  };
  if (busId.empty()) return failure("CUDA did not give the GPU's bus id");
  if (!library().whyMissing.empty()) return failure(library().whyMissing);
  // Never shut down, since a fault may be examined from a global's destructor.
  static const Status started = library().init();
  if (started != Status::Success) return failure("NVML did not start: " + nvml::reasonFor(started));
  nvml::Gpu gpu = nullptr;
  const Status found = library().gpuByBusId(busId.c_str(), &gpu);
  if (found == Status::Success) return {gpu, {}};
  Connection refused = failure(concat("NVML gave no GPU at ", busId, ": ", nvml::reasonFor(found)));
  refused.failure.addRefusal(found);
  return refused;
}

/// Monitors one GPU: holds its baseline and its Xid events. All members are thread-safe.
class Watch {
 public:
  void start(const std::string& busId) {
    const std::lock_guard lock(mutex_);
    if (connection_) return;
    connection_ = connectTo(busId);
    if (connection_->gpu == nullptr) return;
    // NVML keeps no history: only the events after this are ever seen.
    listening_ = library().makeEventSet(&events_);
    if (listening_ == Status::Success) {
      listening_ = library().registerEvents(connection_->gpu, nvml::kXidEvents, events_);
    }
    baseline_ = readHealth(connection_->gpu);
  }

  bool hasStarted() {
    const std::lock_guard lock(mutex_);
    return connection_.has_value();
  }

  Evidence examine() {
    const std::lock_guard lock(mutex_);
    if (connection_->gpu == nullptr) return connection_->failure;
    Evidence evidence;
    evidence.addHealth(readHealth(connection_->gpu), baseline_);
    // A loss that this call reports may be another GPU's, so it is only a gap.
    const Status status = listening_ == Status::Success ? collectXids() : listening_;
    if (status != Status::Success) evidence.addGap(kXids, nvml::reasonFor(status));
    for (const auto& [xid, times] : xids_) evidence.addXid(xid, times);
    return evidence;
  }

 private:
  Status collectXids() {
    constexpr int kMaxEvents = 4096;  // A failing GPU may never stop sending them.
    for (int i = 0; i < kMaxEvents; ++i) {
      nvml::EventData event;
      const Status status = library().waitForEvent(events_, &event, /*milliseconds=*/0);
      if (status == Status::Timeout) break;
      if (status != Status::Success) return status;
      if (event.type == nvml::kXidEvents) ++xids_[event.xid];
    }
    return Status::Success;
  }

  std::mutex mutex_;
  std::optional<Connection> connection_;
  std::optional<Health> baseline_;
  nvml::EventSet events_ = nullptr;
  Status listening_ = Status::NotSupported;
  std::map<nvml::Count, std::size_t> xids_;  // NVML delivers each event once.
};

Watch& watchOf(int device) {
  struct Watches {
    std::mutex mutex;
    std::map<int, Watch> byDevice;
  };
  static const Immortal<Watches> watches;
  const std::lock_guard lock(watches->mutex);
  return watches->byDevice[device];
}

}  // namespace

void watchGpu(int device, const std::string& busId, FunctionRef<void()> meanwhile) {
  library();  // Here, since a caller in a plug-in's constructor holds the loader's lock.
  const auto start = [&] { watchOf(device).start(busId); };
  std::future<void> starting;  // Its destructor joins the thread.
  try {
    starting = std::async(std::launch::async, start);
  } catch (const std::system_error&) {
    start();
  }
  meanwhile();
}

bool isWatched(int device) { return watchOf(device).hasStarted(); }

Evidence examineWatchedGpu(int device) { return watchOf(device).examine(); }

Evidence examineUnwatchedGpu(const std::string& busId) {
  const Connection connection = connectTo(busId);
  if (connection.gpu == nullptr) return connection.failure;
  Evidence evidence;
  evidence.addHealth(readHealth(connection.gpu), std::nullopt);
  const std::string reason = "there is no baseline, since the library has not used this GPU";
  evidence.addGap("the age of the counts", reason);
  evidence.addGap(kXids, reason);
  return evidence;
}

}  // namespace skepu::detail
