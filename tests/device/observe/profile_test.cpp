// SKEPU_PROFILE. Each test runs its calls in a fresh process, and reads what that prints at exit.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "device/device.hpp"
#include "device/observe/observer.hpp"
#include "device/observe/workloads.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::Vector;
using Cells = std::vector<std::string>;

constexpr std::size_t kKiB = 256;  // In ints.

/// The table's rows. Two spaces part the cells.
std::vector<Cells> rowsOf(const std::string& report) {
  std::vector<Cells> rows;
  std::istringstream lines(report.substr(report.find("between\n") + 8));
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    Cells& cells = rows.emplace_back();
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t end = line.find("  ", at);
      cells.push_back(line.substr(at, end - at));
      at = line.find_first_not_of(' ', end);
    }
  }
  return rows;
}

/// From "skeleton on back end" to "calls | up | down | between".
using Counts = std::map<std::string, std::string>;

Counts countsOf(const std::string& report) {
  Counts counts;
  for (const Cells& c : rowsOf(report)) {
    counts[c.at(0) + " on " + c.at(1)] +=
        c.at(2) + " | " + c.at(6) + " | " + c.at(7) + " | " + c.at(8);
  }
  return counts;
}

std::string marked(const std::string& backend) {
  return backend + (skepu::devices().front().emulated ? ", emulated" : "");
}

std::size_t findingsIn(const std::string& report) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = report.find("Back and forth", at + 1)) != std::string::npos;) {
    ++count;
  }
  return count;
}

skepu::BackendSpec onDevice(int position = 0) {
  return skepu::BackendSpec(kCuda).setDeviceList({position});
}

struct CallsAfterMain {
  ~CallsAfterMain() {
    if (isArmed) sum("late", kCpu, Vector<int>(8));
  }
  bool isArmed = false;
} callsAfterMain;

TEST(ProfileTest, CountsNestedFailedAndLateCallsOnceAndFindsNoDevices) {
  const auto report = stderrOfFreshProcess({"SKEPU_PROFILE=1"}, [] {
    callsAfterMain.isArmed = true;
    callInside("outer", [] { sum("in\nner", kCpu, Vector<int>(8)); });
    EXPECT_THROW(callInside("outer", [] { throw std::range_error("no"); }), std::range_error);
    EXPECT_EQ(sum("auto", kAuto, Vector<int>(8, 2)), 16);
    EXPECT_FALSE(skepu::detail::hasLookedForDevices());

    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) std::exit(sum("child", kCpu, Vector<int>(8)));
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
  if (!report) return;
  EXPECT_EQ(countsOf(*report), (Counts{{"Map \"outer\" on CPU", "1 | - | - | -"},
                                       {"Map \"outer\" on CPU, failed", "1 | - | - | -"},
                                       {"Reduce \"in\\x0aner\" on CPU", "1 | - | - | -"},
                                       {"Reduce \"auto\" on CPU", "1 | - | - | -"},
                                       {"Reduce \"late\" on CPU", "1 | - | - | -"}}));
}

TEST(ProfileTest, EndlessLabelsShareARow) {
  const auto report = stderrOfFreshProcess({"SKEPU_PROFILE=1"}, [] {
    const Vector<int> data(8);
    for (int i = 0; i < 1200; ++i) sum(std::to_string(i), kCpu, data);
  });
  if (!report) return;
  EXPECT_EQ(rowsOf(*report).size(), 1001u);
  EXPECT_EQ(countsOf(*report)["all others on CPU"], "200 | - | - | -");
}

class DeviceProfileTest : public DeviceTest {};

TEST_F(DeviceProfileTest, CreditsTransfersAndNamesOnlyWhatGoesBackAndForth) {
  const auto report = stderrOfFreshProcess({"SKEPU_PROFILE=1"}, [] {
    const auto onHost = [](const char* label) {
      Vector<int> vector(std::vector<int>(kKiB, 1));
      vector.setLabel(label);
      return vector;
    };
    Vector<int> kept = onHost("kept"), watched = onHost("watched"), peeked = onHost("peeked"),
                shared = onHost("shared"), tried = onHost("tried");
    for (int round = 1; round <= 5; ++round) {
      increment("keep", onDevice(), kept, kept);
      increment("watch", onDevice(), watched, watched);
      EXPECT_EQ(watched.read()[0], 1 + round);
      increment("peek", onDevice(), peeked, peeked);
      EXPECT_EQ(peeked[0], 1 + round);
      increment("there", onDevice(), shared, shared);
      increment("here", kCpu, shared, kept);
      const skepu::detail::ObservedSpan span("trials");
      increment("trial", onDevice(), tried, tried);
      EXPECT_EQ(tried[0], 1 + round);
    }
    increment("keep", onDevice(), kept, kept);  // Perhaps still queued when main returns.
  });
  if (!report) return;
  const std::string cuda = " on " + marked("CUDA");
  EXPECT_EQ(countsOf(*report), (Counts{{"Map \"keep\"" + cuda, "6 | 1.0 KiB | - | -"},
                                       {"Map \"watch\"" + cuda, "5 | 1.0 KiB | - | -"},
                                       {"Map \"peek\"" + cuda, "5 | 5.0 KiB | - | -"},
                                       {"Map \"there\"" + cuda, "5 | 5.0 KiB | - | -"},
                                       {"Map \"here\" on CPU", "5 | - | 5.0 KiB | -"},
                                       {"trials on -", "5 | 5.0 KiB | 5.0 KiB | -"},
                                       {"host access on -", "- | - | 10.0 KiB | -"}}));
  EXPECT_EQ(findingsIn(*report), 2u) << *report;
  EXPECT_TRUE(
      mentions(*report, {"argument 2 (\"peeked\") of Map \"peek\" made 4 round trips, with "
                         "4.0 KiB up and 4.0 KiB down.\n  Non-const access",
                         "use read()",
                         "argument 2 (\"shared\") of Map \"there\" made 4 round trips, with "
                         "4.0 KiB up and 0 bytes down.\n  Map \"here\" writes it"}));
  for (const Cells& row : rowsOf(*report)) {
    EXPECT_EQ(row.at(3) == "-", row.at(0) == "host access") << "the time of " << row.at(0);
  }
}

TEST_F(DeviceProfileTest, StreamingIsNoRoundTripAndAutoShowsWhereItEndedUp) {
  const auto report = stderrOfFreshProcess({"SKEPU_PROFILE=1", "SKEPU_DEVICE_MEMORY=1M"}, [] {
    Vector<int> large(std::vector<int>(2048 * kKiB, 1));
    for (int round = 0; round < 5; ++round) increment("stream", onDevice(), large, large);
    EXPECT_EQ(large[0], 6);
    EXPECT_EQ(sum("auto", skepu::BackendSpec().setCPUThreads(1), Vector<int>(1 << 22, 1)), 1 << 22);
  });
  if (!report) return;
  EXPECT_EQ(countsOf(*report),
            (Counts{{"Map \"stream\" on " + marked("CUDA"), "5 | 10.0 MiB | 10.0 MiB | -"},
                    {"Reduce \"auto\" on CPU", "1 | - | - | -"}}));
  EXPECT_EQ(findingsIn(*report), 0u) << *report;
}

class SeveralProfileTest : public SeveralTest {};

TEST_F(SeveralProfileTest, CountsTheCallsOfThreadsAndCopiesBetweenDevices) {
  const auto report = stderrOfFreshProcess({"SKEPU_PROFILE=1", devicesLikeThese(2)}, [] {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        Vector<int> data(std::vector<int>(kKiB, 1));
        for (int round = 0; round < 25; ++round) increment("first", onDevice(0), data, data);
        EXPECT_EQ(sum("second", onDevice(1), data), 26 * 256);
        EXPECT_EQ(sum("both", onAllDevices(), data), 26 * 256);
      });
    }
  });
  if (!report) return;
  EXPECT_EQ(countsOf(*report),
            (Counts{{"Map \"first\" on " + marked("CUDA"), "100 | 4.0 KiB | - | -"},
                    {"Reduce \"second\" on " + marked("CUDA"), "4 | - | - | 4.0 KiB"},
                    {"Reduce \"both\" on " + marked("CUDA x2"), "4 | - | - | -"}}));
}

#ifdef SKEPU_TEST_NVTX_TOOL
TEST(NvtxTest, AToolSeesNestedRangesThatAllEnd) {
  const auto seen = stderrOfFreshProcess({"NVTX_INJECTION64_PATH=" SKEPU_TEST_NVTX_TOOL}, [] {
    callInside("outer", [] { sum("inner", kCpu, Vector<int>(8)); });
    EXPECT_THROW(callInside("bad", [] { throw std::range_error("no"); }), std::range_error);
    const skepu::detail::ObservedSpan span("trials");
    sum("trial", kCpu, Vector<int>(8));
    EXPECT_FALSE(skepu::detail::hasLookedForDevices());
  });
  if (!seen) return;
  EXPECT_EQ(*seen, R"([Map "outer"[Reduce "inner"]][Map "bad"][trials])");
}
#endif

}  // namespace
}  // namespace support
