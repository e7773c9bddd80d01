#include "exec/schedule/weights.hpp"

#include <algorithm>

#include "exec/call/load.hpp"

namespace skepu::detail {
namespace {

// About the number of threads that a large GPU holds at once. With less work it is not full, so a
// second one would add a launch and save nothing.
constexpr double kWorkForADevice = 1 << 17;

/// A device, and the fractions of the call that its memory can hold (`capacity`) and that it gets.
struct DeviceCandidate {
  Device* device;
  double speed;
  double capacity;
  double fraction;
};

using DeviceCandidates = FixedList<DeviceCandidate, kMaxDevices>;

/// The bytes that a device needs to take any partition at all: the whole operands and a shortest
/// chunk.
std::size_t leastBytes(const Call& call) {
  const std::size_t grain = grainOf(call).iterations;
  std::size_t total = 0;
  for (const Operand& operand : call.operands) {
    const Footprint& footprint = operand.footprint;
    const auto repeats = [&](const Operand& other) {
      return &other < &operand && coincide(other, operand);
    };
    if (footprint.width == 0 || std::ranges::any_of(call.operands, repeats)) continue;
    total += mustBeWhole(operand)
                 ? DeviceSlice::bytesFor(touchedHere(call, operand), stateOf(operand).elementSize())
                 : bytesInChunk(operand, grain);
  }
  return total;
}

/// The devices that can take a partition; or else the largest, which will then say why it cannot.
DeviceCandidates candidatesFor(const Call& call, const Choice& choice) {
  const std::size_t least = leastBytes(call);
  const auto atFirst = static_cast<double>(bytesToHold(call, call.lo(), call.lo() + 1));
  const double growth =
      std::max(static_cast<double>(bytesToHold(call, call.lo(), call.hi())) - atFirst, 1.0);
  DeviceCandidates candidates;
  Device* largest = &choice.device(0);
  for (std::size_t i = 0; i < choice.devices.size(); ++i) {
    const std::size_t memory = choice.device(i).info().memory;
    if (memory > largest->info().memory) largest = &choice.device(i);
    const double capacity = std::max(static_cast<double>(memory) - atFirst, 0.0) / growth;
    const double speed =
        choice.speeds != nullptr ? choice.speeds[choice.devices[i]] : choice.device(i).info().speed;
    if (memory >= least) candidates.push({&choice.device(i), speed, capacity, 0});
  }
  if (candidates.empty()) candidates.push({largest, 1, 0, 0});
  return candidates;
}

/// Divides `total` by speed. What exceeds a device's `margin * capacity` goes to the others.
void divideBySpeed(std::span<DeviceCandidate> devices, double total, double margin) {
  for (bool isSettled = false; !isSettled;) {
    double speeds = 0;
    for (const DeviceCandidate& open : devices) {
      if (open.fraction == 0 && open.capacity > 0) speeds += open.speed;
    }
    const double forEachSpeed = total / speeds;
    isSettled = true;
    for (DeviceCandidate& open : devices) {
      const double most = margin * open.capacity;
      if (open.fraction != 0 || most == 0 || most >= forEachSpeed * open.speed) continue;
      total -= open.fraction = most;
      isSettled = false;
    }
    for (DeviceCandidate& open : devices) {
      if (isSettled && open.fraction == 0 && open.capacity > 0) {
        open.fraction = forEachSpeed * open.speed;
      }
    }
  }
}

}  // namespace

PartitionWeights weightsFor(const Call& call, const Choice& choice) {
  PartitionWeights weights;
  const auto onlyIn = [&](Location location) {
    weights.push({location, 1});
    return weights;
  };
  if (choice.cpuFraction == 1) return onlyIn(nullptr);
  DeviceCandidates candidates = candidatesFor(call, choice);
  if (undividedArgument(call) != 0) return onlyIn(candidates[0].device);

  const double total = 1.0 - choice.cpuFraction;
  const double wanted =
      choice.deviceCount != 0 ? choice.deviceCount : total * workOf(call) / kWorkForADevice;
  std::size_t count = 1;
  double capacity = candidates[0].capacity;
  while (count < candidates.size() &&
         (static_cast<double>(count + 1) <= wanted || capacity < total)) {
    capacity += candidates[count++].capacity;
  }
  const std::span devices(candidates.begin(), count);
  if (capacity < total) {  // The call runs out of core, so memory sets no limit.
    for (DeviceCandidate& any : devices) any.capacity = 2;
  }
  constexpr double kMargin = 0.97;  // Cuts are rounded.
  divideBySpeed(devices, total, capacity < total ? 1 : std::max(kMargin, total / capacity));

  if (choice.cpuFraction != 0) weights.push({nullptr, choice.cpuFraction});
  for (const DeviceCandidate& any : devices) {
    if (any.fraction > 0) weights.push({any.device, any.fraction});
  }
  return weights;
}

}  // namespace skepu::detail
