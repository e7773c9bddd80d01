#include "support/backends.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <string_view>

#include "exec/split.hpp"
#include "runtime/device.hpp"
#include "skepu/runtime/devices.hpp"

namespace support {
namespace {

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
  return targets;
}

std::vector<Target> everyBackend() {
  std::vector<Target> targets = wholeBackends();
  targets.push_back({"CUDACut", kCuda, 1, true});
  return targets;
}

void needBackend(skepu::Backend::Type type) {
  const std::string reason = skepu::Backend::whyUnavailable(type);
  if (reason.empty()) return;
  if (type == kCuda) return lackGpu(reason);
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

skepu::BackendSpec BackendTest::spec() {
  return skepu::BackendSpec(GetParam().type).setCPUThreads(GetParam().threads);
}

void DeviceTest::SetUp() {
  needBackend(kCuda);
  skepu::resetTransferStats();
}

void CappedTest::SetUp() {
  REQUIRE(DeviceTest::SetUp());
  if (skepu::devices().front().memory != 1 << 20) GTEST_SKIP() << "needs SKEPU_DEVICE_MEMORY=1M";
}

std::size_t bytesOnDevice(std::size_t index) {
  return skepu::detail::deviceList().devices.at(index)->bytesInUse();
}

}  // namespace support
