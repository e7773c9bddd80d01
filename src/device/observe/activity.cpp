#include "device/observe/activity.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <utility>

#include "device/observe/nvtx.hpp"
#include "device/observe/observer.hpp"
#include "device/observe/profile.hpp"
#include "device/observe/trace.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constinit thread_local Activity* innermost = nullptr;

const std::string& nameOf(Backend::Type type) {
  // Cached, since constructing a string stream takes longer than a small call.
  using Names = std::array<std::string, static_cast<std::size_t>(Backend::Type::Hybrid) + 1>;
  static const Immortal<Names> names([] {
    Names all;
    for (std::size_t i = 0; i < all.size(); ++i) all.at(i) = concat(static_cast<Backend::Type>(i));
    return all;
  }());
  return names->at(static_cast<std::size_t>(type));
}

}  // namespace

std::shared_ptr<Activity> Activity::beginCall(std::string name, Backend::Type type,
                                              std::uint64_t touchedBytes) {
  auto call = std::make_shared<Activity>(Kind::Call, std::move(name));
  call->type_ = type;
  call->totals_.touched = touchedBytes;
  call->begin();
  return call;
}

std::shared_ptr<Activity> Activity::beginSpan(std::string name) {
  auto span = std::make_shared<Activity>(Kind::Span, std::move(name));
  span->begin();
  return span;
}

std::shared_ptr<Activity> Activity::hostAccess() {
  return std::make_shared<Activity>(Kind::HostAccess, "host access");
}

Activity* Activity::current() { return innermost; }

// Nothing begins inside a span, so a span is always the innermost.
bool Activity::isInSpan() { return innermost != nullptr && innermost->kind_ == Kind::Span; }

void Activity::begin() {
  outer_ = std::exchange(innermost, this);
  totals_.calls = 1;
  if (Observers::any(Observers::kNvtx)) pushNvtxRange(name_);
  began_ = hostTime();
}

void Activity::end() noexcept {
  ended_ = hostTime();
  innermost = outer_;
  if (outer_ != nullptr && kind_ == Kind::Span) outer_->notComputing_ += ended_ - began_;
  if (Observers::any(Observers::kNvtx)) popNvtxRange();
  if (!Observers::any(Observers::kTrace)) return;
  try {
    trace().addOnThread({name_, "call", began_, ended_, "back end", backend(), totals_.touched});
  } catch (const std::exception&) {
    // With no memory for its slice, the call still has its result.
  }
}

Activity::~Activity() {
  if (!isProfiling()) return;
  totals_.time = time();
  totals_.copyTime = copyTime_;
  if (hasFailed_) totals_.touched = 0;  // How far it came is unknown.
  try {
    profile().add(name_, backend(), totals_);
  } catch (const std::exception&) {
    // As above.
  }
}

void Activity::fallBackTo(Backend::Type type) {
  if (devices_ == 0) type_ = type;
}

void Activity::noteDevice(const Device& device) { devices_ |= device.bit(); }

void Activity::addCopy(Route route, std::size_t bytes, Nanoseconds held) {
  (route == Route::ToDevice ? totals_.up
   : route == Route::ToHost ? totals_.down
                            : totals_.between) += bytes;
  notComputing_ += held;
}

std::string Activity::backend() const {
  if (kind_ != Kind::Call) return "-";
  std::string text = nameOf(type_);
  if (const int count = std::popcount(devices_); count > 1) text += " x" + std::to_string(count);
  const bool usesDevices = type_ == Backend::Type::CUDA || type_ == Backend::Type::Hybrid;
  if (usesDevices && environment().emulatedDevices > 0) text += ", emulated";
  if (hasFailed_) text += ", failed";
  return text;
}

Nanoseconds Activity::time() const {
  if (kind_ != Kind::Call) return ended_ - began_;
  // The host and the devices work at the same time, so the slowest counts.
  Nanoseconds longest = type_ == Backend::Type::CUDA ? 0 : ended_ - began_ - notComputing_;
  for (const auto& kernels : kernelTimes_) longest = std::max(longest, kernels.load());
  return longest;
}

}  // namespace skepu::detail
