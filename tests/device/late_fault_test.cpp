// A kernel's fault surfaces in a later call. Each test has a process of its own, on a GPU or on
// emulated devices.
#include <cstdlib>
#include <functional>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::DeviceError;
using skepu::Vector;
using Names = std::vector<std::string>;

/// Faults on a negative number, after long enough for the caller to have queued more.
struct Copy {
  SKEPU_FUNCTION int operator()(int x) const {
    if (x >= 0) return x;
#ifdef __CUDA_ARCH__
    for (int i = 0; i < 300; ++i) __nanosleep(1'000'000);
    return *reinterpret_cast<volatile int*>(static_cast<std::uintptr_t>(-4 * x));
#else
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    throw std::domain_error("negative");
#endif
  }
};

skepu::BackendSpec oneDevice() { return skepu::BackendSpec(kCuda).setDevices(1); }

constexpr int kLineOfCopier = __LINE__ + 2;
auto copier(const char* label) {
  return skepu::Map(Copy()).setBackend(oneDevice()).setLabel(label);
}

/// The error of an action that must meet a sticky fault.
DeviceError faultOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const DeviceError& error) {
    EXPECT_TRUE(error.isSticky());
    return error;
  }
  ADD_FAILURE() << "threw nothing";
  return {"", 0, -1};
}

class DeviceLateFaultTest : public DeviceTest {
 protected:
  /// Every container is on the device already, so that a later call waits for nothing.
  void warmUp() {
    for (Vector<int>* v : {&good_, &bad_}) copier("warm")(out_.begin(), out_.begin() + 1, *v);
    for (int i = 0; i < 3; ++i) repeatTable(oneDevice(), other_, bad_);
    copier("warm")(out_, good_);
    skepu::wait();
  }

  void fault() {
    warmUp();
    copier("culprit")(out_, bad_);
    faultOf(skepu::wait);
  }

  const LogCapture log_;
  Vector<int> good_{1, 2, 3}, bad_{1, -1, 3}, out_{0, 0, 0}, other_{0, 0, 0};
};

TEST_F(DeviceLateFaultTest, NamesWhereItWasDetectedAndTheCallsInFlight) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  warmUp();
  copier("before")(other_, good_);
  copier("cul\nprit")(out_, bad_);
  for (int i = 0; i < 3; ++i) copier("")(other_, good_);
  const DeviceError error = faultOf([&] { other_.read(); });
  const std::string unlabelled =
      "Map (late_fault_test.cpp:" + std::to_string(kLineOfCopier) + ") x3";
  EXPECT_EQ(error.info().callsInFlight,
            (Names{"Map \"before\"", "Map \"cul\\x0aprit\"", unlabelled}));
  EXPECT_TRUE(mentions(error.what(), {"during a read of a container on the host. In flight: Map "
                                      "\"before\", Map \"cul\\x0aprit\", " +
                                          unlabelled + '.',
                                      "SKEPU_SYNC=1"}));
  EXPECT_TRUE(log_.hasOnly(skepu::LogLevel::Error, {error.what()}));

  const skepu::ErrorInfo info = skepu::getErrorVerbose(error.device());
  EXPECT_EQ(info.code, error.code());
  EXPECT_EQ(info.callsInFlight, error.info().callsInFlight);
  EXPECT_TRUE(mentions(info.detectedIn, {"a read of a container on the host"}));
}

TEST_F(DeviceLateFaultTest, CallsThatWereSeenToEndAreNoSuspects) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  warmUp();
  copier("read")(other_, good_).read();
  copier("culprit")(other_, good_);
  copier("folded")(other_, good_);
  EXPECT_EQ(fold(oneDevice(), other_), 6);
  copier("culprit")(out_, bad_);
  const DeviceError error = faultOf(skepu::wait);
  EXPECT_EQ(error.info().callsInFlight, Names{"Map \"culprit\""});
  EXPECT_TRUE(mentions(error.what(), {"during skepu::wait()"}));
}

TEST_F(DeviceLateFaultTest, OldestOfManySkeletonsAreOnlyCounted) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  warmUp();
  for (int i = 0; i < 40; ++i) copier(std::to_string(i).c_str())(other_, good_);
  copier("culprit")(out_, bad_);
  const Names calls = faultOf(skepu::wait).info().callsInFlight;
  ASSERT_EQ(calls.size(), 33u);
  EXPECT_EQ(calls[0], "other skeletons x9");
  EXPECT_EQ(calls[1], "Map \"9\"");
  EXPECT_EQ(calls[32], "Map \"culprit\"");
}

TEST_F(DeviceLateFaultTest, EndsTheWaitForAScalar) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  auto sum = skepu::MapReduce(Copy(), std::plus<int>()).setBackend(oneDevice()).setLabel("sum");
  EXPECT_TRUE(mentions(faultOf([&] { sum(bad_); }).what(),
                       {"during a call of MapReduce \"sum\". In flight: MapReduce \"sum\"."}));
  EXPECT_TRUE(holds(bad_, {1, -1, 3}));
}

TEST_F(DeviceLateFaultTest, IsThrownByItsOwnCallWhenSynchronous) {
  IN_FRESH_PROCESS("SKEPU_SYNC=1");
  copier("before")(other_, good_);
  const std::string text = faultOf([&] { copier("culprit")(out_, bad_); }).what();
  EXPECT_TRUE(mentions(text, {"during a call of Map \"culprit\". In flight: Map \"culprit\"."}));
  EXPECT_EQ(text.find("SKEPU_SYNC"), std::string::npos);
  EXPECT_ERROR(skepu::Error, out_.read(), "have no values", "culprit");
}

TEST_F(DeviceLateFaultTest, CallThatDetectsItHasChangedNothing) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  warmUp();
  copier("culprit")(out_, bad_);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  const DeviceError error = faultOf([&] { copier("victim")(good_, good_); });
  EXPECT_TRUE(mentions(error.what(), {"during a call of Map \"victim\""}));
  EXPECT_EQ(error.info().callsInFlight, Names{"Map \"culprit\""});
  EXPECT_TRUE(holds(good_, {1, 2, 3}));
}

TEST_F(DeviceLateFaultTest, DataOnTheHostStaysUsable) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  Vector<int> pattern(1 << 23, 1), both(countingFrom(0, 1 << 23));
  EXPECT_EQ(fold(kCuda, pattern), 1 << 23);
  fold(kCuda, both);
  fault();
  EXPECT_ERROR(DeviceError, add(kCuda, both, both, 1), "asks for CUDA", "host back end", "culprit");
  EXPECT_ERROR(DeviceError, add(kHybrid, both, both, 1), "asks for Hybrid");
  auto copy = skepu::Map(Copy()).setBackend(kAuto);
  EXPECT_TRUE(holds(copy(both, both), countingFrom(0, 1 << 23)));
  EXPECT_TRUE(mentions(copy.explain(), {"A fault has made the devices unusable"}));
  EXPECT_TRUE(mentions(copy.tuneOn(good_, good_).explain(), {"unusable"}));
  pattern.resize(pattern.size() + 1);
  EXPECT_EQ(pattern(1 << 22), 1);
  EXPECT_EQ(fold(kAuto, Vector<int>(pattern)), 1 << 23);
  good_.resize(4, 4);
  add(kCpu, good_, good_, 1);
  EXPECT_TRUE(holds(good_, {2, 3, 4, 5}));
}

TEST_F(DeviceLateFaultTest, DataThatWasOnlyOnADeviceCannotBeReadUntilItIsOverwritten) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  Vector<int> part(countingFrom(0, 100));
  Add<int>::range(kCuda, part.begin() + 10, part.begin() + 20, part.cbegin() + 10, 1);
  fault();
  EXPECT_ERROR(DeviceError, part.read(), "elements 10 to 19", "only on a device", "culprit");
  EXPECT_ERROR(DeviceError, part(19), "only on a device");
  EXPECT_ERROR(DeviceError, Vector<int>(part), "only on a device");
  EXPECT_ERROR(DeviceError, fold(kCpu, part), "only on a device");
  EXPECT_ERROR(DeviceError, fold(kAuto, part), "only on a device");
  EXPECT_EQ(part(9) + part(20), 29);
  // A function with captures may read its output, which is then fetched unless it is lost.
  const std::vector<int> table(10, 7);
  skepu::Map<0>([&] { return table[0]; })(part.begin() + 10, part.begin() + 20);
  EXPECT_EQ(fold(kCpu, part), 4950 - 145 + 70);
  out_.fill(4);
  EXPECT_TRUE(holds(out_, {4, 4, 4}));
}

TEST_F(DeviceLateFaultTest, HostsOlderValuesSurviveTheReadThatDetectsIt) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  warmUp();
  Vector<int> out(3, 5);
  copier("culprit")(out, bad_);
  faultOf([&] { out.read(); });
  out.invalidateDeviceData();
  EXPECT_TRUE(holds(out, {5, 5, 5}));
}

TEST_F(DeviceLateFaultTest, EndsAStreamedCallAndEveryThreadsWait) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0", "SKEPU_DEVICE_MEMORY=1M");
  Vector<int> in(1 << 20, 1), out(1 << 20);
  in(1 << 19) = -1;
  std::thread other([] {
    const Vector<int> ones(1000, 1);
    faultOf([&] {
      for (;;) ASSERT_EQ(fold(kCuda, ones), 1000);
    });
  });
  faultOf([&] { runOn(onAllDevices(), copier("streamed"), out, in); });
  other.join();
  EXPECT_ERROR(skepu::Error, out(0), "have no values");
  EXPECT_EQ(fold(kCpu, in), (1 << 20) - 2);
}

class DeviceExitTest : public DeviceTest {};

TEST_F(DeviceExitTest, FaultThatNobodyCollectedIsReportedOnce) {
  const auto text = stderrOfFreshProcess({"SKEPU_SYNC=0"}, [] {
    Vector<int> out(1);
    copier("forgotten")(out, Vector<int>{-1});
  });
  if (!text) return;
  EXPECT_TRUE(mentions(*text, {"skepu error: ", "at exit", "In flight: Map \"forgotten\"."}));
  EXPECT_EQ(text->find('\n'), text->size() - 1) << *text;
}

TEST_F(DeviceExitTest, ProfileDoesNotReportAFaultAgain) {
  const auto text = stderrOfFreshProcess({"SKEPU_SYNC=0", "SKEPU_PROFILE=1"}, [] {
    Vector<int> out(1);
    faultOf([&] { copier("caught")(out, Vector<int>{-1}).read(); });
  });
  if (!text) return;
  EXPECT_TRUE(mentions(*text, {"skepu error: "}));
  EXPECT_EQ(text->find("skepu error: "), text->rfind("skepu error: ")) << *text;
}

TEST_F(DeviceExitTest, WrappedArrayThatCannotBeWrittenBackIsReported) {
  const auto text = stderrOfFreshProcess({"SKEPU_SYNC=0"}, [] {
    int array[] = {-1};
    Vector<int> wrapping(array + 0, 1, skepu::no_dealloc);
    wrapping.setAutoFlush(false);
    copier("in place")(wrapping, wrapping);
  });
  if (!text) return;
  EXPECT_TRUE(mentions(*text, {"In flight: Map \"in place\".", "could not return to the array"}));
}

}  // namespace
}  // namespace support
