#include "exec/select/start_over.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "device/faults/failure.hpp"
#include "exec/select/selection.hpp"
#include "runtime/environment.hpp"

namespace skepu::detail {
namespace {

// `printf` is the one side effect that a function for a GPU can have with no argument to show it.
// The length of `stdout`'s buffer does not reveal it, since a terminal's is emptied after each
// line. But all output passes through the first byte of an empty buffer, so a zero there stands
// guard.

std::atomic<std::size_t> marks = 0;  // A call on another thread may renew the guard.

std::size_t markOutput() {
  flockfile(stdout);
  if (fflush_unlocked(stdout) == 0 && stdout->_IO_buf_base != nullptr) *stdout->_IO_buf_base = 0;
  const std::size_t mark = ++marks;
  funlockfile(stdout);
  return mark;
}

bool mayHavePrintedSince(std::size_t mark) {
  constexpr std::ptrdiff_t kLeastBuffer = 128;  // glibc writes past a smaller one.
  flockfile(stdout);
  const char* buffer = stdout->_IO_buf_base;  // Null until the first output.
  const bool may = buffer != nullptr &&
                   (mark != marks || *buffer != 0 || stdout->_IO_buf_end - buffer < kLeastBuffer);
  funlockfile(stdout);
  return may;
}

}  // namespace

bool mayStartOver(const Call& call) {
  // An emulated device runs host code, which may do anything.
  if (call.remedy != Remedy::StartOver || call.gpu != GpuSupport::Ready ||
      environment().emulatedDevices > 0 || call.isShared() || call.needsOldOutputs ||
      call.holdsDevicePointer || call.settings.options.isChecked || !mayUseDevices(call) ||
      devicesAreLost() || (hasLookedForDevices() && deviceList().devices.empty())) {
    return false;
  }
  const auto isMirrored = [](const Operand& any) {
    return any.footprint.width != 0 && stateOf(any).isMirrored();
  };
  const auto isSpoilt = [&](const Operand& output) {
    // The program's own arrays may overlap any container.
    return output.writes &&
           (!overwrites(output) || output.needsCopy ||
            std::ranges::any_of(call.operands, isMirrored) ||
            std::ranges::count(call.operands, output.buffer, &Operand::buffer) > 1);
  };
  return std::ranges::none_of(call.operands, isSpoilt);
}

GpuRival::GpuRival(const AutoRequest& request, const Load& load, const Bus& bus)
    : request_(request), load_(load), bus_(bus), mark_(markOutput()) {}

bool GpuRival::isQuicker(double timeSoFar, double timeLeft) const {
  constexpr double kTimeToLoadKernel = 10e3, kMargin = 1.2;
  const FunctionCost cost{static_cast<float>((timeSoFar + timeLeft) / load_.work)};
  const double onGpu = (hasLookedForDevices() ? kTimeToLoadKernel : kTimeToStartCuda) +
                       Transfers::asMeasured(bus_).toward(kHost, load_.bytes) +
                       likelyTimes(request_.form, Option::onDevices(1), load_, cost).total();
  const double threads = std::min(static_cast<double>(threadsOf(request_.spec)), load_.width);
  return timeLeft / threads > kMargin * onGpu;
}

bool GpuRival::takesOver() {
  return !mayHavePrintedSince(mark_) && limitsOf(request_.call, request_.spec).devices != 0;
}

}  // namespace skepu::detail
