// A device with 1 MiB of memory.
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::OutOfDeviceMemory;
using skepu::Vector;

class CappedMemoryTest : public CappedTest {};

constexpr std::size_t percent(std::size_t share) { return (1 << 20) / sizeof(int) * share / 100; }

TEST_F(CappedMemoryTest, ProxyLargerThanTheDeviceIsRefusedAndHarmsNothing) {
  Vector<int> older(countingFrom(0, 100)), out{1, 2, 3};
  add(kCuda, older, older, 1);
  Vector<int> table(countingFrom(0, percent(200)));
  table.setLabel("table");
  const std::size_t before = bytesOnDevice();
  skepu::resetTransferStats();

  EXPECT_ERROR(OutOfDeviceMemory, repeatTable(kCuda, out, table), "argument 2 (\"table\")",
               "2.0 MiB", "1.0 MiB", "host back end");
  EXPECT_EQ(bytesOnDevice(), before);
  EXPECT_EQ(skepu::transferStats().toDevice, 0u);
  EXPECT_TRUE(holds(out, {1, 2, 3}));
  EXPECT_EQ(fold(kCuda, older), 5050);
}

TEST_F(CappedMemoryTest, FreedMemoryServesALargerRequest) {
  Vector<int> first(percent(60), 1);
  const Vector<int> second(percent(70), 1);
  add(kCuda, first, first, 1);
  EXPECT_ERROR(OutOfDeviceMemory, fold(kCuda, second), "FlushMode::Dealloc");
  first.flush(skepu::FlushMode::Dealloc);
  EXPECT_EQ(fold(kCuda, second), by(percent(70)));
  EXPECT_TRUE(holds(first, std::vector<int>(percent(60), 2)));
}

TEST_F(CappedMemoryTest, WholeCapCanBeUsed) {
  EXPECT_EQ(fold(kCuda, Vector<int>(percent(100), 1)), by(percent(100)));
  EXPECT_ERROR(OutOfDeviceMemory, fold(kCuda, Vector<int>(percent(100) + 1, 1)), "no room");
}

TEST_F(CappedMemoryTest, LargeContainerPassesThroughInRanges) {
  Vector<int> v(countingFrom(0, 8 * percent(50)));
  for (auto first = v.begin(); first != v.end(); first += by(percent(50))) {
    Add<int>::range(kCuda, first, first + by(percent(50)), first, 1);
  }
  EXPECT_TRUE(holds(v, countingFrom(1, v.size())));
}

TEST_F(CappedMemoryTest, CopyThatDoesNotFitGoesToTheHost) {
  Vector<int> v(countingFrom(0, percent(60)));
  add(kCuda, v, v, 1);
  const Vector<int> copy(v);
  v.fill(0);
  EXPECT_TRUE(holds(copy, countingFrom(1, percent(60))));
}

TEST_F(CappedMemoryTest, AutoRunsOnTheHostWhatDoesNotFit) {
  EXPECT_EQ(fold(kAuto, Vector<int>(1 << 22, 1)), 1 << 22);
  EXPECT_NE(lastRun().getType(), kCuda);
  EXPECT_EQ(bytesOnDevice(), 0u);
}

TEST_F(CappedMemoryTest, OperandThatGrowsLeavesRoomForTheOthers) {
  Vector<int> out(percent(80), 1);
  const Vector<int> in(percent(30), 5);
  Add<int>::range(kCuda, out.begin(), out.begin() + 10, out.begin(), 1);
  // The two ranges fit together, although the whole output and the input would not.
  Add<int>::range(kCuda, out.begin(), out.begin() + by(percent(30)), in.begin(), 1);
  EXPECT_EQ(fold(kCpu, out), by(percent(80) + 5 * percent(30)));
}

}  // namespace
}  // namespace support
