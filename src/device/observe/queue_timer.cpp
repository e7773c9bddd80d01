#include "device/observe/queue_timer.hpp"

#include <array>

#include "device/faults/failure.hpp"
#include "runtime/clock.hpp"
#include "runtime/immortal.hpp"

namespace skepu::detail {
namespace {

/// The speed of one direction between the host and the devices.
struct Meter {
  QueueTimer timer;
  std::size_t bytes = 0;  ///< Of the pending measurement.
  std::atomic<std::size_t> transfers = 0;
  std::atomic<double> bytesPerMicrosecond = 0;

  /// A mean of speeds, and not of times, so that one slow transfer at most halves it.
  void readTimer() {
    const std::optional<double> time = timer.read(false);
    if (!time || *time <= 0) return;
    const double speed = static_cast<double>(bytes) / *time;
    const double old = bytesPerMicrosecond;
    bytesPerMicrosecond = old == 0 ? speed : (old + speed) / 2;
  }
};

Meter& meterOf(Route route) {
  static const Immortal<std::array<Meter, 2>> meters;
  return (*meters)[route == Route::ToHost ? 1 : 0];
}

}  // namespace

void QueueTimer::begin(Device& device) {
  if (device_ != &device) {
    device_ = nullptr;
    begin_ = device.makeTimedEvent();
    end_ = device.makeTimedEvent();
    device_ = &device;
  }
  device.queue(QueueKind::Main).record(*begin_);
}

void QueueTimer::end() {
  device_->queue(QueueKind::Main).record(*end_);
  isPending_ = true;
}

std::optional<double> QueueTimer::read(bool waits) {
  if (!isPending() || devicesAreLost()) return std::nullopt;
  if (waits) end_->wait();
  if (!end_->hasPassed()) return std::nullopt;
  isPending_ = false;
  return 1000 * end_->millisecondsSince(*begin_);
}

void meterTransfer(Device& device, Route route, std::size_t bytes, FunctionRef<void()> work) {
  constexpr std::size_t kLongTransfer = 8 << 20, kPeriod = 16;
  // An emulated device's events count only its kernels.
  if (bytes < kLongTransfer || device.info().emulated || clockOfAuto != timeOfDay) return work();
  Meter& meter = meterOf(route);
  // Three in a row, but never the very first, which allocates the staging buffers.
  const std::size_t phase = meter.transfers++ % kPeriod;
  const QueueTimer::Turn turn = meter.timer.takeIf(phase >= 1 && phase <= 3);
  if (turn) meter.readTimer();
  if (!turn || meter.timer.isPending()) return work();
  meter.bytes = bytes;
  meter.timer.begin(device);
  work();
  meter.timer.end();
}

double measuredTimePerByte(Route route) {
  Meter& meter = meterOf(route);
  if (const QueueTimer::Turn turn = meter.timer.takeIf(meter.timer.isPending())) meter.readTimer();
  const double speed = meter.bytesPerMicrosecond;
  return speed == 0 ? 0 : 1 / speed;
}

}  // namespace skepu::detail
