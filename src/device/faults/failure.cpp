#include "device/faults/failure.hpp"

#include <atomic>
#include <memory>
#include <utility>

#include "device/faults/record.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/devices.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

constinit thread_local const Occasion* outermost = nullptr;

/// The first sticky fault, which is kept for good.
struct Loss {
  std::string story;
  ErrorInfo info;
};
constinit std::atomic<const Loss*> loss = nullptr;
constinit bool isForkedFromOwner = false;

void noteLoss(const std::string& story, const ErrorInfo& info) {
  auto first = std::make_unique<const Loss>(Loss{story, info});
  const Loss* none = nullptr;
  // NOLINTNEXTLINE(bugprone-unused-return-value): `loss` has it.
  if (loss.compare_exchange_strong(none, first.get())) static_cast<void>(first.release());
}

std::string listOf(const std::vector<std::string>& calls) {
  if (calls.empty()) return " No skeleton call was in flight.";
  std::string text = " In flight:";
  for (const std::string& call : calls)
    text += concat(' ', call, &call == &calls.back() ? '.' : ',');
  return text;
}

}  // namespace

Occasion::Occasion(const char* text, const CallName* call) : text_(text), call_(call) {
  if (outermost == nullptr) outermost = this;
}

Occasion::~Occasion() {
  if (outermost == this) outermost = nullptr;
}

std::string Occasion::describe() {
  if (outermost == nullptr) return {};
  return outermost->call_ != nullptr ? "a call of " + outermost->call_->text() : outermost->text_;
}

void throwFailure(DeviceFailure failure) {
  ErrorInfo& info = failure.facts;
  const std::string occasion = Occasion::describe();
  std::string story = concat(failure.headline, occasion.empty() ? "" : ", during ", occasion, '.');
  if (!occasion.empty()) {
    info.detectedIn = occasion + (info.detectedIn.empty() ? "" : ", by " + info.detectedIn);
  }
  if (isStickyCode(info.code)) {
    info.callsInFlight = callsInFlight();
    story += listOf(info.callsInFlight);
  }
  info = recordFault(std::move(info));
  if (failure.endsDevices) noteLoss(story, info);

  const std::string text =
      concat(story, ' ', failure.advice, failure.advice.empty() ? "" : " ", info.nextStep);
  log(LogLevel::Error, text);
  if (info.code == OutOfDeviceMemory::kCode) throw OutOfDeviceMemory(text, std::move(info));
  throw DeviceError(text, std::move(info));
}

bool devicesAreLost() noexcept {
  return isForkedFromOwner || loss.load(std::memory_order_relaxed) != nullptr;
}

void leaveDevicesToParent() noexcept { isForkedFromOwner = true; }

bool devicesBelongToParent() noexcept { return isForkedFromOwner; }

void throwSinceDevicesAreLost(const std::string& what, std::string_view fix) {
  if (isForkedFromOwner) throw BackendError(concat(what, ", but ", kWhyNoDeviceInChild, ". ", fix));
  const Loss& first = *loss;
  throw DeviceError(concat(what, ", and the devices are unusable until the process restarts. ", fix,
                           " The fault: ", first.story),
                    first.info);
}

void collectLastFault() noexcept {
  if (devicesAreLost()) return;
  try {
    const Occasion occasion("the wait at exit for calls that the program never waited for");
    wait();
  } catch (const std::exception&) {
    // It has been logged, and there is nobody left to catch it.
  }
}

}  // namespace skepu::detail
