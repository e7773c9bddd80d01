#include "device/emulated/faults.hpp"

#include <array>
#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "device/faults/failure.hpp"
#include "device/faults/record.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"

namespace skepu::detail::emulated {
namespace {

// CUDA's codes.
constexpr int kInvalidValue = 1;
constexpr int kLaunchFailure = 719;

/// The first sticky fault of any emulated device.
struct Fault {
  std::mutex mutex;
  std::size_t device = 0;
  std::exception_ptr thrown;  // Null for an injected one.
};

Fault& fault() {
  static const Immortal<Fault> instance;
  return *instance;
}

constinit std::atomic<bool> isFaulted = false;

constinit std::atomic<bool> isInjecting = false;
constinit std::atomic<Injection::Kind> injectedKind = Injection::Kind::Passing;
constinit std::atomic<std::int64_t> countdown = 0;

void setFault(std::size_t device, const std::exception_ptr& thrown) {
  const std::lock_guard lock(fault().mutex);
  if (isFaulted) return;
  fault().device = device;
  fault().thrown = thrown;
  isFaulted = true;
}

DeviceFailure failureOf(int code, std::size_t device, const std::string& description) {
  ErrorInfo facts = factsOf(code, static_cast<int>(device));
  facts.description = description;
  return {concat("emulated device ", device, " failed: ", description), facts,
          code == kLaunchFailure};
}

std::string describe(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (...) {
    return "a function threw " + describeCurrentException();
  }
}

}  // namespace

void faultWithCurrentException(std::size_t device) noexcept {
  setFault(device, std::current_exception());
}

bool hasFaulted() { return isFaulted; }

void throwAnyFault() {
  if (!isFaulted) return;
  drainDevices();  // A GPU that reports such a fault has stopped, and writes nothing more.
  const std::exception_ptr& thrown = fault().thrown;
  DeviceFailure failure =
      failureOf(kLaunchFailure, fault().device, thrown ? describe(thrown) : "an injected fault");
  if (thrown) {
    failure.advice =
        "Wrap a function that may throw, or that uses a container, in skepu::hostOnly.";
  }
  throwFailure(failure);
}

bool admit(Operation operation, std::size_t device) {
  throwAnyFault();
  if (!isInjecting) return true;
  const bool allocates = operation == Operation::Allocation;
  if (injectedKind == Injection::Kind::Full) return !allocates || countdown-- > 0;
  if (countdown-- != 0) return true;
  if (injectedKind == Injection::Kind::Sticky) {
    setFault(device, nullptr);
    throwAnyFault();
  }
  if (allocates) return false;
  constexpr std::array kNames = {"an allocation", "a pinned allocation", "an event",
                                 "a copy",        "an ordering",         "a launch",
                                 "a wait"};
  throwFailure(failureOf(
      operation == Operation::PinnedAllocation ? OutOfDeviceMemory::kCode : kInvalidValue, device,
      concat("an injected refusal of ", kNames.at(static_cast<std::size_t>(operation)))));
}

void inject(const Injection& injection) {
  injectedKind = injection.kind;
  countdown = injection.after;
  isInjecting = true;
}

bool endInjection() {
  isInjecting = false;
  return countdown < 0;
}

}  // namespace skepu::detail::emulated
