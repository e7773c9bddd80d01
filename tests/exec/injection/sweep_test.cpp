// Fails a workload's first operation, then its second, and so on through all of them. Each run is a
// process of its own, so that it meets the library's start-up and its end too. Under
// AddressSanitizer, that end also finds any leak.
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <ostream>

#include "device/emulated/faults.hpp"
#include "exec/injection/host_allocations.hpp"
#include "exec/injection/workload.hpp"
#include "skepu/runtime/log.hpp"
#include "support/backends.hpp"

namespace support {
namespace {

namespace emulated = skepu::detail::emulated;
using Kind = emulated::Injection::Kind;

struct Machine {
  const char* name;
  const char* devices;
  const char* memory;
};

std::ostream& operator<<(std::ostream& os, const Machine& machine) { return os << machine.name; }

/// A run's exit status. A sanitizer's is 1 or 23.
enum Outcome { kWrong = 40, kNoFailureLeft, kAbsorbed, kThrown };

struct Failures {
  std::function<void(std::int64_t after)> begin;
  std::function<bool()> end;
};

/// A run's threads mostly take turns. Waking one on another core takes several times as long.
void stayOnThisCore() {
  cpu_set_t cores{};
  CPU_SET(sched_getcpu(), &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

Outcome runOnce(const Machine& machine, const Failures& failures, std::int64_t after) {
  constexpr unsigned kSecondsUntilHung = 120;
  alarm(kSecondsUntilHung);
  stayOnThisCore();
  setenv("SKEPU_EMULATED_DEVICES", machine.devices, 1);
  setenv("SKEPU_DEVICE_MEMORY", machine.memory, 1);
  setenv("SKEPU_EMULATED_SEED", std::to_string(after).c_str(), 1);
  skepu::setLogSink([](skepu::LogLevel, std::string_view) {});

  failures.begin(after);
  Verdict verdict = runWorkload([&] { failures.end(); });
  if (bytesOnDevices() != 0) verdict.wrong += " device memory has leaked";
  if (!failures.end() && verdict.errors != 0) verdict.wrong += " an error had no cause";
  if (testing::Test::HasFailure()) verdict.wrong += " a call ran in the wrong place";
  if (!verdict.wrong.empty()) {
    std::cerr << verdict.wrong << '\n';
    return kWrong;
  }
  return !failures.end() ? kNoFailureLeft : verdict.errors == 0 ? kAbsorbed : kThrown;
}

struct Counters {
  int absorbed = 0, thrown = 0;
};

class InjectionTest : public testing::TestWithParam<Machine> {
 protected:
  /// This process never uses the library, so it has no thread that a child would lack.
  static Counters sweep(const Failures& failures) {
    Counters tally;
    for (std::int64_t after = 0;; ++after) {
      std::fflush(nullptr);
      const pid_t child = fork();
      if (child == 0) std::exit(runOnce(GetParam(), failures, after));
      int status = 0;
      EXPECT_EQ(waitpid(child, &status, 0), child);
      const int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
      if (outcome == kAbsorbed) {
        ++tally.absorbed;
      } else if (outcome == kThrown) {
        ++tally.thrown;
      } else {
        EXPECT_EQ(outcome, kNoFailureLeft) << "with the failure after " << after << " operations";
        break;
      }
    }
    RecordProperty("runs", tally.absorbed + tally.thrown);
    return tally;
  }

  static Counters sweepDevices(Kind kind) {
    return sweep({[=](std::int64_t after) {
                    emulated::inject({kind, after});
                  },
                  emulated::endInjection});
  }

  static Counters sweepHost(bool forGood) {
    return sweep(
        {[=](std::int64_t after) { failHostAllocation(after, forGood); }, endHostFailures});
  }
};

INSTANTIATE_TEST_SUITE_P(Machines, InjectionTest,
                         testing::Values(Machine{"OneDevice", "1", ""},
                                         Machine{"ThreeDevices", "3", ""},
                                         Machine{"OneCapped", "1", "128K"},
                                         Machine{"ThreeCapped", "3", "64K"}),
                         testing::PrintToStringParamName());

TEST_P(InjectionTest, PassingFailureOfEachOperation) {
  const Counters tally = sweepDevices(Kind::Passing);
  EXPECT_GT(tally.thrown, 50);
  EXPECT_GT(tally.absorbed, 0) << "a refused allocation is tried again, after an eviction";
}

TEST_P(InjectionTest, StickyFaultAtEachOperation) {
  const Counters tally = sweepDevices(Kind::Sticky);
  EXPECT_GT(tally.thrown, 50);
  EXPECT_EQ(tally.absorbed, 0);
}

TEST_P(InjectionTest, DevicesThatAreFullFromEachAllocationOn) {
  EXPECT_GT(sweepDevices(Kind::Full).thrown, 5);
}

TEST_P(InjectionTest, FailureOfEachHostAllocation) { EXPECT_GT(sweepHost(false).thrown, 50); }

TEST_P(InjectionTest, HostThatIsFullFromEachAllocationOn) { EXPECT_GT(sweepHost(true).thrown, 50); }

}  // namespace
}  // namespace support
