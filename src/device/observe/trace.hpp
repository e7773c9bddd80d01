// The file of SKEPU_TRACE, in Chrome's format for trace events.
#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "device/device.hpp"
#include "device/observe/totals.hpp"
#include "skepu/runtime/backend.hpp"

namespace skepu::detail {

/// The tracks of each device. No two queues share one, so its slices never overlap.
enum class Track { Kernels, Transfers, OutOfCoreUp, OutOfCoreDown };

/// One interval on a track of the trace.
struct Slice {
  std::string_view name;
  const char* category;
  Nanoseconds begin, end;
  /// With a key, the slice has two arguments: that one, and its bytes.
  const char* key = nullptr;
  std::string_view value = {};
  std::uint64_t bytes = 0;
};

/// Writes as the run goes on, in whole events, so that a viewer also opens the file of a process
/// that was killed. Slices may be added from any thread.
class Trace {
 public:
  /// Throws IoError.
  void open(const std::string& path);
  void close();
  /// In a forked child: lets go of the file, and writes nothing.
  void disown() noexcept;

  /// On the calling thread's track.
  void addOnThread(const Slice& slice);
  void addOnDevice(const Device& device, Track track, const Slice& slice);

 private:
  static constexpr std::size_t kTracks = 4;

  std::string eventFor(const Slice& slice, std::size_t thread) const;
  std::string nameEvent(const char* kind, std::size_t thread, std::string_view name) const;
  void append(const std::string& event);
  bool flush();
  void giveUp();

  std::string path_, process_;
  Nanoseconds origin_ = 0;
  bool isInPlace_ = false;
  std::atomic<int> descriptor_ = -1;
  std::mutex mutex_;  // For all below, and for writing.
  std::string unwritten_;
  std::bitset<kMaxDevices * kTracks> named_;
};

Trace& trace();

}  // namespace skepu::detail
