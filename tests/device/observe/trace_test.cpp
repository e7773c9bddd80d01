// SKEPU_TRACE. Each test runs its calls in a fresh process, and reads the file that this leaves.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "device/observe/workloads.hpp"
#include "skepu/containers/external.hpp"
#include "skepu/runtime/devices.hpp"
#include "skepu/runtime/error.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

namespace fs = std::filesystem;
using skepu::Vector;

/// A path in a new folder, which goes when this does. A fresh process has its parent's path.
class TraceFile {
 public:
  TraceFile() {
    if (isFreshProcess()) return;
    folder_ = fs::temp_directory_path() / "skepu-trace-XXXXXX";
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile() {
    if (!folder_.empty()) fs::remove_all(folder_);
  }

  std::string path() const {
    return folder_.empty() ? std::getenv("SKEPU_TRACE") : folder_ + "/trace.json";
  }
  std::string setting() const { return "SKEPU_TRACE=" + path(); }

 private:
  std::string folder_;
};

struct Slice {
  std::string name;
  double begin, end;
  std::size_t bytes;
};
using Slices = std::vector<Slice>;

/// Checks that the slices nest or do not overlap.
void sortAndCheck(Slices& slices) {
  std::ranges::sort(slices, {}, [](const Slice& s) { return std::pair(s.begin, -s.end); });
  std::vector<double> openUntil;
  for (const Slice& slice : slices) {
    while (!openUntil.empty() && openUntil.back() <= slice.begin) openUntil.pop_back();
    EXPECT_LE(slice.begin, slice.end);
    EXPECT_TRUE(openUntil.empty() || slice.end <= openUntil.back()) << slice.name;
    openUntil.push_back(slice.end);
  }
}

struct Tracks {
  std::vector<Slices> threads;
  std::map<std::string, Slices> devices;  ///< By what follows the device's name.
};

Tracks readTrace(const std::string& path) {
  std::map<int, std::string> names;
  std::map<int, Slices> slices;
  for (const auto& event : nlohmann::json::parse(std::ifstream(path))) {
    if (event["name"] == "thread_name") names[event["tid"]] = event["args"]["name"];
    if (event["ph"] != "X") continue;
    const double begin = event["ts"];
    slices[event["tid"]].push_back({event["name"], begin, begin + event["dur"].get<double>(),
                                    event.value("/args/bytes"_json_pointer, std::size_t{0})});
  }
  Tracks tracks;
  for (auto& [thread, track] : slices) {
    sortAndCheck(track);
    const std::string& name = names[thread];
    if (name.empty()) {
      tracks.threads.push_back(track);
    } else {
      EXPECT_EQ(name.starts_with("emulated"), skepu::devices().front().emulated);
      tracks.devices[name.substr(name.rfind(": ") + 2)] = track;
    }
  }
  return tracks;
}

std::size_t bytesOf(const Slices& slices, const std::string& name) {
  std::size_t bytes = 0;
  for (const Slice& slice : slices) bytes += slice.name == name ? slice.bytes : 0;
  return bytes;
}

TEST(TraceTest, LabelsStayTextAndALongRunIsWrittenAsItGoes) {
  const TraceFile file;
  const auto errors = stderrOfFreshProcess({file.setting()}, [&] {
    callInside("a\"\\\n\xff é", [] { sum("inner", kCpu, Vector<int>(8)); });
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) std::exit(sum("child", kCpu, Vector<int>(8)));
    waitpid(child, nullptr, 0);
    for (int call = 0; call < 2000; ++call) sum("many", kCpu, Vector<int>(8));
    EXPECT_GT(fs::file_size(file.path()), 128u << 10);
  });
  if (!errors) return;
  EXPECT_EQ(*errors, "");
  const Tracks tracks = readTrace(file.path());
  ASSERT_EQ(tracks.threads.size(), 1u);
  const Slices& calls = tracks.threads[0];
  ASSERT_EQ(calls.size(), 2002u);
  EXPECT_EQ(calls[0].name, "Map \"a\\\"\\\\x0a\uFFFD é\"");
  EXPECT_EQ(calls[1].name, "Reduce \"inner\"");
  EXPECT_LE(calls[1].end, calls[0].end);
  EXPECT_EQ(bytesOf(calls, "Reduce \"many\""), 2000u * 8 * 4);
}

TEST(TraceTest, ProgramsOwnScopesAndSnapshotsAppear) {
  const TraceFile file;
  const auto errors = stderrOfFreshProcess({file.setting()}, [&] {
    SKEPU_TRACE_SCOPE("step");
    const Vector<int> unnamed(8), labelled(2, "field");
    skepu::external("report", [&] { sum("inner", kCpu, unnamed); });
    SKEPU_TRACE_SNAPSHOT(unnamed);
    SKEPU_TRACE_SNAPSHOT(labelled);
  });
  if (!errors) return;
  const Slices slices = readTrace(file.path()).threads.at(0);
  ASSERT_EQ(slices.size(), 5u);
  EXPECT_EQ(slices[0].name + ' ' + slices[1].name, "step report");
  EXPECT_LE(slices[2].end, slices[1].end);
  EXPECT_LE(slices[4].end, slices[0].end);
  EXPECT_EQ(bytesOf(slices, "snapshot of unnamed"), 32u);
  EXPECT_EQ(bytesOf(slices, "snapshot of field"), 8u);
}

TEST(TraceTest, AnUnwritablePathFailsEveryCallBeforeItChangesAnything) {
  const TraceFile file;
  IN_FRESH_PROCESS(file.setting() + "/no/folder");
  Vector<int> data(2, 7);
  for (int call = 0; call < 2; ++call) {
    EXPECT_ERROR(skepu::IoError, increment("", kCpu, data, data), "SKEPU_TRACE", file.path(),
                 "No such file or directory");
  }
  EXPECT_TRUE(holds(data, {7, 7}));
}

TEST(TraceTest, AFileThatAnotherProcessIsWritingIsLeftToIt) {
  const TraceFile file;
  const auto errors = stderrOfFreshProcess({file.setting()}, [&] {
    std::ofstream(file.path()) << "theirs";
    ASSERT_EQ(flock(open(file.path().c_str(), O_RDONLY), LOCK_EX), 0);
    sum("mine", kCpu, Vector<int>(8));
    fs::rename(file.path() + '.' + std::to_string(getpid()), file.path() + ".mine");
  });
  if (!errors) return;
  EXPECT_EQ(fs::file_size(file.path()), 6u);
  EXPECT_EQ(readTrace(file.path() + ".mine").threads.at(0).at(0).name, "Reduce \"mine\"");
}

TEST(TraceTest, AnOpenDescriptorIsAddedTo) {
  const auto errors = stderrOfFreshProcess({"SKEPU_TRACE=/dev/stderr"}, [] {
    std::cerr << "before\n";
    sum("mine", kCpu, Vector<int>(8));
  });
  if (!errors) return;
  EXPECT_TRUE(errors->starts_with("before\n[\n")) << *errors;
  EXPECT_TRUE(errors->ends_with("\n]\n")) << *errors;
}

class DeviceTraceTest : public DeviceTest {};

TEST_F(DeviceTraceTest, KernelsAndTransfersHaveTracksAndFollowTheirCauses) {
  const TraceFile file;
  const auto errors = stderrOfFreshProcess({file.setting(), "SKEPU_DEVICE_MEMORY=1M"}, [] {
    const auto spec = skepu::BackendSpec(kCuda).setDeviceList({0});
    const auto work = [&] {
      Vector<int> data(std::vector<int>(1000, 1));
      for (int round = 0; round < 20; ++round) increment("step", spec, data, data);
      EXPECT_EQ(data[0], 21);
    };
    std::jthread other(work);
    work();
    other.join();
    Vector<int> large(std::vector<int>(1 << 19, 1)), small(10);
    increment("stream", spec, large, large);
    increment("last", spec, small, small);  // Perhaps still queued when main returns.
  });
  if (!errors) return;
  EXPECT_EQ(*errors, "");
  Tracks tracks = readTrace(file.path());
  ASSERT_EQ(tracks.threads.size(), 2u);
  EXPECT_EQ(bytesOf(tracks.threads[0], "Map \"step\""), 20u * 2 * 4000);
  EXPECT_EQ(bytesOf(tracks.threads[1], "Map \"step\""), 20u * 2 * 4000);
  EXPECT_EQ(bytesOf(tracks.devices["transfers"], "up"), 2u * 4000);
  EXPECT_EQ(bytesOf(tracks.devices["transfers"], "down"), 2u * 4000);
  EXPECT_EQ(bytesOf(tracks.devices["streamed up"], "up"), 2u << 20);
  EXPECT_EQ(bytesOf(tracks.devices["streamed down"], "down"), 2u << 20);

  const Slices& kernels = tracks.devices["kernels"];
  ASSERT_EQ(std::ranges::count(kernels, "Map \"step\"", &Slice::name), 40);
  EXPECT_GE(kernels.front().begin, tracks.devices["transfers"].front().end);
  EXPECT_EQ(kernels.back().name, "Map \"last\"");
  for (const Slices& calls : tracks.threads) EXPECT_GE(kernels.back().begin, calls.back().begin);
}

}  // namespace
}  // namespace support
