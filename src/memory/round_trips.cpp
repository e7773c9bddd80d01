#include "memory/round_trips.hpp"

#include <utility>

#include "device/observe/activity.hpp"

namespace skepu::detail {
namespace {

// Setting up, and one look at a result, may take a trip or two. More than that is a loop.
constexpr std::size_t kLeastTrips = 3;

}  // namespace

RoundTrips::History& RoundTrips::history() {
  if (!history_) history_ = std::make_unique<History>();
  return *history_;
}

void RoundTrips::noteTakenBack(Interval range) {
  const Activity* call = Activity::current();
  // A call on the devices writes the host's copy only when it runs out of core.
  if (Activity::isInSpan() || (call != nullptr && call->type() == Backend::Type::CUDA)) return;
  history().takenBack.add(range);
  history().writer = call != nullptr ? call->name() : "";
}

void RoundTrips::noteDownload(std::size_t bytes) {
  if (!Activity::isInSpan()) history().unreported.down += bytes;
}

void RoundTrips::noteUpload(Interval range, std::size_t elementSize) {
  if (!history_ || !history_->takenBack.meets(range)) return;
  if (!Activity::isInSpan()) {
    history_->unreported.up += history_->takenBack.count(range) * elementSize;
    history_->hasReturned = true;
  }
  history_->takenBack.remove(range);
}

void RoundTrips::endCall(FunctionRef<std::string()> container) {
  if (!history_ || !std::exchange(history_->hasReturned, false)) return;
  ++history_->unreported.count;
  if (++history_->trips < kLeastTrips) return;
  profile().addTrips(container(), history_->writer, std::exchange(history_->unreported, {}));
}

}  // namespace skepu::detail
