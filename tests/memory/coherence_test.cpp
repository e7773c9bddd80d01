// Containers are never stale, and move only the bytes that are missing.
#include <cstring>
#include <numeric>
#include <sstream>
#include <utility>

#include "memory/page_guard.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::Vector;

class DeviceCoherenceTest : public DeviceTest {};

constexpr std::size_t kCount = 1'000'003;
constexpr std::size_t kBytes = kCount * sizeof(int);
constexpr std::int64_t kSum = std::int64_t{kCount} * (kCount + 1) / 2;
constexpr std::size_t kBlockBytes = 64 << 10;

/// 1 to n, of which the device has the only copy. The host's is older: 0 to n - 1.
Vector<int> onDevice(std::size_t n = kCount) {
  Vector<int> v(countingFrom(0, n));
  add(kCuda, v, v, 1);
  skepu::resetTransferStats();
  return v;
}

TEST_F(DeviceCoherenceTest, ChainOfCallsMovesTheInputUpAndTheResultDownOnce) {
  const Vector<int> in(countingFrom(-1, kCount));
  Vector<int> middle(countingFrom(5, kCount)), out(kCount);
  add(kCuda, middle, in, 1);
  add(kCuda, out, middle, 1);
  EXPECT_EQ(fold(kCuda, out), kSum);
  EXPECT_EQ(skepu::transferStats().launches, 3 * lastRun().devices());
  EXPECT_EQ(takeMoved(), (Moved{kBytes, 0}));
  EXPECT_TRUE(holds(out, countingFrom(1, kCount)));
  EXPECT_TRUE(holds(out, countingFrom(1, kCount)));
  EXPECT_TRUE(holds(in, countingFrom(-1, kCount)));
  EXPECT_EQ(takeMoved(), (Moved{0, kBytes}));
}

TEST_F(DeviceCoherenceTest, FillValueNeverCrossesTheBus) {
  Vector<int> v(kCount, 0x01020304);
  EXPECT_EQ(fold(kCuda, v), std::int64_t{kCount} * 0x01020304);
  add(kCuda, v, v, 1);
  v.fill(2);
  EXPECT_EQ(fold(kCuda, v), 2 * std::int64_t{kCount});
  EXPECT_TRUE(holds(v, std::vector<int>(kCount, 2)));
  EXPECT_EQ(takeMoved(), (Moved{0, 0}));
}

TEST_F(DeviceCoherenceTest, RangesMoveOnlyWhatIsMissing) {
  const Vector<int> v(countingFrom(1, 1000));
  EXPECT_EQ(Fold<int>::range(kCuda, v.begin() + 100, v.begin() + 200), 15'050);
  EXPECT_EQ(takeMoved(), (Moved{400, 0}));
  EXPECT_EQ(Fold<int>::range(kCuda, v.begin() + 150, v.begin() + 300), 33'825);
  EXPECT_EQ(takeMoved(), (Moved{400, 0}));
  EXPECT_EQ(fold(kCuda, v), 500'500);
  EXPECT_EQ(takeMoved(), (Moved{3200, 0}));
}

TEST_F(DeviceCoherenceTest, HostCallFetchesOnlyWhatItReads) {
  Vector<int> in = onDevice(1000), out = onDevice(10);
  Add<int>::range(kCpu, out.begin(), out.end(), in.begin() + 500, 0);
  EXPECT_TRUE(holds(out, countingFrom(501, 10)));
  EXPECT_EQ(takeMoved(), (Moved{0, 40}));
}

TEST_F(DeviceCoherenceTest, HostWriteIsSeenByTheNextCall) {
  using Write = void (*)(Vector<int>&);
  const Write writes[] = {[](Vector<int>& v) { v(0) = 10; },
                          [](Vector<int>& v) { v[0] = 10; },
                          [](Vector<int>& v) { v.at(0) = 10; },
                          [](Vector<int>& v) { *v.begin() = 10; },
                          [](Vector<int>& v) { v.write()[0] = 10; },
                          [](Vector<int>& v) { v.hostProxy()(0) = 10; },
                          [](Vector<int>& v) {
                            v = {10, 2, 3};
                          },
                          [](Vector<int>& v) {
                            v = Vector<int>{10, 2, 3};
                          },
                          [](Vector<int>& v) {
                            v = Vector<int>(v);
                            v(0) = 10;
                          },
                          [](Vector<int>& v) {
                            v.resize(5);
                            v(0) = 10;
                          },
                          [](Vector<int>& v) {
                            v.flush();
                            v(0) = 10;
                          }};
  for (const Write& write : writes) {
    SCOPED_TRACE(&write - writes);
    Vector<int> v = onDevice(3);
    write(v);
    EXPECT_EQ(fold(kCuda, v), 15);
    takeMoved();
    EXPECT_EQ(fold(kCuda, v), 15);
    EXPECT_EQ(takeMoved(), (Moved{0, 0}));
  }
}

TEST_F(DeviceCoherenceTest, ConstAccessKeepsTheDeviceCopy) {
  const Vector<int> v = onDevice();
  EXPECT_EQ(v(5) + v[6] + v.at(7) + *v.begin() + *v.data() + v.hostProxy()(1), 25);
  v.flush();
  EXPECT_EQ(fold(kCuda, v), kSum);
  EXPECT_EQ(takeMoved(), (Moved{0, kBytes}));
}

TEST_F(DeviceCoherenceTest, ProxyThatIsOnlyReadKeepsTheHostCopy) {
  Vector<int> table{1, 2, 3}, out(4);
  repeatTable(kCuda, out, table);
  EXPECT_TRUE(holds(table, {1, 2, 3}));
  EXPECT_EQ(takeMoved(), (Moved{12, 0}));
}

TEST_F(DeviceCoherenceTest, PointerToTheFirstElementCoversTheWholeArray) {
  constexpr std::size_t kMany = 10'000'000;
  Vector<int> v = onDevice(kMany);
  int* first = &v[0];
  EXPECT_EQ(std::memcmp(first, countingFrom(1, kMany).data(), kMany * sizeof(int)), 0);
  first[kMany - 1] = 0;
  EXPECT_EQ(fold(kCuda, v), std::int64_t{kMany} * (kMany - 1) / 2);
}

TEST_F(DeviceCoherenceTest, OneElementMovesOneBlock) {
  // With the rest of its first and its last page.
  const auto isOneBlock = [](std::size_t bytes) {
    return bytes == kBlockBytes || bytes == kBlockBytes + skepu::detail::pageSize();
  };
  Vector<int> v = onDevice();
  EXPECT_EQ(std::as_const(v)(500'000), 500'001);
  EXPECT_EQ(fold(kCuda, v), kSum);
  const Moved forReading = takeMoved();
  EXPECT_TRUE(forReading.up == 0 && isOneBlock(forReading.down)) << forReading;
  v.at(100'000) += 7;
  EXPECT_EQ(fold(kCuda, v), kSum + 7);
  const Moved forWriting = takeMoved();
  EXPECT_TRUE(isOneBlock(forWriting.up) && isOneBlock(forWriting.down)) << forWriting;
}

TEST_F(DeviceCoherenceTest, ElementLoopMovesEachByteOnceInEitherDirection) {
  for (const bool backwards : {false, true}) {
    const Vector<int> v = onDevice();
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < kCount; ++i) sum += v(backwards ? kCount - 1 - i : i);
    EXPECT_EQ(sum, kSum);
    EXPECT_EQ(takeMoved(), (Moved{0, kBytes}));
  }
}

TEST_F(DeviceCoherenceTest, CopiesMovesAndResizesStayOnTheDevice) {
  Vector<int> v = onDevice();
  Vector<int> copy(v);
  add(kCuda, v, v, 1);
  Vector<int> moved(std::move(copy));
  moved.resize(kCount + 10, 1);
  swap(moved, v);
  EXPECT_EQ(fold(kCuda, v), kSum + 10);
  EXPECT_EQ(fold(kCuda, moved), kSum + std::int64_t{kCount});
  EXPECT_EQ(takeMoved(), (Moved{0, 0}));
}

TEST_F(DeviceCoherenceTest, PrintingAndComparingSeeTheNewestData) {
  std::ostringstream text;
  text << onDevice(3);
  EXPECT_EQ(text.str(), "3.... 1 2 3 ");
  EXPECT_TRUE(onDevice(3) == (Vector<int>{1, 2, 3}));
}

TEST_F(DeviceCoherenceTest, MatrixOperatorsSeeTheNewestDataAndAreSeen) {
  skepu::Matrix<float> m(2, 2, std::vector<float>{1, 2, 3, 4});
  Vector<float> sums(2);
  Fold<float>::lines(kCuda, Axis::Rows, sums, m);
  m(1, 0) = 30;
  m *= 2.f;
  Fold<float>::lines(kCuda, Axis::Rows, sums, m);
  EXPECT_TRUE(holds(sums, {6, 68}));
  Fold<float>::lines(kCuda, Axis::Rows, sums, ~m);
  EXPECT_TRUE(holds(sums, {62, 12}));
}

TEST_F(DeviceCoherenceTest, WrappedArrayGetsTheNewestDataAtAFlushAndAtTheEnd) {
  int array[3] = {1, 2, 3};
  {
    Vector<int> v(&array[0], 3, skepu::no_dealloc);
    add(kCuda, v, v, 10);
    v.flush();
    EXPECT_EQ(array[2], 13);
    array[2] = 23;
    add(kCuda, v, v, 100);
  }
  EXPECT_EQ(std::accumulate(array, array + 3, 0), 111 + 112 + 123);
}

TEST_F(DeviceCoherenceTest, DeallocatingFlushAndDestructorFreeTheDevice) {
  const std::size_t before = bytesOnDevices();
  {
    Vector<int> a = onDevice(1024), b = onDevice(1024), c = onDevice(1024), d = onDevice(1024);
    EXPECT_EQ(bytesOnDevices() - before, 4 * 4096u);
    skepu::flush<skepu::FlushMode::Dealloc>(a, b);
    c.updateHostAndReleaseDeviceAllocations();
    d.flush();
    EXPECT_EQ(bytesOnDevices() - before, 4096u);
    EXPECT_EQ(takeMoved(), (Moved{0, 4 * 4096}));
    EXPECT_TRUE(holds(b, countingFrom(1, 1024)));
    EXPECT_TRUE(holds(c, countingFrom(1, 1024)));
  }
  EXPECT_EQ(bytesOnDevices(), before);
}

TEST_F(DeviceCoherenceTest, InvalidatingOrReleasingKeepsNewerDeviceData) {
  Vector<int> invalidated = onDevice(3), released = onDevice(3), kept = onDevice(3);
  invalidated.invalidateDeviceData();
  released.releaseDeviceAllocations();
  kept.invalidateDeviceData(false);
  kept.updateHost(false);
  EXPECT_EQ(takeMoved(), (Moved{0, 24}));
  EXPECT_TRUE(holds(invalidated, {1, 2, 3}));
  EXPECT_TRUE(holds(released, {1, 2, 3}));

  kept.updateHost();
  EXPECT_EQ(fold(kCuda, kept), 6);
  EXPECT_EQ(takeMoved(), (Moved{0, 12}));
  kept.updateHostAndInvalidateDevice();
  EXPECT_EQ(fold(kCuda, kept), 6);
  EXPECT_EQ(takeMoved(), (Moved{12, 0}));
}

TEST_F(DeviceCoherenceTest, HostMayOverwriteAnInputAsSoonAsTheCallReturns) {
  constexpr std::size_t kMany = 20'000'000;
  Vector<int> in(countingFrom(0, kMany)), out(kMany);
  add(kCuda, out, in, 1);
  std::memset(in.data(), 0, kMany * sizeof(int));
  EXPECT_TRUE(holds(out, countingFrom(1, kMany)));
}

TEST_F(DeviceCoherenceTest, FillsOfAnyElementSizeReachTheDevice) {
  for (const std::size_t n : kSizes) {
    const Bytes<3> value{{1, 2, 3}};
    Vector<Bytes<3>> v(n, value);
    add(kCuda, v, v, 1);
    EXPECT_TRUE(holds(v, std::vector<Bytes<3>>(n, {{2, 3, 4}})));
  }
}

}  // namespace
}  // namespace support
