#include "device/observe/observer.hpp"

#include <pthread.h>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <mutex>
#include <utility>

#include "device/observe/activity.hpp"
#include "device/observe/nvtx.hpp"
#include "device/observe/profile.hpp"
#include "device/observe/timeline.hpp"
#include "device/observe/trace.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

/// The parent reports all that happened before the fork, and one of its other threads may have held
/// a lock at that moment. So a child touches none of the records.
void leaveToParent() {
  Observers::active = 0;
  trace().disown();
}

/// With several ranks, "run.json" becomes "run.rank0.json" and so on.
std::string ownTraceFile(std::filesystem::path path) {
  if (rankInfo().ranks == 1 || isWrittenInPlace(path)) return path;
  return path.replace_extension(concat(".rank", rankInfo().rank, path.extension().string()));
}

unsigned decide() {
  isCollective();  // Which joins the job, if there is one.
  const Environment& settings = environment();
  if (!settings.traceFile.empty()) trace().open(ownTraceFile(settings.traceFile));
  const unsigned observers = (settings.profile && rankInfo().rank == 0 ? Observers::kProfile : 0) |
                             (settings.traceFile.empty() ? 0 : Observers::kTrace) |
                             (hasNvtxTool() ? Observers::kNvtx : 0);
  if (observers != 0) pthread_atfork(nullptr, nullptr, leaveToParent);
  return observers;
}

/// This runs after all `atexit` handlers and static destructors, so it sees their calls too.
[[gnu::destructor(101)]] void report() noexcept {
  if (!isRecording()) return;
  stopTimingDevices();
  try {
    if (Observers::any(Observers::kTrace)) trace().close();
    if (isProfiling()) std::fputs(profile().text().c_str(), stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skepu: the report on this run is incomplete: %s\n", error.what());
  }
  Observers::active = 0;
}

}  // namespace

bool startObserving() {
  if ((Observers::active.load() & Observers::kUndecided) != 0) {
    static const Immortal<std::mutex> deciding;
    const std::lock_guard lock(*deciding);
    if (Observers::any(Observers::kUndecided)) {
      Observers::active |= decide();
      Observers::active &= ~Observers::kUndecided;
    }
  }
  return Observers::any(~Observers::kForcedSplit);
}

void stopTimingDevices() noexcept {
  if (isRecording()) Timeline::stopAll();
}

ObservedSpan::ObservedSpan(std::string name) {
  if (startObserving() && !Activity::isInSpan()) activity_ = Activity::beginSpan(std::move(name));
}

ObservedSpan::~ObservedSpan() {
  if (activity_) activity_->end();
}

void recordKernels(Device& device, FunctionRef<void()> work) {
  Activity* activity = Activity::current();
  if (activity == nullptr || Activity::isInSpan()) return work();
  activity->noteDevice(device);
  Timeline::of(device, QueueKind::Main).time({activity->shared_from_this(), std::nullopt, 0}, work);
}

void recordCopy(Device& device, QueueKind kind, Route route, std::size_t bytes,
                FunctionRef<void()> work) {
  Activity* current = Activity::current();
  const auto activity = current != nullptr ? current->shared_from_this() : Activity::hostAccess();
  const Nanoseconds began = hostTime();
  Activity::isInSpan() ? work() : Timeline::of(device, kind).time({activity, route, bytes}, work);
  activity->addCopy(route, bytes, hostTime() - began);
}

}  // namespace skepu::detail
