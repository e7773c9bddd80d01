// Device pointers to containers, and containers over device memory that the program keeps.
#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/device_array.hpp"

namespace support {
namespace {

using skepu::BackendError;
using skepu::FlushMode;
using skepu::OutOfDeviceMemory;
using skepu::ShapeError;
using skepu::Vector;

constexpr std::size_t kLength = 1000;
constexpr std::size_t kLengthInBytes = kLength * sizeof(int);

skepu::BackendSpec onlyOn(std::size_t device) {
  return skepu::BackendSpec(kCuda).setDeviceList(std::vector{device});
}

/// Loses the elements [first, last) of `v`, by a call that fails on the host.
void spoil(Vector<int>& v, std::ptrdiff_t first, std::ptrdiff_t last) {
  auto fail = skepu::Map<0>([]() -> int { throw std::runtime_error("spoilt"); });
  fail.setBackend(kCpu);
  EXPECT_THROW(fail(v.begin() + first, v.begin() + last), std::runtime_error);
}

// What holds wherever the calls run, and on any number of ranks.

std::vector<Target> backendsWithDevices() {
  std::vector<Target> targets = everyBackend();
  std::erase_if(targets, [](const Target& t) { return t.type != kCuda && t.type != kHybrid; });
  return targets;
}

class InteropTest : public BackendTest {
 protected:
  static std::size_t lastDevice() { return skepu::devices().size() - 1; }
};
INSTANTIATE_FOR(backendsWithDevices(), InteropTest);

TEST_P(InteropTest, PointersShowAllThatCallsWroteAndCallsSeeWhatIsWrittenThere) {
  const std::size_t device = lastDevice();
  for (const std::size_t n : {1, 33, 1025, 50'003}) {
    SCOPED_TRACE(n);
    Vector<int> v(countingFrom(0, n));
    add(spec(), v, v, 1);
    EXPECT_EQ(peek(v.deviceRead(device), n, device), countingFrom(1, n));
    add(spec(), v, v, 1);
    int* memory = v.deviceWrite(device);
    EXPECT_EQ(peek(memory, n, device), countingFrom(2, n));
    poke(memory, countingFrom(10, n), device);
    add(spec(), v, v, 1);
    EXPECT_TRUE(holds(v, countingFrom(11, n)));
  }
}

TEST_P(InteropTest, OwnerFindsTheNewestDataAfterDeviceReadAndAfterTheEnd) {
  for (const std::size_t n : {1, 33, 1025, 50'003}) {
    SCOPED_TRACE(n);
    const DeviceArray array(countingFrom(0, n), lastDevice());
    {
      Vector<int> v = array.wrap();
      add(spec(), v, v, 1);
      EXPECT_EQ(v.deviceRead(lastDevice()), array.data());
      EXPECT_EQ(array.values(), countingFrom(1, n));
      add(kCpu, v, v, 1);
      add(spec(), v, v, 1);
    }
    EXPECT_EQ(array.values(), countingFrom(3, n));
  }
}

TEST_P(InteropTest, AssignmentOfAnEqualSizeReachesTheOwner) {
  const DeviceArray array(countingFrom(0, kLength));
  Vector<int> v = array.wrap(), other(countingFrom(5, kLength));
  add(spec(), v, v, 1);
  add(spec(), other, other, 1);
  v = other;
  EXPECT_EQ(v.deviceRead(), array.data());
  EXPECT_EQ(array.values(), countingFrom(6, kLength));

  add(spec(), v, v, 1);
  other.deviceWrite();
  v = other;
  EXPECT_EQ(fold(spec(), v), fold(spec(), other));
}

TEST_P(InteropTest, WhatExternalWritesReachesTheOwner) {
  const DeviceArray array({1, 2, 3, 4, 5});
  {
    Vector<int> v = array.wrap();
    add(spec(), v, v, 1);
    skepu::external([&] { v[4] = 0; }, skepu::write(v));
  }
  EXPECT_EQ(array.values(), (std::vector{2, 3, 4, 5, 0}));
}

TEST_P(InteropTest, CallsLeaveTheNeighboursOfAWrappedPartAlone) {
  const DeviceArray array(std::vector(64, 0));
  {
    auto v = Vector<int>::wrapDevice(array.data() + 4, 53);
    add(spec(), v, v, 1);
    EXPECT_EQ(fold(spec(), v), 53);
  }
  std::vector expected(64, 0);
  std::fill_n(expected.begin() + 4, 53, 1);
  EXPECT_EQ(array.values(), expected);
}

TEST(InteropWithoutDeviceTest, SaysWhyThereIsNone) {
  if (!skepu::devices().empty()) GTEST_SKIP() << "needs a process with no device";
  const std::string why = skepu::Backend::whyUnavailable(kCuda);
  Vector<int> v{1, 2};
  EXPECT_ERROR(BackendError, v.deviceRead(), "deviceRead", "no device", why);
  EXPECT_ERROR(BackendError, v.deviceWrite(), "deviceWrite", why);
  EXPECT_ERROR(BackendError, skepu::stream(), "skepu::stream", why);
  EXPECT_ERROR(BackendError, Vector<int>::wrapDevice(v.data(), 2), "wrapDevice", why);
  EXPECT_TRUE(holds(v, {1, 2}));
}

// Pointers.

class DevicePointerTest : public DeviceTest {};

TEST_F(DevicePointerTest, ReadMovesOnlyWhatIsMissingAndKeepsOtherCopies) {
  Vector<int> v(countingFrom(0, kLength));
  Add<int>::range(onlyOn(0), v.begin(), v.begin() + 100, v.begin(), 0);
  takeMoved();
  const int* memory = v.deviceRead();
  EXPECT_EQ(takeMoved(), (Moved{.up = 900 * sizeof(int)}));
  EXPECT_EQ(v.deviceRead(), memory);
  EXPECT_EQ(peek(memory, kLength), countingFrom(0, kLength));
  EXPECT_TRUE(holds(v, countingFrom(0, kLength)));
  EXPECT_EQ(takeMoved(), (Moved{.down = 100 * sizeof(int)}));
}

TEST_F(DevicePointerTest, WriteKeepsTheValuesAndOutdatesTheHost) {
  Vector<int> v{1, 2, 3};
  poke(v.deviceWrite() + 1, {7});
  EXPECT_EQ(fold(onlyOn(0), v), 11);
  EXPECT_EQ(takeMoved(), (Moved{.up = 12}));
  EXPECT_TRUE(holds(v, {1, 7, 3}));
  EXPECT_EQ(takeMoved(), (Moved{.down = 12}));
}

TEST_F(DevicePointerTest, BlocksThatTheHostHasOpenedAreClosed) {
  Vector<int> v(100'000);
  add(onlyOn(0), v, v, 1);
  v(0) = 2;
  v.deviceRead();
  v(0) = 3;
  EXPECT_EQ(peek(v.deviceRead(), 2), (std::vector{3, 1}));
  EXPECT_EQ(std::as_const(v)(0), 3);
  poke(v.deviceWrite(), {4});
  EXPECT_EQ(std::as_const(v)(0), 4);
}

TEST_F(DevicePointerTest, EveryDenseContainerHasThemAndAFillCrossesNoBus) {
  const skepu::Matrix<int> matrix(2, 3, 7);
  skepu::Tensor3<int> volume(1, 2, 2, 8);
  const skepu::Tensor4<int> batch(2, 1, 1, 1, 9);
  EXPECT_EQ(peek(matrix.deviceRead(), 6), std::vector(6, 7));
  EXPECT_EQ(peek(batch.deviceRead(), 2), std::vector(2, 9));
  poke(volume.deviceWrite() + 2, {0});
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_EQ(volume(0, 1, 0), 0);
  EXPECT_EQ(volume(0, 1, 1), 8);
}

TEST_F(DevicePointerTest, EmptyContainersGiveNull) {
  Vector<int> v = Vector<int>::wrapDevice(nullptr, 0);
  EXPECT_TRUE(v.empty());
  EXPECT_EQ(v.deviceRead(), nullptr);
  EXPECT_EQ(v.deviceWrite(), nullptr);
}

TEST_F(DevicePointerTest, BadDeviceNumberIsNamed) {
  const std::size_t count = skepu::devices().size();
  const std::string named = "no device " + std::to_string(count);
  Vector<int> v{1}, empty;
  EXPECT_ERROR(BackendError, v.deviceRead(count), named, "skepu::devices()");
  EXPECT_ERROR(BackendError, empty.deviceWrite(count), named);
  EXPECT_ERROR(BackendError, skepu::stream(count), named);
  EXPECT_ERROR(BackendError, Vector<int>::wrapDevice(v.deviceWrite(), 1, count), named);
}

TEST_F(DevicePointerTest, LostElementsAreRefused) {
  Vector<int> v(10, 1);
  spoil(v, 2, 5);
  EXPECT_ERROR(skepu::Error, v.deviceRead(), "elements 2 to 4", "spoilt");
  EXPECT_ERROR(skepu::Error, v.deviceWrite(), "elements 2 to 4", "fill()");
  v.fill(3);
  EXPECT_EQ(peek(v.deviceRead(), 10), std::vector(10, 3));
}

TEST_F(DevicePointerTest, StreamIsNullOnlyOnAnEmulatedDevice) {
  EXPECT_EQ(skepu::stream() == nullptr, skepu::devices().front().emulated);
}

// Wrapped memory.

class DeviceWrapTest : public DeviceTest {};

TEST_F(DeviceWrapTest, NothingIsCopiedOrAllocated) {
  const DeviceArray array(countingFrom(0, kLength));
  const std::size_t before = bytesOnDevices();
  {
    Vector<int> v = array.wrap();
    EXPECT_TRUE(skepu::detail::Internals::buffer(v).isBorrowed());
    add(onlyOn(0), v, v, 1);
    EXPECT_EQ(bytesOnDevices(), before);
  }
  EXPECT_EQ(bytesOnDevices(), before);
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_EQ(array.values(), countingFrom(1, kLength));
}

TEST_F(DeviceWrapTest, OnlyWhatTheHostWroteGoesBack) {
  const DeviceArray array(countingFrom(0, kLength));
  {
    Vector<int> v = array.wrap();
    Add<int>::range(kCpu, v.begin(), v.begin() + 2, v.begin(), 5);
  }
  EXPECT_EQ(takeMoved(), (Moved{.up = 8, .down = 8}));
  EXPECT_EQ(peek(array.data(), 3), (std::vector{5, 6, 2}));
}

TEST_F(DeviceWrapTest, MemoryAndCallsAgreeWhereverThoseRun) {
  for (const skepu::BackendSpec& spec : {skepu::BackendSpec(kCpu), onlyOn(0), onAllDevices()}) {
    const DeviceArray array(countingFrom(0, 1000));
    Vector<int> v = array.wrap();
    EXPECT_EQ(fold(spec, v), 499'500);
    poke(array.data(), {500});
    EXPECT_EQ(fold(spec, v), 500'000);
    poke(array.data(), {0});
    add(spec, v, v, 1);
    EXPECT_EQ(array.values(), countingFrom(1, 1000));
    EXPECT_TRUE(holds(v, countingFrom(1, 1000)));
    poke(array.data(), countingFrom(5, 1000));
    EXPECT_TRUE(holds(v, countingFrom(5, 1000)));
  }
}

TEST_F(DeviceWrapTest, LookingAtElementsDoesNotUndoTheOwnersNextWrite) {
  const std::function<int(Vector<int>&)> looks[] = {[](Vector<int>& v) { return v(7); },
                                                    [](Vector<int>& v) { return v[7]; },
                                                    [](Vector<int>& v) { return v.begin()[7]; }};
  for (const auto& look : looks) {
    const DeviceArray array(countingFrom(0, kLength));
    {
      Vector<int> v = array.wrap();
      EXPECT_EQ(look(v), 7);
      poke(array.data(), std::vector(kLength, 1));
      EXPECT_EQ(fold(onlyOn(0), v), static_cast<int>(kLength));
      EXPECT_EQ(look(v), 1);
      poke(array.data(), countingFrom(3, kLength));
    }
    EXPECT_EQ(array.values(), countingFrom(3, kLength));
  }
}

TEST_F(DeviceWrapTest, WritableAccessThatChangesNothingDoesNotUndoTheOwnersNextWrite) {
  const std::function<void(Vector<int>&)> accesses[] = {
      [](Vector<int>& v) { v.flush(); }, [](Vector<int>& v) { v.data(); },
      [](Vector<int>& v) { v.write(); }, [](Vector<int>& v) { v.invalidateDeviceData(); }};
  for (const std::size_t n : {1, 1025, 50'003}) {
    for (const auto& access : accesses) {
      const DeviceArray array(countingFrom(0, n));
      {
        Vector<int> v = array.wrap();
        access(v);
        poke(array.data(), std::vector(n, 1));
        EXPECT_EQ(fold(onlyOn(0), v), static_cast<int>(n));
        access(v);
        poke(array.data(), countingFrom(2, n));
        EXPECT_EQ(peek(v.deviceRead(), n), countingFrom(2, n));
        access(v);
        poke(array.data(), countingFrom(3, n));
      }
      EXPECT_EQ(array.values(), countingFrom(3, n));
    }
  }
}

TEST_F(DeviceWrapTest, OwnersWritesAlsoSurviveWhereTheHostsCopyHasNoPageOfItsOwn) {
  std::vector<Vector<int>> tiny(4096, Vector<int>(1));
  for (Vector<int>& each : tiny) each(0) = 1;
  const DeviceArray array({1, 2, 3});
  Vector<int> v = array.wrap();
  EXPECT_EQ(std::as_const(v)(0), 1);
  poke(array.data(), {4});
  EXPECT_EQ(fold(kCpu, v), 9);
  EXPECT_EQ(v(0), 4);
  poke(array.data(), {5});
  EXPECT_EQ(fold(onlyOn(0), v), 10);
  v(1) = 0;
  EXPECT_EQ(peek(v.deviceRead(), 3), (std::vector{5, 0, 3}));
}

TEST_F(DeviceWrapTest, AssigningAnElementKeepsWhatTheOwnerWroteSinceALook) {
  const DeviceArray array({1, 2, 3});
  Vector<int> v = array.wrap();
  EXPECT_EQ(v(0), 1);
  poke(array.data(), {4, 5, 6});
  v(1) = 0;
  EXPECT_EQ(peek(v.deviceRead(), 3), (std::vector{4, 0, 6}));
}

TEST_F(DeviceWrapTest, WritesOnBothSidesAreRefusedAndBothAreKept) {
  const DeviceArray array({1, 2, 3});
  std::optional<Vector<int>> v = array.wrap();
  (*v)(0) = 7;
  poke(array.data() + 2, {9});
  EXPECT_ERROR(skepu::Error, fold(onlyOn(0), *v), "elements 0 to 2", "deviceWrite()");
  EXPECT_ERROR(skepu::Error, fold(kCpu, *v), "elements 0 to 2");
  EXPECT_ERROR(skepu::Error, v->deviceRead(), "elements 0 to 2");
  EXPECT_EQ(array.values(), (std::vector{1, 2, 9}));
  v->invalidateDeviceData();
  EXPECT_EQ(array.values(), (std::vector{7, 2, 3}));

  v->write()[1] = 0;
  poke(array.data(), {5});
  const LogCapture log;
  v.reset();
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Error, {"could not return"}));
  EXPECT_EQ(array.values(), (std::vector{5, 2, 3}));
}

TEST_F(DeviceWrapTest, RandomizeReachesTheMemoryAtOnce) {
  const DeviceArray array(std::vector(kLength, 0));
  Vector<int> v = array.wrap();
  v(0) = 1;
  v.randomize(5, 9);
  EXPECT_GE(std::ranges::min(array.values()), 5);
  EXPECT_TRUE(holds(v, array.values()));
}

TEST_F(DeviceWrapTest, ElementsThatAreAssignedAfterALookReachTheMemory) {
  const DeviceArray array(std::vector(kLength, 0));
  Vector<int> v = array.wrap();
  EXPECT_EQ(v(0) + v[1], 0);
  for (std::size_t i = 0; i < kLength; ++i) v(i) = static_cast<int>(i);
  v.deviceRead();
  EXPECT_EQ(array.values(), countingFrom(0, kLength));
}

TEST_F(DeviceWrapTest, OwnerMayWriteAfterDeviceWrite) {
  const DeviceArray array({1, 2, 3});
  Vector<int> v = array.wrap();
  v[0] = 4;
  EXPECT_EQ(v.deviceWrite(), array.data());
  poke(array.data() + 2, {9});
  EXPECT_TRUE(holds(v, {4, 2, 9}));
}

TEST_F(DeviceWrapTest, FillAndListsKeepTheMemory) {
  const DeviceArray array({1, 2, 3});
  {
    Vector<int> v = array.wrap();
    v.fill(7);
    EXPECT_EQ(v.deviceRead(), array.data());
    EXPECT_EQ(array.values(), std::vector(3, 7));
    EXPECT_EQ(takeMoved(), Moved{});
    v = {4, 5, 6};
  }
  EXPECT_EQ(takeMoved(), (Moved{.up = 12}));
  EXPECT_EQ(array.values(), (std::vector{4, 5, 6}));
}

TEST_F(DeviceWrapTest, CopiesToAndFromItStayOnTheDevice) {
  const DeviceArray array(countingFrom(0, kLength));
  Vector<int> v = array.wrap();
  Vector<int> copy = v;
  add(onlyOn(0), copy, copy, 1);
  EXPECT_NE(copy.deviceRead(), array.data());
  EXPECT_EQ(array.values(), countingFrom(0, kLength));
  v = copy;
  EXPECT_EQ(v.deviceRead(), array.data());
  EXPECT_EQ(array.values(), countingFrom(1, kLength));
  EXPECT_EQ(takeMoved(), Moved{});
}

TEST_F(DeviceWrapTest, AnotherSizeOrAMoveIntoItGivesTheMemoryBack) {
  using Change = void (*)(Vector<int>&);
  const Change changes[] = {[](Vector<int>& v) { v.resize(2); },
                            [](Vector<int>& v) { v.resize(4); },
                            [](Vector<int>& v) {
                              v = {8, 9};
                            },
                            [](Vector<int>& v) { v = Vector<int>(3); }};
  const std::vector<int> results[] = {{8, 3}, {8, 3, 4, 1}, {9, 10}, {1, 1, 1}};
  for (std::size_t i = 0; i < std::size(changes); ++i) {
    SCOPED_TRACE(i);
    const DeviceArray array({1, 2, 3});
    Vector<int> v = array.wrap();
    v[0] = 7;
    changes[i](v);
    add(onlyOn(0), v, v, 1);
    EXPECT_EQ(array.values(), (std::vector{7, 2, 3}));
    EXPECT_TRUE(holds(v, results[i]));
  }
}

TEST_F(DeviceWrapTest, MemoryFollowsAMoveAndASwap) {
  const DeviceArray array({1, 2, 3});
  Vector<int> first = array.wrap(), third{9};
  Vector<int> second = std::move(first);
  swap(second, third);
  EXPECT_EQ(third.deviceRead(), array.data());
  EXPECT_TRUE(holds(second, {9}));
}

TEST_F(DeviceWrapTest, ReleasingDeviceCopiesKeepsIt) {
  const DeviceArray array({1, 2, 3});
  Vector<int> v = array.wrap();
  add(onlyOn(0), v, v, 1);
  v.releaseDeviceAllocations();
  EXPECT_TRUE(holds(v, {2, 3, 4}));
  v.flush(FlushMode::Dealloc);
  v[0] = 0;
  EXPECT_EQ(v.deviceRead(), array.data());
  EXPECT_EQ(array.values(), (std::vector{0, 3, 4}));
}

TEST_F(DeviceWrapTest, InvalidatingNeverMakesUnwrittenHostMemoryCurrent) {
  const DeviceArray array(countingFrom(1, kLength));
  array.wrap().invalidateDeviceData();
  EXPECT_EQ(array.values(), countingFrom(1, kLength));
}

TEST_F(DeviceWrapTest, LostElementsAreLoggedAtTheEndAndTheOthersReturn) {
  const DeviceArray array({1, 2, 3, 4});
  std::optional<Vector<int>> v = array.wrap();
  v->setAutoFlush(false);
  add(kCpu, *v, *v, 10);
  spoil(*v, 1, 3);
  const LogCapture log;
  v.reset();
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Error, {"could not return"}));
  EXPECT_EQ(array.values(), (std::vector{11, 2, 3, 14}));
}

TEST_F(DeviceWrapTest, BadPointersAndSizesAreRefused) {
  const DeviceArray array(countingFrom(0, 64));
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(nullptr, 4), "16 bytes", "null");
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(array.data() + 3, 4), "12 bytes past",
               "multiple of 16", "v.begin() + offset");
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(array.data(), SIZE_MAX), "negative");

  struct alignas(32) Wide {
    int values[8];
  };
  Vector<Wide> wide(2);
  auto* between = reinterpret_cast<Wide*>(reinterpret_cast<char*>(wide.deviceWrite()) + 16);
  EXPECT_ERROR(ShapeError, Vector<Wide>::wrapDevice(between, 1), "multiple of 32");
}

class SeveralInteropTest : public SeveralTest {};

TEST_F(SeveralInteropTest, ReadKeepsTheOtherDevicesCopyAndWriteOutdatesIt) {
  Vector<int> v(kLength, 1);
  poke(v.deviceWrite(0), countingFrom(0, kLength));
  const int* second = v.deviceRead(1);
  const int* first = v.deviceRead(0);
  EXPECT_EQ(takeMoved(), (Moved{.between = kLengthInBytes}));
  EXPECT_EQ(peek(first, kLength, 0), peek(second, kLength, 1));

  poke(v.deviceWrite(1), countingFrom(5, kLength), 1);
  EXPECT_EQ(peek(v.deviceRead(0), kLength), countingFrom(5, kLength));
}

TEST_F(SeveralInteropTest, ResultOfAnotherDeviceReturnsDirectly) {
  const DeviceArray array(countingFrom(0, kLength));
  {
    Vector<int> v = array.wrap();
    add(onlyOn(1), v, v, 1);
  }
  EXPECT_EQ(takeMoved(), (Moved{.between = 2 * kLengthInBytes}));
  EXPECT_EQ(array.values(), countingFrom(1, kLength));
}

TEST_F(SeveralInteropTest, ReleasingAnotherDevicesResultSavesItInTheOwnersMemory) {
  const DeviceArray array({1, 2, 3});
  const std::size_t before = bytesOnDevices();
  Vector<int> v = array.wrap();
  v.setAutoFlush(false);
  add(onlyOn(1), v, v, 1);
  v.releaseDeviceAllocations();
  EXPECT_EQ(bytesOnDevices(), before);
  EXPECT_TRUE(holds(v, {2, 3, 4}));
}

// A device with 1 MiB.

class CappedInteropTest : public CappedTest {};

TEST_F(CappedInteropTest, PointerOutlastsCallsOnOtherContainers) {
  const std::vector<int> values = countingFrom(0, percent(60));
  const Vector<int> lent(values);
  const int* memory = lent.deviceRead();
  Vector<int> other(percent(60), 1);
  add(kCuda, other, other, 1);
  EXPECT_EQ(fold(kCuda, other), by(2 * other.size()));
  takeMoved();
  ASSERT_EQ(lent.deviceRead(), memory);
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_EQ(peek(memory, values.size()), values);
}

TEST_F(CappedInteropTest, SecondPointerIsRefusedUntilTheFirstIsDoneWith) {
  Vector<int> first(percent(60), 1), second(percent(60), 2);
  int* memory = first.deviceWrite();
  first.deviceRead();
  EXPECT_ERROR(OutOfDeviceMemory, second.deviceRead(), "deviceRead", "1.0 MiB", "in use",
               "flush(FlushMode::Dealloc)");
  poke(memory, {5});
  EXPECT_EQ(fold(kCuda, first), by(first.size() + 4));
  EXPECT_EQ(peek(second.deviceRead(), 2), (std::vector{2, 2}));
  EXPECT_EQ(fold(kCpu, first), by(first.size() + 4));
}

TEST_F(CappedInteropTest, AReadOrACallOnTheHostEndsAPointer) {
  const Vector<int> first(countingFrom(0, percent(60))), second(countingFrom(5, percent(60)));
  first.deviceRead();
  EXPECT_EQ(first(1), 1);
  EXPECT_EQ(peek(second.deviceRead(), 2), (std::vector{5, 6}));
  EXPECT_GT(fold(kCpu, second), 0);
  EXPECT_EQ(peek(first.deviceRead(), 2), (std::vector{0, 1}));
}

TEST_F(CappedInteropTest, ContainerLargerThanTheDeviceIsRefusedAndHarmsNothing) {
  Vector<int> older(100, 1), large(countingFrom(0, percent(200)));
  add(kCuda, older, older, 1);
  takeMoved();
  EXPECT_ERROR(OutOfDeviceMemory, large.deviceWrite(), "2.0 MiB", "SKEPU_DEVICE_MEMORY");
  EXPECT_EQ(fold(kCuda, older), 200);
  EXPECT_TRUE(holds(large, countingFrom(0, percent(200))));
  EXPECT_EQ(takeMoved(), Moved{});
}

TEST_F(CappedInteropTest, ThreadsMayAskForPointersToOneContainer) {
  const std::vector<int> values = countingFrom(0, percent(60));
  const Vector<int> shared(values);
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      const int* memory = shared.deviceRead();
      EXPECT_EQ(fold(kCuda, Vector<int>(percent(50), 1)), by(percent(50)));
      EXPECT_EQ(peek(memory, values.size()), values);
    });
  }
}

TEST_F(CappedInteropTest, WrappedMemoryIsNeitherCountedNorEvicted) {
  const DeviceArray array(countingFrom(0, percent(300)));
  Vector<int> v = array.wrap(), out(percent(90));
  repeatTable(kCuda, out, v);
  add(kCuda, v, v, 1);
  EXPECT_EQ(takeMoved(), Moved{});

  EXPECT_EQ(fold(kCuda, Vector<int>(percent(90), 1)), by(percent(90)));
  EXPECT_EQ(takeMoved(), (Moved{.down = out.size() * sizeof(int)}));
  EXPECT_EQ(v.deviceRead(), array.data());
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_EQ(array.values(), countingFrom(1, v.size()));
  EXPECT_TRUE(holds(out, countingFrom(0, out.size())));
}

TEST_F(CappedInteropTest, StreamedCallsReadAndWriteWrappedMemory) {
  const std::size_t n = percent(300);
  const DeviceArray array(countingFrom(0, n));
  {
    Vector<int> v = array.wrap(), large(n);
    add(kCuda, large, v, 1);
    add(kCuda, v, large, 1);
  }
  EXPECT_EQ(array.values(), countingFrom(2, n));
}

}  // namespace
}  // namespace support
