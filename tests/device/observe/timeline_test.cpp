// The timing of device work, on a device whose clock the test sets.
#include <cstdlib>

#include "device/device.hpp"
#include "device/observe/activity.hpp"
#include "device/observe/observer.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using namespace skepu::detail;

/// Its events pass only when the host waits, and give their differences as floats, as CUDA's do.
class ScriptedDevice final : public Device, Queue {
 public:
  explicit ScriptedDevice(std::size_t index) : Device(index, {}) {}

  void compute(double milliseconds) {
    run([&] { clock += milliseconds; });
  }

  double clock = 0;
  int waits = 0;

 private:
  struct Point final : Event {
    explicit Point(ScriptedDevice& owner) : device(owner) {}
    void wait() override { ++device.waits; }
    bool hasPassed() override { return device.waits > waitsBefore; }
    double millisecondsSince(const Event& earlier) const override {
      return static_cast<float>(time - static_cast<const Point&>(earlier).time);
    }

    ScriptedDevice& device;
    double time = 0;
    int waitsBefore = 0;
  };

  Queue& queue(QueueKind) override { return *this; }
  std::unique_ptr<Event> makeTimedEvent() override { return std::make_unique<Point>(*this); }
  void runAsCurrent(FunctionRef<void()> work) override { work(); }
  void record(Event& event) override {
    static_cast<Point&>(event).time = clock;
    static_cast<Point&>(event).waitsBefore = waits;
  }
  void wait() override { ++waits; }

  // Timing needs none of these.
  std::unique_ptr<Event> makeEvent() override { std::abort(); }
  std::byte* allocateUncounted(std::size_t) override { std::abort(); }
  void freeUncounted(std::byte*) noexcept override { std::abort(); }
  std::byte* allocatePinned(std::size_t) override { std::abort(); }
  void freePinned(std::byte*) override { std::abort(); }
  bool pin(void*, std::size_t) override { std::abort(); }
  void unpin(void*) noexcept override { std::abort(); }
  bool openTo(Device&) override { std::abort(); }
  Queue* defaultQueue() override { std::abort(); }
  std::string foreignMemoryAt(const void*) override { std::abort(); }
  bool canReach(const void*) override { return false; }
  bool isReachable() const noexcept override { std::abort(); }
  Workspace* takeWorkspace() override { std::abort(); }
  Emulator* emulator() override { std::abort(); }
  void copy(std::byte*, const std::byte*, std::size_t) override { std::abort(); }
  void copyBetween(const Device&, std::byte*, const Device&, const std::byte*,
                   std::size_t) override {
    std::abort();
  }
  void fill(std::byte*, std::byte, std::size_t) override { std::abort(); }
  void await(const Event&) override { std::abort(); }
};

TEST(TimelineTest, TimeIsTheBusiestDevicesKernelsAndNoCallWaitsForIt) {
  const auto report = stderrOfFreshProcess({"SKEPU_PROFILE=1", "SKEPU_EMULATED_DEVICES=0"}, [] {
    ASSERT_TRUE(startObserving());
    ScriptedDevice quick(0), slow(1);
    for (int round = 0; round < 10; ++round) {
      const auto call = Activity::beginCall("Map", kCuda, 3'000'000);
      observeCopy(slow, QueueKind::Main, Route::ToDevice, 1024, [&] { slow.clock += 7; });
      quick.compute(1);
      slow.compute(0.5);  // Two chunks.
      slow.compute(1);
      call->end();
      slow.clock += 24 * 3'600'000.0;  // Where a float's step is 8 ms.
    }
    EXPECT_EQ(quick.waits, 1);
    EXPECT_EQ(slow.waits, 1);
    runLastDeviceWork();
    const auto late = Activity::beginCall("Late", kCuda, 1000);
    slow.compute(5);
    late->end();
    EXPECT_EQ(slow.waits, 2);
  });
  if (!report) return;
  EXPECT_EQ(*report,
            "skepu profile\n"
            "skeleton  back end  calls  time ms  GB/s  copies ms        up  down  between\n"
            "Map       CUDA x2      10   15.000   2.0     70.000  10.0 KiB     -        -\n"
            "Late      CUDA          1        -     -          -         -     -        -\n");
}

}  // namespace
}  // namespace support
