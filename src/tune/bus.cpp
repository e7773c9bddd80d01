// Measuring transfers, by the same paths that a call's data takes.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "memory/buffer_state.hpp"
#include "memory/fetch.hpp"
#include "memory/reservation.hpp"
#include "runtime/immortal.hpp"
#include "tune/tuner.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kLeastBytes = 256, kMostBytes = 64 << 20;
constexpr double kLongTransfer = 2e3;  // A slow bus shows its rate before the last size.

/// Times transfers from `from` to `to` by size. Returns nothing if a device lacks the memory.
std::optional<Curve> measureRoute(Location from, Location to, Stopwatch& stopwatch) {
  std::size_t most = kMostBytes;
  for (const Location device : {from, to}) {
    if (device != nullptr) most = std::min(most, device->info().memory / 8);
  }
  if (most < kLeastBytes) return std::nullopt;
  const std::byte one{1};
  const Buffer buffer(most, 1, &one);
  buffer.onHost(HostAccess::Write);
  BufferState& state = BufferState::of(buffer);
  Claim source{&state, {0, most}};
  Claim target = source;
  if ((from != nullptr && !reserveAll(*from, {&source, 1}, Fit::Exact)) ||
      (to != nullptr && !reserveAll(*to, {&target, 1}, Fit::Exact))) {
    return std::nullopt;
  }
  const auto fetch = [&](Copies& copies, Location location, Interval range) {
    Fetch batch(copies);
    batch.add(location, range);
    batch.finish();
  };
  fetch(*state.lock(), from, {0, most});
  std::vector<Curve::Point> samples;
  // Staging changes its method between 64 KiB and 16 MiB.
  for (std::size_t bytes = kLeastBytes; bytes <= most;
       bytes *= bytes < (64 << 10) || bytes >= (16 << 20) ? 4 : 2) {
    const double time = stopwatch.time([&] {
      const auto copies = state.lock();
      copies->markWritten({0, bytes}, source.slice.get());
      fetch(*copies, to, {0, bytes});
    });
    samples.push_back({static_cast<double>(bytes), time});
    if (time > kLongTransfer) break;
  }
  return Curve::fit(samples);
}

}  // namespace

Bus measureBus(std::span<const std::uint8_t> devices, Stopwatch& stopwatch) {
  static const Immortal<std::mutex> mutex;
  static const Immortal<std::map<std::pair<Location, Location>, Curve>> known;
  const std::lock_guard lock(*mutex);
  const auto measure = [&](Curve& curve, Location from, Location to) {
    if (!known->contains({from, to})) {
      const std::optional<Curve> measured = measureRoute(from, to, stopwatch);
      if (!measured) return;
      known->emplace(std::pair(from, to), *measured);
    }
    curve = known->at({from, to});
  };
  const auto device = [&](std::size_t i) { return deviceList().devices[devices[i]].get(); };
  Bus bus = untunedBus();
  if (devices.empty()) return bus;
  measure(bus.up, nullptr, device(0));
  measure(bus.down, device(0), nullptr);
  if (devices.size() > 1) measure(bus.between, device(0), device(1));
  return bus;
}

}  // namespace skepu::detail
