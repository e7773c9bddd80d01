// TimerLinux_GTOD, on a clock that the tests set.
#include <timer_linux.h>

#include <latch>
#include <thread>

#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::Error;
using skepu::TimerLinux_GTOD;

thread_local std::int64_t now = 0;

std::int64_t fakeClock() { return now; }

void lap(TimerLinux_GTOD& timer, std::int64_t microseconds) {
  timer.start();
  now += microseconds;
  timer.stop();
}

auto statistics(const TimerLinux_GTOD& timer) {
  return std::vector{timer.getTotalTime(), timer.getAverageTime(), timer.getMinTime(),
                     timer.getMaxTime(), timer.getMedianTime()};
}

TEST(TimerTest, StoresEachRunInMilliseconds) {
  TimerLinux_GTOD timer(fakeClock);
  for (const std::int64_t microseconds : {7000, 500, 1500}) lap(timer, microseconds);
  EXPECT_EQ(timer.getNumTimings(), 3);
  EXPECT_EQ(timer.getTime(), 7);
  EXPECT_EQ(timer.getTime(1), 0.5);
  EXPECT_EQ(statistics(timer), (std::vector{9., 3., 0.5, 7., 1.5}));
  const TimerLinux_GTOD copy = timer;
  lap(timer, 2500);
  EXPECT_EQ(timer.getMedianTime(), 2);
  timer.reset();
  EXPECT_EQ(statistics(timer), std::vector<double>(5, 0));
  EXPECT_EQ(copy.getNumTimings(), 3);
}

TEST(TimerTest, ClockThatIsSetBackGivesZero) {
  TimerLinux_GTOD timer(fakeClock);
  lap(timer, -5000);
  EXPECT_EQ(timer.getTime(), 0);
}

TEST(TimerTest, MisuseIsAnErrorAndStoresNothing) {
  TimerLinux_GTOD timer(fakeClock);
  lap(timer, 1);
  EXPECT_ERROR(Error, timer.stop(), "start()");
  EXPECT_ERROR(Error, timer.getTime(1), "no run 1", "1 run");
  EXPECT_ERROR(Error, timer.getTime(-1), "no run -1");
  EXPECT_ERROR(Error, timer.stop_record_multi(), "start_record_multi()");
  timer.start_record_multi();
  EXPECT_ERROR(Error, timer.start_record_multi(), "already open");
  EXPECT_ERROR(Error, timer.stop(), "no lap");
  timer.start();
  EXPECT_ERROR(Error, timer.stop_record_multi(), "1 lap");
  EXPECT_EQ(timer.getNumTimings(), 1);
}

TEST(TimerTest, WindowStoresItsLongestLapOrElseItsOwnLength) {
  TimerLinux_GTOD timer(fakeClock);
  timer.start_record_multi();
  for (const std::int64_t microseconds : {1000, 3000, 2000}) lap(timer, microseconds);
  timer.stop_record_multi();
  timer.start_record_multi();
  now += 8000;
  timer.stop_record_multi();
  EXPECT_EQ(timer.getNumTimings(), 2);
  EXPECT_EQ(timer.getTime(0), 3);
  EXPECT_EQ(timer.getTime(1), 8);
}

TEST(TimerTest, OnlyAWindowHasDeviceTimes) {
  IN_FRESH_PROCESS();
  TimerLinux_GTOD timer(fakeClock);
  lap(timer, 1000);
  timer.start_record_multi();
  timer.stop_record_multi();
  EXPECT_ERROR(Error, timer.getDeviceTimes(0), "run 0", "start_record_multi");
  EXPECT_TRUE(timer.getDeviceTimes(1).empty()) << "no device has been used";
  EXPECT_ERROR(Error, timer.getDeviceTimes(2), "no run 2");
}

TEST(TimerThreadsTest, LapsOfAWindowMayOverlap) {
  TimerLinux_GTOD timer(fakeClock);
  timer.start_record_multi();
  std::latch allStarted(4);
  {
    std::vector<std::jthread> threads;
    for (std::int64_t k = 1; k <= 4; ++k) {
      threads.emplace_back([&, k] {
        now = k * 1'000'000;  // Each thread has its own clock, so a mixed-up start would show.
        timer.start();
        allStarted.arrive_and_wait();
        now += k * 1000;
        timer.stop();
      });
    }
  }
  timer.stop_record_multi();
  EXPECT_EQ(timer.getNumTimings(), 1);
  EXPECT_EQ(timer.getTime(), 4);
}

TEST(TimerTest, ResolutionIsTheClocksStep) {
  EXPECT_EQ(TimerLinux_GTOD([] { return ++now / 10 * 250; }).getResolutionUs(), 250);
  EXPECT_EQ(TimerLinux_GTOD(fakeClock).getResolutionUs(), 0);
  EXPECT_GE(TimerLinux_GTOD().getResolutionUs(), 1);
}

}  // namespace
}  // namespace support
