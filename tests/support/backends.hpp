// Fixtures that choose a back end at run time, so that a test's body is compiled once.
//
// A suite's name tells ctest what it needs: Device... a real or emulated device, Capped... one with
// SKEPU_DEVICE_MEMORY=1M, and Gpu... a real GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "support/run.hpp"

namespace support {

/// Lengths on both sides of a warp and of a block, and one that takes many blocks.
inline constexpr std::size_t kSizes[] = {0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 1'000'003};

inline constexpr skepu::Backend::Type kCpu = skepu::Backend::Type::CPU;
inline constexpr skepu::Backend::Type kOpenMP = skepu::Backend::Type::OpenMP;
inline constexpr skepu::Backend::Type kCuda = skepu::Backend::Type::CUDA;
inline constexpr skepu::Backend::Type kAuto = skepu::Backend::Type::Auto;

struct Target {
  const char* name;
  skepu::Backend::Type type;
  std::size_t threads = 1;
  bool isCut = false;  ///< Each call is cut into parts for the host and for every device.
};

std::ostream& operator<<(std::ostream& os, const Target& target);

std::vector<Target> hostBackends();
/// The host's back ends and CUDA.
std::vector<Target> wholeBackends();
/// Those, and CUDA with cuts.
std::vector<Target> everyBackend();

#define INSTANTIATE_FOR(targets, Suite)                                 \
  INSTANTIATE_TEST_SUITE_P(Backends, Suite, testing::ValuesIn(targets), \
                           testing::PrintToStringParamName())

// Each of these skips the test, saying why, unless it has what it needs. With
// SKEPU_TEST_REQUIRE_GPU=1 a missing GPU is a failure. Use them in SetUp, or through REQUIRE.

void needBackend(skepu::Backend::Type type);
void needRealGpu();
void needLargeRun();

#define REQUIRE(need) \
  need;               \
  if (testing::Test::IsSkipped() || testing::Test::HasFatalFailure()) return

/// While it lives, this thread's calls are cut at seeded steps below `limit`, and the parts are
/// dealt out to the host and the devices.
class RandomCuts {
 public:
  RandomCuts(unsigned seed, std::size_t limit, std::size_t count);

 private:
  std::shared_ptr<void> split_;
};

class BackendTest : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  static skepu::BackendSpec spec();

  /// Calls the skeleton on this test's back end, and checks that it ran there.
  template <class Skeleton, class... Args>
  static decltype(auto) run(Skeleton&& skeleton, Args&&... args) {
    return runOn(spec(), skeleton, std::forward<Args>(args)...);
  }

 private:
  std::unique_ptr<RandomCuts> cuts_;
};

/// For a real or an emulated device. The transfer counts start at zero.
class DeviceTest : public testing::Test {
 protected:
  void SetUp() override;
};

class CappedTest : public DeviceTest {
 protected:
  void SetUp() override;
};

class GpuTest : public testing::Test {
 protected:
  void SetUp() override { needRealGpu(); }
};

/// The bytes that containers hold on a device.
std::size_t bytesOnDevice(std::size_t index = 0);

}  // namespace support
