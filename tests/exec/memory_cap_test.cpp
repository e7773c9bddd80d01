// Eviction from a device with 1 MiB of memory.
#include <thread>

#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::OutOfDeviceMemory;
using skepu::Vector;

class CappedMemoryTest : public CappedTest {};

TEST_F(CappedMemoryTest, ProxyLargerThanTheDeviceIsRefusedAndHarmsNothing) {
  Vector<int> older(countingFrom(0, 100)), out{1, 2, 3};
  add(kCuda, older, older, 1);
  Vector<int> table(countingFrom(0, percent(200)));
  table.setLabel("table");
  const std::size_t before = bytesOnDevices();
  skepu::resetTransferStats();

  EXPECT_ERROR(OutOfDeviceMemory, repeatTable(kCuda, out, table), "argument 2 (\"table\")",
               "2.0 MiB", "1.0 MiB", "host back end");
  EXPECT_EQ(bytesOnDevices(), before);
  EXPECT_EQ(skepu::transferStats().toDevice, 0u);
  EXPECT_TRUE(holds(out, {1, 2, 3}));
  EXPECT_EQ(fold(kCuda, older), 5050);
}

TEST_F(CappedMemoryTest, LeastRecentlyUsedCopyIsEvicted) {
  const std::vector<int> ones(percent(30), 1);
  const Vector<int> a(ones), b(ones), c(ones), d(ones);
  const auto uploads = [](const Vector<int>& v) {
    EXPECT_EQ(fold(kCuda, v), by(v.size()));
    const Moved moved = takeMoved();
    EXPECT_EQ(moved.down, 0u) << "the host has it all";
    return moved.up != 0;
  };
  EXPECT_TRUE(uploads(a) && uploads(b) && uploads(c));
  EXPECT_FALSE(uploads(a));
  EXPECT_TRUE(uploads(d));
  EXPECT_FALSE(uploads(c) || uploads(a) || uploads(d));
  EXPECT_TRUE(uploads(b));
  EXPECT_FALSE(uploads(a) || uploads(d));
  EXPECT_TRUE(uploads(c));
}

TEST_F(CappedMemoryTest, EvictionSavesWhatOnlyTheDeviceHas) {
  Vector<int> first(percent(60), 1);
  Add<int>::range(kCuda, first.begin(), first.begin() + 1000, first.begin(), 1);
  EXPECT_EQ(fold(kCuda, first), by(percent(60) + 1000));
  EXPECT_EQ(fold(kCuda, Vector<int>(percent(70), 1)), by(percent(70)));
  EXPECT_EQ(takeMoved(), (Moved{.down = 4000}));
  EXPECT_EQ(fold(kCpu, first), by(percent(60) + 1000));
  EXPECT_EQ(takeMoved(), Moved{});
}

TEST_F(CappedMemoryTest, OperandsOfTheCallAreNotEvicted) {
  const Vector<int> oldest(countingFrom(0, percent(40))), other(countingFrom(0, percent(40)));
  fold(kCuda, oldest);
  fold(kCuda, other);
  takeMoved();
  Vector<int> out(percent(40));
  add(kCuda, out, oldest, 1);
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_TRUE(holds(out, countingFrom(1, percent(40))));
}

TEST_F(CappedMemoryTest, WholeCapCanBeUsed) {
  EXPECT_EQ(fold(kCuda, Vector<int>(percent(100), 1)), by(percent(100)));
  EXPECT_EQ(skepu::transferStats().launches, 1u);
  EXPECT_EQ(fold(kCuda, Vector<int>(percent(100) + 1, 1)), by(percent(100) + 1));
  EXPECT_GT(skepu::transferStats().launches, 2u);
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
  EXPECT_EQ(bytesOnDevices(), 0u);
}

TEST_F(CappedMemoryTest, OperandThatGrowsLeavesRoomForTheOthers) {
  Vector<int> out(percent(80), 1);
  const Vector<int> in(percent(30), 5);
  Add<int>::range(kCuda, out.begin(), out.begin() + 10, out.begin(), 1);
  // The two ranges fit together, although the whole output and the input would not.
  Add<int>::range(kCuda, out.begin(), out.begin() + by(percent(30)), in.begin(), 1);
  EXPECT_EQ(fold(kCpu, out), by(percent(80) + 5 * percent(30)));
}

class CappedThreadsTest : public CappedTest {};

TEST_F(CappedThreadsTest, TakeTurnsWhereOnlyOneCallFits) {
  std::vector<std::jthread> threads;
  for (int k = 1; k <= 4; ++k) {
    threads.emplace_back([k] {
      Vector<int> table(percent(70), k), out(1000);
      for (int round = 1; round <= 30; ++round) {
        add(kCuda, table, table, 1);
        repeatTable(kCuda, out, table);
        ASSERT_EQ(fold(kCuda, out), 1000 * (k + round));
        ASSERT_EQ(fold(kCuda, Vector<int>(percent(150), k)), by(percent(150)) * k);
      }
    });
  }
}

TEST_F(CappedThreadsTest, CallThatNeedsTheWholeDeviceGetsItFromBusyThreads) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([](const std::stop_token& stop) {
      const Vector<int> v(percent(5), 1);
      while (!stop.stop_requested()) ASSERT_EQ(fold(kCuda, v), by(v.size()));
    });
  }
  Vector<int> table(percent(98), 3), out(10);
  for (int round = 0; round < 20; ++round) {
    repeatTable(kCuda, out, table);
    EXPECT_TRUE(holds(out, std::vector<int>(10, 3)));
  }
}

}  // namespace
}  // namespace support
