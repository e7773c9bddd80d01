// Auto chooses by the size of a call and by where its data lies.
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::Vector;

constexpr std::size_t kSmall = 1000;
constexpr std::size_t kMedium = 1 << 18;
constexpr std::size_t kLarge = 1 << 22;

/// Where Auto, with this many threads, sums `v`, which counts from 1.
skepu::Backend::Type placeOfSum(const Vector<int>& v, std::size_t threads = 3) {
  EXPECT_EQ(fold(skepu::BackendSpec().setCPUThreads(threads), v),
            by(v.size() * (v.size() + 1) / 2));
  return lastRun().getType();
}

skepu::Backend::Type threadsIfAny() {
  return skepu::Backend::isTypeAvailable(kOpenMP) ? kOpenMP : kCpu;
}

TEST(AutoTest, SmallCallOnHostDataTakesOneCore) {
  EXPECT_EQ(placeOfSum(Vector<int>(countingFrom(1, kSmall))), kCpu);
  EXPECT_EQ(lastRun().CPUThreads(), 1u);
  EXPECT_EQ(lastRun().devices(), 0u);
}

TEST(AutoTest, MediumCallOnHostDataTakesTheThreadsThatItMay) {
  const Vector<int> v(countingFrom(1, kMedium));
  EXPECT_EQ(placeOfSum(v), threadsIfAny());
  EXPECT_EQ(placeOfSum(v, 1), kCpu);
}

TEST(AutoTest, FewLongRowsCountAsMuchWork) {
  Vector<float> sums(2);
  Fold<float>::lines(skepu::BackendSpec().setCPUThreads(3), Axis::Rows, sums,
                     skepu::Matrix<float>(2, kMedium, 1.f));
  EXPECT_EQ(lastRun().getType(), threadsIfAny());
}

class DeviceAutoTest : public DeviceTest {};

TEST_F(DeviceAutoTest, LargeCallTakesTheDevice) {
  EXPECT_EQ(placeOfSum(Vector<int>(countingFrom(1, kLarge))), kCuda);
  EXPECT_EQ(lastRun().devices(), skepu::devices().size());
}

TEST_F(DeviceAutoTest, CallFollowsDataThatOnlyTheDeviceHas) {
  for (const std::size_t n : {kSmall, kMedium}) {
    Vector<int> v(countingFrom(0, n));
    add(kCuda, v, v, 1);
    EXPECT_EQ(placeOfSum(v), kCuda);
    EXPECT_EQ(skepu::transferStats().toHost, 0u);
  }
}

TEST_F(DeviceAutoTest, WithDataInBothPlacesOnlyASmallCallStaysOnTheHost) {
  const Vector<int> small(countingFrom(1, kSmall)), medium(countingFrom(1, kMedium));
  fold(kCuda, small);
  fold(kCuda, medium);
  EXPECT_EQ(placeOfSum(small), kCpu);
  EXPECT_EQ(placeOfSum(medium), kCuda);
}

TEST_F(DeviceAutoTest, CallGoesWhereLessMustMove) {
  Vector<int> v(countingFrom(1, kMedium));
  Add<int>::range(kCuda, v.begin(), v.begin() + 10, v.begin(), 0);
  EXPECT_EQ(placeOfSum(v), threadsIfAny());
  Add<int>::range(kCuda, v.begin() + 20, v.end(), v.begin() + 20, 0);
  EXPECT_EQ(placeOfSum(v), kCuda);
}

}  // namespace
}  // namespace support
