// Fixtures that choose a back end at run time, so that a test's body is compiled once.
//
// A suite's name tells ctest what it needs: Device... any real or emulated devices, Several... at
// least two, Capped... just one with SKEPU_DEVICE_MEMORY=1M, and Gpu... a real GPU.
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
inline constexpr skepu::Backend::Type kHybrid = skepu::Backend::Type::Hybrid;
inline constexpr skepu::Backend::Type kAuto = skepu::Backend::Type::Auto;

struct Target {
  const char* name;
  skepu::Backend::Type type;
  std::size_t threads = 1;
  bool isCut = false;  ///< Each call is cut at random into parts for the host and the devices.
  bool usesAllDevices = false;  ///< However small a call is.
};

std::ostream& operator<<(std::ostream& os, const Target& target);

std::vector<Target> hostBackends();
/// The host's back ends; CUDA, by default and over all devices; and Hybrid.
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
  /// Under MPI, a test that has ended early on some ranks must not put the later ones out of step.
  void TearDown() override;

  static skepu::BackendSpec spec();

  /// `kSizes`, less those at which a proxy of `bytesEach` for each step would fill half of a device
  /// with a memory cap. The capped tests see to proxies that do not fit.
  static std::vector<std::size_t> sizesForProxyOf(std::size_t bytesEach);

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

/// So many percent of a capped device, in `int`s.
constexpr std::size_t percent(std::size_t share) { return (1 << 20) / sizeof(int) * share / 100; }

class SeveralTest : public DeviceTest {
 protected:
  void SetUp() override;

  static std::size_t count();
  /// The setting that gives a fresh process so many devices: emulated, or logical ones on a GPU.
  static std::string devicesLikeThese(std::size_t count);
};

class GpuTest : public testing::Test {
 protected:
  void SetUp() override { needRealGpu(); }
};

/// A spec that spreads even the smallest call over all devices.
skepu::BackendSpec onAllDevices(skepu::Backend::Type type = kCuda);

/// The bytes that containers hold on a device.
std::size_t bytesOnDevice(std::size_t index);
std::size_t bytesOnDevices();

/// All that a device has been timed for.
double busyMilliseconds(std::size_t index);

/// Bytes to the devices, to the host, and directly between devices.
struct Moved {
  std::size_t up = 0, down = 0, between = 0;

  bool operator==(const Moved&) const = default;
};

std::ostream& operator<<(std::ostream& os, const Moved& moved);

/// What has moved since the last call, or the start of the test.
Moved takeMoved();

}  // namespace support
