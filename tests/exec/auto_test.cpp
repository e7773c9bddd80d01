// Auto chooses by the size of a call and by where its data lies. Here it has no clock and keeps to
// its built-in models, so every choice is certain.
#include <thread>

#include "device/device.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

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
  skepu::Matrix<float> matrix(2, kMedium, 1.f);
  matrix.flush();
  Fold<float>::lines(skepu::BackendSpec().setCPUThreads(3), Axis::Rows, sums, matrix);
  EXPECT_EQ(lastRun().getType(), threadsIfAny());
}

TEST(AutoTest, ProgramOfSmallCallsNeverLooksForAGpu) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  Vector<int> v(countingFrom(1, 10'000));
  for (int call = 0; call < 20'000; ++call) {
    Vector<int> fresh(100);
    add(kAuto, fresh, v, 1);
    add(kAuto, v, v, 1);
  }
  EXPECT_EQ(v(0), 20'001);
  EXPECT_FALSE(skepu::detail::hasLookedForDevices());
}

TEST(AutoTest, MediumCallsLookForAGpuOnceTheyHaveLostAsMuchAsThatTakes) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  const Vector<int> v(countingFrom(1, 1 << 21));
  int calls = 1;
  while (placeOfSum(v, 1) == kCpu && calls < 10'000) {
    ++calls;
    ASSERT_FALSE(skepu::detail::hasLookedForDevices());
  }
  // Each loses about 0.9 ms of the 250 ms.
  EXPECT_GT(calls, 250);
  EXPECT_LT(calls, 320);
  EXPECT_EQ(placeOfSum(v, 1), kCuda);
}

class DeviceAutoTest : public DeviceTest {
 protected:
  static constexpr std::size_t kBytes = kLarge * sizeof(int);

  /// As if on the 16 cores that the built-in models know, where a call takes less than its upload.
  static skepu::BackendSpec automatic() {
    return skepu::BackendSpec().setCPUThreads(16).setDevices(1);
  }

  void SetUp() override {
    REQUIRE(DeviceTest::SetUp());
    needBackend(kOpenMP);
  }
};

TEST_F(DeviceAutoTest, OneCallStaysWithItsDataButALoopMovesItOnce) {
  Vector<int> v(countingFrom(0, kLarge));
  add(automatic(), v, v, 1);
  EXPECT_EQ(lastRun().getType(), kOpenMP);
  for (int call = 1; call < 30; ++call) add(automatic(), v, v, 1);
  EXPECT_EQ(lastRun().getType(), kCuda);
  EXPECT_EQ(takeMoved(), Moved{.up = kBytes});
  EXPECT_TRUE(holds(v, countingFrom(30, kLarge)));
}

TEST_F(DeviceAutoTest, LoopOverNewContainersMovesToo) {
  Vector<int> v(countingFrom(0, kLarge));
  for (int call = 0; call < 30; ++call) {
    Vector<int> next(kLarge);
    add(automatic(), next, v, 1);
    v = std::move(next);
  }
  EXPECT_EQ(takeMoved(), Moved{.up = kBytes});
  EXPECT_TRUE(holds(v, countingFrom(30, kLarge)));
}

TEST_F(DeviceAutoTest, DataThatTheHostRewritesBeforeEachCallNeverMoves) {
  Vector<int> bySpan(countingFrom(0, kLarge)), byIndex(bySpan), byCall(bySpan), out(kLarge);
  for (int call = 0; call < 30; ++call) {
    bySpan.write()[0] = call;
    for (std::size_t i = 0; i < kLarge; i += 1000) byIndex(i) = call;
    add(kCpu, byCall, byCall, 1);
    for (const Vector<int>* in : {&bySpan, &byIndex, &byCall}) {
      add(automatic(), out, *in, 1);
      EXPECT_EQ(std::as_const(out)(0), in == &byCall ? call + 2 : call + 1);
    }
  }
  EXPECT_EQ(takeMoved(), Moved{});
}

TEST_F(DeviceAutoTest, ResultThatTheHostReadsAfterEachCallKeepsItThere) {
  Vector<int> v(countingFrom(0, kLarge));
  add(automatic().setType(kCuda), v, v, 1);
  for (int call = 1; call < 30; ++call) {
    add(automatic(), v, v, 1);
    EXPECT_EQ(v.read().back(), static_cast<int>(kLarge) + call);
  }
  EXPECT_EQ(lastRun().getType(), kOpenMP);
  EXPECT_EQ(takeMoved(), (Moved{kBytes, 2 * kBytes}));
}

TEST_F(DeviceAutoTest, ResultThatTheHostReadsInARoundaboutWayKeepsItThereToo) {
  using Pass = int (*)(Vector<int> & out, const Vector<int>& in);
  const Pass afterTwoWrites = [](Vector<int>& out, const Vector<int>& in) {
    add(automatic(), out, in, 1);
    add(automatic(), out, out, 1);
    return out.read()[0];
  };
  const Pass ofANewContainer = [](Vector<int>&, const Vector<int>& in) {
    Vector<int> out(in.size());
    add(automatic(), out, in, 2);
    return out.read()[0];
  };
  const Pass ofACopy = [](Vector<int>& out, const Vector<int>& in) {
    add(automatic(), out, in, 2);
    return Vector<int>(out).read()[0];
  };
  for (const Pass pass : {afterTwoWrites, ofANewContainer, ofACopy}) {
    Vector<int> in(countingFrom(0, 1 << 20)), out(in.size());
    add(kCuda, in, in, 1);
    for (int round = 0; round < 30; ++round) ASSERT_EQ(pass(out, in), 3);
    takeMoved();
    for (int round = 0; round < 30; ++round) pass(out, in);
    EXPECT_EQ(takeMoved(), Moved{});
  }
}

TEST_F(DeviceAutoTest, LookAtOneElementOrASnapshotNowAndThenDoesNotHoldALoopBack) {
  Vector<int> v(countingFrom(0, 2 * kLarge));
  for (int call = 1; call <= 120; ++call) {
    add(automatic(), v, v, 1);
    EXPECT_EQ(v(0), call);
    if (call % 50 == 0) v.read();
    ASSERT_TRUE(call < 15 || lastRun().getType() == kCuda) << call;
  }
  EXPECT_LT(takeMoved().up, 4 * kBytes);
}

TEST_F(DeviceAutoTest, SmallCallsBringTheirDataBackUnlessTheDeviceKeepsWritingIt) {
  Vector<int> v(countingFrom(0, kSmall)), out(kSmall);
  for (int call = 0; call < 30; ++call) {
    if (call == 15) takeMoved();  // Until then it may go by what this thread did before.
    add(kCuda, v, v, 1);
    add(automatic(), out, v, 1);
  }
  EXPECT_EQ(takeMoved().down, 0u);
  for (int call = 0; call < 30; ++call) add(automatic(), out, v, 1);
  EXPECT_EQ(lastRun().getType(), kCpu);
  EXPECT_EQ(takeMoved(), Moved{.down = kSmall * sizeof(int)});
  EXPECT_TRUE(holds(out, countingFrom(31, kSmall)));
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
  const Vector<int> small(countingFrom(1, kSmall)), large(countingFrom(1, kLarge));
  fold(kCuda, small);
  fold(kCuda, large);
  EXPECT_EQ(placeOfSum(small), kCpu);
  EXPECT_EQ(placeOfSum(large), kCuda);
}

TEST_F(DeviceAutoTest, CallGoesWhereLessMustMove) {
  Vector<int> v(countingFrom(1, kMedium));
  Add<int>::range(kCuda, v.begin(), v.begin() + 10, v.begin(), 0);
  EXPECT_EQ(placeOfSum(v), threadsIfAny());
  Add<int>::range(kCuda, v.begin() + 20, v.end(), v.begin() + 20, 0);
  EXPECT_EQ(placeOfSum(v), kCuda);
}

class DeviceAutoThreadsTest : public DeviceTest {};

// Each call watches the shared input anew, while the other threads read it without a lock.
TEST_F(DeviceAutoThreadsTest, ThreadsShareAnInputThatIsWatchedAndMoved) {
  const Vector<int> in(countingFrom(0, kMedium));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int amount = 0; amount < 4; ++amount) {
    threads.emplace_back([&in, amount] {
      Vector<int> out(kMedium);
      for (int round = 0; round < 20; ++round) {
        add(skepu::BackendSpec().setCPUThreads(1), out, in, amount);
        const std::size_t i = kMedium / 20 * static_cast<std::size_t>(round);
        EXPECT_EQ(in(i), static_cast<int>(i));
        EXPECT_EQ(round % 2 == 0 ? out(i) : out.read()[i], static_cast<int>(i) + amount);
      }
    });
  }
}

}  // namespace
}  // namespace support
