#include "support/backends.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string_view>

#include "device/device.hpp"
#include "device/observe/timeline.hpp"
#include "exec/schedule/split.hpp"
#include "runtime/clock.hpp"
#include "runtime/instruction_set.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/devices.hpp"

namespace support {
namespace {

// No test may depend on how long a call really takes. See support/clock.hpp.
[[maybe_unused]] const skepu::detail::Clock kRealClock =
    skepu::detail::clockOfAuto.exchange(nullptr);

thread_local skepu::BackendSpec lastUsed;

bool isSwitchedOn(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

void lackGpu(const std::string& reason) {
  if (isSwitchedOn("SKEPU_TEST_REQUIRE_GPU")) FAIL() << "A GPU is required, but " << reason;
  GTEST_SKIP() << "no GPU: " << reason;
}

}  // namespace

void noteRun(const skepu::BackendSpec& asked, const skepu::BackendSpec& used) {
  lastUsed = used;
  if (asked.getType() == kAuto) return;
  EXPECT_EQ(used.getType(), asked.getType());
  if (asked.getType() == kOpenMP) {
    EXPECT_EQ(used.CPUThreads(), asked.CPUThreads());
  }
}

skepu::BackendSpec lastRun() { return lastUsed; }

std::ostream& operator<<(std::ostream& os, const Target& target) { return os << target.name; }

std::vector<Target> hostBackends() {
  return {{"CPU", kCpu}, {"OpenMP3", kOpenMP, 3}, {"OpenMP16", kOpenMP, 16}};
}

std::vector<Target> wholeBackends() {
  std::vector<Target> targets = hostBackends();
  targets.push_back({"CUDA", kCuda});
  targets.push_back({"CUDAAll", kCuda, 1, false, true});
  targets.push_back({"CUDAHybrid", kHybrid, 2, false, true});
  return targets;
}

std::vector<Target> everyBackend() {
  std::vector<Target> targets = wholeBackends();
  targets.push_back({"CUDACut", kCuda, 1, true});
  return targets;
}

void needBackend(skepu::Backend::Type type) {
  const char* wanted = std::getenv("SKEPU_INSTRUCTION_SET");
  const auto used = static_cast<std::size_t>(skepu::detail::instructionSet());
  if (wanted != nullptr && wanted != skepu::detail::kInstructionSetNames[used])
    GTEST_SKIP() << "this processor lacks " << wanted;
  const std::string reason = skepu::Backend::whyUnavailable(type);
  if (reason.empty()) return;
  if (type == kCuda || type == kHybrid) return lackGpu(reason);
  GTEST_SKIP() << reason;
}

void needRealGpu() {
  REQUIRE(needBackend(kCuda));
  if (skepu::devices().front().emulated) lackGpu("the device is emulated");
}

void needLargeRun() {
  if (isSwitchedOn("SKEPU_TEST_LARGE")) return;
  GTEST_SKIP() << "needs gigabytes of memory; set SKEPU_TEST_LARGE=1";
}

RandomCuts::RandomCuts(unsigned seed, std::size_t limit, std::size_t count) {
  using skepu::detail::ForcedSplit;
  std::mt19937 random(seed);
  std::vector<std::size_t> steps{0};
  // Half are spread over the orders of magnitude, so that short calls are cut too.
  std::uniform_real_distribution<double> exponent(0, 1);
  for (std::size_t i = 0; i < count; ++i) {
    const double power = std::pow(static_cast<double>(limit), exponent(random));
    steps.push_back(i % 2 == 0 ? static_cast<std::size_t>(power) : random() % limit);
  }
  std::sort(steps.begin(), steps.end());

  const auto& devices = skepu::detail::deviceList().devices;
  std::vector<ForcedSplit::Cut> cuts;
  for (const std::size_t step : steps) {
    const bool onHost = random() % 3 == 0;
    cuts.push_back({step, onHost ? nullptr : devices[random() % devices.size()].get()});
  }
  split_ = std::make_shared<ForcedSplit>(std::move(cuts));
}

void BackendTest::SetUp() {
  REQUIRE(needBackend(GetParam().type));
  if (!GetParam().isCut) return;
  const std::string_view name = testing::UnitTest::GetInstance()->current_test_info()->name();
  unsigned seed = 0;
  for (const char c : name) seed = seed * 31 + static_cast<unsigned char>(c);
  cuts_ = std::make_unique<RandomCuts>(seed, 1 << 20, 20);
}

void BackendTest::TearDown() {
  // The attempts are bounded, since a bad environment variable fails every one.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    try {
      return skepu::detail::runOnEveryRank("the end of a test", [] {});
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

skepu::BackendSpec BackendTest::spec() {
  const Target& target = GetParam();
  return (target.usesAllDevices ? onAllDevices(target.type) : skepu::BackendSpec(target.type))
      .setCPUThreads(target.threads);
}

std::vector<std::size_t> BackendTest::sizesForProxyOf(std::size_t bytesEach) {
  std::vector<std::size_t> sizes(std::begin(kSizes), std::end(kSizes));
  if (GetParam().type == kCuda || GetParam().type == kHybrid) {
    const std::size_t memory = skepu::devices().front().memory;
    std::erase_if(sizes, [&](std::size_t n) { return n * bytesEach > memory / 2; });
  }
  return sizes;
}

skepu::BackendSpec onAllDevices(skepu::Backend::Type type) {
  // Kept, since the heap's tests count every allocation.
  static const skepu::BackendSpec spec = [] {
    std::vector<std::size_t> all(skepu::devices().size());
    std::iota(all.begin(), all.end(), 0);
    return skepu::BackendSpec().setDeviceList(all);
  }();
  return skepu::BackendSpec(spec).setType(type);
}

void DeviceTest::SetUp() {
  needBackend(kCuda);
  skepu::resetTransferStats();
}

void CappedTest::SetUp() {
  REQUIRE(DeviceTest::SetUp());
  if (skepu::devices().size() != 1 || skepu::devices().front().memory != 1 << 20) {
    GTEST_SKIP() << "needs one device, with SKEPU_DEVICE_MEMORY=1M";
  }
}

void SeveralTest::SetUp() {
  REQUIRE(DeviceTest::SetUp());
  if (count() < 2) GTEST_SKIP() << "needs several devices, as with SKEPU_DEVICES=0,0";
}

std::size_t SeveralTest::count() { return skepu::devices().size(); }

std::string SeveralTest::devicesLikeThese(std::size_t count) {
  if (skepu::devices().front().emulated) return "SKEPU_EMULATED_DEVICES=" + std::to_string(count);
  std::string setting = "SKEPU_DEVICES=0";
  while (--count > 0) setting += ",0";
  return setting;
}

double busyMilliseconds(std::size_t index) {
  return skepu::detail::Timeline::busyOf(*skepu::detail::deviceList().devices.at(index))
      .milliseconds();
}

std::ostream& operator<<(std::ostream& os, const Moved& moved) {
  return os << moved.up << " up, " << moved.down << " down, " << moved.between << " between";
}

Moved takeMoved() {
  const skepu::TransferStats stats = skepu::transferStats();
  skepu::resetTransferStats();
  return {stats.toDevice, stats.toHost, stats.betweenDevices};
}

std::size_t bytesOnDevice(std::size_t index) {
  return skepu::detail::deviceList().devices.at(index)->bytesInUse();
}

std::size_t bytesOnDevices() {
  std::size_t total = 0;
  for (const auto& device : skepu::detail::deviceList().devices) total += device->bytesInUse();
  return total;
}

}  // namespace support
