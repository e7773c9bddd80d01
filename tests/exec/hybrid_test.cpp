// How the CPU and the devices share one call.
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::Vector;

class DeviceHybridTest : public DeviceTest {};

skepu::BackendSpec withShare(float ratio) {
  return skepu::BackendSpec(kHybrid).setCPUPartitionRatio(ratio).setCPUThreads(3);
}

TEST_F(DeviceHybridTest, DevicesGetWhatTheRatioLeaves) {
  const auto values = randomValues<float>(1'000'003);
  const auto bytes = static_cast<double>(values.size() * sizeof(float));
  for (const float ratio : {0.f, 0.001f, 0.2f, 0.5f, 0.999f, 1.f}) {
    SCOPED_TRACE(ratio);
    EXPECT_TRUE(sameBits(fold(withShare(ratio), Vector<float>(values)),
                         referenceFold<float>(values.data(), values.size())));
    EXPECT_NEAR(static_cast<double>(takeMoved().up) / bytes, 1 - ratio,
                std::min(ratio, 1 - ratio) / 60);
    EXPECT_EQ(lastRun().CPUPartitionRatio(), ratio);
    EXPECT_EQ(lastRun().devices() == 0, ratio == 1);
  }
}

TEST_F(DeviceHybridTest, NewRatioMovesOnlyTheElementsBetweenTheCuts) {
  constexpr std::size_t kQuarter = 1024;
  Vector<int> v(countingFrom(0, 4 * kQuarter));
  add(withShare(0.25f), v, v, 1);
  takeMoved();
  add(withShare(0.5f), v, v, 1);
  EXPECT_EQ(takeMoved(), (Moved{.down = kQuarter * sizeof(int)}));
  add(withShare(0.25f), v, v, 1);
  EXPECT_EQ(takeMoved(), (Moved{.up = kQuarter * sizeof(int)}));
  EXPECT_TRUE(holds(v, countingFrom(3, v.size())));
}

}  // namespace
}  // namespace support
