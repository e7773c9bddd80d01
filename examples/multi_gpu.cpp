// One iterative job on one core, and then on 1 to N devices. Only the BackendSpec changes.
//
// The job is Weiszfeld's method for the geometric median: the place with the least total distance
// to a cloud of points. After the first step only scalars move.
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <random>
#include <skepu/skepu.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct Point {
  float x, y;
};

SKEPU_FUNCTION float weightOf(Point p, Point centre) {
  const float dx = p.x - centre.x;
  const float dy = p.y - centre.y;
  return 1 / std::sqrt(dx * dx + dy * dy + 1e-12F);
}

SKEPU_FUNCTION skepu::multiple<float, float, float> weighted(Point p, float weight) {
  return skepu::ret(weight * p.x, weight * p.y, weight);
}

namespace {

constexpr const char* kUsage = "usage: multi_gpu [points = 16000000 [steps = 20]]";

/// Weiszfeld's steps on the back end of `spec`, and a line about them.
void run(const skepu::BackendSpec& spec, const std::vector<Point>& cloud, std::size_t steps) {
  const skepu::Vector<Point> points(cloud);
  skepu::Vector<float> weights(points.size());
  auto weigh = skepu::Map<1>(skepu::fn<weightOf>).setBackend(spec);
  auto sum = skepu::MapReduce(skepu::fn<weighted>, std::plus<float>()).setBackend(spec);
  Point centre{0, 0};
  const auto step = [&] {
    weigh(weights, points, centre);
    const auto [x, y, weight] = sum(points, weights);
    centre = {x / weight, y / weight};
  };
  const auto takeBytesMoved = [] {
    const skepu::TransferStats moved = skepu::transferStats();
    skepu::resetTransferStats();
    return std::to_string(moved.toDevice + moved.toHost + moved.betweenDevices);
  };

  step();
  const std::string movedAtFirst = takeBytesMoved();
  skepu::TimerLinux_GTOD timer;
  timer.start_record_multi();
  for (std::size_t i = 1; i < steps; ++i) step();
  timer.stop_record_multi();

  const std::vector<std::size_t> used = sum.lastBackend().deviceList();
  std::printf("%7zu  %08x %08x  %11s  %11s  %9.3f ", used.size(),
              std::bit_cast<std::uint32_t>(centre.x), std::bit_cast<std::uint32_t>(centre.y),
              movedAtFirst.c_str(), takeBytesMoved().c_str(), timer.getTime());
  for (const std::size_t device : used) std::printf(" %.3f", timer.getDeviceTimes().at(device));
  std::puts(used.empty() ? " (one core)" : "");
}

/// Most points lie round (1, 2), and every tenth far away.
std::vector<Point> makeCloud(std::size_t count) {
  std::minstd_rand random(1);
  const auto noise = [&] { return static_cast<float>(random() % 65536) / 32768 - 1; };
  std::vector<Point> cloud(count);
  for (std::size_t i = 0; i < count; ++i)
    cloud[i] = {noise() + (i % 10 == 0 ? 100.F : 1.F), noise() + 2};
  return cloud;
}

std::size_t parseCount(std::string_view text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && end == text.data() + text.size() && count > 0) return count;
  throw std::runtime_error('"' + std::string(text) + "\" is no whole number above 0\n" + kUsage);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1 && std::string_view(argv[1]) == "--help") return std::puts(kUsage) < 0 ? 1 : 0;
  if (argc > 3) throw std::runtime_error(std::string("too many arguments\n") + kUsage);
  const std::size_t count = argc > 1 ? parseCount(argv[1]) : 16'000'000;
  const std::size_t steps = argc > 2 ? parseCount(argv[2]) : 20;

  const std::vector<skepu::DeviceInfo> devices = skepu::devices();
  for (std::size_t d = 0; d < devices.size(); ++d) {
    const std::string gpu =
        devices[d].emulated ? "" : ", GPU " + std::to_string(devices[d].ordinal);
    std::printf("Device %zu: %s%s\n", d, devices[d].name.c_str(), gpu.c_str());
  }
  if (devices.empty())
    std::puts("There is no GPU. SKEPU_EMULATED_DEVICES=4 emulates four devices.");
  std::puts(
      "\nDevices  Bits of x and y    First bytes  Later bytes  Time (ms)  Each device's busy time "
      "(ms)");

  const std::vector<Point> cloud = makeCloud(count);
  run(skepu::Backend::Type::CPU, cloud, steps);
  for (std::size_t limit = 1; limit <= devices.size(); ++limit) {
    run(skepu::BackendSpec("cuda").setDevices(limit), cloud, steps);
  }
  std::puts(
      "\nThe bytes are those moved in the first step, and in all later ones. The times are of the "
      "later ones.");
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "multi_gpu: %s\n", error.what());
  return 1;
}
